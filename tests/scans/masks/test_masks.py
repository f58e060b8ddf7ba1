import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from scans.phantom import IMAGE, MASK, ORIGIN, assert_is_phantom, full_mask, placed, read, save
from scipy.spatial.transform import Rotation

from segmentation_io import MaskSource, ScanError, read_case
from segmentation_io.formats import stored

NODE = np.zeros_like(MASK)
NODE[9:11, 18:24, 20:28] = 1


@pytest.fixture(autouse=True)
def one_slice_at_a_time(monkeypatch):
    monkeypatch.setattr(stored, "SLAB_BYTES", 500)


def test_a_sole_label_needs_no_choice(tmp_path):
    assert_is_phantom(read(tmp_path, mask=MASK * 255))


@pytest.mark.parametrize("label", [2, "2", " 2.0 "])
def test_a_label_is_chosen_by_number(tmp_path, label):
    assert_is_phantom(read(tmp_path, mask=NODE + 2 * MASK, label=label))


@pytest.mark.parametrize(
    ("mask", "label", "message"),
    [
        (NODE + 2 * MASK, None, r"holds labels 1 \(0.2 mL\) and 2 \(0.7 mL\). Choose one"),
        (MASK, 3, r"has no label 3; it holds label 1 \(0.7 mL\)"),
        (MASK, "Tumour", 'has no label "Tumour"'),
        (MASK, 0, 'has no label "0"'),
        (MASK * 0, None, "is empty"),
        (MASK * 0, 1, "is empty"),
        (MASK + NODE * 0.4, 1, "values such as 0.4, which are not labels"),
        (IMAGE, None, "Image and Mask are swapped"),
        (np.abs(IMAGE) % 20, None, r"12 \(.* mL\) and 7 more"),
    ],
)
def test_labels_are_never_guessed(tmp_path, mask, label, message):
    with pytest.raises(ScanError, match=f"^the mask mask.nii.gz .*{message}"):
        read(tmp_path, mask=mask, label=label)


def test_cropped_padded_and_rounded_masks(tmp_path):
    padded = sitk.ConstantPad(placed(MASK), (3, 4, 5), (1, 1, 1))
    for mask in (placed(MASK)[8:21, 5:20, 3:9], padded, placed(MASK, origin=np.round(ORIGIN, 1))):
        assert_is_phantom(read(tmp_path, mask=mask))


def test_the_window_surrounds_every_region(tmp_path):
    labels = save(NODE + 2 * MASK, tmp_path / "labels.nii")
    masks = [MaskSource(labels, 2), MaskSource(labels, 1)]
    case = read_case(save(IMAGE, tmp_path / "image.nii"), masks, margin=lambda spacing: (0, 1, 5))
    assert_is_phantom(case)
    np.testing.assert_array_equal(full_mask(case, 1), NODE)
    assert (case.volume.start, case.volume.voxels.shape) == ((3, 5, 3), (8, 20, 27))


def test_a_mask_on_another_grid_matches_simpleitk(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(10):
        direction = Rotation.from_euler("xyz", rng.uniform(-10, 10, 3), degrees=True).as_matrix()
        origin = np.add(ORIGIN, rng.uniform(0, 2, 3))
        mask = placed(MASK, rng.uniform(0.6, 1.0, 3) * (0.7, 0.9, 2.5), origin, direction)
        case = read(tmp_path, mask=mask, suffix=".nrrd")
        expected = sitk.GetArrayFromImage(sitk.Resample(mask, placed(IMAGE), interpolator=sitk.sitkNearestNeighbor))
        # Centres within a thousandth of a voxel of a border count as on it.
        nudged = placed(MASK, mask.GetSpacing(), origin - direction @ mask.GetSpacing() / 1000, direction)
        exact = sitk.GetArrayFromImage(sitk.Resample(nudged, placed(IMAGE), interpolator=sitk.sitkNearestNeighbor))
        np.testing.assert_array_equal(full_mask(case), exact)
        assert np.count_nonzero(full_mask(case) != expected) <= 2
        assert "resampled" in case.notes[0]


@pytest.mark.parametrize("orientation", ["LPS", "RAI", "SAL"])
def test_a_finer_mask_gives_the_same_region_however_it_is_stored(tmp_path, orientation):
    fine = MASK.repeat(2, 0).repeat(2, 1).repeat(2, 2)
    fine[::2] = 0  # every centre of the scan lies on a border between two of these slices
    mask = placed(fine, (0.35, 0.45, 1.25), np.subtract(ORIGIN, (0.175, 0.225, 0.625)))
    assert_is_phantom(read(tmp_path, mask=sitk.DICOMOrient(mask, orientation)))


def test_a_mask_outside_the_scan_is_refused_with_the_distance(tmp_path):
    with pytest.raises(ScanError, match=r"partly outside the scan: 160 of its 413 voxels \(38.7%\), by up to 3.7 mm"):
        read(tmp_path, placed(IMAGE)[:, :, :6])
    with pytest.raises(ScanError, match=r"wholly outside the scan, 178.7 mm from its edge"):
        read(tmp_path, mask=placed(MASK, origin=np.add(ORIGIN, (0, 0, 200))))


def test_a_mask_saved_from_a_bare_array_is_refused_even_where_it_overlaps(tmp_path):
    image = placed(IMAGE, origin=(0, 0, 0))
    for mask in (sitk.GetImageFromArray(MASK), nib.Nifti1Image(MASK.T, None)):
        with pytest.raises(ScanError, match="saved without its position"):
            read(tmp_path, image, mask)


def test_files_without_positions_pair_only_voxel_for_voxel(tmp_path):
    image = nib.Nifti1Image(IMAGE.T, None)
    np.testing.assert_array_equal(full_mask(read(tmp_path, image, nib.Nifti1Image(MASK.T, None))), MASK)
    with pytest.raises(ScanError, match="saved without its position"):
        read(tmp_path, image, nib.Nifti1Image(MASK[2:].T, None))
