"""A damaged file gives a right result or a clear refusal: no traceback, hang, crash or stray file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from robustness.oversized import OVERSIZED
from robustness.samples import MEASURED, SAMPLES, TABLE

from radiomics_pipeline import InputError, train
from radiomics_pipeline.files import read_settings

QUICK_SEEDS, SLOW_SEEDS = 3, 70


def assert_no_faults(folder, names, first=0, last=0):
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # each thread's stack counts against the cap
    child = subprocess.run(
        [sys.executable, "-m", "robustness.trials", str(folder), str(first), str(last), *names],
        cwd=folder,
        env=os.environ | threads | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert child.returncode == 0, child.stderr[-3000:]
    assert child.stdout.splitlines() == []
    assert {path.name for path in folder.iterdir()} == set(names)


def test_seeded_corruptions(tmp_path):
    assert_no_faults(tmp_path, SAMPLES, 0, QUICK_SEEDS)


@pytest.mark.slow
def test_more_seeds(tmp_path):
    assert_no_faults(tmp_path, SAMPLES, QUICK_SEEDS, SLOW_SEEDS)


@pytest.mark.slow
def test_corruptions_through_extraction(tmp_path):
    assert_no_faults(tmp_path, MEASURED, 0, 14)


def test_oversized_and_ambiguous_files_are_refused(tmp_path):
    assert_no_faults(tmp_path, OVERSIZED)


def test_ordinary_anchors_and_merges_are_read(tmp_path):
    (tmp_path / "own.yaml").write_text("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\nc: *a")
    expected = {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": {"x": 1, "y": 2}}
    assert read_settings(tmp_path / "own.yaml", "models") == expected


def test_a_column_cannot_be_derived_from_itself(tmp_path):
    (tmp_path / "own.yaml").write_text("derived: {Age: {log: Age}}")
    table = TABLE.assign(LN=[0, 0, 1] * 10, Age=[50 + row * 7 % 23 for row in range(30)])
    with pytest.raises(InputError, match=r'derives "Age", which .* has already'):
        train(table, outcome="LN", output=tmp_path / "out", recipe=tmp_path / "own.yaml", ignore=["Age"], jobs=1)
