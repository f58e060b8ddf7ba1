import re

import nibabel as nib
import numpy as np
import pytest
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, RTStructureSetStorage, generate_uid

from radiomics_pipeline.batch.discover import discover
from radiomics_pipeline.runtime.errors import InputError


def write(folder, names, patient="", **tags):
    for name in names.split():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".nii.gz"):
            nib.save(nib.Nifti1Image(np.ones((2, 2, 2), np.int16), np.eye(4)), path)
        elif name.endswith(".dcm"):
            ds = Dataset()
            ds.file_meta = FileMetaDataset()
            ds.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
            drawn = path.name.startswith("RS")
            ds.SOPClassUID, ds.Modality = (RTStructureSetStorage, "RTSTRUCT") if drawn else (CTImageStorage, "CT")
            ds.SOPInstanceUID = generate_uid()
            ds.SpecificCharacterSet, ds.PatientName = "ISO_IR 192", patient
            ds.PatientID = str(sum(folder.name.encode()))
            ds.StudyInstanceUID = generate_uid(entropy_srcs=[patient])
            ds.update(tags)
            if not drawn:
                ds.ImagePositionPatient, ds.ImageOrientationPatient = [0, 0, 0], [1, 0, 0, 0, 1, 0]
                ds.PixelSpacing = [1, 1]
                ds.set_pixel_data(np.ones((2, 2), np.int16), "MONOCHROME2", 16)
            ds.save_as(path, enforce_file_format=True)
        else:
            path.write_text("stray")


# Each layout is written for the cases 1 and 10, whose names must not be confused: files, ID, Image, Mask.
LAYOUTS = [
    ("P{}/image.nii.gz P{}/mask.nii.gz P{}/notes.txt", "P{}", "P{}/image.nii.gz", "P{}/mask.nii.gz"),
    ("P{}/venous.nii.gz P{}/Untitled.nii.gz", "P{}", "P{}/venous.nii.gz", "P{}/Untitled.nii.gz"),
    ("P{}/P{}_ct.nii.gz P{}/tumour.nii.gz", "P{}", "P{}/P{}_ct.nii.gz", "P{}/tumour.nii.gz"),
    ("all/images/00{}.nii.gz all/masks/00{}.nii.gz", "00{}", "all/images/00{}.nii.gz", "all/masks/00{}.nii.gz"),
    ("CT/P{}.nii.gz tumor_masks/p{}-seg.nii.gz", "P{}", "CT/P{}.nii.gz", "tumor_masks/p{}-seg.nii.gz"),
    (
        "imagesTr/tumor_{}_0000.nii.gz labelsTr/tumor_{}.nii.gz",
        "tumor_{}",
        "imagesTr/tumor_{}_0000.nii.gz",
        "labelsTr/tumor_{}.nii.gz",
    ),
    ("CT_{}.nii.gz CT_{}_mask.nii.gz ._CT_{}.nii.gz", "CT_{}", "CT_{}.nii.gz", "CT_{}_mask.nii.gz"),
    ("image{}.nii.gz label{}.nii.gz", "{}", "image{}.nii.gz", "label{}.nii.gz"),
    ("胃{}/dicom/a.dcm 胃{}/dicom/b.dcm 胃{}/roi.nii.gz", "胃{}", "胃{}/dicom", "胃{}/roi.nii.gz"),
    ("P{}/a.dcm P{}/RS.1.2.{}.dcm", "P{}", "P{}", "P{}/RS.1.2.{}.dcm"),
    (
        "P{}/2020-{}/2-art/a.dcm P{}/2020-{}/3-ven/a.dcm P{}/2020-{}/9-x/RS1.dcm",
        "P{}",
        "P{}/2020-{}",
        "P{}/2020-{}/9-x/RS1.dcm",
    ),
    ("scans/P{}/a.dcm masks/P{}.nii.gz", "P{}", "scans/P{}", "masks/P{}.nii.gz"),
    ("scans/P{}/study/series/a.dcm masks/P{}.nii.gz", "P{}", "scans/P{}/study/series", "masks/P{}.nii.gz"),
]


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout[0])
def test_usual_layouts(tmp_path, layout):
    cases = [[text.replace("{}", number) for text in layout] for number in ("1", "10")]
    for files, *_ in cases:
        write(tmp_path, files)
    found = discover(tmp_path)
    assert found.manifest.to_numpy().tolist() == [row for _, *row in cases]
    assert not found.unpaired


