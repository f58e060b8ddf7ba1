"""What was chosen earlier, or by somebody else, does not pass for the user's present choice."""

import os
import re

import pytest

from radiomics_pipeline.workbench.outlines.decisions import Review
from radiomics_pipeline.workbench.scans.step import pairing_of
from radiomics_pipeline.workbench.store import Outside, Study
from radiomics_pipeline.workbench.table.choices import Choices, record_table
from radiomics_pipeline.workbench.table.inputs import still_to_do


def version_on(server, page):
    return re.search(r'name="version" value="(\w+)"', server.get(page).text)[1]


def test_a_second_tab_neither_undoes_newer_choices_nor_trains_on_them_unseen(server, data):
    server.study.allow(data / "scans/lidc-nodules")
    record_table(server.study, data / "scans/lidc-nodules/clinical.csv", "malignant")
    table, train = version_on(server, "/table/"), version_on(server, "/train/")
    form = {"version": table, "part": "columns", "outcome": "malignant"}
    server.post("/table/save", form | {"about_outcome": "newer words"}, page="/table/")
    assert "older than the last saved" in server.post("/table/save", form, page="/table/").text
    assert Choices.of(server.study).about == {"outcome": "newer words"}

    refused = server.post("/train/start", {"version": train, "recipe": "default"}, page="/train/")
    assert "have changed since that page was shown" in refused.text and server.finish() is None
    fresh = server.post("/train/start", {"version": version_on(server, "/train/")}, page="/train/")
    assert "Choose a recipe." in fresh.text


@pytest.mark.parametrize("home", ["another user", "a file/cannot be written to"])
def test_a_received_study_brings_no_permissions(tmp_path, monkeypatch, home):
    study, theirs, mine = Study.open(tmp_path / "study"), tmp_path / "theirs", tmp_path / "mine"
    study.allow(theirs)
    assert Study.open(study.folder.rename(tmp_path / "moved")).allowed(theirs) == theirs

    (tmp_path / "a file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / home))
    received = Study.open(tmp_path / "moved")
    with pytest.raises(Outside):
        received.allowed(theirs)
    received.allow(mine)
    assert received.state()["allowed"] == [str(mine)]


def list_two_patients(server, data):
    folder, lidc = server.study.folder, data / "scans/lidc-nodules"
    files = [f"{lidc}/images/LIDC-IDRI-000{n}.nii.gz,{lidc}/reader1/LIDC-IDRI-000{n}.nii.gz" for n in (4, 6)]
    (folder / "manifest.csv").write_text(f"ID,Image,Mask\nP1,{files[0]}\nP2,{files[1]}\n")
    return folder


def test_a_second_tab_does_not_undo_a_rows_correction(server, data):
    list_two_patients(server, data)
    row = pairing_of(server.study).rows[0]
    page = f"/scans/row/{row.key}"
    form = {"version": version_on(server, page), "ID": "P1", "Image": row["Image"], "Mask": row["Mask"]}
    server.post(page, form | {"Label": "1"}, page=page)
    assert "This row has changed" in server.post(page, form, page=page).text
    assert pairing_of(server.study).rows[0]["Label"] == "1"


def test_a_decision_follows_a_corrected_id(server, data):
    folder = list_two_patients(server, data)
    review = Review(folder)
    review.exclude(review.cases.patients["P1"], "Outline is incomplete")
    review.accept(review.cases.patients["P2"])
    # P2 is in use at first, and that refusal must move nothing.
    for place, case in [(0, "P2"), (0, "P3"), (1, "P1")]:
        row = pairing_of(server.study).rows[place]
        server.post(f"/scans/row/{row.key}", {"ID": case, "Image": row["Image"], "Mask": row["Mask"]}, page="/scans/")
    review = Review(folder)
    assert review.excluded == {"P3": "Outline is incomplete"}
    assert review.decision(review.cases.patients["P1"]) == "accepted"
    assert not any(map(review.is_waiting, review.cases.patients.values()))


@pytest.mark.parametrize(("measured", "stale"), [(1, True), (3, False)])
def test_the_command_lines_features_are_not_trained_on_once_the_list_is_newer(tmp_path, measured, stale):
    for name, time in [("manifest.csv", 2), ("features.csv", measured)]:
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time, time))
    assert ("Measure them again" in " ".join(still_to_do(Study.open(tmp_path), Choices()))) == stale
