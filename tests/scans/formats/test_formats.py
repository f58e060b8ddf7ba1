import bz2
import csv
import gzip
import tracemalloc
from itertools import permutations, product

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from scans.phantom import AFFINE, IMAGE, MASK, assert_is_phantom, full_mask, placed, read, save
from scipy.spatial.transform import Rotation

from segmentation_io import ScanError
from segmentation_io.formats import stored
from segmentation_io.geometry.spacing import canonical_spacing

SUFFIXES = [".nii", ".nii.gz", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd"]
ORIENTATIONS = ["".join(code) for axes in permutations(["LR", "PA", "SI"]) for code in product(*axes)]


@pytest.fixture(autouse=True, params=[4000, stored.SLAB_BYTES], ids=["many slabs", "one slab"])
def slab_size(request, monkeypatch):
    monkeypatch.setattr(stored, "SLAB_BYTES", request.param)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.float32, np.float64])
def test_format_and_type_change_nothing(tmp_path, suffix, compress, dtype):
    image = save(IMAGE.astype(dtype), tmp_path / f"image{suffix}", compress)
    mask = save(MASK.astype(dtype), tmp_path / f"mask{suffix}", compress)
    assert_is_phantom(read(tmp_path, image, mask, margin=(1, 2, 3)))


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_orientation_changes_nothing(tmp_path, suffix):
    for first, second in zip(ORIENTATIONS, np.random.default_rng(0).permutation(ORIENTATIONS), strict=True):
        image, mask = sitk.DICOMOrient(placed(IMAGE), first), sitk.DICOMOrient(placed(MASK), str(second))
        case = read(tmp_path, image, mask, margin=(5, 2, 3), suffix=suffix)
        assert_is_phantom(case)
        assert (case.volume.start, case.volume.voxels.shape) == ((0, 4, 5), (12, 15, 19))


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_oblique_scans_agree_across_formats(tmp_path, suffix):
    for angles in np.random.default_rng(0).uniform(-25, 25, (8, 3)):
        direction = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
        image = save(placed(IMAGE, direction=direction), tmp_path / f"image{suffix}")
        assert_is_phantom(read(tmp_path, image, sitk.DICOMOrient(placed(MASK, direction=direction), "SRA")))


def test_one_fraction_far_from_the_region_makes_the_scan_float(tmp_path):
    image = IMAGE.astype(np.float32)
    image[-1, -1, -1] = 0.5
    assert read(tmp_path, image, margin=(0, 0, 0)).volume.voxels.dtype == np.float32


def test_nan_matters_only_near_the_region(tmp_path):
    image = IMAGE.astype(np.float32)
    image[0, 0, :3] = np.nan
    assert_is_phantom(read(tmp_path, image, margin=(1, 1, 1), suffix=".nrrd"))
    with pytest.raises(ScanError, match="3 NaN or infinite voxels"):
        read(tmp_path, image, margin=(9, 9, 9), suffix=".nrrd")


def test_values_beyond_16_bits_are_kept(tmp_path):
    image = (IMAGE.astype(int) + 60_000).astype(np.uint16)
    np.testing.assert_array_equal(read(tmp_path, image).volume.voxels, image)


def scaled(values, slope, intercept):
    image = nib.Nifti1Image(values.T, AFFINE)
    image.header.set_slope_inter(slope, intercept)
    return image


@pytest.mark.parametrize(("slope", "intercept"), [(1, -1024), (0.5, -1024), (-1, 1000), (1, -40_000)])
def test_nifti_scaling_to_whole_numbers(tmp_path, slope, intercept):
    values = ((IMAGE.astype(int) - intercept) / slope).astype(np.uint16)
    assert_is_phantom(read(tmp_path, scaled(values, slope, intercept)))


def test_nifti_scaling_to_fractions(tmp_path):
    case = read(tmp_path, scaled(IMAGE, 0.3, 2.5))
    np.testing.assert_allclose(case.volume.voxels, nib.load(tmp_path / "image.nii.gz").get_fdata().T, rtol=1e-7)


def test_mask_that_its_writer_rescaled(tmp_path):
    mask = nib.Nifti1Image(MASK.T * 3.0, AFFINE, dtype=np.int16)
    assert_is_phantom(read(tmp_path, mask=mask, label=3))


def test_nifti_variants(tmp_path):
    big_endian = nib.Nifti1Image(IMAGE.T, AFFINE, nib.Nifti1Header(endianness=">"), dtype=np.int16)
    extended = nib.Nifti1Image(IMAGE.T, AFFINE)
    extended.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"x" * 9000))
    qform_only = nib.Nifti1Image(IMAGE.T, None)
    qform_only.set_qform(AFFINE, 1)
    four_axes = nib.Nifti1Image(IMAGE.T[..., None], AFFINE)
    for image in (big_endian, extended, qform_only, four_axes, nib.Nifti2Image(IMAGE.T, AFFINE)):
        assert_is_phantom(read(tmp_path, image))