@pytest.mark.parametrize(
    "files",
    [
        "P2.nii.gz P3_mask.nii.gz",
        "more/zhang.nii.gz more/li_mask.nii.gz",
        "P2/arterial.nii.gz P2/venous.nii.gz P2/mask.nii.gz",
        "P2/ct.nii.gz P2/mask1.nii.gz P2/mask2.nii.gz",
        "imagesTr/a_0000.nii.gz imagesTr/a_0001.nii.gz labelsTr/a.nii.gz",
        "imagesTr/a_0001.nii.gz labelsTr/a.nii.gz",
    ],
)
def test_doubt_is_listed_and_never_guessed(tmp_path, files):
    write(tmp_path, files)
    with pytest.raises(InputError, match="could be paired"):
        discover(tmp_path)
    write(tmp_path, "P1.nii.gz P1_mask.nii.gz")
    found = discover(tmp_path)
    assert list(paired(found)["ID"]) == ["P1"]
    assert set(found.unpaired) == set(found.manifest["ID"]) - {"P1"} != set()
    assert not re.search("zhang|li_|P2/", str(found.unpaired))


def paired(found):
    return found.manifest[~found.manifest["ID"].isin(found.unpaired)]


def cohort(folder, layout, numbers=(1, 2, 10)):
    for number in numbers:
        write(folder, nifti(layout.replace("#", str(number))))
    return discover(folder)


def nifti(names):
    return " ".join(name if name.endswith(".dcm") else f"{name}.nii.gz" for name in names.split())


# The arterial scan and its mask, then the venous ones.
PHASED = [
    "P#/arterial P#/arterial_mask P#/venous P#/venous_mask",
    "P#/AP/dicom/a.dcm P#/AP/roi P#/PVP/dicom/a.dcm P#/PVP/roi",
    "P#/2-art/a.dcm P#/AP_seg P#/3-ven/a.dcm P#/portal_seg",
    "arterial/images/P# arterial/masks/P# venous/images/P# venous/masks/P#",
    "images_AP/P# masks_AP/P# images_VP/P# masks_VP/P#",
    "P#_AP P#_AP_seg P#_PVP P#_PVP_seg",
    "P#/动脉期 P#/动脉期勾画 P#/门脉期 P#/门脉期勾画",
    "P#/P#_arterial_5mm P#/arterial_mask_v2 P#/P#_venous_1.25mm P#/venous_mask_v2",
    "P#/A P#/A_mask P#/V P#/V_mask",
    "images/P#A masks/P#A images/P#V masks/P#V",
    "P#/201_ArterialPhase P#/201_ArterialPhase_mask P#/301_portal_venous P#/301_portal_venous_mask",
    "P#/P#_art_5mm P#/art_tumor P#/P#_ven_5mm P#/ven_tumor",
    "train/P#_AP/ct train/P#_AP/Untitled train/P#_VP/ct train/P#_VP/Untitled",
]


@pytest.mark.parametrize("layout", PHASED)
def test_each_phase_is_a_region_of_one_patient(tmp_path, layout):
    found = cohort(tmp_path, layout)
    expected = []
    for number in ("1", "10", "2"):
        files = [name.removesuffix("/a.dcm") for name in nifti(layout.replace("#", number)).split()]
        expected += [[f"P{number}", *files[:2], "arterial"], [f"P{number}", *files[2:], "venous"]]
    assert found.manifest.to_numpy().tolist() == expected
    assert not found.unpaired


