"""One synthetic 400-slice case as DICOM with RTSTRUCT, against the same case as .nii.gz.

python benchmarks/speed/dicom.py [FOLDER]      (FOLDER keeps the scans between runs)
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, FileMetaDataset, uid
from skimage.measure import find_contours
from synthetic_scans import write_case

from radiomics_pipeline import features
from radiomics_pipeline.files import read_settings
from segmentation_io import MaskSource, read_case

REPEATS = 5
LIMIT = 2
PRIVATE_ELEMENTS = 100  # a scanner's headers hold about 130 elements


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return dataset


def save(path, **values):
    dataset = item(PatientID="synthetic", SOPInstanceUID=uid.generate_uid(), **values)
    for index in range(PRIVATE_ELEMENTS):
        dataset.private_block(0x19, "synthetic", create=True).add_new(index, "LO", f"value {index}")
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    dataset.save_as(path, enforce_file_format=True)


def write_dicom(image_path, mask_path, folder):
    series, structures = folder / "series", folder / "structures.dcm"
    if structures.exists():
        return series, structures
    series.mkdir(exist_ok=True)
    image, mask = (sitk.DICOMOrient(sitk.ReadImage(path), "LPS") for path in (image_path, mask_path))
    origin, spacing, contours = np.array(image.GetOrigin()), np.array(image.GetSpacing()), []
    for z, (plane, drawn) in enumerate(zip(*map(sitk.GetArrayViewFromImage, (image, mask)), strict=True)):
        save(
            series / f"{z}.dcm", SOPClassUID=uid.CTImageStorage, Modality="CT", SeriesInstanceUID="1.2.3",
            ImagePositionPatient=(origin + spacing * (0, 0, z)).round(4).tolist(),
            ImageOrientationPatient=[1, 0, 0, 0, 1, 0], PixelSpacing=spacing[1::-1].tolist(), RescaleSlope=1,
            RescaleIntercept=-1024, Rows=plane.shape[0], Columns=plane.shape[1], SamplesPerPixel=1, BitsAllocated=16,
            BitsStored=12, HighBit=11, PixelRepresentation=0, PhotometricInterpretation="MONOCHROME2",
            PixelData=(plane + 1024).astype("<u2").tobytes(),
        )  # fmt: skip
        for outline in find_contours(drawn, 0.5) if drawn.any() else ():
            points = origin + spacing * np.c_[outline[:, ::-1], np.full(len(outline), z)]
            contours.append(item(ContourGeometricType="CLOSED_PLANAR", ContourData=points.round(4).ravel().tolist()))
    save(
        structures, SOPClassUID=uid.RTStructureSetStorage, StructureSetROISequence=[item(ROINumber=1, ROIName="GTV")],
        ROIContourSequence=[item(ReferencedROINumber=1, ContourSequence=contours)],
    )  # fmt: skip
    return series, structures


def measure(image, mask, parameters):
    """CPU seconds for reading and for the whole case, and the features."""
    start = time.process_time()
    case = read_case(image, [MaskSource(mask)], margin=parameters.margin)
    reading = time.process_time() - start
    values = features.extract_features(case.volume, case.regions[0], parameters)
    return (reading, time.process_time() - start), values


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    parameters = features.Parameters.from_mapping(read_settings("ct-1130", "params"))
    nifti = write_case(folder, slices=400, thickness=1, millilitres=30)
    cases = {".nii.gz": nifti, "DICOM with RTSTRUCT": write_dicom(*nifti, folder)}
    runs = [[measure(*paths, parameters) for paths in cases.values()] for _ in range(1 + REPEATS)][1:]
    if runs[0][0][1] != runs[0][1][1]:
        sys.exit("The two formats gave different features.")
    seconds = np.median([[times for times, _ in run] for run in runs], axis=0)
    print("| Format | Reading, s | Whole case, s |\n|---|---|---|")
    for name, (reading, whole) in zip(cases, seconds, strict=True):
        print(f"| {name} | {reading:.2f} | {whole:.2f} |")
    ratio = seconds[1, 1] / seconds[0, 1]
    print(f"\nThe features are identical. DICOM takes {ratio:.2f} times as long; the limit is {LIMIT}.")
    sys.exit(int(ratio > LIMIT))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
