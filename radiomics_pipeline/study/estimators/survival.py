"""A fitted survival model as a scikit-learn estimator."""

import pandas as pd
from numpy.typing import ArrayLike

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.estimators.base import ModelEstimator


class SurvivalEstimator(ModelEstimator):
    """`predict` gives the score, as scikit-survival's models do, and `risk` the risk at one of `horizons_`."""

    def __init__(self, predictor: Predictor, name: str) -> None:
        super().__init__(predictor, name)
        assert predictor.outcome.follow_up is not None
        self._follow_up = predictor.outcome.follow_up
        self.horizons_ = self._follow_up.horizons

    def predict(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """Return each row's score: the logarithm of its hazard's ratio to the baseline."""
        return self._score(X)

    def risk(self, X: pd.DataFrame | ArrayLike, horizon: float | None = None) -> Floats:
        """Return each row's risk of the event by this horizon, by default the first."""
        if horizon is not None and horizon not in self.horizons_:
            known = listed([self._follow_up.span(time) for time in self.horizons_])
            raise InputError(f"The model gives risks at {known} only. For another, train with `horizon`.")
        return self._model.link.risk(self._score(X), 0 if horizon is None else self.horizons_.index(horizon))