@pytest.mark.parametrize(
    ("layout", "ids"),
    [
        ("P#/venous P#/venous_mask", "P#"),
        ("P#_venous P#_venous_mask", "P#_venous"),
        ("P#/arterial P#/venous P#/venous_mask", "P#"),
        ("AP00#/ct AP00#/mask V#/ct V#/mask", "AP00# V#"),
        ("A_# A_#_mask B_# B_#_mask V_# V_#_mask", "A_# B_# V_#"),
        ("R#/ct R#/mask", "R#"),
        ("images/R# masks/R#", "R#"),
        ("image# mask#", "#"),
        ("P#/ct P#/mask_v2", "P#"),
        ("P#/ct P#/mask2", "P#"),
        ("#/ct #/seg1", "#"),
        ("P#/2_Abdomen_5.0_B10f P#/Segmentation", "P#"),
        ("P#/dicom/a.dcm P#/2_Abdomen-label", "P#"),
        ("#/S2000/S2010/a.dcm #/mask", "#"),
        ("#/ct_5mm #/mask", "#"),
        ("P#/ct_2020-03-01 P#/mask", "P#"),
        ("00#/301_venous 00#/mask", "00#"),
        ("GC2020/GC00#/ct GC2020/GC00#/mask", "GC00#"),
        ("LIDC-IDRI-#/ct LIDC-IDRI-#/mask", "LIDC-IDRI-#"),
    ],
)
def test_one_phase_keeps_its_ids_and_names_no_region(tmp_path, layout, ids):
    found = cohort(tmp_path, layout)
    assert list(found.manifest) == ["ID", "Image", "Mask"] and not found.unpaired
    assert set(found.manifest["ID"]) == {case.replace("#", n) for case in ids.split() for n in ("1", "2", "10")}


@pytest.mark.parametrize(
    "layout",
    [
        "P#/ct P#/mask P#/mask2",
        "P#_ct P#_mask P#_mask2",
        "P#/ct P#/mask_R1 P#/mask_R2",
        "P#/ct P#/R1 P#/R2",
        "images/P# R1/P# R2/P#",
        "images/P# masks/P# masks2/P#",
        "images/P# reader1/masks/P# reader2/masks/P#",
        "P#/ct P#/seg_rater_A P#/seg_rater_B",
        "P#/venous P#/venous_mask P#/venous_mask_reader2",
        "P#/CT P#/医生1 P#/医生2",
        "图像/P# 阅片者1/P# 阅片者2/P#",
    ],
)
def test_second_readers(tmp_path, layout):
    found = cohort(tmp_path, layout)
    expected = [[f"P{n}", *nifti(layout.replace("#", n)).split()] for n in ("1", "10", "2")]
    assert found.manifest.to_numpy().tolist() == expected


def test_the_patient_numbered_two_has_a_second_reader_too(tmp_path):
    assert list(cohort(tmp_path, "#/ct #/mask #/mask2").manifest["Mask2"]) == [f"{n}/mask2.nii.gz" for n in (1, 10, 2)]


def test_a_lacking_or_stray_phase_costs_only_that_patient(tmp_path):
    write(tmp_path, nifti("P1/delayed P1/delayed_mask P2/venous_mask_R2 P3/venous P3/venous_mask"))
    write(tmp_path, nifti("P4/arterial P4/venous P4/mask"))
    found = cohort(tmp_path, PHASED[0])
    assert list(paired(found)["Region"]) == ["arterial", "venous"] * 3
    assert list(filter(None, found.manifest["Mask2"])) == ["P2/venous_mask_R2.nii.gz"]
    assert list(found.unpaired) == ["P3", "P4"]
    assert "no arterial scan" in found.unpaired["P3"] and "which it was drawn on" in found.unpaired["P4"]
    assert "delayed phase is outlined in only 1 of 5 patients" in found.notes[1]
    for_model = discover(tmp_path, ["PVP"])
    assert list(for_model.unpaired) == ["P4"] and set(for_model.manifest["Region"]) == {"PVP"}


def test_another_phase_never_stands_in_for_the_cohorts(tmp_path):
    write(tmp_path, nifti("P1/arterial P1/arterial_mask P3/arterial P3/arterial_mask P4/venous P4/arterial_mask"))
    found = cohort(tmp_path, "P#/venous P#/venous_mask")
    assert list(found.manifest) == ["ID", "Image", "Mask"] and list(found.unpaired) == ["P3", "P4"]
    assert list(paired(found)["Image"]) == [f"P{n}/venous.nii.gz" for n in (1, 10, 2)]


