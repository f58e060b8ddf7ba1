"""Which voxels or structure a mask means, and what it is called."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from scans.exports import ct, outlines, rtstruct, write, write_all
from scans.masks.test_drawn_masks import ORGAN, WRITERS
from scans.phantom import IMAGE, MASK, assert_is_phantom, full_mask, placed, read, save

from radiomics_pipeline import extract
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import MaskSource, ScanError, read_case
from segmentation_io.anonymity import without_identity
from segmentation_io.formats import stored
from segmentation_io.formats.opening import open_image
from segmentation_io.labels import Segment
from segmentation_io.masks.label_map import LabelMap
from segmentation_io.scan import Scan

NODE = np.zeros_like(MASK)
NODE[9:11, 18:24, 20:28] = 1


def with_value(folder, mask, value, label=None):
    return read_case(save(IMAGE, folder / "image.nii"), [MaskSource(mask, label, value)])


@pytest.mark.parametrize("writer", ["rtstruct", "binary", "slicer"])
def test_label_1_of_the_parameters_chooses_no_named_structure(tmp_path, writer):
    mask = WRITERS[writer]({"BODY": ORGAN, "GTV": MASK}, tmp_path / "mask")
    with pytest.raises(ScanError, match='holds segments 1 "BODY" and 2 "GTV"'):
        with_value(tmp_path, mask, 1)
    case = with_value(tmp_path, mask, 1, label="2")
    assert_is_phantom(case)
    assert case.regions[0].name == "GTV"
    assert_is_phantom(with_value(tmp_path, WRITERS[writer]({"Unused": MASK * 0, "A": MASK}, tmp_path / "mask"), 1))


def test_no_voxel_value_chooses_among_contours(tmp_path):
    with pytest.raises(ScanError, match="holds segments"):
        with_value(tmp_path, WRITERS["rtstruct"]({"GTV": MASK, "BODY": ORGAN}, tmp_path / "mask"), 2)


@pytest.mark.parametrize(
    ("masks", "value"),
    [
        ({"Segment_1": MASK, "Segment_2": ORGAN}, 1),
        ({"Tumor": MASK, "Stomach": ORGAN}, 1),
        ({"Liver": ORGAN, "Stomach": MASK}, 2),
    ],
)
def test_a_voxel_value_that_was_meant_chooses_in_a_named_label_map(tmp_path, masks, value):
    assert_is_phantom(with_value(tmp_path, WRITERS["slicer"](masks, tmp_path / "mask"), value))


def test_extract_does_not_measure_the_body(tmp_path):
    (tmp_path / "own.yaml").write_text("setting: {label: 1}\nfeatureClass: {firstorder: [Mean]}")
    mask = WRITERS["rtstruct"]({"BODY": ORGAN, "GTV": MASK}, tmp_path / "mask")
    manifest = pd.DataFrame({"Image": [str(save(IMAGE, tmp_path / "image.nii"))], "Mask": [str(mask)]})
    with pytest.raises(InputError, match="GTV"):
        extract(manifest, params=tmp_path / "own.yaml", jobs=1)
    features = extract(manifest, params=tmp_path / "own.yaml", label="2", jobs=1).features
    assert features["original_firstorder_Mean"].item() == pytest.approx(IMAGE[MASK > 0].mean())


def test_a_labels_name_survives_turning_and_resampling(tmp_path):
    image = sitk.DICOMOrient(placed(IMAGE), "RAI")
    finer = placed(NODE + 2 * MASK, spacing=(0.6, 0.8, 2.4))
    assert read(tmp_path, image, sitk.DICOMOrient(finer, "SAL"), label=2).regions[0].name == "label 2"
    assert read(tmp_path, image, 2 * MASK, label=2).regions[0].name is None


def test_a_structures_name_does_not_name_the_patient(tmp_path):
    mask = write(rtstruct({"GTV_SamSecret MRN4711": outlines(MASK), "Sam liver": outlines(ORGAN)}), tmp_path / "rs")
    assert read(tmp_path, IMAGE, mask, label="gtv_samsecret mrn4711").regions[0].name == "GTV_# #"
    with pytest.raises(ScanError, match='1 "GTV_# #" and 2 "# liver"'):
        read(tmp_path, IMAGE, mask)
    drawn = WRITERS["slicer"]({"secret tumour": MASK, "Unused": MASK * 0}, tmp_path / "mask")
    assert read(tmp_path, write_all(ct(), tmp_path / "ct"), drawn).regions[0].name == "# tumour"


@pytest.mark.parametrize(
    ("name", "identity", "shown"),
    [
        ("GTVZhangSan", "ZHANG^SAN", "GTV#"),
        ("张三肿瘤", "张^三", "#肿瘤"),
        ("Liver LIVER GTV 1", "LI^V 1", "Liver LIVER GTV 1"),
        ("Tumour", "TU^MO", "Tumour"),
    ],
)
def test_only_what_identifies_is_taken_from_a_name(name, identity, shown):
    assert without_identity(name, identity) == shown


def test_a_label_map_with_many_names_is_read_once(tmp_path, monkeypatch):
    names = tuple(Segment(number, f"organ {number}") for number in range(1, 118))
    passes, slabs = [], stored.VoxelFile.slabs
    monkeypatch.setattr(stored.VoxelFile, "slabs", lambda file: passes.append(file) or slabs(file))

    def region(labels, label=None):
        file = replace(open_image(save(labels, tmp_path / "labels.nii")), segments=names)
        grid = file.grids[0]
        return LabelMap(file, grid).region(MaskSource(file.path, label, 1), Scan(file, grid))[0]

    assert (region(MASK * 90).name, len(passes)) == ("organ 90", 1)
    assert (region(MASK * 90 + NODE, "Organ 90").inside.sum(), len(passes)) == (MASK.sum(), 2)
    assert region(MASK * 200 + NODE, 200).name == "label 200"
    with pytest.raises(ScanError, match=r'holds segments 1 "organ 1" and 90 "organ 90"\.'):
        region(MASK * 90 + NODE)


@pytest.mark.parametrize(
    ("outside", "inside", "label"), [(255, 0, None), (-1024, 0, None), (1, 0, 1), (1, 2, 1), (0.5, 0, None)]
)
def test_a_background_is_not_measured(tmp_path, outside, inside, label):
    mask = placed(np.where(MASK, inside, outside).astype(np.float32))
    for saved in (mask, mask[6:23, 4:19, 2:9], mask[:, :, 5:6]):
        with pytest.raises(ScanError, match=f"has the value {outside} all around its edges"):
            read(tmp_path, mask=saved, label=label)


def test_a_mask_that_is_all_background_is_refused(tmp_path):
    for mask in (np.full_like(MASK, 255), placed(np.ones_like(MASK), spacing=(12, 12, 2.5))):
        with pytest.raises(ScanError, match="its background"):
            read(tmp_path, mask=mask)


def test_a_tumour_on_another_background_is_chosen_by_its_label(tmp_path):
    assert_is_phantom(read(tmp_path, mask=np.where(MASK, 1, -1024).astype(np.int16), label=1))


@pytest.mark.parametrize(("value", "gap"), [(1, None), (255, None), (1, (5, 9, 10)), (255, (3, 6, 8))])
def test_a_tumour_may_fill_its_crop(tmp_path, value, gap):
    box = np.zeros_like(MASK)
    box[3:8, 6:17, 8:14] = value
    if gap:
        box[gap] = 0
    np.testing.assert_array_equal(full_mask(read(tmp_path, mask=placed(box)[8:14, 6:17, 3:8])), box > 0)


def test_a_patch_of_ones_is_measured_whole(tmp_path):
    assert full_mask(read(tmp_path, mask=np.ones_like(MASK))).all()


@pytest.mark.parametrize(("outside", "inside"), [(0, 1 / 255), (0, 0.5), (np.nan, 1), (np.nan, 0.3)])
@pytest.mark.parametrize("label", [None, 1])
def test_one_fraction_and_a_background_of_nan_are_ordinary(tmp_path, outside, inside, label):
    mask = np.where(MASK, inside, outside).astype(np.float32)
    assert_is_phantom(read(tmp_path, mask=mask, label=label, suffix=".nrrd"))


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (MASK * np.linspace(0.1, 0.9, 12)[:, None, None], "probability map"),
        (np.where(MASK, np.inf, 0), "not labels"),
        (np.where(MASK, IMAGE % 50, np.nan), "blanked scan"),
    ],
)
def test_other_fractions_stay_refused(tmp_path, monkeypatch, mask, message):
    monkeypatch.setattr(stored, "SLAB_BYTES", 500)
    with pytest.raises(ScanError, match=message):
        read(tmp_path, mask=mask, label=1, suffix=".nrrd")
