"""SEGs and RTSTRUCTs as careless writers and freehand pens leave them."""

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate
from scans.exports import ct, item, outlines, rectangle, rtstruct, seg, write, write_all
from scans.masks.test_drawn_masks import HOLE, OUTER, contoured
from scans.phantom import IMAGE, MASK, assert_is_phantom, full_mask, read
from skimage.measure import points_in_poly

from segmentation_io import ScanError

CENTRES = np.argwhere(np.ones(IMAGE.shape[1:]))[:, ::-1]


def plain_seg(folder, slices, mask=MASK):
    return pydicom.dcmread(write(seg(slices, {"A": mask}, omit_empty_frames=False), folder / "seg"))


def read_on(folder, slices, mask):
    return read(folder, write_all(slices, folder / "ct"), write(mask, folder / "mask"))


def cite(one):
    return [item(ReferencedSOPInstanceUID=one.SOPInstanceUID)]


@pytest.mark.parametrize("unit", [8, 16])
@pytest.mark.parametrize("shape", [(26, 30), (25, 29), (24, 29)])
def test_frames_padded_to_whole_bytes(tmp_path, shape, unit):
    image, mask = (array[:, : shape[0], : shape[1]] for array in (IMAGE, MASK))
    slices = ct(image)
    drawn = plain_seg(tmp_path, slices, mask)
    np.testing.assert_array_equal(full_mask(read_on(tmp_path, slices, drawn)), mask)
    bits = np.unpackbits(np.frombuffer(drawn.PixelData, np.uint8), bitorder="little")[: mask.size].reshape(12, -1)
    drawn.PixelData = np.packbits(np.pad(bits, [(0, 0), (0, -bits.shape[1] % unit)]), bitorder="little").tobytes()
    np.testing.assert_array_equal(full_mask(read_on(tmp_path, slices, drawn)), mask)
    drawn.PixelData += bytes(100)
    with pytest.raises(ScanError, match="more pixels than its frames"):
        read_on(tmp_path, slices, drawn)


def test_one_bit_jpeg_2000(tmp_path):
    slices = ct()
    drawn = plain_seg(tmp_path, slices)
    streams = [
        imagecodecs.jpeg2k_encode(frame, codecformat="J2K", bitspersample=1, reversible=True, resolutions=2)
        for frame in drawn.pixel_array
    ]
    assert streams[0][42] == 0  # the stream's own header says one bit, unsigned
    drawn.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    drawn.add_new("PixelData", "OB", encapsulate(streams))
    assert_is_phantom(read_on(tmp_path, slices, drawn))
    drawn.add_new("PixelData", "OB", encapsulate([stream[:-8] for stream in streams]))
    with pytest.raises(ScanError, match="damaged"):
        read_on(tmp_path, slices, drawn)


def test_a_misstated_pixel_spacing(tmp_path):
    slices = ct()
    drawn = plain_seg(tmp_path, slices)
    measures = drawn.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
    assert not read_on(tmp_path, slices, drawn).notes
    measures.PixelSpacing = [0.7, 0.9]
    for case in (read_on(tmp_path, slices, drawn), read(tmp_path, IMAGE, tmp_path / "mask")):
        assert_is_phantom(case)
        assert "swapped" in case.notes[0]
    measures.PixelSpacing = [0.5, 0.5]
    with pytest.raises(ScanError, match=r"pixels of 0\.5 x 0\.5 mm where theirs are 0\.7 x 0\.9"):
        read_on(tmp_path, slices, drawn)


def test_frames_that_only_cite_their_slices(tmp_path):
    slices = ct()
    drawn = plain_seg(tmp_path, slices)
    del drawn.FrameOfReferenceUID, drawn.SharedFunctionalGroupsSequence
    for frame in drawn.PerFrameFunctionalGroupsSequence:
        del frame.PlanePositionSequence
        frame.SegmentIdentificationSequence = [item(ReferencedSegmentNumber=1)]
    assert_is_phantom(read_on(tmp_path, slices, drawn))
    for image in (IMAGE, write_all(ct(), tmp_path / "other")):
        with pytest.raises(ScanError, match="does not state where its frames lie"):
            read(tmp_path, image, tmp_path / "mask")


def test_a_fresh_frame_of_reference_on_a_seg(tmp_path):
    slices = ct()
    drawn = plain_seg(tmp_path, slices)
    drawn.FrameOfReferenceUID = "1.9"
    assert_is_phantom(read_on(tmp_path, slices, drawn))
    with pytest.raises(ScanError, match="another frame of reference"):
        read_on(tmp_path, ct(), drawn)


