"""A fitted model of ordered levels as a scikit-learn classifier."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.links import level_probabilities
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.estimators.base import ModelEstimator, as_pandas_reads, with_table_tags


class OrderedClassifier(ClassifierMixin, ModelEstimator):
    """`levels_` are the outcome's levels from the lowest, and `classes_` the same, sorted as scikit-learn expects."""

    def __init__(self, predictor: Predictor, name: str) -> None:
        super().__init__(predictor, name)
        self.levels_ = np.array(as_pandas_reads(predictor.outcome.levels or ()))
        self.classes_ = np.sort(self.levels_)

    def __sklearn_tags__(self) -> Any:
        return with_table_tags(super().__sklearn_tags__(), multi_class=True)

    def risk_score(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """Return each row's score, in log-odds. A higher score goes with a higher level."""
        return self._score(X)

    def risk(self, X: pd.DataFrame | ArrayLike, level: Any = None) -> Floats:
        """Return each row's risk of this level or a higher one. By default, that is of any above the lowest."""
        above = self.levels_[1:].tolist()
        if level is not None and level not in above:
            raise InputError(f"The model gives no risk of the level {level!r}. Choose one of {above}.")
        return self._model.link.risk(self._score(X), 0 if level is None else above.index(level))

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """Return the probability of each of `classes_`, of shape [rows, levels]."""
        reached = self._model.link.prediction(self._score(X))[:, 1:]
        return level_probabilities(reached)[:, np.argsort(self.levels_)]

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Return each row's most probable level."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
