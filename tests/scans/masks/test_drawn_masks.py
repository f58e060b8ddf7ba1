import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import uid
from scans.exports import STEPS, ct, outlines, rectangle, rtstruct, seg, write, write_all
from scans.phantom import IMAGE, MASK, assert_is_phantom, full_mask, placed, read, save
from skimage.measure import points_in_poly

from segmentation_io import ScanError

ORGAN = np.zeros_like(MASK)
ORGAN[2:9, 4:20, 5:12] = 1
OUTER, HOLE = rectangle((4, 14), (5, 15)), rectangle((7, 10), (8, 12))


def contoured(folder, polygons, **options):
    return read(folder, IMAGE, write(rtstruct({"GTV": polygons}, **options), folder / "rs"))


def test_polygons_fill_the_voxel_centres_within_them(tmp_path):
    rng = np.random.default_rng(0)
    polygons = [(z, rng.uniform(0, 25, (9, 2))) for z in range(12) for _ in range(2)]
    expected, centres = np.zeros(IMAGE.shape, bool), np.argwhere(np.ones(IMAGE.shape[1:]))[:, ::-1]
    for z, polygon in polygons:
        expected[z] ^= points_in_poly(centres, polygon).reshape(IMAGE.shape[1:])
    np.testing.assert_array_equal(full_mask(contoured(tmp_path, polygons, kind="CLOSEDPLANAR_XOR")), expected)


@pytest.mark.parametrize(
    ("polygons", "kind"),
    [
        ([OUTER, HOLE], "CLOSED_PLANAR"),
        ([HOLE[::-1], OUTER], "CLOSEDPLANAR_XOR"),
        ([OUTER, HOLE, OUTER, np.array([(1, 1), (2, 1)])], "CLOSED_PLANAR"),
        ([np.vstack([OUTER, OUTER[:1], HOLE[:1], HOLE[::-1]])], "CLOSED_PLANAR"),
    ],
)
def test_holes_stay_open(tmp_path, polygons, kind):
    expected = np.zeros(IMAGE.shape, bool)
    expected[4, 5:15, 4:14] = True
    expected[4, 8:12, 7:10] = False
    np.testing.assert_array_equal(full_mask(contoured(tmp_path, [(4, one) for one in polygons], kind=kind)), expected)


def test_no_contour_is_dropped_without_a_word(tmp_path):
    structures = rtstruct({"GTV": [(4, OUTER), (5, OUTER), (5, HOLE)]})
    last = structures.ROIContourSequence[0].ContourSequence[-1]
    last.ContourGeometricType, last.NumberOfContourPoints = "OPEN_PLANAR", 4
    assert "were passed over: 1." in read(tmp_path, IMAGE, write(structures, tmp_path / "rs")).notes[-1]
    del last.ContourData
    with pytest.raises(ScanError, match="damaged"):
        read(tmp_path, IMAGE, write(structures, tmp_path / "rs"))


def test_an_unfinished_slice_is_refused_and_a_line_that_closes_is_a_contour(tmp_path):
    def with_open_last(points):
        structures = rtstruct({"GTV": [(4, OUTER), (5, OUTER), (6, points)]})
        structures.ROIContourSequence[0].ContourSequence[-1].ContourGeometricType = "OPEN_PLANAR"
        return read(tmp_path, IMAGE, write(structures, tmp_path / "rs"))

    with pytest.raises(ScanError, match="open contours on slices without a closed one"):
        with_open_last(OUTER)
    assert full_mask(with_open_last(np.vstack([OUTER, OUTER[:1]]))).sum() == 300


def test_one_lesion_above_another_stays_apart(tmp_path):
    case = contoured(tmp_path, [(z, OUTER + 0.2) for z in (2, 3, 4, 6, 7)])
    assert list(full_mask(case).sum(axis=(1, 2))[2:8]) == [100, 100, 100, 0, 100, 100]


def test_outlines_through_border_voxels_keep_them(tmp_path):
    case = contoured(tmp_path, [(4, np.array([(4, 5), (13, 5), (13, 14), (4, 14)]))])
    assert (case.regions[0].start, case.regions[0].inside.sum()) == ((4, 5, 4), 100)


@pytest.mark.parametrize(
    ("levels", "slices", "note"),
    [
        ([2, 5, 8], range(1, 10), "nearest contour"),
        ([3.4, 4.4, 5.4], [3, 4, 5], "nearest contour"),
        (np.arange(3, 5.1, 0.25), [3, 4, 5], "nearest contour"),
        ([1, 2, 3, 8, 9], [1, 2, 3, 8, 9], "left empty: 4"),
    ],
)
def test_contours_that_are_not_one_to_a_slice(tmp_path, levels, slices, note):
    case = contoured(tmp_path, [(z, OUTER) for z in levels])
    np.testing.assert_array_equal(full_mask(case).sum(axis=(1, 2)), 100 * np.isin(range(12), slices))
    assert note in case.notes[0]


def test_contours_drawn_in_another_plane(tmp_path):
    assert_is_phantom(contoured(tmp_path, outlines(MASK.transpose(1, 0, 2)), steps=STEPS[[0, 2, 1]]))


