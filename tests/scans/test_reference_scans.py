"""Public data and hospital-like exports, against SimpleITK, pydicom and the masks published with them."""

import csv
import subprocess
import sys

import numpy as np
import pandas as pd
import pydicom
import pytest
import SimpleITK as sitk
from scans.phantom import full_mask

from segmentation_io import MaskSource, ScanError, read_case


def read(image, mask, label=None, **options):
    return read_case(image, [MaskSource(mask, label)], **options)


def array(path):
    return sitk.GetArrayFromImage(sitk.DICOMOrient(sitk.ReadImage(path), "LPS"))


def series(folder):
    files = sorted(folder.iterdir(), key=lambda path: pydicom.dcmread(path).ImagePositionPatient[2])
    return sitk.ReadImage([str(path) for path in files])


@pytest.mark.slow
def test_awkward_exports(shared, tmp_path):
    from radiomics_pipeline import extract

    subprocess.run([sys.executable, shared / "tools/awkward_scans.py", tmp_path], check=True)
    result = extract(tmp_path / "manifest.csv", tmp_path / "out/features.csv", jobs=1)
    features = result.features.set_index("ID").filter(regex="^(original|log|wavelet)").dropna(how="all")
    with (tmp_path / "expected.csv").open() as file:
        expected = {row["ID"]: row["expect"] for row in csv.DictReader(file)}
    assert set(pd.read_csv(tmp_path / "out/features.problems.csv")["ID"]) == {
        name for name in expected if expected[name] == "refuse"
    }
    assert set(features.index) == {name for name in expected if expected[name] == "same"}
    np.testing.assert_allclose(features, np.broadcast_to(features.loc["plain"], features.shape), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "image", "mask"),
    [("rtstruct-sarcoma", "CT_image", "CT_mask"), ("ibsi1/ct_phantom", "image/phantom", "mask/mask")],
)
def test_rtstruct_gives_the_published_mask(data, name, image, mask):
    folder = data / "scans" / name
    ours = read(folder / "dicom/image", folder / "dicom/mask")
    theirs = read(folder / f"nifti/{image}.nii.gz", folder / f"nifti/{mask}.nii.gz")
    np.testing.assert_array_equal(ours.volume.voxels, theirs.volume.voxels, strict=True)
    np.testing.assert_array_equal(full_mask(ours), full_mask(theirs))
    assert ours.volume.spacing == theirs.volume.spacing


def test_the_abdominal_series(data):
    folder = data / "scans/totalsegmentator-abdomen"
    case = read(folder / "example_ct_dicom", folder / "example_seg_dicom.nii.gz", 6)
    assert case.regions[0].inside.sum() == 74_102
    np.testing.assert_array_equal(full_mask(case), array(folder / "example_seg_dicom.nii.gz") == 6)
    np.testing.assert_array_equal(case.volume.voxels, sitk.GetArrayFromImage(series(folder / "example_ct_dicom")))


@pytest.mark.parametrize(
    ("image", "mask", "label", "reference", "value"),
    [
        ("ct-3slice", "liver", None, "liver_seg", 1),
        ("ct-3slice", "partial_overlaps", "green", "partial_overlaps-1", 1),
        ("ct-3slice", "partial_overlaps", "orange", "partial_overlaps-2", 2),
        ("ct-3slice", "partial_overlaps", "purple", "partial_overlaps-3", 3),
        ("ct-3slice", "partial_overlaps", "light_blue", "partial_overlaps-1", 4),
        ("ct-3slice", "partial_overlaps", 5, "partial_overlaps-1", 5),
        ("24x38x3/image", "sparse-labelmap-noppv", None, "sparse_labelmap_noppv_seg", 1),
        ("24x38x3/multiframe/mf.dcm", "sparse-labelmap-ppv5", "Liver", "sparse_labelmap_ppv5_seg", 1),
    ],
)
def test_dcmqi_segmentations(data, image, mask, label, reference, value):
    folder = data / "scans/dcmqi-seg"
    case = read(folder / image, folder / f"{mask}.dcm", label)
    np.testing.assert_array_equal(full_mask(case), array(folder / f"{reference}.nrrd") == value)


