"""Reading a JPEG Lossless series, and finding the series among 10,000 files, beside SimpleITK. All are synthetic.

python benchmarks/peers/dicom_folders.py [FOLDER]      (FOLDER keeps the files between runs)
"""

import sys
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import SimpleITK as sitk
from cpu_time import least_seconds
from pydicom import uid
from pydicom.encaps import encapsulate

from radiomics_pipeline.batch.discover import discover
from radiomics_pipeline.batch.synthetic import save_synthetic
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.files import read_settings
from segmentation_io import MaskSource, read_case

sys.path.append(str(Path(__file__).resolve().parents[1] / "speed"))
from dicom import write_dicom
from synthetic_scans import write_case

PATIENTS, SLICES = 100, 100


def write_compressed(series, folder):
    """The series again, in JPEG Lossless."""
    if not folder.exists():
        folder.mkdir()
        for path in series.iterdir():
            dataset = pydicom.dcmread(path)
            stream = imagecodecs.jpeg8_encode(dataset.pixel_array, lossless=True, predictor=1, bitspersample=16)
            dataset.PixelData = encapsulate([stream])
            dataset["PixelData"].VR = "OB"
            dataset.file_meta.TransferSyntaxUID = uid.JPEGLosslessSV1
            pydicom.dcmwrite(folder / path.name, dataset, enforce_file_format=True)
    return folder


def write_archive(series, folder):
    """A folder for each patient, with a mask and a series of small slices."""
    if not folder.exists():
        slices = []
        for z in range(SLICES):
            dataset = pydicom.dcmread(series / f"{z}.dcm")
            dataset.update({"Rows": 64, "Columns": 64, "PixelData": bytes(2 * 64 * 64)})
            dataset.save_as(buffer := pydicom.filebase.DicomBytesIO())
            slices.append(buffer.getvalue())
        for patient in (folder / f"P{number:03}" for number in range(PATIENTS)):
            save_synthetic(np.ones((SLICES, 64, 64), np.uint8), (1, 1, 1), patient / "mask.nii.gz")
            (patient / "CT").mkdir()
            for z, content in enumerate(slices):
                (patient / "CT" / f"{z}.dcm").write_bytes(content)
    return folder


def read_with_simpleitk(series, mask):
    sitk.ReadImage(mask)
    return sitk.GetArrayFromImage(sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(series))))


def find_with_simpleitk(archive):
    return [folder for folder in sorted(archive.glob("*/CT")) if sitk.ImageSeriesReader.GetGDCMSeriesIDs(str(folder))]


def report(title, seconds):
    print(f"| {title} | {seconds[0]:.2f} | {seconds[1]:.3f} | {seconds[0] / seconds[1]:.1f} |", flush=True)


def main(folder):
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    image, mask = write_case(folder, slices=SLICES, thickness=4, millilitres=30)
    series, _ = write_dicom(image, mask, folder)
    compressed, archive = write_compressed(series, folder / "jpeg"), write_archive(series, folder / "archive")
    print("| Task | SimpleITK (s) | Ours (s) | Ratio |\n|---|--:|--:|--:|")
    margin = Parameters.from_mapping(read_settings("ct-1130", "params")).margin
    (theirs, whole, needed), (expected, case, _) = least_seconds(
        lambda: read_with_simpleitk(compressed, mask),
        lambda: read_case(compressed, [MaskSource(mask)]),
        lambda: read_case(compressed, [MaskSource(mask)], margin=margin),
        repeats=5,
    )
    np.testing.assert_array_equal(case.volume.voxels, expected)
    report(f"Reading all {SLICES} slices in JPEG Lossless", (theirs, whole))
    report("The same, where we read only what `ct-1130` needs for 30 mL", (theirs, needed))
    seconds, (expected, found) = least_seconds(lambda: find_with_simpleitk(archive), lambda: discover(archive))
    np.testing.assert_array_equal([archive / path for path in found.manifest["Image"]], expected)
    report(f"Finding the series among {PATIENTS * SLICES:,} files", seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
