"""The results' tables are as declared, and their facts and roles are data."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import signal_cohort

from radiomics_pipeline import train
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.study.evaluate.comparisons import comparisons_table
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.model_roles import ComparedModel, ModelRole, describe_models
from radiomics_pipeline.study.result_tables import RESULT_TABLES

MANUAL = Path(__file__).parents[2] / "docs" / "study" / "result-tables.md"


@pytest.fixture(scope="module")
def results():
    table = signal_cohort(features=4)
    table["rim_original_glcm_Contrast"] = table["LN"] + np.random.default_rng(0).normal(size=len(table))
    recipe = {"extends": "default", "design": {"folds": 2}, "evaluation": {"bootstraps": 100}}
    return train(table, outcome="LN", recipe=recipe, jobs=1)


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("novel", ["step"], "does not declare the table novel"),
        ("flow", ["step"], r"flow differ in the columns \['patients'\]"),
        ("flow", ["step", "patients", "share"], r"flow differ in the columns \['share'\]"),
        ("correlations", ["a", "b"], r"correlations differ in the columns \['feature'\]"),
    ],
)
def test_a_table_that_is_not_as_declared_fails_any_test_that_makes_it(results, name, columns, message):
    with pytest.raises(UserWarning, match=message):
        replace(results, tables={name: pd.DataFrame(columns=columns)})


def test_the_manual_lists_the_declared_tables():
    declared = []
    for name, table in RESULT_TABLES.items():
        columns = ", ".join(table.columns.split())
        if table.optional:
            columns += f" ({', '.join(table.optional.split())})"
        if table.one_column_for:
            columns += f", and one for each {table.one_column_for}"
        declared.append(f"| `{name}` | {columns} | {table.description} |")
    assert re.findall(r"^\| `.*", MANUAL.read_text(encoding="utf-8"), re.MULTILINE) == declared


def test_a_study_describes_its_models(results):
    assert len(results.models_with(ModelRole.REGION_SCORE)) == 2 and not results.models_with(ModelRole.LEARNER)
    comparators = {name: model.comparator for name, model in results.compared.items() if model.comparator}
    assert comparators == {"nomogram": "clinical", "blend": "clinical-blend"}
    assert describe_models(["nomogram", "blend"])["blend"].comparator is None


def test_comparisons_go_by_roles_whatever_the_names():
    compared = {
        "size": ComparedModel(ModelRole.VOLUME),
        "labs": ComparedModel(ModelRole.CLINICAL),
        "plain": ComparedModel(ModelRole.LEARNER),
        "mine": ComparedModel(ModelRole.LEARNER, comparator="plain"),
        "jury": ComparedModel(ModelRole.VOTE),
    }
    rng, outcome = np.random.default_rng(0), Binary(np.arange(40) % 2.0)
    scored = PredictionSet(
        "test", pd.DataFrame(), outcome, np.arange(40), [{name: rng.random(40) for name in compared}]
    )
    table = comparisons_table([scored], Choices("mine", False, best_learner="plain", compared=compared))
    assert table[["question", "model", "against"]].to_numpy().tolist() == [
        ["added value", "mine", "plain"],
        ["added value", "mine", "size"],
        ["ensembles", "jury", "plain"],
        ["final", "mine", "labs"],
        ["final", "mine", "jury"],
    ]
