"""`extract --maps`: where the values land, and what becomes of files that are already there."""

import gzip

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
import yaml
from scans.exports import STEPS, ct, outlines, rtstruct, write, write_all
from scans.phantom import AFFINE, IMAGE, MASK, SPACING, read, save
from scipy import ndimage

from radiomics_pipeline import InputError, extract
from radiomics_pipeline.batch.maps.nifti import encode
from radiomics_pipeline.batch.maps.reading import list_maps, read_map

MAXIMUM = "original_firstorder_Maximum"
EXPECTED = np.where(MASK, ndimage.maximum_filter(np.where(MASK, IMAGE, -999), 3), np.nan)


def run(folder, rows=(("A", "scans/a.nii.gz"),), *, mask="scans/mask.nii.gz", maps="maps", setting=None, **voxel):
    params = folder / "p.yaml"
    mapping = {"featureClass": {"firstorder": ["Maximum"]}, "setting": setting or {}}
    params.write_text(yaml.safe_dump(mapping | {"voxelSetting": {"initValue": "nan"} | voxel}))
    table = pd.DataFrame([(case, str(folder / scan), str(folder / mask)) for case, scan in rows])
    table.columns = ["ID", "Image", "Mask"]
    return extract(table, folder / "f.csv", params=params, maps=maps and folder / maps, jobs=1)


def map_of(folder, case="A"):
    return list_maps(folder / "maps", case)[MAXIMUM]


@pytest.mark.parametrize("stored", ["turned", "nrrd", "dicom", "tilted dicom", "tilted and turned"])
@pytest.mark.slow
def test_a_map_lies_on_the_grid_of_the_scans_own_file(tmp_path, stored):
    affine, steps, expected = AFFINE.copy(), STEPS.copy(), EXPECTED
    if "tilted" in stored:  # each slice lies one row further on
        affine[1, 2], steps[2, 1] = -SPACING[1], SPACING[1]
        upright = np.array([np.roll(plane, z, 0) for z, plane in enumerate(np.where(MASK, IMAGE, -999))])
        largest = [np.roll(plane, -z, 0) for z, plane in enumerate(ndimage.maximum_filter(upright, 3))]
        expected = np.where(MASK, largest, np.nan)
    mask, wanted = save(nib.Nifti1Image(MASK.T, affine), tmp_path / "mask.nii"), nib.Nifti1Image(expected.T, affine)
    if "turned" in stored:
        turn = [[2, 1], [0, -1], [1, -1]]
        image, wanted = nib.Nifti1Image(IMAGE.T, affine).as_reoriented(turn), wanted.as_reoriented(turn)
        image.header["descrip"] = image.header["db_name"] = b"Jane Doe"
        scan = save(image, tmp_path / "scan.nii.gz")
    else:
        scan = save(IMAGE, tmp_path / "a.nrrd") if stored == "nrrd" else write_all(ct(steps=steps), tmp_path / "ct")
    assert not run(tmp_path, [("A", scan)], mask=mask).map_problems
    found = nib.load(map_of(tmp_path))
    np.testing.assert_array_equal(found.get_fdata(), wanted.get_fdata())
    np.testing.assert_allclose(found.affine, wanted.affine, atol=1e-4)
    assert b"Doe" not in gzip.decompress(map_of(tmp_path).read_bytes())
    if "tilted" not in stored:
        shown = read_map(map_of(tmp_path), read(tmp_path, scan, mask))
        np.testing.assert_array_equal(shown, EXPECTED[3:8, 6:17, 8:21])
        assert sitk.ReadImage(map_of(tmp_path)).GetSize() == found.shape


@pytest.mark.slow
def test_uneven_slices_give_a_map_at_their_true_positions(tmp_path):
    levels = np.array([0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18])
    ramp = (10 * levels[:, None, None] + IMAGE[0]).astype(np.int16)
    even = 10 * np.arange(19)[:, None, None] + IMAGE[0]
    mask = np.zeros(even.shape, np.uint8)
    mask[4:11, 5:9, 5:9] = 1
    scan = write_all(ct(ramp, levels=levels), tmp_path / "ct")
    drawn = write(rtstruct({"A": outlines(mask)}), tmp_path / "rs.dcm")
    assert not run(tmp_path, [("A", scan)], mask=drawn).map_problems
    found, largest = nib.load(map_of(tmp_path)), ndimage.maximum_filter(np.where(mask, even, -999), 3)
    np.testing.assert_array_equal(found.get_fdata().T, np.where(mask, largest, np.nan))
    np.testing.assert_allclose(found.affine, AFFINE, atol=1e-4)


