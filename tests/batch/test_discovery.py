import re

import nibabel as nib
import numpy as np
import pytest
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, RTStructureSetStorage, generate_uid

from radiomics_pipeline.batch.discovery import discover
from radiomics_pipeline.errors import InputError


def write(folder, names, patient=""):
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
    assert found.manifest["ID"].tolist() == ["P1"]
    assert set(found.unpaired) == set(files.split())


def test_phases_with_their_own_masks_are_separate_cases(tmp_path):
    write(tmp_path, " ".join(f"P{n}/{p}{end}.nii.gz" for n in "12" for p in "AV" for end in ("", "_mask")))
    assert discover(tmp_path).manifest["ID"].tolist() == ["P1_A", "P1_V", "P2_A", "P2_V"]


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
