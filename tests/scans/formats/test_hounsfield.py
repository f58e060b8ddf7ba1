import csv

import numpy as np
import pytest
import SimpleITK as sitk
from scans.exports import ct, write_all
from scans.phantom import placed, read

SHAPE = (16, 60, 64)
Z, Y, X = np.indices(SHAPE)
RADIUS = np.hypot(Y - 30, X - 32)
TUMOUR = (RADIUS < 6) & (abs(Z - 8) < 4)
NOISE = np.random.default_rng(0).normal(0, 20, SHAPE)
# A synthetic body: a tumour, soft tissue, fat and air.
BODY = np.rint(np.select([TUMOUR, RADIUS < 18, RADIUS < 25], [90, 40, -100], -1000) + NOISE)


def finding(folder, values, spacing=(0.8, 0.8, 2.5), dtype=np.int16, suffix=".nii"):
    image, mask = placed(values.astype(dtype), spacing), placed(TUMOUR.astype(np.uint8), spacing)
    return read(folder, image, mask, margin=(1, 1, 1), suffix=suffix).not_hounsfield


@pytest.mark.parametrize("offset", [1000, 1024])
@pytest.mark.parametrize("padding", [None, 0, -1024, -2000])
@pytest.mark.parametrize(("dtype", "suffix"), [(np.int16, ".nii"), (np.float32, ".nrrd"), (np.int32, ".mha")])
def test_an_offset_is_found_whatever_the_padding(tmp_path, offset, padding, dtype, suffix):
    stored = BODY + offset if padding is None else np.where(RADIUS > 29, padding, BODY + offset)
    assert "HU + 1024" in finding(tmp_path, stored, dtype=dtype, suffix=suffix)


@pytest.mark.parametrize(("intercept", "is_lost"), [(0, True), (-1024, False)])
def test_a_dicom_series_whose_intercept_was_lost(tmp_path, intercept, is_lost):
    series = write_all(ct((BODY + 1024).astype(np.int16), RescaleIntercept=intercept), tmp_path / "ct")
    assert bool(read(tmp_path, series, TUMOUR.astype(np.uint8), margin=(1, 1, 1)).not_hounsfield) == is_lost


def test_an_offset_is_found_in_a_crop_of_soft_tissue(tmp_path):
    assert "HU + 1024" in finding(tmp_path, 1064 + NOISE)


@pytest.mark.parametrize("spacing", [(0.8, 0.8, 2.5), (5, 5, 5)], ids=["crop", "whole body"])
@pytest.mark.parametrize("window", [(-2000, 3000), (0, 3000), (-160, 240), (0, 80), (-1000, 1000)])
def test_clipped_ct_is_in_hounsfield_units(tmp_path, spacing, window):
    with_bone = np.where((RADIUS < 18) & (Y > 42), 1100 + 10 * NOISE, BODY)
    assert finding(tmp_path, with_bone.clip(*window), spacing) is None


@pytest.mark.parametrize("dense", [300, 700, 1000, 1400])
def test_a_crop_of_bone_or_contrast_is_in_hounsfield_units(tmp_path, dense):
    assert finding(tmp_path, np.where(RADIUS < 16, dense + 10 * NOISE, 50 + NOISE).clip(0)) is None


def test_wide_mr_of_low_values(tmp_path):
    magnitude = np.abs(np.where(RADIUS < 25, 120, 0) + NOISE)
    assert "as MR is" in finding(tmp_path, magnitude, (5, 5, 5))


@pytest.mark.parametrize("name", ["brain1", "brain2"])
def test_real_mr(tmp_path, data, name):
    folder = data / "scans/pyradiomics/data"
    assert "MR" in read(tmp_path, folder / f"{name}_image.nrrd", folder / f"{name}_label.nrrd").not_hounsfield


@pytest.mark.parametrize(("cohort", "every", "least_found"), [("sarcoma", 6, 1), ("lidc-nodules", 10, 0.5)])
def test_real_crops_with_and_without_an_offset(tmp_path, data, cohort, every, least_found):
    """A crop around a ground-glass or calcified nodule, with an offset, has the values of a crop of bone."""
    folder, found = data / "scans" / cohort, []
    with (folder / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))[::every]
    for row in rows:
        image, mask = sitk.ReadImage(folder / row["Image"]), folder / row["Mask"]
        assert read(tmp_path, folder / row["Image"], mask).not_hounsfield is None
        found.append(bool(read(tmp_path, image + 1024, mask, suffix=".nii").not_hounsfield))
    assert np.mean(found) >= least_found


def test_other_offsets_are_found_and_an_outline_on_air_is_not_taken_for_one(tmp_path):
    assert "HU - 1024" in finding(tmp_path, BODY - 1024)
    assert "offset" in finding(tmp_path, 2088 + NOISE) and "offset" in finding(tmp_path, BODY + 32768, dtype=np.uint16)
    assert finding(tmp_path, np.where(TUMOUR, -1000 + NOISE, BODY)) is None