@pytest.mark.parametrize("size", ["23x38x3", "24x38x3"])
def test_multi_frame_equals_single_frames(data, size):
    folder = data / "scans/dcmqi-seg" / size
    for image in ("image", "multiframe"):
        case = read(folder / image, folder / "nrrd/label.nrrd", as_stored=True)
        np.testing.assert_array_equal(case.volume.voxels, sitk.GetArrayFromImage(series(folder / "image")), strict=True)
        np.testing.assert_array_equal(full_mask(case), array(folder / "nrrd/label.nrrd") > 0)


@pytest.mark.parametrize("name", ["Segmentation", "SegmentationOverlapping"])
def test_slicer_segmentations(data, name):
    folder = data / "scans/slicer-segnrrd"
    drawn = sitk.ReadImage(folder / f"{name}.seg.nrrd")
    layers = sitk.GetArrayFromImage(drawn).reshape(34, 128, 128, -1)
    for key in [key.removesuffix("Name") for key in drawn.GetMetaDataKeys() if key.endswith("_Name")]:
        label, layer, value = (drawn.GetMetaData(key + field) for field in ("Name", "Layer", "LabelValue"))
        case = read(folder / "CTChest4.nrrd", folder / f"{name}.seg.nrrd", label.upper(), as_stored=True)
        np.testing.assert_array_equal(full_mask(case), layers[..., int(layer)] == int(value))


def test_transfer_syntaxes(data):
    paths = sorted((data / "scans/dicom-encodings/cornerstone").iterdir())
    plain = pydicom.dcmread(next(path for path in paths if "LittleEndianImplicit" in path.name))
    lossless = [path for path in paths if pydicom.dcmread(path).get("LossyImageCompression") != "01"]
    assert len(lossless) == 9
    for path in paths:
        if path in lossless:
            np.testing.assert_array_equal(read_case(path, []).volume.voxels[0], plain.pixel_array - 1024)
        else:
            with pytest.raises(ScanError, match="lossy compression"):
                read_case(path, [])
    enhanced = data / "scans/dicom-encodings/pydicom-data/eCT_Supplemental.dcm"
    expected = pydicom.dcmread(enhanced).pixel_array.astype(int) - 1024
    np.testing.assert_array_equal(read_case(enhanced, []).volume.voxels, expected[:, :, ::-1])


def test_the_tilted_phantom_stands_upright(data, tmp_path):
    folder = data / "scans/gantry-tilt/series"
    slices = sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda one: one.ImagePositionPatient[2])
    along = np.reshape(slices[0].ImageOrientationPatient, (2, 3)) * float(slices[0].PixelSpacing[0])
    centre = slices[10].ImagePositionPatient + np.array([256, 256]) @ along
    ball = sitk.GetImageFromArray((np.linalg.norm(np.indices((61,) * 3) - 30, axis=0) < 30).astype(np.uint8))
    ball.SetSpacing((0.5,) * 3)
    ball.SetOrigin(centre - 15)
    sitk.WriteImage(ball, tmp_path / "ball.nrrd")
    case = read(folder, tmp_path / "ball.nrrd", margin=lambda spacing: (0, 0, 0))
    offsets = np.indices((512, 512))[::-1].transpose(1, 2, 0) @ along - centre
    within = [np.linalg.norm(offsets + one.ImagePositionPatient, axis=2) < 15 for one in slices]
    truth = np.concatenate([one.pixel_array[m] + one.RescaleIntercept for one, m in zip(slices, within, strict=True)])
    values = case.volume.voxels[case.regions[0].inside]
    assert "18.5 degrees" in case.notes[0]
    assert values.size * np.prod(case.volume.spacing) == pytest.approx(4 / 3 * np.pi * 15**3, rel=0.02)
    assert values.mean() == pytest.approx(truth.mean(), abs=0.01 * truth.std())
