"""One small XGBoost, fast enough to rank and count inputs inside every fold."""

import numpy as np

from radiomics_pipeline.learn.learners.boosters import xgboost, xgboost_booster, xgboost_matrix
from radiomics_pipeline.learn.learners.learner import Training
from radiomics_pipeline.learn.learners.nodes import Bins
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.predictor.record import Floats

_OPTIONS = {"n_estimators": 40, "learning_rate": 0.12, "max_depth": 3, "colsample_bynode": 0.5, "reg_lambda": 5.0}


def shap_importance(x: Floats, y: Outcome | Floats, *, seed: int) -> Floats:
    """Each column's mean absolute Shapley value of the score. A column that no tree uses gets exactly 0."""
    training = Training.of(x, y, np.zeros(x.shape[1], bool), seed)
    if training.has_nothing_to_learn:
        return np.zeros(x.shape[1])
    bins = Bins(x)
    booster = xgboost_booster(bins, training, _OPTIONS)
    return np.abs(booster.predict(xgboost_matrix(bins, x), pred_contribs=True)[:, :-1]).mean(axis=0, dtype=float)


def quick_risks(x: Floats, y: Floats, x_new: Floats, *, seed: int) -> Floats:
    """The risks of the rows `x_new`, from a small XGBoost model of x and y."""
    training = Training.of(x, y, np.zeros(x.shape[1], bool), seed)
    if training.has_nothing_to_learn or not len(x_new):
        return np.full(len(x_new), y.mean())
    return xgboost(training, _OPTIONS).score(x_new)