@pytest.mark.slow
def test_resampled_values_come_back_to_every_voxel_of_the_mask(tmp_path):
    position = np.tensordot(SPACING[::-1], np.indices(IMAGE.shape), 1).astype(np.float32)
    save(position, tmp_path / "ramp.nii")
    save(MASK, tmp_path / "mask.nii")
    setting = {"resampledPixelSpacing": [0.5, 0.5, 0.5], "interpolator": "sitkLinear"}
    run(tmp_path, [("A", "ramp.nii")], mask="mask.nii", setting=setting, maskedKernel=False)
    found = nib.load(map_of(tmp_path)).get_fdata().T
    np.testing.assert_array_equal(np.isfinite(found), MASK > 0)
    # A window's maximum lies 0.5 mm further along each axis, and the nearest centre within 0.25 mm along each.
    error = (found - position - 1.5)[MASK > 0]
    assert np.abs(error).max() <= 0.5 and abs(error.mean()) < 0.1


@pytest.mark.slow
def test_a_large_background_is_small_and_passes_gzips_check():
    box = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    content = encode(b"head", box, (3, 100, 7), (9, 300, 301), fill=-1.5, key="k", name="n")
    expected = np.full((9, 300, 301), -1.5, "<f4")
    expected[3:5, 100:103, 7:11] = box
    assert gzip.decompress(content) == b"head" + expected.tobytes() and len(content) < expected.nbytes / 300


@pytest.mark.slow
def test_a_rerun_makes_only_what_is_missing_or_stale(folder):
    plain = run(folder, maps=None).features
    pd.testing.assert_frame_equal(run(folder).features, plain)  # the features come from the cache
    path = map_of(folder)
    first, written = path.read_bytes(), path.stat()
    run(folder, voxelBatch=5)
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
    path.write_bytes(first[:-9])
    run(folder)
    assert path.read_bytes() == first
    recorded = (folder / "f.params.yaml").read_text()
    pd.testing.assert_frame_equal(run(folder, kernelRadius=2).features, plain)
    assert np.nanmean(nib.load(path).get_fdata()) > np.nanmean(EXPECTED)
    assert (folder / "f.params.yaml").read_text() == recorded
    save(IMAGE + 1, folder / "scans/a.nii.gz")
    run(folder)
    np.testing.assert_array_equal(nib.load(path).get_fdata().T, EXPECTED + 1)


@pytest.mark.slow
def test_maps_of_other_runs_are_set_aside_and_a_users_files_stay(folder):
    run(folder)
    copy = map_of(folder).copy(folder / "maps/A/mine.nii.gz")
    result = run(folder, [("../CON", "scans/b.nii.gz")])
    assert not list_maps(folder / "maps", "A") and copy.exists() and "superseded.maps: 1." in result.notes[-1]
    assert list_maps(folder / "maps/superseded.maps", "A")
    assert map_of(folder, "../CON").parent.parent == folder / "maps"


@pytest.mark.slow
def test_no_input_and_no_file_of_a_user_is_replaced(folder):
    run(folder, initValue=0)
    path = map_of(folder)
    with pytest.raises(InputError, match="is a map that this run may replace"):
        run(folder, [("A", path)])
    nib.save(nib.Nifti1Image(nib.load(path).get_fdata() * 2, None, nib.load(path).header), path)
    with pytest.raises(InputError, match="changed by another program"):
        run(folder)
    write_all(ct(), folder / "export/A")
    with pytest.raises(InputError, match="within the input"):
        run(folder, [("A", "export/A")], maps="export")
    assert not run(folder, [("B", "export/A")], maps="export").map_problems


@pytest.mark.slow
def test_a_failed_map_costs_neither_the_features_nor_other_cases(folder):
    (folder / "maps").mkdir()
    (folder / "maps/A").write_text("a user's file, where a folder should go")
    result = run(folder, [("A", "scans/a.nii.gz"), ("B", "scans/b.nii.gz"), ("C", "scans/missing.nii")])
    assert list(result.features["ID"]) == ["A", "B"] and list(result.map_problems) == ["A"]
    assert "cannot be written" in result.map_problems["A"]
    np.testing.assert_array_equal(nib.load(map_of(folder, "B")).get_fdata().T, EXPECTED + 100)
