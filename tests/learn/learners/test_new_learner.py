"""A new learner needs its fitting function and its entry in the registry, and nothing else."""

from dataclasses import replace
from importlib.metadata import version
from unittest.mock import patch

import numpy as np
import pytest
from cohorts import signal_cohort
from drawing import drawing_only
from matplotlib.image import imread
from pydantic import PositiveFloat
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.learn.learners.learner import FittedLearner
from radiomics_pipeline.predictor import Linear, load
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.learner_registry import LEARNERS, Learner, Option


def nearest_centroid(training, options):
    x, y = training.x, training.y
    weights = (x[y == 1].mean(axis=0) - x[y == 0].mean(axis=0)) / (x.var(axis=0) + options["ridge"])
    intercept = -weights @ x.mean(axis=0)
    return FittedLearner(lambda x: expit(intercept + x @ weights), lambda: Linear(intercept=intercept, weights=weights))


CENTROID = Learner(
    "centroid",
    fit=f"{__name__}:nearest_centroid",
    options={"ridge": Option(PositiveFloat, 0.1, search=(0.1, 1.0))},
    line=("#fe01dc", "-"),
    packages=("pytest",),
)
RECIPE = {
    "learners": {"use": ["centroid"], "options": {"centroid": {"ridge": 0.25}}},
    "final": "centroid",
    "design": {"folds": 2},
    "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3},
    "evaluation": {"bootstraps": 100},
}


@pytest.fixture(autouse=True)
def registered():
    with patch.dict(LEARNERS, centroid=CENTROID):
        yield


@pytest.mark.slow
def test_it_is_trained_reported_saved_and_used(tmp_path):
    table = signal_cohort(features=4)
    with drawing_only("roc-cv"):
        results = train(table, outcome="LN", recipe=RECIPE, output=tmp_path, jobs=1)

    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "We fitted centroid (ridge 0.25)" in report
    assert f"pytest {version('pytest')}" in report
    pixels = (255 * imread(tmp_path / "figures/roc-cv.png")[..., :3]).round()
    assert (pixels == (0xFE, 0x01, 0xDC)).all(axis=-1).any()

    assert load(tmp_path / "model.zip").final == "centroid"
    # A saved model is plain data, so it works where the learner is unknown.
    del LEARNERS["centroid"]
    risks = predict(tmp_path / "model.zip", table, jobs=1)["risk"]
    np.testing.assert_array_equal(risks, predict(results.predictor, table, jobs=1)["risk"])
    assert roc_auc_score(table["LN"], risks) > 0.7


@pytest.mark.parametrize(
    ("learners", "message"),
    [
        ({"use": ["centriod"]}, "learners.use.0: centriod is not a learner. Choose from logistic, .*, centroid"),
        ({"options": {"centroid": {"rigde": 1}}}, "centroid.rigde is not an option. Choose from ridge"),
        ({"options": {"centroid": {"ridge": 0}}}, "centroid.ridge is 0. Input should be greater than 0"),
    ],
)
def test_its_name_and_options_are_checked_when_the_recipe_is_loaded(learners, message):
    with pytest.raises(InputError, match=message):
        Recipe.load({"learners": learners})


def test_it_is_refused_for_an_outcome_that_it_cannot_learn():
    LEARNERS["centroid"] = replace(CENTROID, outcomes=("survival",))
    with pytest.raises(InputError, match="centroid cannot learn binary outcomes"):
        train(signal_cohort(features=4), outcome="LN", recipe=RECIPE, jobs=1)
