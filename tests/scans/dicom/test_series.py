import copy
import shutil
import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import uid
from scans.exports import STEPS, ct, instance, outlines, rtstruct, seg, write, write_all
from scans.phantom import AFFINE, IMAGE, MASK, ORIGIN, SPACING, assert_is_phantom, full_mask, placed, read, save
from scipy.spatial.transform import Rotation

from segmentation_io import MaskSource, ScanError, identify, read_case, source_files


def read_slices(folder, slices, mask=MASK, **options):
    return read(folder, write_all(slices, folder / "ct"), mask, **options)


def choose(folder, series):
    return read_case(folder / "ct", [MaskSource(save(MASK, folder / "mask.nii"))], series=series)


def test_slices_are_found_at_any_depth_among_clutter(tmp_path):
    slices, folder = ct(), tmp_path / "胃 ct"
    for name, dataset in zip(np.random.default_rng(0).permutation(12), slices, strict=True):
        dataset.InstanceNumber = int(name)
        write(dataset, folder / str(name % 3) / "deep" / f"{name}.bin")
    renamed = copy.deepcopy(slices[4])
    renamed.SOPInstanceUID = "1.2.99"
    clutter = [
        slices[5],
        renamed,
        *ct(IMAGE[:2], ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]),
        *ct(IMAGE[:3], SOPClassUID=uid.SecondaryCaptureImageStorage),
        instance(uid.XRayRadiationDoseSRStorage, Modality="SR"),
        instance(uid.MediaStorageDirectoryStorage),
        rtstruct({"GTV": outlines(MASK)}),
    ]
    write_all(clutter, folder)
    (folder / "cut copy").write_bytes((folder / "000").read_bytes()[:-500])
    (folder / "notes.txt").write_text("done")
    (folder / "junk").write_bytes(bytes(128) + b"DICM" + bytes(range(200)))
    assert_is_phantom(read(tmp_path, folder))


def test_files_without_preamble_or_uids(tmp_path):
    (tmp_path / "ct").mkdir()
    for index, dataset in enumerate(ct(SeriesInstanceUID="", SOPInstanceUID="", SOPClassUID="")):
        del dataset.file_meta
        dataset.save_as(tmp_path / "ct" / str(index), implicit_vr=True)
    assert_is_phantom(read(tmp_path, tmp_path / "ct"))


def test_headers_of_any_length(tmp_path):
    slices = ct()
    for index, dataset in enumerate(slices):
        dataset.private_block(0x0019, "Vendor", create=True).add_new(1, "OB", b"\xe0\x7f" * (7500 + 50 * index))
    assert_is_phantom(read_slices(tmp_path, slices))


def test_each_slice_has_its_own_rescaling(tmp_path):
    slices = ct()
    for index, (dataset, plane) in enumerate(zip(slices, IMAGE, strict=True)):
        dataset.RescaleSlope, dataset.RescaleIntercept = 1 / (1 + index % 2), -1000 - index
        stored = (plane + 1000 + index) * (1 + index % 2)
        dataset.set_pixel_data(stored.astype(np.uint16), "MONOCHROME2", 12)
    assert_is_phantom(read_slices(tmp_path, slices, margin=(1, 1, 1)))


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless])
def test_compressed_slices_and_their_truncation(tmp_path, syntax):
    slices = ct((IMAGE + 1024).astype(np.uint16), RescaleIntercept=-1024)
    for dataset in slices:
        dataset.compress(syntax)
    assert_is_phantom(read_slices(tmp_path, slices))
    path = tmp_path / "ct/005"
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(ScanError, match=r"cannot be decoded, at z = 52\.5 mm"):
        read(tmp_path, tmp_path / "ct")