def test_contours_that_are_refused(tmp_path):
    for polygons, options, message in [
        ([(z, OUTER) for z in range(9, 14)], {}, r"partly outside the scan: 200 of its 500 voxels"),
        ([(4, OUTER - (6, 0))], {}, r"partly outside the scan: 20 of its 100 voxels"),
        ([(4, OUTER * 1e5)], {}, "far outside"),
        ([(4, OUTER)], {"kind": "OPEN_PLANAR"}, "is empty"),
        ([(4, OUTER / 100 + 3.2)], {}, "covers no voxel centre"),
    ]:
        with pytest.raises(ScanError, match=message):
            contoured(tmp_path, polygons, **options)


def test_a_cut_mask_is_refused(tmp_path):
    image = save(IMAGE, tmp_path / "image.nii")
    unsized = rtstruct({"GTV": outlines(MASK)})
    for element in unsized.iterall():
        element.is_undefined_length = element.VR == "SQ"
    for mask in (unsized, rtstruct({"GTV": outlines(MASK)}), seg(ct(), {"A": MASK})):
        content = write(mask, tmp_path / "mask").read_bytes()
        for length in range(140, len(content) - 2, 331):
            (tmp_path / "mask").write_bytes(content[:length])
            with pytest.raises(ScanError):
                read(tmp_path, image, tmp_path / "mask")


@pytest.mark.parametrize(
    ("options", "message"), [({"PatientID": "MRN9"}, "another patient"), ({"frame": "1.7"}, "another frame")]
)
def test_a_mask_of_another_scan_is_refused_without_naming_anyone(tmp_path, options, message):
    mask = write(rtstruct({"GTV": outlines(MASK)}, **options), tmp_path / "rs")
    with pytest.raises(ScanError, match=message) as error:
        read(tmp_path, write_all(ct(), tmp_path / "ct"), mask)
    assert not any(character.isdigit() for character in str(error.value)) and "Secret" not in str(error.value)


def slicer(masks, path):
    layers = placed(np.stack(list(masks.values()), -1))
    for index, name in enumerate(masks):
        for key, value in [("Name", name), ("Layer", index), ("LabelValue", index + 1)]:
            layers.SetMetaData(f"Segment{index}_{key}", str(value))
    labelled = placed(sitk.GetArrayFromImage(layers) * np.arange(1, len(masks) + 1, dtype=np.uint8))
    for key in layers.GetMetaDataKeys():
        labelled.SetMetaData(key, layers.GetMetaData(key))
    return save(labelled, path.with_suffix(".seg.nrrd"))


WRITERS = {
    "rtstruct": lambda masks, path: write(rtstruct({name: outlines(m) for name, m in masks.items()}), path),
    "binary": lambda masks, path: write(seg(ct(), masks), path),
    "fractional": lambda masks, path: write(
        seg(ct(), {n: 0.3 + 0.4 * m if m.any() else m * 0.0 for n, m in masks.items()}, "FRACTIONAL"), path
    ),
    "compressed": lambda masks, path: write(
        seg(ct(), masks, "FRACTIONAL", transfer_syntax_uid=uid.JPEGLSLossless), path
    ),
    "slicer": slicer,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_overlapping_segments_by_name_or_number(tmp_path, writer):
    path = WRITERS[writer]({"Stomach": ORGAN, "Big tumour": MASK}, tmp_path / "mask")
    for label in ("BIG TUMOUR ", 2, "2.0"):
        assert_is_phantom(read(tmp_path, IMAGE, path, label=label))
    with pytest.raises(ScanError, match=r'holds segments 1 "Stomach" and 2 "Big tumour"\. Choose one'):
        read(tmp_path, IMAGE, path)
    with pytest.raises(ScanError, match='has no segment "tumour"; it holds 1 "Stomach"'):
        read(tmp_path, IMAGE, path, label="tumour")
    with pytest.raises(ScanError, match='several segments that answer to "a"'):
        read(tmp_path, IMAGE, WRITERS[writer]({"A": ORGAN, "a": MASK}, tmp_path / "mask"), label="a")
    assert_is_phantom(read(tmp_path, IMAGE, WRITERS[writer]({"Unused": MASK * 0, "A": MASK}, tmp_path / "mask")))


def test_a_segmentation_of_thicker_slices_fills_the_thinner_ones(tmp_path):
    thick = ct(
        IMAGE[:4],
        steps=STEPS * [[1], [1], [3]],
        levels=np.arange(4) + 1 / 3,
        SliceThickness=7.5,
        SpacingBetweenSlices=7.5,
    )
    case = read_case_of(tmp_path, seg(thick, {"A": MASK[1::3]}))
    np.testing.assert_array_equal(full_mask(case), MASK[1::3].repeat(3, axis=0))
    assert "another series" in case.notes[-1]


def test_slices_that_a_segmentation_leaves_out_stay_empty(tmp_path):
    sparse = MASK * (np.arange(12) % 2)[:, None, None].astype(np.uint8)
    np.testing.assert_array_equal(full_mask(read_case_of(tmp_path, seg(ct(), {"A": sparse}))), sparse)


def read_case_of(folder, mask):
    return read(folder, write_all(ct(), folder / "ct"), write(mask, folder / "mask"))


def test_a_folder_with_one_mask(tmp_path):
    folder = write_all([*ct(), rtstruct({"GTV": outlines(MASK)})], tmp_path / "study")
    assert_is_phantom(read(tmp_path, folder, folder))
    save(MASK, folder / "other.nii")
    with pytest.raises(ScanError, match="is a folder with 2 SEG"):
        read(tmp_path, folder, folder)
