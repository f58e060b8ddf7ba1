"""Train, Runs and Validate, without a browser and without fitting a model."""

import json
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from radiomics_pipeline.files import shipped
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.guide import recipe_guides
from radiomics_pipeline.runtime.outputs.answer import Answer, CrossValidated, ShownTable
from radiomics_pipeline.workbench.jobs.task import JobFiles, Task
from radiomics_pipeline.workbench.table.choices import Choices, record_table
from radiomics_pipeline.workbench.train.kept import RUNS, new_key, note
from radiomics_pipeline.workbench.train.other_cohort import OtherCohort
from radiomics_pipeline.workbench.train.step import keep_demo

BASIS = CrossValidated(size="60 patients, 30 events", patients="p", outcomes="o", figures={"AUC": "0.7"}, chosen=False)
ANSWER = Answer(
    **{"target": "LN = 1", "kind": "binary", "final": "blend", "fingerprint": "f", "synthetic": True},
    **{"headline": "It predicts <b>LN</b>.", "choice": "", "opening": [], "findings": {}, "figures": []},
    cautions=["Few patients."],
    table=ShownTable(caption="AUC", header=["Model"], rows=[["blend"]]),
    cross_validated=BASIS,
)


def write_run(study, name, basis=None, **changes):
    """Write as much of a run's folder as the pages read."""
    folder = study.folder / "runs" / name
    folder.mkdir(parents=True, exist_ok=True)
    answer = ANSWER.model_copy(update={"cross_validated": BASIS.model_copy(update=basis), **changes})
    (folder / "answer.json").write_text(answer.model_dump_json())
    (folder / "report.html").write_text("")


def read(answer):
    assert answer.status == 200
    return BeautifulSoup(answer.text, "html.parser")


@pytest.fixture
def table(server):
    rng = np.random.default_rng(0)
    size = rng.integers(10, 70, 80)
    path = server.study.folder / "patients.csv"
    pd.DataFrame({"ID": range(80), "Size": size, "LN": rng.binomial(1, size / 80)}).to_csv(path, index=False)
    record_table(server.study, path, "LN", {"outcome": "cancer in the nodes"})
    return path


@pytest.fixture
def started(server, monkeypatch):
    """The tasks of each job that is asked for. None is carried out."""
    jobs = []
    monkeypatch.setattr(server.site.launcher, "start", lambda study, title, tasks, **_: jobs.append(tasks))
    return jobs


@pytest.fixture
def trained(server, table, started):
    """A run that is recorded as its job would record it."""
    server.post("/train/start", {"recipe": "default"})
    ((training, noting),) = started
    write_run(server.study, "run-1")
    server.study.record(training.result, training.command, training.options, training.inputs)
    note(server.study, None, **noting.options)
    return training


def test_every_shipped_recipe_is_explained_with_the_outcomes_that_it_takes():
    guides = recipe_guides()
    assert set(guides) == set(shipped("models")) and next(iter(guides)) == "default"
    assert guides["default"].kinds == ("binary", "ordered", "survival") and guides["egc-kan"].kinds == ("binary",)


@pytest.mark.parametrize("page", ["/train/", "/train/runs", "/train/validate"])
def test_an_empty_study_says_where_to_go(server, page):
    assert read(server.get(page)).select_one(".empty a")["href"] in ("/table/", "/train/")


def test_a_run_takes_the_tables_words_and_a_folder_of_its_own(server, trained):
    assert Recipe.load(server.study.folder / trained.options["recipe"]).about.outcome == "cancer in the nodes"
    command = shlex.split(read(server.get("/train/runs/run-1")).select_one(".command pre").text)
    assert command[:3] == ["radiomics-pipeline", "train", "patients.csv"] and "runs/run-1" in command
    assert new_key(server.study, RUNS) == "runs/run-2"


@pytest.mark.parametrize(("content", "refused"), [("seed: 3", False), ("sead: 3", True)])
def test_a_fault_in_the_users_recipe_stands_at_its_field(server, table, started, content, refused):
    (server.study.folder / "mine.yaml").write_text(content)
    page = read(server.post("/train/start", {"recipe": "own", "own_recipe": "mine.yaml"}, page="/train/"))
    assert ("sead is not a setting" in page.find(id="about-own_recipe").text) == refused == (not started)
    if not refused:
        assert Recipe.load(server.study.folder / started[0][0].options["recipe"]).seed == 3


