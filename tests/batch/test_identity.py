"""Who a row is, and what of that reaches the outputs."""

import shutil

import numpy as np
import pandas as pd
import pytest
from batch.manifests import QUICK, manifest
from cohorts import signal_cohort

from radiomics_pipeline import InputError, extract, inspect, predict, train
from radiomics_pipeline.batch.manifest import is_manifest
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.join.identifiers import with_ids
from radiomics_pipeline.tables.join.matching import join

SCAN = "scans/a.nii.gz,scans/mask.nii.gz"


def joined(*frames, id_column=None):
    tables = [read_table(pd.DataFrame(frame)) for frame in frames]
    return join(with_ids(tables, id_column), id_column)


@pytest.mark.parametrize(
    "header", ["PatientID", "record_id", "Case No.", "SUBJID", "Study ID", "Patient", "患者编号", "bcr_patient_barcode"]
)
def test_a_column_headed_as_ids_is_the_id(header):
    assert joined({"Age": [50, 61, 72], header: [1, 10, 2]}).ids == ["1", "10", "2"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("No.", [1, 2, 3]),
        ("Age", [50, 61, 72]),
        ("MRN", [8812731, 1029384, 5521987]),
        ("Patient", ["Ilse Qaanik", "Jon Xolvar", "Wu Lei"]),
        ("PatientID", ["qaanik_01", "xolvar_02", "zubrek_03"]),
        ("Study ID", ["gastric_2020"] * 3),
    ],
)
def test_other_rows_get_names_that_no_id_has(header, cells):
    assert joined({header: cells, "CEA": 1.5}).ids == ["row-1", "row-2", "row-3"]


def test_made_up_names_never_join():
    with pytest.raises(InputError, match=r'"row-1" only names a row that had no ID.*--id'):
        joined({"ID": ["row-1", "row-2"], "A": 1}, {"ID": ["row-1", "row-2"], "B": 1})


def test_numberings_under_different_headers_do_not_join_and_codes_do():
    with pytest.raises(InputError, match=r"in ID, and the table in record_id\. These may be different numberings"):
        joined({"ID": [1, 2], "A": 1}, {"record_id": [2, 1], "B": 1})
    both = joined({"ID": ["P1", "P2"], "A": [1, 2]}, {"record_id": ["P2", "P1"], "B": [2, 1]})
    assert both.text("A") == both.text("B")


def test_tables_join_on_the_id_that_all_have():
    both = joined({"ID": [1, 2], "Subject": [8, 7], "A": [2, 1]}, {"Subject": [7, 8], "B": [1, 2]})
    assert both.text("A") == both.text("B")


def test_a_sheets_own_running_number_displaces_no_id():
    assert joined({"Case No.": [1, 2, 3], "PatientID": [3, 1, 2]}).ids == ["3", "1", "2"]
    both = joined(
        {"编号": [1, 2], "PatientID": ["P7", "P8"], "A": [7, 8]}, {"编号": [1, 2], "ID": ["P8", "P7"], "B": [8, 7]}
    )
    assert both.text("A") == both.text("B")
    with pytest.raises(InputError, match="different numberings"):
        joined({"Case No.": [1, 2], "PatientID": [7, 8], "A": 1}, {"Case No.": [1, 2], "ID": [8, 7], "B": 1})


def test_our_own_marked_table_is_read_beside_one_that_needs_an_encoding(tmp_path):
    (tmp_path / "f.csv").write_text("ID,A\n胃1,2\n", encoding="utf-8-sig")
    assert read_table(tmp_path / "f.csv", encoding="gbk").ids() == ["胃1"]