@pytest.mark.parametrize(("unit", "per_mm"), [("meter", 1e-3), ("micron", 1e3)])
def test_nifti_units(tmp_path, unit, per_mm):
    image = nib.Nifti1Image(IMAGE.T, np.diag([per_mm] * 3 + [1]) @ AFFINE)
    image.header.set_xyzt_units(unit, "sec")
    case = read(tmp_path, image)
    assert case.volume.spacing == pytest.approx((2.5, 0.9, 0.7), rel=1e-6)
    np.testing.assert_array_equal(full_mask(case), MASK)


@pytest.mark.parametrize("wrong", ["set_sform", "set_qform"])
def test_the_mask_settles_a_contradictory_header(tmp_path, wrong):
    image = nib.Nifti1Image(IMAGE.T, AFFINE)
    image.set_qform(AFFINE, 1)
    getattr(image, wrong)(nib.affines.from_matvec(np.eye(3), (1, 1.3, 0)) @ AFFINE, 1)
    assert_is_phantom(read(tmp_path, image))
    with pytest.raises(ScanError, match="and an sform that disagree"):
        read(tmp_path, image, placed(MASK, spacing=(0.6, 0.8, 2)))


@pytest.mark.parametrize("wrong", ["set_sform", "set_qform"])
def test_two_files_with_the_same_contradiction(tmp_path, wrong):
    def both(other):
        files = [nib.Nifti1Image(array.T, AFFINE) for array in (IMAGE, MASK)]
        for file in files:
            file.set_qform(AFFINE, 1)
            getattr(file, wrong)(other, 1)
        return read(tmp_path, *files)

    assert_is_phantom(both(np.eye(4)))
    with pytest.raises(ScanError, match="different voxel sizes"):
        both(np.diag([2, 2, 2, 1]))


def test_an_identity_sform_does_not_hide_the_spacing(tmp_path):
    files = [nib.Nifti1Image(array.T, np.eye(4)) for array in (IMAGE, MASK)]
    for file in files:
        file.header.set_zooms((0.7, 0.9, 2.5))
    assert read(tmp_path, *files).volume.spacing == pytest.approx((2.5, 0.9, 0.7))


@pytest.mark.parametrize(("encoding", "pack"), [("raw", bytes), ("gzip", gzip.compress), ("bz2", bz2.compress)])
def test_big_endian_ras_nrrd_under_a_chinese_name(tmp_path, encoding, pack):
    header = (
        "NRRD0004\r\n# note: a comment\r\ntype: short\r\ndimension: 4\r\nspace: right-anterior-superior\r\n"
        "sizes: 1 30 26 12\r\nspace directions: none (-0.7, 0, 0) (0,-0.9,0) (0,0,2.5)\r\nendian: big\r\n"
        f"encoding: {encoding}\r\nspace origin: (31.5,120.25,40)\r\nsizes:=not: a field\r\n\r\n"
    )
    path = tmp_path / "胃癌 Prüfung.nrrd"
    path.write_bytes(header.encode() + pack(IMAGE.astype(">i2").tobytes()))
    assert_is_phantom(read(tmp_path, path))


