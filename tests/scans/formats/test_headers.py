"""Pairs of files, Analyze, headers that contradict themselves, and the names of labels."""

import gzip

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from scans.phantom import AFFINE, IMAGE, MASK, SPACING, assert_is_phantom, full_mask, read, save

from segmentation_io import ScanError, identify, source_files


def with_pixdim(array, sform, pixdim, qform=None):
    image = nib.Nifti1Image(array.T, sform)
    if qform is not None:
        image.set_qform(qform, 1, update_affine=False)
    image.header["pixdim"][1:4] = pixdim
    return image


@pytest.mark.parametrize("signs", [(-1, -1, 1), (1, 1, 1), (1, -1, 1)])
def test_an_sform_that_gives_only_axes_leaves_the_size_to_pixdim(tmp_path, signs):
    case = read(tmp_path, *(with_pixdim(one, np.diag([*signs, 1.0]), SPACING) for one in (IMAGE, MASK)))
    assert case.volume.spacing == pytest.approx(SPACING[::-1])
    np.testing.assert_array_equal(case.volume.voxels, IMAGE[:, :: -signs[1], :: -signs[0]])


def test_a_scan_with_two_voxel_sizes_is_refused(tmp_path):
    image = with_pixdim(IMAGE, AFFINE, (0.7, 0.9, 5))
    with pytest.raises(ScanError, match=r"0\.7 x 0\.9 x 2\.5 mm in its sform, and 0\.7 x 0\.9 x 5 mm in its pixdim"):
        read(tmp_path, image)
    with pytest.raises(ScanError, match="voxel sizes"):
        read(tmp_path, image, with_pixdim(MASK, AFFINE, (0.7, 0.9, 5)))


def test_a_mask_that_copied_a_false_sform_does_not_confirm_it(tmp_path):
    with pytest.raises(ScanError, match="states two voxel sizes"):
        read(tmp_path, with_pixdim(IMAGE, np.eye(4), SPACING, qform=AFFINE), nib.Nifti1Image(MASK.T, np.eye(4)))


@pytest.mark.parametrize("pixdim", [(1, 1, 1), (0, 0, 0), (0.701, 0.899, 2.5)])
def test_a_pixdim_that_is_unset_or_rounded_contradicts_nothing(tmp_path, pixdim):
    assert_is_phantom(read(tmp_path, *(with_pixdim(one, AFFINE, pixdim) for one in (IMAGE, MASK))))


def test_a_sound_scan_settles_its_masks_voxel_size(tmp_path):
    assert_is_phantom(read(tmp_path, mask=with_pixdim(MASK, AFFINE, (2, 2, 2))))


def test_under_a_tilt_pixdim_may_run_straight_across_the_slices(tmp_path):
    tilted = AFFINE.copy()
    tilted[1, 2] = 0.9
    case = read(tmp_path, *(with_pixdim(one, tilted, SPACING) for one in (IMAGE, MASK)))
    assert case.volume.spacing == pytest.approx(SPACING[::-1])


@pytest.mark.parametrize("kind", [nib.Nifti1Pair, nib.Nifti2Pair])
@pytest.mark.parametrize(
    "names", [("a.hdr", "a.img"), ("a.hdr.gz", "a.img.gz"), ("a.hdr", "a.img.gz"), ("A.1.HDR", "A.1.IMG")]
)
def test_a_pair_is_read_by_either_name_and_counts_once(tmp_path, kind, names):
    save(kind(IMAGE.T, AFFINE), tmp_path / "plain.img")
    header, voxels = (tmp_path / name for name in names)
    for path, source in [(header, "plain.hdr"), (voxels, "plain.img")]:
        content = (tmp_path / source).read_bytes()
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    for path in (header, voxels):
        assert_is_phantom(read(tmp_path, path))
        assert source_files(path) == [header, voxels]
    assert (identify(header), identify(voxels)) == ("image", None)
    header.unlink()
    with pytest.raises(ScanError, match="needs its header"):
        read(tmp_path, voxels)


def analyze(array, path, endianness="<", **fields):
    image = nib.Spm2AnalyzeImage(array.T, None, nib.Spm2AnalyzeHeader(endianness=endianness), dtype=array.dtype)
    image.header.set_zooms(SPACING)
    for name, value in fields.items():
        image.header[name] = value
    return save(image, path)


