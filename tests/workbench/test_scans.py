"""The step Scans: from a folder to the features that the command line gives."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scans import exports
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import extract
from radiomics_pipeline.batch.correct.searching import search_into
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.workbench.scans import study_features
from radiomics_pipeline.workbench.scans.step import pairing_of
from radiomics_pipeline.workbench.scans.wording import in_page_terms
from radiomics_pipeline.workbench.store import scan_stamps


def dicom_export(folder):
    """Three patients in folders with their names. The last one's tumour has another name than the others'."""
    for number, (name, tumour) in enumerate([("Doe^Jane", "GTV"), ("Roe^Rita", "GTV"), ("Poe^Paul", "Tumour")], 1):
        who = {"PatientName": name, "PatientID": f"MRN{number}"}
        home, slices = folder / f"{name.replace('^', '_')}_00{number}", exports.ct(IMAGE + np.int16(number), **who)
        exports.write_all(slices, home / "CT")
        drawn = {"Liver": exports.outlines(np.roll(MASK, 3, axis=0)), tumour: exports.outlines(MASK)}
        exports.write(exports.rtstruct(drawn, series=slices[0].SeriesInstanceUID, **who), home / "RS.dcm")
    return folder


@pytest.fixture
def paired(server, tmp_path):
    """The rows of a study whose folder of two patients has been searched."""
    for case in ("P1", "P2"):
        (tmp_path / "scans" / case).mkdir(parents=True)
        save(IMAGE, tmp_path / "scans" / case / "image.nii.gz")
        save(MASK, tmp_path / "scans" / case / "mask.nii.gz")
    search_into(server.study.folder / "manifest.csv", tmp_path / "scans", Run(jobs=1))
    return pairing_of(server.study).rows


def correct(server, row, **cells):
    return server.post(f"/scans/row/{row.key}", row.cells | cells, page=f"/scans/row/{row.key}").text


def test_an_id_stays_text_and_cannot_be_given_twice(server, paired):
    assert "Another row has this ID" in correct(server, paired[0], ID="P2")
    assert "&lt;b&gt;7" in correct(server, paired[0], ID="<b>7")
    assert [row["ID"] for row in pairing_of(server.study).rows] == ["<b>7", "P2"]


def test_another_file_must_be_a_scan_or_a_mask(server, paired, tmp_path):
    (tmp_path / "notes.txt").write_text("not a mask")
    assert "That is not a DICOM" in correct(server, paired[0], other_Mask2=tmp_path / "notes.txt")
    assert "Choose again" in correct(server, paired[0], Mask2=tmp_path / "notes.txt")
    correct(server, paired[0], other_Mask2=save(MASK, tmp_path / "second.nii.gz"))
    assert Path(pairing_of(server.study).rows[0]["Mask2"]).name == "second.nii.gz"


def test_a_row_is_left_out_and_brought_back(server, paired):
    for what, ids in [("row", ["P2"]), ("back", ["P1", "P2"])]:
        server.post(f"/scans/row/{paired[0].key}/leave", {"what": what})
        assert pd.read_csv(server.study.folder / "manifest.csv")["ID"].tolist() == ids


def test_nothing_is_measured_while_only_some_rows_have_a_phase(server, paired):
    correct(server, paired[0], Region="venous")
    assert "Nothing can be measured yet. P2" in server.post("/scans/extract", {"preset": "ct-107"}, page="/scans/").text


def test_a_changed_scan_or_manifest_outdates_the_features(server, paired, monkeypatch):
    monkeypatch.setattr(scan_stamps, "_PATIENCE_SECONDS", 60)
    study, scan = server.study, Path(paired[0]["Image"])
    (study.folder / "features.csv").write_text("ID\nP1\n")
    study.record("features", "extract", {}, ["manifest.csv", scan_stamps.SCANS])
    correct(server, paired[0])
    assert not study_features(study).out_of_date
    os.utime(scan, (1, 1))
    assert study.result("features").changed == [scan_stamps.SCANS]
    study.record("features", "extract", {}, ["manifest.csv", scan_stamps.SCANS])
    correct(server, paired[0], ID="P9")
    assert study_features(study).out_of_date


def test_remedies_name_no_flag_and_no_column():
    message = "the mask a.dcm holds segments 1 and 2. Choose one with --label, or in the manifest's Label column."
    assert in_page_terms(message) == "The mask a.dcm holds segments 1 and 2. Choose one for this patient."


def find_scans(page, folder):
    page.goto("/scans/")
    page.get_by_label("Folder or manifest", exact=True).fill(str(folder))
    page.get_by_role("button", name="Find the scans").click()
    page.locator("#pairs").wait_for(timeout=120_000)


def measure(page):
    page.get_by_label("The basic set").check()
    page.get_by_role("button", name=re.compile("^Measure")).click()


def wait_for_end(page):
    page.wait_for_selector("#job[data-state=running]")
    page.wait_for_selector("#job[data-state=running]", state="detached", timeout=180_000)
    page.wait_for_load_state()


@pytest.mark.slow
def test_a_dicom_export_is_corrected_and_measured_as_by_the_command(page, server, tmp_path):
    export, study = dicom_export(tmp_path / "export"), server.study.folder
    find_scans(page, export)
    assert page.get_by_text("Choose the structure to measure").count() == 3
    page.get_by_label("Structure", exact=True).select_option("GTV")
    page.get_by_role("button", name="Use for everyone").click()
    page.get_by_text('but no "GTV"').wait_for()
    measure(page)
    wait_for_end(page)
    page.get_by_text('has no segment "GTV"').wait_for()
    extract(export, tmp_path / "folder" / "features.csv", params="ct-107", label="GTV", jobs=1)
    assert (study / "features.csv").read_bytes() == (tmp_path / "folder" / "features.csv").read_bytes()
    for output in study.glob("features.*"):
        assert not re.search(r"\b(Doe|Roe|Poe)_|Jane|Rita_|Paul_", re.sub(r"base64,[^\"']*", "", output.read_text()))

    page.get_by_role("link", name="Correct 003").click()
    page.get_by_label("Structure", exact=True).select_option("Tumour")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("The list of patients has changed").wait_for()
    search_into(study / "manifest.csv", export, Run(jobs=1))
    assert pd.read_csv(study / "manifest.csv")["Label"].tolist() == ["GTV", "GTV", "Tumour"]


@pytest.mark.slow
def test_a_cancel_loses_no_finished_lidc_case(page, server, data, tmp_path):
    scans, study = tmp_path / "lidc", server.study.folder
    for part in ("images", "reader1", "reader2"):
        (scans / part).mkdir(parents=True)
        for file in sorted((data / "scans/lidc-nodules" / part).iterdir())[:8]:
            shutil.copy(file, scans / part)
    find_scans(page, scans)

    def finished():
        return {file: file.stat().st_mtime_ns for file in study.glob(".radiomics-cache/" + "?" * 32)}

    page.get_by_role("button", name="Measure 8 patients").click()
    cancel = page.get_by_role("button", name="Cancel")
    cancel.wait_for()
    while len(finished()) < 2 and cancel.is_visible():
        page.wait_for_timeout(10)
    cancel.click()
    page.wait_for_selector("#job[data-state=cancelled]")
    kept = finished()
    assert kept and not (study / "features.csv").exists()

    page.get_by_role("button", name="Measure 8 patients").click()
    page.locator("#measured").wait_for(timeout=180_000)
    assert kept.items() <= finished().items()
    extract(scans, tmp_path / "folder" / "features.csv", jobs=1)
    for name in ("features.csv", "features.reader2.csv"):
        assert (study / name).read_bytes() == (tmp_path / "folder" / name).read_bytes()