def test_big_endian_metaimage_after_a_foreign_header(tmp_path):
    (tmp_path / "scan data.raw").write_bytes(b"foreign" + IMAGE.astype(">i2").tobytes())
    (tmp_path / "scan.mhd").write_text(
        "NDims = 3\nDimSize = 30 26 12\nElementSpacing = 0.7 0.9 2.5\nPosition = -31.5 -120.25 40\nHeaderSize = -1\n"
        "ElementByteOrderMSB = True\nElementType = MET_SHORT\nElementDataFile = scan data.raw\n"
    )
    assert_is_phantom(read(tmp_path, tmp_path / "scan.mhd"))
    (tmp_path / "scan data.raw").unlink()
    with pytest.raises(ScanError, match=r"needs .*scan data\.raw, which does not exist"):
        read(tmp_path, tmp_path / "scan.mhd")


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".nrrd", ".mha"])
def test_a_file_cut_anywhere_is_refused(tmp_path, suffix):
    path, mask = save(IMAGE, tmp_path / f"image{suffix}"), save(MASK, tmp_path / "mask.nii")
    content = path.read_bytes()
    for length in [*range(0, 600, 7), len(content) // 2, len(content) - 1]:
        path.write_bytes(content[:length])
        with pytest.raises(ScanError, match=f"^the image image{suffix} "):
            read(tmp_path, path, mask, margin=(0, 0, 0))


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
@pytest.mark.parametrize("place", [-3, -200])
def test_damage_beyond_the_window_is_found(tmp_path, suffix, place):
    path = save(IMAGE, tmp_path / f"image{suffix}")
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)
    with pytest.raises(ScanError, match="is damaged"):
        read(tmp_path, path, margin=(0, 0, 0))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("dim", [3, 30000, 30000, 30000, 1, 1, 1, 1], "claims 30000 x 30000 x 30000 voxels"),
        ("dim", [4, 30, 26, 6, 2, 1, 1, 1], "holds 2 values per voxel"),
        ("datatype", 128, "holds 3 values per voxel"),
        ("datatype", 999, "not understood"),
        ("srow_z", [0, 0, 2500, 0], "claims voxels of 0.7 x 0.9 x 2500 mm"),
        ("srow_z", [0, 0, 0, 0], "claims voxels of 0.7 x 0.9 x 0 mm"),
        ("srow_y", [0, -0.9, 8, 0], "72.6 degrees off square"),
        ("srow_z", [0, 0, 2.5, np.nan], "origin that is not a number"),
    ],
)
def test_unusable_headers(tmp_path, field, value, message):
    path = save(nib.Nifti1Image(IMAGE.T, AFFINE), tmp_path / "image.nii")
    content = path.read_bytes()
    header = nib.Nifti1Header(content[:348])
    header[field] = value
    path.write_bytes(header.binaryblock + content[348:])
    with pytest.raises(ScanError, match=message):
        read(tmp_path, path)


def test_what_is_not_hounsfield_units(tmp_path):
    picture = np.clip(IMAGE, 0, 255)
    assert "8-bit" in read(tmp_path, (picture // 2).astype(np.uint8)).not_hounsfield
    assert "8-bit" in read(tmp_path, picture.astype(np.float32)).not_hounsfield
    assert "only values from -2 to 2.99" in read(tmp_path, IMAGE / 100).not_hounsfield
    assert read(tmp_path, picture // 2).not_hounsfield is None  # a tight crop of soft tissue
    assert read(tmp_path, np.where(MASK, 40, IMAGE), margin=(0, 0, 0)).not_hounsfield is None


def test_only_the_window_is_held_in_memory(tmp_path):
    image, mask = np.zeros((2, 100, 256, 256), np.float32)
    mask[50:55, 100:110, 100:110] = 1
    paths = save(image, tmp_path / "image.nii.gz"), save(mask, tmp_path / "mask.mha")
    tracemalloc.start()
    read(tmp_path, *paths, margin=(5, 5, 5))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 5


def test_real_scans_read_as_simpleitk_reads_them(tmp_path, data):
    scans = data / "scans"
    pairs = [(scans / "pyradiomics/data" / f"breast1_{kind}.nrrd" for kind in ("image", "label"))]
    pairs.append(scans / "rtstruct-sarcoma/nifti" / f"CT_{kind}.nii.gz" for kind in ("image", "mask"))
    with (scans / "lidc-nodules/manifest.csv").open() as file:
        rows = list(csv.DictReader(file))[::10]
    pairs += [[scans / "lidc-nodules" / row[key] for key in ("Image", "Mask")] for row in rows]
    for image, mask in pairs:
        case = read(tmp_path, image, mask)
        expected, drawn = (sitk.DICOMOrient(sitk.ReadImage(path), "LPS") for path in (image, mask))
        np.testing.assert_array_equal(case.volume.voxels, sitk.GetArrayViewFromImage(expected))
        np.testing.assert_array_equal(full_mask(case), sitk.GetArrayViewFromImage(drawn) > 0)
        assert case.volume.spacing == canonical_spacing(expected.GetSpacing()[::-1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_a_garbled_header_raises_only_scan_errors(tmp_path, suffix):
    path, mask = save(IMAGE, tmp_path / f"image{suffix}", False), save(MASK, tmp_path / "mask.nii")
    assert_is_phantom(read(tmp_path, path, mask))
    good, rng, refused, intact = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0), 0, 0
    for _ in range(200):
        garbled = good.copy()
        garbled[rng.integers(350, size=3)] = rng.choice(list(b"0123456789-e ,()\n\0\xff"), 3)
        path.write_bytes(garbled.tobytes())
        try:
            case = read(tmp_path, path, mask)
        except ScanError:
            refused += 1
        else:
            intact += np.array_equal(case.volume.voxels, IMAGE) and np.array_equal(full_mask(case), MASK)
    # Damage to a comment or an unused field must not cost the scan.
    assert refused > 10 and intact > 10
