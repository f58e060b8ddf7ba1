"""The Table step in a browser, from an empty folder, on real tables."""

import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

from radiomics_pipeline import inspect
from radiomics_pipeline.cli import app
from radiomics_pipeline.workbench.table.inputs import study_inputs

pytestmark = pytest.mark.slow
HOSTILE = '<img src=x onerror="document.title=1">{{7*7}}'


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def roles(page):
    cells = "rows => rows.map(row => [row.cells[0].textContent.trim(), row.dataset.role])"
    return dict(page.locator("#column-rows tr").evaluate_all(cells))


def command_roles(table, **options):
    return inspect(table, **options).set_index("column")["role"].to_dict()


def test_every_kind_of_outcome_gives_the_command_lines_roles(page, server, data, tmp_path, monkeypatch):
    lidc, acrg = data / "scans/lidc-nodules/clinical.csv", data / "tables/survival/gastric-acrg.csv"
    page.goto("/table/")
    page.get_by_label("Spreadsheet", exact=True).fill(str(lidc))
    press(page, "Add the table")
    page.get_by_label("Outcome column").select_option("malignant")
    page.get_by_label("margin", exact=True).uncheck()
    page.get_by_label("What it predicts").fill("a malignant nodule")
    press(page, "Save and check")
    assert roles(page) == command_roles(lidc, outcome="malignant", ignore="margin")
    assert "273 patients of 273 can be analysed, 120 of them with the event" in page.inner_text("#patients")
    inputs = study_inputs(server.study)
    assert (inputs.lacking, inputs.recipe) == ([], {"about": {"outcome": "a malignant nodule"}})

    # The page's own command, run in the study's folder, reads the columns alike.
    monkeypatch.chdir(server.study.folder)
    CliRunner().invoke(app, [*shlex.split(page.text_content(".command pre"))[1:], "-o", "columns.csv"])
    assert roles(page) == pd.read_csv("columns.csv").set_index("column")["role"].to_dict()

    press(page, "Untick all")
    assert "holds no predictor" in page.inner_text("[data-place=predictors]")
    press(page, "Restore the advised ticks")
    press(page, "Remove clinical.csv")

    page.set_input_files("[name='table.upload']", acrg)
    press(page, "Add the table")
    page.get_by_label("Outcome column").select_option("n_stage")
    press(page, "Save and check")
    assert "Say which value is the event, or choose “Ordered levels”" in page.inner_text("[data-place=values]")
    page.get_by_label("Ordered levels").check()
    press(page, "Save and check")
    assert roles(page) == command_roles(acrg, outcome="n_stage", ordered=True)

    page.get_by_label("Time to an event").check()
    page.get_by_label("Outcome column").select_option("os_event")
    page.get_by_label("Time of follow-up").select_option("os_months")
    page.get_by_label("Horizons").fill("36 600")
    press(page, "Save and check")
    assert "earlier horizon" in page.inner_text("[data-place=horizon]")
    page.get_by_label("Horizons").fill("36, 60")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert roles(page) == command_roles(acrg, outcome="os_event", time="os_months", horizon=[36, 60])
    assert "Horizons: 36 months, 60 months" in page.inner_text("#patients")
    assert study_inputs(server.study).lacking == []

    hostile = tmp_path / "hostile.csv"
    table = pd.read_csv(acrg)[["id"]]
    table[HOSTILE] = ["<script>alert(1)</script> type 1", '"><b>type 2'] * (len(table) // 2)
    table.to_csv(hostile, index=False)
    page.get_by_text("Add another table").click()
    page.get_by_label("Spreadsheet", exact=True).fill(str(hostile))
    press(page, "Add the table")
    page.get_by_label(HOSTILE, exact=True).uncheck()
    press(page, "Save and check")
    assert roles(page)[HOSTILE] == "left out"
    assert "<script>alert(1)</script> type 1" in page.inner_text("#column-rows")
    assert page.locator("main img, main b, main script").count() == 0