@pytest.mark.parametrize(
    ("layout", "wrong", "case"),
    [
        ("P#/P#_ct P#/P#_mask", "P3/P3_ct P3/P2_mask", "P3"),
        ("P#/ct P#/mask", "P3/ct P3/P77_mask", "P3"),
        ("P#/ct P#/mask", "P3/P2_ct P3/mask", "P3"),
        ("P#/ct P#/mask", "P3/P2_ct P3/P2_mask", "P3"),
        ("P#/ct P#/mask", "P3/ct P3/P2/mask", "P3"),
        ("P#/ct P#/mask", "P3/dicom/a.dcm P3/10_mask", "P3"),
        ("V1#/ct V1#/mask", "V13/ct V13/V12_mask", "V13"),
        ("00#/ct 00#/mask", "003/ct 003/mask_002", "003"),
        (PHASED[0], "P3/arterial P3/arterial_mask P3/venous P3/P2_venous_mask", "P3"),
        ("images/P# masks/P#", "images/P3", "P3"),
    ],
)
def test_another_patients_file_is_never_paired(tmp_path, layout, wrong, case):
    write(tmp_path, nifti(wrong))
    found = cohort(tmp_path, layout)
    assert list(found.unpaired) == [case] and paired(found)["ID"].nunique() == 3


@pytest.mark.parametrize(
    ("folders", "ids"),
    [
        ("001_Xolvar 002_Qaanik_Ilse Zubrek-003", "001 002 003"),
        ("GC1_ZhangSan", "GC1"),
        ("7张三 8李四", "7 8"),
        ("gastric_1 gastric_2 GIST_3 GIST_4", "gastric_1 gastric_2 GIST_3 GIST_4"),
        ("Beijing_1 Beijing_2 Harbin_3", "Beijing_1 Beijing_2 Harbin_3"),
        ("TCGA-VQ-A8DL TCGA-VQ-A8E3 TCGA-BR-AA6F", "TCGA-VQ-A8DL TCGA-VQ-A8E3 TCGA-BR-AA6F"),
    ],
)
def test_nifti_folders_lose_names_where_numbers_tell_them_apart(tmp_path, folders, ids):
    assert set(cohort(tmp_path, "#/ct #/mask", folders.split()).manifest["ID"]) == set(ids.split())


@pytest.mark.parametrize(
    "folders", ["张三 李四 欧阳修", "zhangsan lisi wangwu", "Xolvar_Ilse DOE^JANE", "Zhang_2020 Chen_2020"]
)
def test_nifti_folders_named_by_a_name_alone_get_codes(tmp_path, folders):
    ids = cohort(tmp_path, "#/ct #/mask", folders.split()).manifest["ID"]
    assert ids.str.fullmatch("case-[0-9a-f]{8}").all() and ids.nunique() == len(folders.split())


@pytest.mark.parametrize(
    "folders", ["A B C", "alpha beta", "case_A case_B", "AAXK QWPL", "LI_01 MA_01", "Park_1 Park_2"]
)
def test_ids_of_letters_that_are_no_names_stay(tmp_path, folders):
    assert set(cohort(tmp_path, "#/ct #/mask", folders.split()).manifest["ID"]) == set(folders.split())


def test_an_unpaired_patient_is_listed_without_their_name(tmp_path):
    write(tmp_path, nifti("004_Wumpel/ct Ottokar/ct"))
    found = cohort(tmp_path, "#/ct #/mask", ["001_Xolvar", "002_Qaanik", "003_Zubrek"])
    assert re.fullmatch(r"004 case-\w{8}", " ".join(found.unpaired))


def ids_of_exports(folder, patients):
    for place, patient in patients.items():
        write(folder / place, "ct/a.dcm RS1.dcm", patient)
    manifest = discover(folder).manifest
    return dict(zip(manifest["Image"].str.removesuffix("/ct"), manifest["ID"], strict=True))


