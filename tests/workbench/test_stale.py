"""What was chosen earlier, or by somebody else, does not pass for the user's present choice."""

import re

import pytest

from radiomics_pipeline.workbench.store import Outside, Study
from radiomics_pipeline.workbench.table.choices import Choices, record_table


def version_on(server, page):
    return re.search(r'name="version" value="(\w+)"', server.get(page).text)[1]


def test_a_second_tab_neither_undoes_newer_choices_nor_trains_on_them_unseen(server, data):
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