@pytest.mark.parametrize("orientation", ["RAI", "LIP", "PIR"])
def test_prone_coronal_and_sagittal_series(tmp_path, orientation):
    image = sitk.DICOMOrient(placed(IMAGE), orientation)
    steps = np.reshape(image.GetDirection(), (3, 3)).T * np.array(image.GetSpacing())[:, None]
    slices = ct(sitk.GetArrayFromImage(image), steps=steps)
    for index, dataset in enumerate(slices):
        dataset.ImagePositionPatient = np.round(image.TransformIndexToPhysicalPoint((0, 0, index)), 4).tolist()
    assert_is_phantom(read_slices(tmp_path, slices))
    assert_is_phantom(read(tmp_path, tmp_path / "ct", write(rtstruct({"GTV": outlines(MASK)}), tmp_path / "rs")))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"AcquisitionNumber": 1}, {"AcquisitionNumber": 2}),
        ({"AcquisitionNumber": 1}, {"AcquisitionNumber": 2, "levels": np.arange(12) + 0.5}),
        ({"AcquisitionTime": "1200"}, {"AcquisitionTime": "1201"}),
        ({"AcquisitionTime": "120000"}, {"AcquisitionTime": "120040.5", "levels": np.arange(12) - 0.4}),
        ({"ContentTime": "120000"}, {"ContentTime": "120040", "levels": np.arange(12) + 0.5}),
        ({"ConvolutionKernel": "B30"}, {"ConvolutionKernel": "B70"}),
    ],
)
def test_phases_under_one_uid_are_listed_and_chosen(tmp_path, first, second):
    slices = ct(IMAGE + 60, SeriesInstanceUID="1.9", **second) + ct(SeriesInstanceUID="1.9", **first)
    with pytest.raises(ScanError, match=r'"3 phase 1" \(Venous, 12 slices\) and "3 phase 2"'):
        read_slices(tmp_path, slices)
    assert_is_phantom(choose(tmp_path, "3 Phase 1"))