@pytest.mark.parametrize("endianness", "<>")
def test_analyze_reads_as_simpleitk_reads_it(tmp_path, endianness):
    # ITK warns that the format is old, which on Windows opens a window of its own.
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    image, mask = analyze(IMAGE, tmp_path / "ct.img", endianness), analyze(MASK, tmp_path / "mask.hdr")
    case = read(tmp_path, image, mask)
    assert case.volume.spacing == pytest.approx(SPACING[::-1])
    for path, ours in [(image, case.volume.voxels), (mask, full_mask(case))]:
        np.testing.assert_array_equal(ours, sitk.GetArrayFromImage(sitk.DICOMOrient(sitk.ReadImage(path), "LPS")))


def test_analyze_is_refused_where_its_orientation_would_be_a_guess(tmp_path):
    image, mask = analyze(IMAGE, tmp_path / "ct.img"), analyze(MASK, tmp_path / "drawn.img")
    for files in [(image, MASK), (IMAGE, mask)]:
        with pytest.raises(ScanError, match="without its position"):
            read(tmp_path, *files)
    with pytest.raises(ScanError, match="orient field"):
        read(tmp_path, analyze(IMAGE, tmp_path / "coronal.img", orient=b"\x01"), mask)
    (tmp_path / "ct.mat").touch()
    with pytest.raises(ScanError, match=r"\.mat file"):
        read(tmp_path, image, mask)


@pytest.mark.parametrize(("encoding", "pack"), [("raw", bytes), ("gzip", gzip.compress)])
@pytest.mark.parametrize("detached", [False, True])
def test_nrrd_after_lines_and_bytes(tmp_path, encoding, pack, detached):
    header = (
        "NRRD0004\ntype: short\ndimension: 3\nspace: left-posterior-superior\nsizes: 30 26 12\nendian: little\n"
        "space directions: (0.7,0,0) (0,0.9,0) (0,0,2.5)\nspace origin: (-31.5,-120.25,40)\n"
        f"encoding: {encoding}\nline skip: 2\nbyte skip: 3\n"
    ).encode()
    content = b"a foreign\r\nheader\n" + pack(b"abc" + IMAGE.astype("<i2").tobytes())
    (tmp_path / "ct.dat").write_bytes(content)
    (tmp_path / "ct.nrrd").write_bytes(header + (b"data file: ct.dat\n" if detached else b"\n" + content))
    assert_is_phantom(read(tmp_path, tmp_path / "ct.nrrd"))


def named(labels, names, end="</LabelTable></CaretExtension>"):
    table = "".join(f'<Label Key="{key}"><![CDATA[{name}]]></Label>' for key, name in names.items())
    mask = nib.Nifti1Image(labels.T, AFFINE)
    mask.header.extensions.append(nib.nifti1.Nifti1Extension(0, f"<CaretExtension><LabelTable>{table}{end}".encode()))
    return mask


def test_labels_by_name_or_number(tmp_path):
    labels = 6 * MASK
    labels[0, :2, :2] = 5
    for label in ("Stomach", 6, "6"):
        assert_is_phantom(read(tmp_path, mask=named(labels, {1: "spleen", 5: "liver", 6: "stomach"}), label=label))
    assert_is_phantom(read(tmp_path, mask=named(labels, {5: "liver"}), label=6))
    assert_is_phantom(read(tmp_path, mask=named(labels, {6: "stomach"}, end="<damaged"), label=6))
    assert_is_phantom(read(tmp_path, mask=named(6 * MASK, {5: "liver", 6: "stomach"})))
    with pytest.raises(ScanError, match='5 "liver" and 6 "stomach"'):
        read(tmp_path, mask=named(labels, {1: "spleen", 5: "liver", 6: "stomach"}))


def test_totalsegmentators_stomach(tmp_path, data):
    folder = data / "scans/totalsegmentator-abdomen"
    mask = folder / "example_seg.nii.gz"
    case = read(tmp_path, folder / "example_ct_sm.nii.gz", mask, label="stomach")
    expected = sitk.GetArrayFromImage(sitk.DICOMOrient(sitk.ReadImage(mask), "LPS")) == 6
    np.testing.assert_array_equal(full_mask(case), expected)