@pytest.mark.parametrize(
    ("patients", "ids"),
    [
        ({"DOE_JANE_001": "Doe^Jane", "002 Roe, Richard": "ROE^RICHARD^A"}, ["001", "002"]),
        ({"7张三": "ZHANG^SAN=张^三", "LiSi-8": "LI SI", "P9_Müller_V": "Müller^Jörg"}, ["7", "8", "P9_V"]),
        ({"Doe_1": "Doe^Jane", "Line_2": "Li^Na", "P3": "P^Q"}, ["1", "Line_2", "P3"]),
        ({"GARCIA_JOSE_3": "García^José", "MUELLER_4": "Müller^Hans", "OBRIEN_5": "O'BRIEN^PAT"}, ["3", "4", "5"]),
        ({"SmithJ_4": "SMITH^JOHN", "WU_XIAO_MING_5": "WU^XIAOMING", "WANG_7": "WANG WU 65Y"}, ["4", "5", "7"]),
        ({"GC_1": "GC", "GC_2": "GC", "GIST_1": "GIST", "GIST_3": "GIST"}, ["GC_1", "GC_2", "GIST_1", "GIST_3"]),
        ({"STS_001": "STS_001", "STS_002": "STS_002"}, ["STS_001", "STS_002"]),
        ({"gastric_1": "Gastric^One", "gastric_2": "Gastric^Two"}, ["gastric_1", "gastric_2"]),
        ({"patient1": "Test^Patient"}, ["patient1"]),
    ],
)
def test_ids_lose_patients_names_and_nothing_else(tmp_path, patients, ids):
    assert ids_of_exports(tmp_path, patients) == dict(zip(patients, ids, strict=True))


def test_a_name_without_a_number_becomes_a_code_that_later_patients_do_not_move(tmp_path):
    first = ids_of_exports(tmp_path, {"Roe Richard": "Roe^Richard"})
    later = ids_of_exports(tmp_path, {"Doe^Jane": "Doe^Jane", "Li_2020": "Li^Na", "Wu_2020": "Wu^Na"})
    assert later["Roe Richard"] == first["Roe Richard"]
    assert len(set(later.values())) == 4
    assert all(re.fullmatch(r"case-[0-9a-f]{8}(_2020)?", case) for case in later.values())


@pytest.mark.parametrize("cohort", ["lidc-nodules", "sarcoma"])
def test_real_folders_give_their_manifests(data, cohort):
    folder = data / "scans" / cohort
    found = discover(folder).manifest.to_csv(index=False, lineterminator="\n")
    assert found == (folder / "manifest.csv").read_text()


def each_with_mask(names):
    return " ".join(f"{name} {name}_mask" for name in names.split())


@pytest.mark.parametrize(
    ("names", "regions"),
    [
        ("P#/平扫 P#/增强", "plain enhanced"),
        ("平扫/P# 增强/P#", "plain enhanced"),
        ("P#/pre_contrast P#/post_contrast", "plain enhanced"),
        ("P#/pre P#/post", "pre post"),
        ("P#_pre P#_post", "pre post"),
        ("all/P#/P#_pre all/P#/P#_post", "pre post"),
        ("P#/phase1 P#/phase2", "phase1 phase2"),
        ("P#/ce1 P#/ce2", "ce1 ce2"),
        ("P#/plain P#/late", "plain late"),
        ("P#/pre_venous P#/post_venous", "pre_venous post_venous"),
        ("P#/plain_AP P#/venous_AP", "plain venous"),
    ],
)
def test_names_that_every_patient_holds_are_regions(tmp_path, names, regions):
    found = cohort(tmp_path, each_with_mask(names))
    expected = {
        (f"P{n}", region): nifti(name.replace("#", str(n)))
        for n in (1, 2, 10)
        for name, region in zip(names.split(), regions.split(), strict=True)
    }
    assert found.manifest.set_index(["ID", "Region"])["Image"].to_dict() == expected


def test_a_lacking_region_fails_its_patient_and_a_model_finds_its_regions_in_one_patient(tmp_path):
    write(tmp_path / "all", nifti(each_with_mask("P3/pre")))
    assert list(cohort(tmp_path / "all", each_with_mask("P#/pre P#/post")).unpaired) == ["P3"]
    write(tmp_path / "one", nifti(each_with_mask("P3/pre P3/post")))
    found = discover(tmp_path / "one", ["pre", "post"]).manifest
    assert found[["ID", "Region"]].to_numpy().tolist() == [["P3", "pre"], ["P3", "post"]]


