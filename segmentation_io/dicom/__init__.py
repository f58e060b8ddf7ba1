"""DICOM scans and masks. Imported only when a DICOM file is met, since pydicom is slow to load."""
