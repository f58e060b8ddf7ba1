"""Series whose voxels are not what they seem: padding, spectral maps and interleaved phases."""

import numpy as np
import pydicom
import pytest
from scans.exports import ct, enhanced, item, write, write_all
from scans.phantom import IMAGE, MASK, assert_is_phantom, read
from scipy.ndimage import gaussian_filter

from segmentation_io import ScanError, read_case, series_in
from segmentation_io.dicom.interleaving import alternate


def padded(folder, values, vr, *declared, intercept=0):
    slices = ct(values, RescaleIntercept=intercept)
    for dataset in slices:
        for keyword, value in zip(["PixelPaddingValue", "PixelPaddingRangeLimit"], declared, strict=False):
            dataset.add_new(keyword, vr, value)
    return write_all(slices, folder / "ct")


@pytest.mark.parametrize(
    ("kind", "intercept", "fill", "declared"),
    [
        (np.int16, 0, -2000, ("SS", -2000)),
        (np.int16, 0, -1200, ("US", 2**16 - 1200)),
        (np.int16, 0, -1200, ("SS", -1100, -1300)),
        (np.int16, -1024, -2000, ("SS", -32768)),
        (np.int16, -1024, -2000, ("SS",)),
        (np.uint16, -1024, 0, ("US", 0)),
        (np.uint16, -1024, 63536, ("SS", -2000)),
    ],
)
def test_padding_is_refused_only_within_the_region(tmp_path, kind, intercept, fill, declared):
    values = (IMAGE - intercept).astype(kind)
    values[:, :, 21:] = fill
    case = read(tmp_path, padded(tmp_path, values, *declared, intercept=intercept))
    np.testing.assert_array_equal(case.volume.voxels, values.astype(int) + intercept)
    assert any("field of view ends" in note for note in case.notes) == (fill + intercept < -1100)
    values[:, :, 20:] = fill
    with pytest.raises(ScanError, match=f"only padding in 12 of the region's {MASK.sum()} voxels"):
        read(tmp_path, padded(tmp_path, values, *declared, intercept=intercept), margin=(0, 0, 0))


@pytest.mark.parametrize("value", [-1024, 0])
def test_gas_or_tissue_of_the_padding_value_is_measured(tmp_path, value):
    values = IMAGE.copy()
    values[:, :, 26:] = values[4:6, 8:12, 9:12] = value
    case = read(tmp_path, padded(tmp_path, values, "SS", value))
    np.testing.assert_array_equal(case.volume.voxels, values)
    assert not case.notes


def test_padding_is_still_refused_after_conversion_to_nifti(tmp_path):
    values = IMAGE.copy()
    values[:, :, 20:] = -3024
    with pytest.raises(ScanError, match="outside its field of view"):
        read(tmp_path, values)


@pytest.mark.parametrize(
    ("kind", "finding"),
    [
        ("MAT_SPECIFIC", "material"),
        ("GSI MD", "material"),
        ("IODINE_DENSITY", "material"),
        ("EFF_ATOMIC_NUM", "atomic number"),
        ("ZEFF", "atomic number"),
        ("ELECTRON_DENSITY", "electron density"),
        ("CT_SOM5 MIP", "projection"),
        ("MIN_IP", "projection"),
        ("SUBTRACTION", "subtraction"),
        *((kind, None) for kind in ("VMI", "GSI MONO", "MAT_REMOVED", "VNC", "IODINE_REMOVED", "CT_SOM5 MPR", "MEAN")),
    ],
)
def test_maps_marked_only_by_their_image_type(tmp_path, kind, finding):
    kinds = ["DERIVED", "PRIMARY", "AXIAL", kind]
    classic = write_all(ct(IMAGE[:2], ImageType=kinds, RescaleType="HU"), tmp_path / "ct")
    multiframe = write(enhanced(IMAGE[:2], shared={"CTImageFrameTypeSequence": {"FrameType": kinds}}), tmp_path / "one")
    for path in (classic, multiframe):
        reason = read_case(path, []).not_hounsfield
        assert finding in reason if finding else reason is None