def test_a_run_says_what_has_changed(server, table, trained):
    assert "Out of date" not in server.get("/train/runs/run-1").text
    table.write_text(table.read_text() + "80,30,1\n")
    replace(Choices.of(server.study), unticked=["Size"]).save(server.study)
    assert "the choice of predictors, the table patients.csv." in server.get("/train/runs/run-1").text


def test_a_record_is_not_shown_with_another_model_that_the_command_line_put_there(server, trained):
    write_run(server.study, "run-1", fingerprint="another")
    page = read(server.get("/train/runs/run-1"))
    assert not page.select(".command") and "The command line wrote this folder" in page.text


def test_a_run_of_the_command_line_appears_and_can_be_named(server):
    write_run(server.study, "by hand #1")
    address = read(server.get("/train/runs")).select_one("table a")["href"]
    page = read(server.post(f"{address}/rename", {"name": "<i>Mine</i>"}))
    assert page.select_one(".headline").text == ANSWER.headline and "Few patients." in page.find(id="cautions").text
    assert "<i>Mine</i>" in page.select_one(".lead").text and "Mine" not in page.title.text
    assert server.get("/train/runs/absent").status == 404


def test_a_run_of_an_earlier_release_keeps_its_report(server):
    write_run(server.study, "old")
    (server.study.folder / "runs/old/answer.json").unlink()
    assert "Other reports" in server.get("/train/runs").text
    assert "/files/runs/old/report.html" in server.get("/train/runs/old").text


@pytest.mark.parametrize(
    ("basis", "changes", "reason"),
    [
        ({"figures": {"AUC": "0.9"}}, {}, None),
        ({}, {"target": "Stage = 1"}, "the outcome differs"),
        ({"patients": "q", "outcomes": "r"}, {}, "the training patients differ"),
        ({"outcomes": "r"}, {}, "recorded outcomes differ"),
        ({"figures": {"AUC at 12 months": "0.7"}}, {}, "the main horizon or level differs"),
    ],
)
def test_runs_share_a_table_only_if_they_can_be_compared(server, basis, changes, reason):
    write_run(server.study, "a", basis, **changes)
    write_run(server.study, "b")
    page = read(server.get("/train/runs"))
    assert [link.text for link in page.select("table a")] == ["b", "a"]
    assert len(page.select("table")) == (2 if reason else 1)
    assert reason in page.text if reason else "cannot be compared" not in page.text


@pytest.mark.parametrize(("option", "step"), [("exclude", "/outlines/"), ("positive", "/table/")])
def test_an_error_of_another_step_links_there(server, table, option, step):
    server.site.launcher.start(server.study, "Training", [Task("presets")], page="/train/", then=None, typed={})
    server.finish()
    ending = {"state": "failed", "message": "Name the event with --positive.", "option": option}
    JobFiles(server.study).ending.write_text(json.dumps(ending))
    (notice,) = read(server.get("/train/")).select(".notice.error")
    assert notice.a["href"] == step and "--" not in notice.text


def test_a_validation_starts_only_for_the_cohort_that_was_shown(server, table, started):
    write_run(server.study, "a")
    shutil.copy(table, server.study.folder / "others.csv")
    server.post("/train/validate", {"run": "a", "table": "others.csv"})
    shown = str(OtherCohort.of(server.study))
    fields = {"cohort": shown, "outcome": "LN", "positive": "N1; N2", "recalibrate": "on"}
    server.post("/train/validate/start", fields)
    assert started.pop()[0].options == {
        **{"model_file": "runs/a/model.zip", "tables": ["others.csv"], "outcome": "LN", "positive": ["N1", "N2"]},
        **{"recalibrate": True, "output": "validations/validation-1"},
    }
    server.post("/train/validate", {"run": "a", "table": "patients.csv"})
    assert "Another model or cohort" in server.post("/train/validate/start", fields, page="/train/validate").text
    assert not started


def test_the_demo_is_a_run_that_a_first_exclusion_outdates(server, table):
    write_run(server.study, "demo", notes=["Size has gaps."])
    server.study.record("runs/demo", "demo", {"output": "runs/demo"}, [table])
    keep_demo(server.study, table, "LN")
    page = server.get("/train/runs/demo").text
    assert all(
        words in page for words in ("Synthetic demo", "radiomics-pipeline demo --output runs/demo", "Size has gaps.")
    )
    assert "Out of date" not in page
    (server.study.folder / "exclusions.csv").write_text("ID,reason\n1,Artefacts\n")
    assert "Changed since this was made: the exclusions." in server.get("/train/runs/demo").text
