"""The examples in the docstrings and in examples/ run, and give what they show."""

import doctest
import runpy
from pathlib import Path

import pandas as pd
import pytest

import radiomics_pipeline

QUICK = ["extract", "inspect", "predict", "presets", "train", "validate", "Run"]
SLOW = ["compare", "demo", "RecipeClassifier"]


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)])
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subject = getattr(radiomics_pipeline, name)
    example = doctest.DocTestParser().get_doctest(subject.__doc__, {name: subject}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed


@pytest.mark.slow
def test_the_script_compares_ensembles_from_start_to_finish(tmp_path, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/compare_ensembles.py"))["main"](tmp_path)
    assert "shuffled:\noriginal_glcm_Contrast" in capsys.readouterr().out
    aucs = pd.read_csv(tmp_path / "comparison/tables/metrics.csv").query("model == 'final' and metric == 'auc'")
    assert set(aucs["recipe"]) == {"nomogram", "vote", "stack"} and aucs["value"].between(0.7, 0.95).all()
    assert (tmp_path / "shap-beeswarm.png").stat().st_size > 10_000
