"""The examples in the docstrings run, and give what they show."""

import doctest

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
