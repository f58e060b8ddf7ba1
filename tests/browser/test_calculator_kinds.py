"""The calculator of survival and of ordered levels, against `predict`."""

import re

import numpy as np
import pytest
from acrg import acrg_cells, acrg_model
from browser.calculators import assert_equals_predict, typed, with_final
from browser.test_calculator import explained
from cohorts import graded_cohort
from hand_made import PATIENTS, ordered_model, survival_model

from radiomics_pipeline import predict, train
from radiomics_pipeline.predictor.parts import Linear, SoftVote


def test_survival_equals_predict(calculator):
    page = calculator(survival_model())
    shown = assert_equals_predict(page, survival_model(), PATIENTS, withheld=1)
    assert [row[0] for row in shown["endpoints"][0]] == [
        "12 months (1 year)",
        "36 months (3 years)",
        "60 months (5 years)",
    ]
    assert "low-risk group" in shown["answer"][1] and "high-risk group" in shown["answer"][2]
    assert "odds" not in page.page.text_content("main")


@pytest.mark.parametrize("levels", [("N0", "N1", "N2", "N3"), ("无", "<b>", "</script>", "__proto__")])
def test_ordered_levels_equal_predict(calculator, levels):
    shown = assert_equals_predict(calculator(ordered_model(levels)), ordered_model(levels), PATIENTS, withheld=1)
    assert tuple(shown["level"][:4]) == levels and not shown["answer"].str.contains("cut-off").any()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["survival", "ordered"])
def test_every_patient_of_the_acrg_table(calculator, data, kind):
    predictor = acrg_model(data, kind)
    visit = calculator(predictor)
    shown = assert_equals_predict(visit, predictor, acrg_cells(data))
    assert len(shown) == 320 and shown["answer"].str.contains("Not done").sum() >= 15
    assert len(re.findall(rb"/Type /Page\b", visit.page.pdf(format="A4"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"outcome": "Dead", "time": "OS (months)"}, {"outcome": "pN", "ordered": True}], ids=["Cox", "ordered"]
)
def test_imaging_scores_trees_votes_and_stacks_equal_predict(calculator, options):
    table = graded_cohort()
    learners = {"use": ["logistic", "xgboost"], "ensembles": ["stacking"]}
    recipe = {"design": {"folds": 2}, "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3}, "learners": learners}
    predictor = train(table, recipe=recipe, final="stacking", jobs=1, **options).predictor
    patients = typed(predictor, table.head(10))
    assert "rad_score" in predictor.model("final").input_names
    stack = predictor.model("final").part
    vote = SoftVote(members=stack.members, correction=Linear(intercept=0.1, weights=[1.2]))
    for part in (stack, vote, stack.members["xgboost"]):
        one = with_final(predictor, part=part)
        shown = assert_equals_predict(calculator(one), one, patients)
        totals = shown["base"] + explained(one, patients).sum(axis=1)
        np.testing.assert_allclose(totals, predict(one, patients, jobs=1)["score"], rtol=0, atol=1e-8)
        assert shown["risk"].nunique() > 5
