"""What is passed over for speed changes no result: headers read once, slices decoded once, kinds told early."""

import numpy as np
import pytest
from pydicom import uid
from scans.exports import ct, rtstruct, write, write_all
from scans.phantom import IMAGE, MASK, save

from segmentation_io import MaskSource, ScanError, read_case
from segmentation_io.case import locate_case
from segmentation_io.dicom import files, reader
from segmentation_io.sources import identify_among
from segmentation_io.together import read_ahead


def test_slices_stored_in_different_ways_each_give_their_own_values(tmp_path):
    expected = IMAGE.astype(int)
    expected[9, 0, 0], expected[10, 0, 0] = 2**15, 2**15 - 1
    slices = ct()
    for index, bits, intercept in [(3, 12, -1024), (4, 16, -40_000), (9, 16, -1024), (10, 16, -1024)]:
        stored = (expected[index] - intercept).astype(np.uint16)
        slices[index].set_pixel_data(stored, "MONOCHROME2", bits, generate_instance_uid=False)
        slices[index].RescaleIntercept = intercept
    slices[6].file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    slices[7].compress(uid.RLELossless)
    slices[11].file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    np.testing.assert_array_equal(read_case(write_all(slices, tmp_path), []).volume.voxels, expected)


@pytest.mark.filterwarnings("ignore:Expected .* VR")
@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize("stated", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
def test_slices_are_read_whether_or_not_they_are_encoded_as_they_state(tmp_path, stated, implicit):
    for index, part in enumerate(ct()):
        part.file_meta.TransferSyntaxUID = stated
        part.file_meta.MediaStorageSOPClassUID, part.preamble = part.SOPClassUID, bytes(128)
        part.save_as(tmp_path / f"{index:03}", implicit_vr=implicit, little_endian=True, force_encoding=True)
    np.testing.assert_array_equal(read_case(tmp_path, []).volume.voxels, IMAGE)


def test_only_the_first_of_like_slices_is_parsed_again(tmp_path, monkeypatch):
    parsed, read_whole = [], files.read_whole
    monkeypatch.setattr(files, "read_whole", lambda path: parsed.append(path.name) or read_whole(path))
    np.testing.assert_array_equal(read_case(write_all(ct(), tmp_path), []).volume.voxels, IMAGE)
    assert parsed == ["000"]


@pytest.mark.parametrize("lost", [2, IMAGE[0].nbytes + 9])
def test_a_slice_cut_short_does_not_get_its_neighbours_pixels(tmp_path, lost):
    path = write_all(ct(), tmp_path) / "005"
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(ScanError, match="cannot be decoded"):
        read_case(tmp_path, [])


def test_regions_share_the_decoding_of_their_own_series(tmp_path, monkeypatch):
    write_all(ct(), tmp_path / "ct/a")
    write_all(ct(IMAGE + 50, SeriesNumber=4), tmp_path / "ct/b")
    masks = [MaskSource(save(np.roll(MASK, shift, 0), tmp_path / f"{shift}.nii.gz")) for shift in (0, 3)]
    headers = {}
    located = [
        locate_case(tmp_path / "ct", [mask], margin=lambda _: 1, series=series, headers=headers)
        for mask in masks
        for series in "34"
    ]
    alone = [case.read() for case in located]
    decoded, decode = [], reader.decode
    monkeypatch.setattr(reader, "decode", lambda *frame: decoded.append(1) or decode(*frame))
    for case, expected in zip(read_ahead(located), alone, strict=True):
        np.testing.assert_array_equal(case.read().volume.voxels, expected.volume.voxels)
    assert len(decoded) == 2 * 10


def test_masks_and_scouts_are_told_from_slices_in_one_folder(tmp_path):
    scout = ct(ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])[0]
    write(scout, tmp_path / "0")
    assert identify_among(tmp_path, ["0"]) == (False, {})
    write_all(ct(), tmp_path)
    structures = write(rtstruct({}), tmp_path / "structures")
    # An anonymiser may give every file's meta information the class of the first.
    own, other = (name.encode().ljust(30, b"\0") for name in (uid.RTStructureSetStorage, uid.CTImageStorage))
    structures.write_bytes(structures.read_bytes().replace(own, other, 1))
    save(MASK, tmp_path / "mask.nii.gz")
    found = identify_among(tmp_path, sorted(path.name for path in tmp_path.iterdir()))
    assert found == (True, {"mask.nii.gz": "image", "structures": "dicom-mask"})


def test_interleaved_phases_are_found_in_a_shared_reading_too(tmp_path):
    values = IMAGE // 20
    values[1::2, 4:22, 6:24] += 40
    folder = write_all(ct(values, SliceThickness=5), tmp_path / "ct")
    case = locate_case(folder, [MaskSource(save(MASK, tmp_path / "mask.nii.gz"))], margin=lambda _: 0)
    with pytest.raises(ScanError, match="different phases in turn"):
        read_ahead([case, case])