@pytest.mark.parametrize(("units", "is_map"), [("mg/cm3", True), ("[hnsf'U]", False)])
def test_maps_marked_only_by_their_real_world_units(tmp_path, units, is_map):
    mapping = [item(MeasurementUnitsCodeSequence=[item(CodeValue=units)])]
    slices = ct(MultienergyCTAcquisition="YES", RealWorldValueMappingSequence=mapping)
    assert bool(read(tmp_path, write_all(slices, tmp_path / "ct")).not_hounsfield) == is_map


def test_a_projection_is_not_listed_beside_its_scan(tmp_path):
    slices = ct() + ct(SeriesNumber=4, ImageType=["DERIVED", "SECONDARY", "MIP"])
    assert [one.name for one in series_in(write_all(slices, tmp_path))] == ["3"]


def thin_slices(enhancement):
    """Twelve synthetic slices, in which an organ is brighter by each of `enhancement` in turn."""
    rng = np.random.default_rng(2)
    values = gaussian_filter(rng.normal(0, 1500, IMAGE.shape), 4) + rng.normal(0, 15, IMAGE.shape)
    values[:, 4:22, 6:24] += np.resize(enhancement, 12)[:, None, None]
    return np.rint(values).astype(np.int16)


@pytest.mark.parametrize("levels", [None, np.arange(12) + np.resize([0, -0.6], 12)])
@pytest.mark.parametrize("enhancement", [(0, 40), (0, 70, 35)])
@pytest.mark.parametrize("margin", [None, (0, 0, 0)])
def test_interleaved_phases_are_found_from_the_voxels(tmp_path, levels, enhancement, margin):
    folder = write_all(ct(thin_slices(enhancement), levels=levels, SliceThickness=5), tmp_path / "ct")
    with pytest.raises(ScanError, match=r"different phases in turn.*Export each phase"):
        read(tmp_path, folder, margin=margin)


@pytest.mark.parametrize("mark", ["InstanceNumber", "SliceThickness"])
def test_interleaved_phases_are_parted_by_instance_order_or_thickness(tmp_path, mark):
    values = thin_slices((0, 40))
    slices = ct(values)
    for index, dataset in enumerate(slices):
        setattr(dataset, mark, 1 + index % 2 * 6 + (index // 2 if mark == "InstanceNumber" else 0))
    folder = write_all(slices, tmp_path / "ct")
    with pytest.raises(ScanError, match="holds 2 series or phases"):
        read_case(folder, [])
    np.testing.assert_array_equal(read_case(folder, [], series="phase 2").volume.voxels, values[1::2])


def test_a_real_abdomen_alternates_only_if_every_second_slice_is_enhanced(data):
    paths = sorted((data / "scans/totalsegmentator-abdomen/example_ct_dicom").iterdir())[:12]
    values = np.array([pydicom.dcmread(path).pixel_array for path in paths]).astype(int) - 1024
    mixed = values.copy()
    mixed[1::2] += 15 * ((values[1::2] > 20) & (values[1::2] < 250))
    for first in range(4):
        assert alternate(mixed[first : first + 9]) and not alternate(values[first : first + 9])


def test_overlapping_reconstructions_are_one_scan_however_they_are_numbered(tmp_path):
    slices = ct(SliceThickness=5)
    assert_is_phantom(read(tmp_path, write_all(slices, tmp_path / "ct")))
    for number, dataset in enumerate(slices[::2] + slices[1::2]):
        dataset.InstanceNumber = number
    assert_is_phantom(read(tmp_path, write_all(slices, tmp_path / "ct")))
    uneven = write_all(ct(thin_slices(0), levels=[*range(7), *range(8, 18, 2)], SliceThickness=5), tmp_path / "uneven")
    assert "unevenly spaced" in read_case(uneven, []).notes[0]