@pytest.mark.parametrize(("header", "option"), [("PatientID", None), ("Fall", "Fall")])
def test_a_manifests_ids_reach_the_join(folder, header, option):
    rows = ["1," + SCAN, "10," + SCAN.replace("a.nii", "b.nii"), "2," + SCAN]
    extract(manifest(folder, *rows, header=f"{header},Image,Mask"), folder / "f.csv", id=option, **QUICK)
    tables = [read_table(folder / "f.csv"), read_table(pd.DataFrame({header: [2, 1, 10], "Bright": [0, 0, 1]}))]
    both = join(with_ids(tables, option), option)
    means = np.array(both.text("original_firstorder_Mean"), float)
    assert both.ids == ["1", "10", "2"] and list(means > means.mean()) == [cell == "1" for cell in both.text("Bright")]


def test_predict_keeps_the_ids_and_old_options_may_still_name_them():
    table = (
        signal_cohort(patients=80, features=3).rename(columns={"ID": "record_id"}).assign(record_id=range(80, 0, -1))
    )
    results = train(table, outcome="LN", ignore="record_id", patient="record_id", jobs=1)
    assert list(predict(results.predictor, table[:3], jobs=1)["ID"]) == ["80", "79", "78"]
    assert list(predict(results.predictor, table[:2].drop(columns="record_id"), jobs=1)["ID"]) == ["row-1", "row-2"]


def test_nothing_that_identifies_leaves_a_manifest(folder):
    (folder / "xolvar_jon").mkdir()
    shutil.copy(folder / "scans/a.nii.gz", folder / "xolvar_jon/ct.nii.gz")
    private = {
        "Nom": "Xolvar Jon",
        "Né le": "04/03/1956",
        "Dossier": "88127319",
        "Tél": "+33 6 12 34 56 78",
        "Vu": "by Xolvar",
    }
    plain = {"Age": "61", "Sex": "M", "cT": "T4a", "Location": "Antrum", "Platelets": "312000", "Set": "train"}
    rows = [{"ID": "A", "Image": "xolvar_jon/ct.nii.gz"}, {"ID": "B", "Image": "scans/Xolvar Ilse.nii.gz"}]
    table = pd.DataFrame(rows).assign(Mask="scans/mask.nii.gz", **private, **plain)
    table.loc[1, list(private)] = ["Qaanik Ilse", "05/07/1961", "10293847", "+33 6 98 76 54 32", "at home, twice"]
    table.to_csv(folder / "m.csv", index=False)
    result = extract(folder / "m.csv", folder / "out/f.csv", **QUICK)
    assert list(result.features.columns[:8]) == ["ID", "Mask", *plain] and list(result.problems) == ["B"]
    written = b"".join(path.read_bytes() for path in (folder / "out").rglob("*") if path.is_file()).lower()
    assert not [text for text in ("xolvar", "04/03/1956", "88127319", "12 34 56") if text.encode() in written]
    assert "Image, Nom, Né le, Dossier, Tél, Vu." in result.notes[0]


def test_lesions_of_one_patient_stay_linked_without_the_record_number(folder):
    rows = [f"L1,8812731,{SCAN}", f"L2,1029384,{SCAN}", f"L3,8812731,{SCAN}"]
    features = extract(manifest(folder, *rows, header="ID,MRN,Image,Mask"), **QUICK).features
    assert "MRN" not in features and list(features["Same patient as"]) == ["L1", "L2", "L1"]


def test_only_an_extraction_switches_extraction_off():
    scans = pd.DataFrame({"ID": ["A"], "Image": "a.nii", "Mask": "m.nii"})
    assert is_manifest(read_table(scans.assign(tumor_shape_irregular=1, shape_diameter=31.5)))
    assert not is_manifest(read_table(scans.assign(original_firstorder_Mean=31.5)))
    assert list(inspect(scans)["role"]) == ["id", "scan", "scan"]


@pytest.mark.slow
def test_a_measured_feature_is_never_refused_as_recorded_afterwards():
    table = signal_cohort(patients=80, features=3).assign(
        original_firstorder_Mean=lambda t: 9 * t["LN"] + t["Age"] / 99
    )
    with pytest.raises(InputError, match="all but equals the outcome"):
        train(table, outcome="LN", jobs=1)
    assert "original_firstorder_Mean" in train(table, outcome="LN", params="ct-107", jobs=1).cautions[0]
