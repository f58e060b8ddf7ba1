"""A command tells its listener what it does, and can be cancelled without harm to earlier outputs."""

import threading

import psutil
import pytest
from batch.manifests import manifest
from cohorts import signal_cohort
from drawing import drawing_only
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import Cancelled, FailedCase, Progress, Run, Stage, extract, train

QUICK = {"design": {"folds": 3}, "final": "nomogram"}


@pytest.fixture
def scans(tmp_path):
    save(MASK * 255, tmp_path / "mask.nii.gz")
    for number in range(8):
        save(IMAGE + number, tmp_path / f"{number}.nii.gz")
    return manifest(tmp_path, *(f"P{number},{number}.nii.gz,mask.nii.gz" for number in range(8)))


@pytest.fixture(scope="module")
def cohort():
    return signal_cohort(patients=80, features=3)[["ID", "LN", "Age", "cT"]]


@pytest.fixture(scope="module")
def study(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with drawing_only("roc-cv"):
        train(cohort, outcome="LN", output=folder, recipe=QUICK, split="none", jobs=1)
    return folder


def contents(folder):
    """Every file and folder but the cache."""
    paths = [path for path in folder.rglob("*") if ".radiomics-cache" not in path.parts]
    return {path: path.is_file() and path.read_bytes() for path in paths}


class Canceller:
    """Cancels its run from another thread at the first event that `when` accepts."""

    def __init__(self, when):
        self.when, self.run = when, Run(listener=self)
        self.events, self.workers, self.survivors = [], None, None
        self.other_children = set(psutil.Process().children())

    def __call__(self, event):
        self.events.append(event)
        if self.workers is None and self.when(event):
            self.workers = set(psutil.Process().children()) - self.other_children
            thread = threading.Thread(target=self.run.cancel)
            thread.start()
            thread.join()
            self.survivors = [worker for worker in self.workers if worker.is_running()]


def first_job_of(stage):
    return lambda event: isinstance(event, Progress) and (event.stage, event.done) == (stage, 1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cancelled_extraction_keeps_the_earlier_table_and_blames_no_case(scans, jobs, tmp_path):
    output = tmp_path / "out/features.csv"
    extract(scans, output, params="ct-107", jobs=1)
    before, canceller = contents(output.parent), Canceller(first_job_of("Extracting features"))
    with pytest.raises(Cancelled, match="The run was cancelled"):
        extract(scans, output, params="ct-107", rim=2, jobs=jobs, run=canceller.run)
    assert canceller.workers and not canceller.survivors
    assert canceller.events[-1] == Progress("Extracting features", 1, 8, ended=True)
    assert not any(isinstance(event, FailedCase) for event in canceller.events)
    assert contents(output.parent) == before


@pytest.mark.parametrize(
    ("stage", "jobs"),
    [("Fitting", 1), ("Fitting", 2), ("Drawing", 1), pytest.param("Drawing", 2, marks=pytest.mark.slow)],
)
def test_a_cancelled_training_keeps_the_earlier_study(cohort, study, stage, jobs):
    before, canceller = contents(study), Canceller(first_job_of(stage))
    with pytest.raises(Cancelled):
        train(cohort, outcome="LN", output=study, recipe=QUICK, seed=5, jobs=jobs, run=canceller.run)
    assert bool(canceller.workers) == (jobs > 1) and not canceller.survivors
    assert (canceller.events[-1].stage, canceller.events[-1].done) == (stage, 1)
    assert contents(study) == before


def test_cancelling_while_the_files_are_written_replaces_none(scans, tmp_path):
    canceller = Canceller(lambda event: event == Stage("Writing the features"))
    with pytest.raises(Cancelled):
        extract(scans, tmp_path / "out/features.csv", params="ct-107", jobs=1, run=canceller.run)
    assert not contents(tmp_path / "out")


def test_a_listener_hears_of_failed_cases_and_nothing_is_printed(scans, tmp_path, capsys):
    path, events = manifest(tmp_path, "A,0.nii.gz,mask.nii.gz", "B,gone.nii.gz,mask.nii.gz"), []
    result = extract(path, params="ct-107", run=Run(1, listener=events.append))
    assert [event for event in events if isinstance(event, FailedCase)] == [FailedCase("B", result.problems["B"])]
    assert Progress("Extracting features", 2, 2, ended=True) in events
    assert capsys.readouterr() == ("", "")


def test_without_a_run_progress_is_shown_on_stderr(cohort, capsys):
    train(cohort, outcome="LN", recipe=QUICK, jobs=1)
    printed = capsys.readouterr()
    assert "Fitting" in printed.err and "4/4" in printed.err and not printed.out