def test_a_fresh_frame_of_reference_on_contours(tmp_path):
    slices, polygons = ct(), outlines(MASK)
    drawn = rtstruct({"GTV": polygons}, frame="1.9", series=slices[0].SeriesInstanceUID)

    def read_citing(cited, shift=0):
        for contour, (z, _) in zip(drawn.ROIContourSequence[0].ContourSequence, polygons, strict=True):
            contour.ContourImageSequence = cite(cited[z + shift]) if cited else []
        return read_on(tmp_path, slices, drawn)

    assert_is_phantom(read_citing(slices))
    for cited, shift in [(None, 0), (ct(), 0), (slices, 2)]:
        with pytest.raises(ScanError, match="another frame of reference"):
            read_citing(cited, shift)


def test_a_structure_of_another_scan_in_the_same_file_is_refused(tmp_path):
    slices = ct()
    drawn = rtstruct({"CT": outlines(MASK), "MR": outlines(MASK)}, series=slices[0].SeriesInstanceUID)
    study = drawn.ReferencedFrameOfReferenceSequence[0].RTReferencedStudySequence[0]
    study.RTReferencedSeriesSequence[0].ContourImageSequence = cite(slices[0])
    drawn.StructureSetROISequence[1].ReferencedFrameOfReferenceUID = "1.9"
    paths = write_all(slices, tmp_path / "ct"), write(drawn, tmp_path / "rs")
    assert_is_phantom(read(tmp_path, *paths, label="CT"))
    with pytest.raises(ScanError, match="another frame of reference"):
        read(tmp_path, *paths, label="MR")


def within(polygon):
    return points_in_poly(CENTRES, polygon).reshape(IMAGE.shape[1:])


def filled(folder, *polygons):
    return full_mask(contoured(folder, [(4, polygon) for polygon in polygons]))[4]


def test_contours_that_cross_are_united_and_keep_their_holes(tmp_path):
    other = rectangle((9, 22), (10, 20))
    for crossing in (other, other[::-1]):
        np.testing.assert_array_equal(filled(tmp_path, OUTER, crossing), within(OUTER) | within(other))
    np.testing.assert_array_equal(filled(tmp_path, HOLE, other, OUTER), within(OUTER) & ~within(HOLE) | within(other))
    np.testing.assert_array_equal(filled(tmp_path, OUTER, OUTER[::-1]), within(OUTER))


def test_nested_contours_alternate(tmp_path):
    rings = [rectangle((edge, 24 - edge), (edge, 24 - edge)) for edge in (5, 1, 10, 3, 8)]
    np.testing.assert_array_equal(filled(tmp_path, *rings), np.logical_xor.reduce([within(one) for one in rings]))


def test_a_hole_may_graze_its_outline(tmp_path):
    hole = np.array([(6.5, 6.5), (12.5, 6.5), (12.5, 8.6), (14.4, 9), (12.5, 9.4), (12.5, 12.5), (6.5, 12.5)])
    np.testing.assert_array_equal(filled(tmp_path, OUTER, hole), within(OUTER) & ~within(hole))


def test_a_contour_that_crosses_itself(tmp_path):
    eight = np.array([(2.2, 2.4), (20.3, 18.1), (20.3, 2.4), (2.2, 18.1)])
    np.testing.assert_array_equal(filled(tmp_path, eight), within(eight))
    keyhole = np.vstack([OUTER, OUTER[:1], HOLE, HOLE[:1]])  # its hole runs the same way as its outline
    np.testing.assert_array_equal(filled(tmp_path, keyhole), within(OUTER) & ~within(HOLE))
    overshoot = np.vstack([OUTER, [(3.5, 4.6), (5.5, 4.6), (5.5, 5.5), (3.6, 5.5)]])
    np.testing.assert_array_equal(filled(tmp_path, overshoot), within(overshoot))


def test_crossings_that_may_be_holes_are_refused(tmp_path):
    angles = np.arange(5) * 0.8 * np.pi
    star = 12 + 10 * np.c_[np.cos(angles), np.sin(angles)]
    for polygons in ([star], [OUTER, OUTER + 1], [OUTER, rectangle((8, 15), (8, 12))]):
        with pytest.raises(ScanError, match="may or may not be a hole"):
            filled(tmp_path, *polygons)


@pytest.mark.parametrize(
    ("drawn", "empty", "message"),
    [
        ("Liver", "GTV", 'nothing drawn in segment 2 "GTV"'),
        ("External", "Liver", "the whole patient"),
        ("Mass", "Liver", None),
    ],
)
def test_the_only_drawn_structure_is_not_the_tumour_for_want_of_another(tmp_path, drawn, empty, message):
    slices = ct()
    scan = write_all(slices, tmp_path / "ct")
    for mask in rtstruct({drawn: outlines(MASK), empty: []}), seg(slices, {drawn: MASK, empty: MASK * 0}):
        path = write(mask, tmp_path / "mask")
        assert read(tmp_path, scan, path, label=drawn).regions[0].name == drawn
        if message is None:
            assert read(tmp_path, scan, path).regions[0].name == drawn
        else:
            with pytest.raises(ScanError, match=message):
                read(tmp_path, scan, path)