@pytest.mark.parametrize(
    "names",
    [
        "hospitalA/P1 hospitalA/P2 hospitalB/P1 hospitalB/P2",
        "train/001 train/002 test/001 test/002",
        "001_train 002_train 001_test 002_test",
        "LN0/1 LN0/2 LN1/1 LN1/2",
        "P1/lesion1 P1/lesion2 P2/lesion1 P2/lesion2 P3/lesion1",
        "增强/P1 增强/P2",
    ],
)
def test_groups_of_patients_and_further_lesions_are_no_regions(tmp_path, names):
    found = cohort(tmp_path, each_with_mask(names), [1])
    assert "Region" not in found.manifest and paired(found)["ID"].nunique() == len(names.split())


@pytest.mark.parametrize(
    ("layout", "folders", "wrong"),
    [
        ("#/ct #/#_mask", "001_张三 003_王五", "002_李四/ct 002_李四/王五_mask"),
        ("#/ct #/mask", "1_Zhang_San 3_Wang_Wu", "2_Li_Si/ct 2_Li_Si/wangwu_mask"),
        ("#/#_ct #/#_mask", "zhangsan zhaoliu", "lisi/lisi_ct lisi/wangwu_mask"),
    ],
)
def test_a_mask_with_another_persons_name_is_not_paired(tmp_path, layout, folders, wrong):
    write(tmp_path, nifti(wrong))
    found = cohort(tmp_path, layout, folders.split())
    [why] = found.unpaired.values()
    assert "named after another patient" in why and len(paired(found)) == 2


@pytest.mark.parametrize("mask", ["王五_mask", "wangwu_mask", "stomach_mask"])
def test_a_mask_may_be_named_after_its_reader_or_structure(tmp_path, mask):
    found = cohort(tmp_path, f"#/ct #/{mask}", ["001_张三", "003_王五", "lisi", "wangwu"])
    assert len(paired(found)) == 4


@pytest.mark.parametrize("mask", ["Segmentation-Segment_1-label", "Segmentation_1-label", "Segmentation-stomach-label"])
def test_slicers_names(tmp_path, mask):
    assert list(paired(cohort(tmp_path, f"P#/3_Abdomen_5.0_B30f P#/{mask}"))["ID"]) == ["P1", "P10", "P2"]


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ("P3/ct P3/mask_reader2", "no first reader's"),
        ("P3/arterial P3/venous_mask", "scan is named arterial, but the mask venous"),
        ("P3/zhang P3/li_mask", "different names"),
        ("P3/3_Abdomen P3/Segmentation-P_2-label", "another patient"),
    ],
)
def test_one_scan_and_one_mask_are_refused_with_a_finding(tmp_path, files, finding):
    write(tmp_path, nifti(files))
    assert finding in cohort(tmp_path, "P#/ct P#/mask").unpaired["P3"]


def test_an_unpaired_second_reading_is_told(tmp_path):
    assert not cohort(tmp_path, "P#/ct P#/mask").notes
    write(tmp_path, nifti("P2/P1_mask_reader2"))
    found = discover(tmp_path)
    assert "Mask2" not in found.manifest and "second reader's mask of P2 was not measured" in found.notes[0]


@pytest.mark.parametrize(
    ("folders", "name", "ids"),
    [
        ("ZHANG_SAN_CT71_20230105 ZHANG_SAN_CT72_2023-01-05", "ZHANG^SAN", "CT71 CT72"),
        ("19580302_P1 P2_02.03.1958", "", "P1 P2"),
        ("ZHANGSAN_001 ZHANGSAN_002", "ZHANGSAN", "001 002"),
        ("20230106 202301057", "", "20230106 202301057"),
    ],
)
def test_ids_lose_the_headers_dates_and_namesakes_names(tmp_path, folders, name, ids):
    for folder in folders.split():
        write(tmp_path / folder, "ct/a.dcm RS1.dcm", name, StudyDate="20230105", PatientBirthDate="19580302")
    assert set(discover(tmp_path).manifest["ID"]) == set(ids.split())