def test_a_pause_or_midnight_within_one_pass_is_one_phase(tmp_path):
    slices = ct()
    for index, dataset in enumerate(slices):
        dataset.AcquisitionTime = ["235950", "235959", "000010"][index // 4]
    assert_is_phantom(read_slices(tmp_path, slices))


def test_other_pixels_under_the_same_uids_are_no_copy(tmp_path):
    slices, others = ct(SeriesInstanceUID="1.9"), ct(IMAGE + 60, SeriesInstanceUID="1.9")
    for dataset, other in zip(slices, others, strict=True):
        other.SOPInstanceUID = dataset.SOPInstanceUID
    write_all(others, tmp_path / "ct/a")
    write_all(slices, tmp_path / "ct/b")
    with pytest.raises(ScanError, match="holds 2 series or phases"):
        choose(tmp_path, None)
    assert_is_phantom(choose(tmp_path, "phase 2"))


@pytest.mark.parametrize(
    ("step", "printed"),
    [
        (2.5, lambda z: f"{np.float32(z):.6f}"),
        (0.625, "{:.2f}".format),
        (3.27, "{:.3f}".format),
        (2.5 / 3, "{:.9f}".format),
    ],
)
def test_rounded_positions_give_the_scanners_spacing(tmp_path, step, printed):
    for start in (-280.7, -1033.31, 17.003):
        slices = ct()
        for index, dataset in enumerate(slices):
            dataset.ImagePositionPatient = [*ORIGIN[:2], printed(start + index * step)]
        mask = placed(MASK, spacing=(*SPACING[:2], step), origin=(*ORIGIN[:2], start))
        assert read_slices(tmp_path, slices, mask).volume.spacing[0] == np.float32(step)


@pytest.mark.parametrize(
    ("units", "is_map"),
    [
        ("HU", False),
        ("US", False),
        ("N/A", False),
        ("MGML", True),
        ("mg/ml", True),
        ("100ug/cm3", True),
        ("EffZ", True),
    ],
)
def test_material_maps_are_not_hounsfield_units(tmp_path, units, is_map):
    assert bool(read_slices(tmp_path, ct(RescaleType=units)).not_hounsfield) == is_map


def test_an_acquisition_number_for_each_rotation_is_one_phase(tmp_path):
    slices = ct()
    for index, dataset in enumerate(slices):
        dataset.AcquisitionNumber = index // 4
    assert_is_phantom(read_slices(tmp_path, slices))


def test_interleaved_series_without_uids_are_not_merged(tmp_path):
    write_all(ct(SeriesInstanceUID=""), tmp_path / "ct/a")
    write_all(ct(IMAGE + 60, SeriesInstanceUID="", levels=np.arange(12) + 0.5), tmp_path / "ct/b")
    with pytest.raises(ScanError, match="holds 2 series or phases"):
        choose(tmp_path, None)
    assert_is_phantom(choose(tmp_path, "phase 1"))


def test_phases_that_cannot_be_told_apart(tmp_path):
    with pytest.raises(ScanError, match="different slices at one position"):
        read_slices(tmp_path, ct(SeriesInstanceUID="1.9") + ct(IMAGE[:5] + 60, SeriesInstanceUID="1.9"))


def test_a_series_is_named_or_cited_but_never_guessed(tmp_path):
    venous, arterial = ct(), ct(IMAGE + 60, SeriesNumber=2, SeriesDescription="Arterial MRN4711 2019-03-04 SECRET")
    with pytest.raises(ScanError, match=r'"2" \(Arterial # # #, 12 slices\) and "3" \(Venous, 12 slices\). Choose'):
        read_slices(tmp_path, arterial + venous)
    series = venous[0].SeriesInstanceUID
    for name in ("3", "3.0", " venous", series):
        assert_is_phantom(choose(tmp_path, name))
    with pytest.raises(ScanError, match="has no series such as"):
        choose(tmp_path, "4")
    for mask in (seg(venous, {"Tumour": MASK}), rtstruct({"GTV": outlines(MASK)}, series=series)):
        case = read(tmp_path, tmp_path / "ct", write(mask, tmp_path / "mask"))
        assert_is_phantom(case)
        assert case.notes == ('Series "3" (Venous, 12 slices) was taken, of 2 in the folder.',)


@pytest.mark.parametrize("lost", [[5], [2], [8], [4, 6], [4, 5, 6]])
def test_a_gap_through_or_against_the_region_is_refused(tmp_path, lost):
    slices = [dataset for index, dataset in enumerate(ct()) if index not in lost]
    for mask in (MASK, write(rtstruct({"GTV": outlines(MASK)}), tmp_path / "rs")):
        with pytest.raises(ScanError, match=r"has a gap of [\d.]+ mm at the region"):
            read_slices(tmp_path, slices, mask)


def test_a_gap_elsewhere_moves_nothing(tmp_path):
    slices = ct()
    del slices[10]
    case = read_slices(tmp_path, slices)
    expected = IMAGE.copy()
    expected[10] = np.rint(IMAGE[[9, 11]].mean(axis=0))
    np.testing.assert_array_equal(case.volume.voxels, expected)
    np.testing.assert_array_equal(full_mask(case), MASK)
    assert case.notes == ("Missing slices away from the region were interpolated: 1.",)


@pytest.mark.parametrize("name", ["000", "005", "010"])
def test_a_slice_cut_anywhere_is_never_dropped_in_silence(tmp_path, name):
    path = write_all(ct(), tmp_path / "ct") / name
    content = path.read_bytes()
    for length in [0, 100, *range(132, 1000, 61), len(content) - 2]:
        path.write_bytes(content[:length])
        if name == "000" and length < 180:  # too little is left to tell a slice from a stray, and there is no gap
            assert "Damaged or empty files were passed over: 1." in read(tmp_path, tmp_path / "ct").notes
            continue
        with pytest.raises(ScanError, match=r"damaged|cannot be decoded"):
            read(tmp_path, tmp_path / "ct")
        if name != "005":
            np.testing.assert_array_equal(read(tmp_path, tmp_path / "ct", margin=(0, 30, 30)).volume.voxels, IMAGE[3:8])


def test_uneven_spacing_follows_the_true_positions(tmp_path):
    levels = np.array([0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18])
    ramp = (10 * levels[:, None, None] + IMAGE[0]).astype(np.int16)
    slices, mask = ct(ramp, levels=levels), np.zeros(ramp.shape, np.uint8)
    mask[4:9, 5:9, 5:9] = 1
    contours = [(levels[z], polygon) for z, polygon in outlines(mask)]
    evened = placed(mask, (*SPACING[:2], 2.5 * 18 / 12))  # as a viewer that assumes even spacing saves it
    for drawn in (
        evened,
        write(rtstruct({"A": contours}), tmp_path / "rs"),
        write(seg(slices, {"A": mask}), tmp_path / "s"),
    ):
        case = read_slices(tmp_path, slices, drawn)
        np.testing.assert_array_equal(case.volume.voxels, 10 * np.arange(19)[:, None, None] + IMAGE[0])
        assert (case.regions[0].start, case.regions[0].inside.shape) == ((4, 5, 5), (7, 4, 4))
        assert case.regions[0].inside.all()


def test_a_tilted_scan_is_the_same_from_every_format(tmp_path):
    steps = STEPS.copy()
    steps[2, 1] = SPACING[1]  # each slice lies one row further on
    slices, affine = ct(steps=steps), AFFINE.copy()
    affine[1, 2] = -SPACING[1]
    sheared = [save(nib.Nifti1Image(a.T, affine), tmp_path / f"{i}.nii") for i, a in enumerate([IMAGE, MASK])]
    turned = save(nib.load(sheared[0]).as_reoriented([[2, 1], [0, -1], [1, 1]]), tmp_path / "turned.nii")
    untilted = save(placed(MASK, (*SPACING[:2], np.linalg.norm(steps[2]))), tmp_path / "viewer.nii")
    contours = write(rtstruct({"GTV": outlines(MASK)}, steps=steps), tmp_path / "rs")
    for image in (write_all(slices, tmp_path / "ct"), sheared[0], turned):
        for mask in (sheared[1], untilted, contours, write(seg(slices, {"A": MASK}), tmp_path / "seg")):
            case = read(tmp_path, image, mask)
            assert case.volume.spacing == pytest.approx(SPACING[::-1])
            assert "tilted by 19.8 degrees" in case.notes[0]
            for z in range(12):
                np.testing.assert_array_equal(case.volume.voxels[z, z : z + 26], IMAGE[z])
                np.testing.assert_array_equal(full_mask(case)[z, z : z + 26], MASK[z])


def test_a_mask_on_the_qform_of_a_tilted_scan_follows_its_slices(tmp_path):
    sheared = AFFINE.copy()
    sheared[1, 2] = -SPACING[1]
    image = nib.Nifti1Image(IMAGE.T, sheared)
    image.set_qform(AFFINE, 1, update_affine=False)
    case = read(tmp_path, image)
    for z in range(12):
        np.testing.assert_array_equal(full_mask(case)[z, z : z + 26], MASK[z])


def test_a_garbled_file_raises_only_scan_errors(tmp_path):
    slices, rng = ct(IMAGE[:9]), np.random.default_rng(0)
    folder, refused, intact = write_all(slices, tmp_path / "ct"), 0, 0
    masks = [
        write(rtstruct({"A": outlines(MASK)}), tmp_path / "rs"),
        write(seg(slices, {"A": MASK[:9]}), tmp_path / "s"),
    ]

    def is_intact(case):
        return np.array_equal(case.volume.voxels, IMAGE[:9]) and np.array_equal(full_mask(case), MASK[:9])

    for path, mask, span in [(folder / "000", masks[0], 800), (masks[0], masks[0], 1500), (masks[1], masks[1], 5000)]:
        assert is_intact(read(tmp_path, folder, mask))
        good = np.frombuffer(path.read_bytes(), np.uint8)
        for _ in range(60):
            garbled = good.copy()
            garbled[rng.integers(span, size=3)] = rng.choice(list(b"0123456789-e \\\0\xff"), 3)
            path.write_bytes(garbled.tobytes())
            try:
                intact += is_intact(read(tmp_path, folder, mask))
            except ScanError:
                refused += 1
        path.write_bytes(good.tobytes())
    # Damage to a description or an unused tag must not cost the scan.
    assert refused > 10 and intact > 10


def test_a_tilt_of_part_of_a_pixel_is_interpolated(tmp_path):
    steps = STEPS.copy()
    steps[2, 1] = 0.37 * SPACING[1]
    z, y, _ = np.indices(IMAGE.shape)
    slices = ct(np.rint(300 * np.sin((y + 0.37 * z) / 3)).astype(np.int16), steps=steps)
    volume = read_slices(tmp_path, slices, margin=(1, 0, 1)).volume
    rows = volume.start[1] + np.arange(volume.voxels.shape[1])
    assert np.abs(volume.voxels - 300 * np.sin(rows / 3)[:, None]).max() < 1.5


def test_an_oblique_series_as_stored_is_simpleitks(tmp_path):
    steps = STEPS @ Rotation.from_euler("xyz", (10, -15, 170), degrees=True).as_matrix()
    folder = write_all(ct(steps=steps, RescaleIntercept=-1024), tmp_path / "ct")
    expected = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    case = read_case(
        folder, [MaskSource(write(rtstruct({"A": outlines(MASK)}, steps=steps), tmp_path / "rs"))], as_stored=True
    )
    np.testing.assert_array_equal(case.volume.voxels, sitk.GetArrayFromImage(expected), strict=True)
    np.testing.assert_array_equal(full_mask(case), MASK)
    assert case.volume.spacing == pytest.approx(expected.GetSpacing()[::-1], rel=1e-6)


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_as_stored_keeps_axes_type_and_spacing(tmp_path, suffix):
    path = save(sitk.DICOMOrient(placed(IMAGE.astype(np.float32)), "RSA"), tmp_path / f"image{suffix}")
    case = read_case(path, [MaskSource(save(MASK, tmp_path / "mask.nii"))], as_stored=True)
    expected = sitk.ReadImage(path)
    np.testing.assert_array_equal(case.volume.voxels, sitk.GetArrayFromImage(expected), strict=True)
    np.testing.assert_array_equal(full_mask(case), sitk.GetArrayFromImage(sitk.DICOMOrient(placed(MASK), "RSA")))
    assert case.volume.spacing == expected.GetSpacing()[::-1]


def test_headers_that_rule_a_series_out(tmp_path):
    for values, message in [
        ({"LossyImageCompression": "01"}, "lossy compression"),
        ({"Rows": 60000}, "the limits are 1 to 10,000"),
        ({"PixelSpacing": [500, 500]}, "the limits are 0.001 to 100 mm"),
        ({"PixelSpacing": None}, "do not state their position and pixel size"),
    ]:
        with pytest.raises(ScanError, match=message):
            read_slices(tmp_path, ct(**values))
    assert read_slices(tmp_path, ct(SOPClassUID=uid.MRImageStorage)).not_hounsfield == "is an MR scan"
    with pytest.raises(ScanError, match="single slice: give the folder"):
        read(tmp_path, tmp_path / "ct/004")


def test_identify_and_source_files(tmp_path):
    folder = write_all(ct()[:1] + ct(IMAGE[:1], ImageType="LOCALIZER") + [rtstruct({"A": []})], tmp_path / "a/b")
    header = save(IMAGE, tmp_path / "image.mhd", False)
    (folder / "notes").write_text("hello")
    assert [identify(path) for path in source_files(tmp_path)] == [
        "dicom-image",
        None,
        "dicom-mask",
        None,
        "image",
        None,
    ]
    assert source_files(header) == [header, tmp_path / "image.raw"]
    shutil.move(header, folder)
    (folder / "image.mhd").write_text((folder / "image.mhd").read_text().replace("image.raw", "../../image.raw"))
    assert (tmp_path / "image.raw").resolve() in [path.resolve() for path in source_files(folder)]
    assert source_files(tmp_path / "absent") == [] and identify(tmp_path / "absent") is None


def test_nifti_does_not_load_the_dicom_reader(tmp_path):
    path = save(placed(MASK, origin=ORIGIN), tmp_path / "mask.nii.gz")
    code = (
        "import sys, segmentation_io as s; s.read_case(sys.argv[1], [s.MaskSource(sys.argv[1])]); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True).stdout
    assert "segmentation_io.formats.nifti" in modules and "segmentation_io.dicom" not in modules
