"""A whole study in a browser, from an empty folder, on LIDC's nodules."""

import re
import shlex
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from radiomics_pipeline.cli.program import app

pytestmark = pytest.mark.slow


def hospital(folder, data, patients):
    """Copy some patients' scans, outlines and rows to a folder of their own."""
    for kind, source in [("images", "images"), ("masks", "reader1")]:
        (folder / "scans" / kind).mkdir(parents=True)
        for patient in patients["ID"]:
            shutil.copy(data / "scans/lidc-nodules" / source / f"{patient}.nii.gz", folder / "scans" / kind)
    patients[["ID", "malignant", "spiculation", "margin"]].to_csv(folder / "clinical.csv", index=False)
    return folder


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def work(page, server, name, then):
    """Start a job, and wait for the page to show what it made."""
    press(page, name)
    job = server.finish()
    assert job.state == "done", job.message
    page.locator(then).wait_for()


def repeat(page, output):
    """Run the page's own command into another folder, and return its metrics."""
    words = shlex.split(page.text_content(".command pre"))[1:]
    words[words.index("--output") + 1] = output
    assert CliRunner().invoke(app, [*words, "--jobs", "1"], catch_exceptions=False).exit_code == 0
    return pd.read_csv(f"{output}/tables/metrics.csv")


def test_a_study_by_clicks_gives_the_command_lines_numbers(page, server, data, tmp_path, monkeypatch):
    clinical = pd.read_csv(data / "scans/lidc-nodules/clinical.csv").groupby("malignant")
    ours = hospital(tmp_path / "ours", data, clinical.head(20))
    theirs = hospital(tmp_path / "theirs", data, clinical.tail(15))
    page.set_default_timeout(120_000)
    monkeypatch.chdir(server.study.folder)
    # One worker for each job costs the least.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")

    page.goto("/scans/")
    page.get_by_label("Folder or manifest", exact=True).fill(str(ours / "scans"))
    work(page, server, "Find the scans", "#pairs")
    page.get_by_label("The basic set").check()
    work(page, server, "Measure 40 patients", "#measured")

    page.goto("/outlines/")
    page.get_by_role("link", name="Start the review").click()
    excluded = page.inner_text(".review-head h2")
    page.locator(".viewer[data-state=complete]").wait_for()
    page.locator("#exclude").click()
    press(page, "Outline is incomplete")

    page.goto("/table/")
    page.get_by_label("Spreadsheet", exact=True).fill(str(ours / "clinical.csv"))
    press(page, "Add the table")
    page.get_by_label("Outcome column").select_option("malignant")
    page.get_by_label("What it predicts").fill("a malignant nodule")
    press(page, "Save and check")

    page.goto("/train/")
    assert "39 patients of 40" in page.inner_text("#trained-on")
    page.get_by_label("Name of this run").fill("First try")
    work(page, server, "Train", "#answer")
    metrics = pd.read_csv("runs/run-1/tables/metrics.csv")
    pd.testing.assert_frame_equal(metrics, repeat(page, "runs/by-hand"), check_exact=True)
    flow = pd.read_csv("runs/run-1/tables/flow.csv")
    assert flow[flow["step"].str.contains("Outline is incomplete", case=False)]["patients"].tolist() == [1]
    assert excluded not in set(pd.read_csv("runs/run-1/tables/predictions.csv")["ID"])
    headline = page.inner_text(".headline")
    with page.expect_popup() as report:
        page.get_by_role("link", name="Open the report").click()
    assert report.value.inner_text(".headline") == headline
    links = page.locator("#files li a, #figures a").evaluate_all("links => links.map(link => link.pathname)")
    assert len(links) > 4 and {server.get(link).status for link in links} == {200}

    page.goto("/train/runs")
    (auc,) = metrics.query("model == 'final' and set == 'cv' and metric == 'auc'")["value"]
    assert page.locator("table").count() == 1 and page.get_by_role("cell", name=f"{auc:.3f} (").count() == 2
    page.get_by_role("link", name="First try").click()

    page.get_by_role("link", name="Validate on another cohort").click()
    page.get_by_label("Their table", exact=True).fill(str(theirs / "clinical.csv"))
    page.get_by_label("Their scans", exact=True).fill(str(theirs / "scans"))
    press(page, "Read the table")
    page.get_by_label("Also recalibrate").check()
    work(page, server, "Validate", "#answer")
    metrics = pd.read_csv("validations/validation-1/tables/metrics.csv")
    pd.testing.assert_frame_equal(metrics, repeat(page, str(tmp_path / "again")), check_exact=True)
    assert page.get_by_role("link", name=re.compile("^Recalibrated")).count() == 3
    assert "Out of date" not in page.inner_text("main")

    page.goto("/outlines/case/0" if excluded != "LIDC-IDRI-0004" else "/outlines/case/1")
    page.locator(".viewer[data-state=complete]").wait_for()
    page.locator("#exclude").click()
    press(page, "Outline is incomplete")
    page.goto("/train/runs/run-1")
    assert "Changed since this was made: the exclusions." in page.inner_text("main")
