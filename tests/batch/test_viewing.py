import nibabel as nib
import numpy as np
import pytest
from scans import exports
from scans.phantom import AFFINE, IMAGE, MASK, box, full_mask, save

from radiomics_pipeline import InputError
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.protocols import read_protocol
from radiomics_pipeline.batch.quality.viewing import ViewedScan
from segmentation_io import MaskSource, read_case

PROTOCOL = read_protocol("ct-107")


def viewed(image, mask, protocol=PROTOCOL, **more):
    return ViewedScan(Entry("P1", image, mask, **more), protocol)


def nifti(folder):
    return save(IMAGE, folder / "image.nii.gz"), save(MASK, folder / "mask.nii.gz")


def flipped(folder):
    turn = np.array([[1, -1], [2, -1], [0, -1]])
    images = (nib.Nifti1Image(array.T, AFFINE).as_reoriented(turn) for array in (IMAGE, MASK))
    return [save(image, folder / f"{number}.nii") for number, image in enumerate(images)]


def rtstruct(folder, steps=exports.STEPS):
    contours = exports.rtstruct({"GTV": exports.outlines(MASK)}, steps=steps)
    return exports.write_all(exports.ct(steps=steps), folder / "ct"), exports.write(contours, folder / "rs.dcm")


def seg(folder):
    slices = exports.ct()
    return exports.write_all(slices, folder / "ct"), exports.write(exports.seg(slices, {"GTV": MASK}), folder / "s.dcm")


@pytest.mark.parametrize("write", [nifti, flipped, rtstruct, seg])
def test_every_format_shows_the_phantom_in_the_patients_axes(tmp_path, write):
    scan = viewed(*write(tmp_path), PROTOCOL.model_copy(update={"as_stored": True}))
    np.testing.assert_array_equal(scan.slices(3, 8), IMAGE[3:8])
    np.testing.assert_array_equal(scan.slices(0, 12), IMAGE)
    np.testing.assert_array_equal(full_mask(scan.near()), MASK)


def test_slices_far_from_the_tumour_are_read_when_asked_for(tmp_path):
    image, mask = np.concatenate([IMAGE + step for step in range(4)]), np.pad(MASK, [(36, 0), (0, 0), (0, 0)])
    scan = viewed(save(image, tmp_path / "image.nii"), save(mask, tmp_path / "mask.nii"))
    assert len(scan.near().volume.voxels) < len(image)
    np.testing.assert_array_equal(scan.slices(39, 44), image[39:44])
    np.testing.assert_array_equal(scan.slices(1, 44), image[1:44])


def test_a_tilted_scan_shows_the_voxels_that_are_measured(tmp_path):
    image, mask = rtstruct(tmp_path, exports.STEPS + np.array([[0, 0, 0], [0, 0, 0], [0, 0.6, 0]]))
    measured, scan = read_case(image, [MaskSource(mask)], margin=lambda _: (0, 3, 3)), viewed(image, mask)
    slices, *within = box(measured.volume.start, measured.volume.voxels.shape)
    np.testing.assert_array_equal(scan.slices(slices.start, slices.stop)[:, *within], measured.volume.voxels)
    np.testing.assert_array_equal(scan.slices(0, 12)[slices, *within], measured.volume.voxels)
    np.testing.assert_array_equal(full_mask(scan.near()), full_mask(measured))


def test_the_protocols_label_is_shown_unless_the_row_has_its_own(tmp_path):
    labels = MASK * np.where(np.arange(30) < 14, 1, 2).astype(np.uint8)
    files = nifti(tmp_path)[0], save(labels, tmp_path / "labels.nii"), PROTOCOL.model_copy(update={"label": "2"})
    np.testing.assert_array_equal(full_mask(viewed(*files).near()), labels == 2)
    np.testing.assert_array_equal(full_mask(viewed(*files, label="1").near()), labels == 1)


def test_a_missing_second_reading_leaves_the_first(tmp_path):
    scan = viewed(*nifti(tmp_path), mask2=tmp_path / "lost.nii")
    assert len(scan.near().regions) == 1
    assert "second reader's outline cannot be shown" in scan.near().notes[0]
    np.testing.assert_array_equal(scan.slices(0, 12), IMAGE)


def test_a_missing_mask_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"the mask lost\.nii"):
        viewed(nifti(tmp_path)[0], tmp_path / "lost.nii").near()


def test_damage_far_from_the_tumour_does_not_hide_it(tmp_path):
    image, mask = (np.pad(array, [(0, 0), (0, 0), (0, 40)]) for array in (IMAGE.astype(np.float32), MASK))
    image[:, :, -1] = np.nan
    scan = viewed(save(image, tmp_path / "image.nii"), save(mask, tmp_path / "mask.nii"))
    np.testing.assert_array_equal(scan.slices(3, 8)[:, :, :30], IMAGE[3:8])
    with pytest.raises(InputError, match="NaN"):
        scan.slices(0, 12)
