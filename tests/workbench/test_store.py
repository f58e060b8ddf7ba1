import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from radiomics_pipeline import InputError
from radiomics_pipeline.cli import app, printing
from radiomics_pipeline.commands.options.registry import OPTIONS
from radiomics_pipeline.workbench.store import Study, command_line
from radiomics_pipeline.workbench.store.results import stamp
from radiomics_pipeline.workbench.train.other_cohort import OtherCohort


def test_no_change_is_lost_when_several_write_at_once(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: Study.open(tmp_path).choose("table", **{f"c{n}": n}), range(20)))
    assert Study(tmp_path).choices("table") == {f"c{n}": n for n in range(20)}


@pytest.mark.parametrize("content", ["{", "[1]", '{"choices": 3}'])
def test_damaged_state_is_named_and_kept(tmp_path, content):
    (tmp_path / "workbench.json").write_text(content)
    with pytest.raises(InputError, match=r"workbench\.json is damaged"):
        Study.open(tmp_path)
    assert (tmp_path / "workbench.json").read_text() == content


def test_a_result_is_out_of_date_when_an_input_differs(tmp_path):
    study = Study.open(tmp_path / "study")
    table = study.folder / "labs.csv"
    table.write_text("ID,CEA\n1,2\n")
    study.record("runs/a", "train", {"tables": [table]}, [table, "exclusions.csv"])
    table.write_text("ID,CEA\n1,2\n")
    assert not study.result("runs/a").out_of_date
    assert not Study(shutil.copytree(study.folder, tmp_path / "copy")).result("runs/a").out_of_date
    table.write_text("ID,CEA\n1,3\n")
    (study.folder / "exclusions.csv").write_text("ID\n1\n")
    assert study.result("runs/a").changed == ["labs.csv", "exclusions.csv"]


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("train", {"outcome": "it's $N", "positive": ["-", "+ +"], "follow_up": ["OS (m)", "死亡"], "seed": 0}),
        ("train", {"outcome": "Dead", "time": ["From", "To"], "horizon": [36.0, 12.5], "thorough": True}),
        ("extract", {"rim": 3.0, "rim_range": [-190, 300], "label": "GTV 1", "as_stored": False}),
    ],
)
def test_the_command_line_gives_back_the_same_options(monkeypatch, command, options):
    inputs = {"tables": ["a b.csv", "c.csv"]} if command == "train" else {"manifest": "my scans"}
    options = options | inputs | {"output": "out"}
    parsed = []
    monkeypatch.setitem(printing.ACTIONS, command, parsed.append)
    app(shlex.split(command_line(command, options, platform="linux"))[1:], standalone_mode=False)
    assert parsed[0].model_dump(mode="json") == OPTIONS[command].checked(options).model_dump(mode="json")


def test_powershell_takes_every_value_literally():
    options = {"tables": [r"D:\labs.csv", "my labs.csv"], "outcome": "it's $N", "ignore": ["a,b"]}
    assert command_line("train", options, platform="win32") == (
        r"radiomics-pipeline train D:\labs.csv 'my labs.csv' --outcome 'it''s $N' --ignore 'a,b'"
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="runs a POSIX shell")
def test_the_command_runs_in_a_shell(tmp_path):
    rows = "".join(f"P{n},{40 + n * 7 % 31},{n % 2}\n" for n in range(100))
    (tmp_path / "-Li's labs.csv").write_text(f"ID,Age,N $stage\n{rows}")
    line = command_line("inspect", {"tables": ["-Li's labs.csv"], "outcome": "N $stage"})
    line = line.replace("radiomics-pipeline", f"{shlex.quote(sys.executable)} -m radiomics_pipeline", 1)
    done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "N $stage" in done.stdout, done.stderr


def test_a_validation_follows_the_masks_that_its_manifest_names(tmp_path):
    study = Study.open(tmp_path / "study")
    (tmp_path / "scans/P1").mkdir(parents=True)
    (mask := tmp_path / "scans/P1/mask.nii").write_text("first")
    (tmp_path / "new.csv").write_text("ID,Image,Mask,LN\nP1,scans/P1/ct.nii,scans/P1/mask.nii,1\nP2,2.nii,2m.nii,0\n")
    inputs = OtherCohort(table=str(tmp_path / "new.csv")).inputs(study)
    before = [stamp(study.folder / name) for name in inputs]
    (study.folder / "notes.txt").write_text("another file")
    assert [stamp(study.folder / name) for name in inputs] == before
    mask.write_text("outlined again")
    assert [stamp(study.folder / name) for name in inputs] != before
