"""NIfTI, NRRD and MetaImage files, read a few slices at a time."""
