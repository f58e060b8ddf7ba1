"""The workbench as its command starts it. It needs no browser, so it also runs on Windows' Python under Wine."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pandas as pd
import pytest
from workbench.clinic_cases import write_cohort

from radiomics_pipeline import extract


@contextmanager
def started(study):
    """Give a function that gets a page, or posts fields to it."""
    command = [sys.executable, "-m", "radiomics_pipeline", "workbench", str(study), "--no-browser"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = urlsplit(process.stdout.readline().split()[-1])

            def ask(path, **fields):
                headers = {"Content-Type": "application/x-www-form-urlencoded"}
                with closing(HTTPConnection(address.hostname, address.port, timeout=300)) as connection:
                    connection.request(
                        "POST" if fields else "GET", f"{path}?{address.query}", urlencode(fields), headers
                    )
                    answer = connection.getresponse()
                    assert answer.status == (303 if fields else 200)
                    return answer.read().decode()

            yield ask
        finally:
            process.kill()


def follow(ask, until=lambda job: False):
    while (job := json.loads(ask("/job")))["state"] == "running" and not until(job):
        time.sleep(0.1)
    return job


@pytest.mark.slow
def test_the_workbench_starts_extracts_and_cancels(tmp_path):
    study, scans = tmp_path / "my study", tmp_path / "the scans"
    write_cohort(scans, 100)
    with started(study) as ask:
        assert "Radiomics workbench" in ask("/")
        ask("/scans/search", source=scans / "manifest.csv")
        assert follow(ask)["state"] == "done", ask("/scans/")
        ask("/scans/extract", preset="ct-107")
        assert follow(ask)["state"] == "done", ask("/scans/")
        measured = (study / "features.csv").read_bytes()

        # Far more features, and a rim, leave much to do when the first case is finished.
        ask("/scans/extract", preset="ct-1130", rim="3")
        job = follow(ask, until=lambda job: job["progress"].startswith("Extracting") and job["done"] > 0)
        ask("/job/cancel", job=job["id"])
        assert follow(ask)["state"] == "cancelled"
        assert (study / "features.csv").read_bytes() == measured
        assert "cancelled" in ask("/scans/")

    pd.read_csv(scans / "manifest.csv").head(3).to_csv(scans / "three.csv", index=False)
    expected = extract(scans / "three.csv", params="ct-107", jobs=1).features.filter(regex="^original_")
    found = pd.read_csv(study / "features.csv")
    assert found[expected.columns].notna().all(axis="columns").sum() == 100
    assert expected.shape == (3, 107)
    # On Windows, two processes can differ in the last bit of a sum.
    assert found[expected.columns].head(3).to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-14, abs=0)
