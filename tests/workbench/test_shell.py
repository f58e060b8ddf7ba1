import socket
import subprocess
import sys

import pytest
from workbench.serving import serving

import radiomics_pipeline
from radiomics_pipeline import InputError
from radiomics_pipeline.workbench import server as server_module
from radiomics_pipeline.workbench.app import load_steps
from radiomics_pipeline.workbench.web import Step, reworded
from radiomics_pipeline.workbench.web.paging import Paged
from radiomics_pipeline.workbench.web.uploads import safe_name

TOY = Step("toy", "Toy", None)


@TOY.post("/choose")
def choose(visit):
    return visit.json(str(visit.chosen("table")))


@TOY.get("/fault")
def fault(visit):
    raise KeyError("Zhang San")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(server_module, "load_steps", lambda: [*load_steps(), TOY])
        with serving(tmp_path_factory.mktemp("shell") / "study") as server:
            patch.undo()
            yield server


def test_a_busy_port_and_an_unusable_folder_are_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match="is in use"):
        radiomics_pipeline.workbench(tmp_path, port=busy.getsockname()[1], no_browser=True)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Choose a folder that you can write to"):
        radiomics_pipeline.workbench(tmp_path / "file" / "study", no_browser=True)


def test_the_first_page_needs_no_heavy_library(tmp_path):
    script = f"""
import sys
sys.path[:] = {sys.path!r}
from workbench.serving import serving
with serving({str(tmp_path)!r}) as server:
    print(server.get("/").status, *sorted({{"numpy", "pandas", "matplotlib", "SimpleITK"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "200\n"


def test_a_fault_shows_no_traceback_and_no_data(server):
    answer = server.get("/toy/fault")
    assert answer.status == 500 and "Traceback" not in answer.text and "Zhang" not in answer.text
    assert "KeyError" in (server.study.workspace / "fault.log").read_text()


def test_choosing_allows_a_file_and_browsing_does_not(server, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "labs.csv").touch()
    listed = server.post("/browse", {"path": tmp_path / "not yet", "kind": "file"}).json()
    assert [(entry["name"], entry["file"]) for entry in listed["entries"]] == [("scans", False), ("labs.csv", True)]
    assert server.study.state()["allowed"] == []
    server.post("/toy/choose", {"table": f' "{tmp_path / "labs.csv"}" '})
    assert server.study.state()["allowed"] == [str(tmp_path / "labs.csv")]


def test_what_was_typed_comes_back_as_text(server):
    page = server.post("/toy/choose", {"table": "<b>labs"}, page="/").text
    assert "&lt;b&gt;labs. Check the path" in page and "<b>" not in page


def test_a_tab_of_another_study_changes_nothing(server, tmp_path):
    assert server.post("/open", {"folder": tmp_path / "new", "_study": "another"}).status == 409
    assert not (tmp_path / "new").exists()


def test_an_upload_is_copied_into_the_study(server):
    body = '--b\r\nContent-Disposition: form-data; name="table.upload"; filename="../../化验.csv"\r\n\r\nID\r\n--b--'
    headers = server.cookie | {"Content-Type": "multipart/form-data; boundary=b"}
    server.send("POST", "/toy/choose", headers, body.encode())
    assert [path.read_text() for path in server.study.folder.glob("uploads/*/化验.csv")] == ["ID"]


def test_an_uploads_name_is_one_that_any_system_can_store():
    names = {"..": "upload", r"C:\a\..\b.csv": "b.csv", "nul.csv": "_nul.csv", "CT 1.nii.gz": "CT 1.nii.gz"}
    assert {name: safe_name(name) for name in names} == names


def test_only_flags_are_reworded():
    assert reworded("Use --outcome COLUMN.", {"outcome": "What to predict"}) == "Use “What to predict”."
    assert reworded('P1--id holds "--" and --unknown.') == 'P1--id holds "--" and --unknown.'


def test_a_long_list_is_filtered_and_paged():
    paged = Paged([f"P{n}" for n in range(200)], {"q": "p1", "page": "99", "sort": "id"}, str, 50)
    assert (paged.total, paged.first, paged.rows[-1]) == (111, 101, "P199")
    assert paged.link(2) == "?sort=id&q=p1&page=2"
