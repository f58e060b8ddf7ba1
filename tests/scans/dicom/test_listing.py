import pytest
from pydicom import uid
from scans.exports import ct, enhanced, instance, outlines, rtstruct, seg, write, write_all
from scans.phantom import IMAGE, MASK, assert_is_phantom, read, save

from segmentation_io import MaskSource, Scanner, read_case, series_in

MAKE = {"Manufacturer": "SIEMENS", "ManufacturerModelName": "Force", "StationName": "CT7", "DeviceSerialNumber": "75"}


def test_the_scanner_of_classic_and_enhanced_files(tmp_path):
    shared = {"CTXRayDetailsSequence": {"KVP": 120}, "CTReconstructionSequence": {"ConvolutionKernel": "Br40"}}
    classic = read(tmp_path, write_all(ct(KVP=120, ConvolutionKernel="Br40", **MAKE), tmp_path / "ct"))
    multiframe = read(tmp_path, write(enhanced(shared=shared, **MAKE), tmp_path / "one.dcm"))
    assert_is_phantom(multiframe)
    assert classic.scanner == multiframe.scanner == Scanner("SIEMENS", "Force", 120, "Br40", 2.5)
    assert (classic.series, multiframe.series) == ("3 (Venous)", "3")


def test_what_a_file_does_not_state_is_unknown(tmp_path):
    assert read(tmp_path, write_all(ct(KVP=0, SliceThickness=None), tmp_path / "ct")).scanner == Scanner()


@pytest.mark.parametrize(
    ("name", "typed", "shown"),
    [
        ("Li^Na", "LiNa venous li", "# venous #"),
        ("Li^Na", "Liver native 5.0 B30f", "Liver native 5.0 B30f"),
        ("张三", "张三动脉期2019年3月4日", "#动脉期#"),
        ("Smith-Jones^Al", "Jones portal 04MAR2019 mrn4711", "# portal # #"),
    ],
)
def test_descriptions_identify_nobody(tmp_path, name, typed, shown):
    slices = ct(SpecificCharacterSet="ISO_IR 192", PatientName=name, SeriesDescription=typed)
    assert read(tmp_path, write_all(slices, tmp_path / "ct")).series == f"3 ({shown})"
    assert series_in(tmp_path / "ct")[0].description == shown


def test_series_and_phases_are_listed_with_the_masks_that_cite_them(tmp_path):
    plain = ct(IMAGE[:9] - 30, SeriesNumber=2, SeriesDescription="Plain")
    early = ct(IMAGE + 60, SeriesInstanceUID="1.9", AcquisitionNumber=1)
    late = ct(SeriesInstanceUID="1.9", AcquisitionNumber=2)
    clutter = [
        *ct(IMAGE[:2], SeriesNumber=1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]),
        *ct(SeriesNumber=8, SOPClassUID=uid.PositronEmissionTomographyImageStorage),
        instance(uid.XRayRadiationDoseSRStorage, Modality="SR"),
    ]
    folder = write_all(plain + early + late + clutter, tmp_path / "ct")
    listed = series_in(folder)
    assert [(one.name, one.description, one.slices) for one in listed] == [
        ("2", "Plain", 9),
        ("3 phase 1", "Venous", 12),
        ("3 phase 2", "Venous", 12),
    ]
    labels = save(MASK, tmp_path / "mask.nii")
    assert_is_phantom(read_case(folder, [MaskSource(labels)], series=listed[2].name))
    contours = write(rtstruct({"A": outlines(MASK)}, series=plain[0].SeriesInstanceUID), tmp_path / "rs")
    for mask, expected in [(write(seg(late, {"A": MASK}), tmp_path / "seg"), ["3 phase 2"]), (contours, ["2"])]:
        assert [one.name for one in listed if one.is_cited_by(mask)] == expected
    assert not listed[0].is_cited_by(labels) and series_in(labels) == []
