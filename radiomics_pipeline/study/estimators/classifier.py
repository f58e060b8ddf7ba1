"""A fitted model of a binary outcome as a scikit-learn classifier."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from radiomics_pipeline.predictor import OutcomeLabels, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.study.estimators.base import ModelEstimator, as_pandas_reads, with_table_tags


class ModelClassifier(ClassifierMixin, ModelEstimator):
    """`classes_` are the outcome's two values, sorted as scikit-learn expects. The model gives the risk of `event_`."""

    def __init__(self, predictor: Predictor, name: str, classes: tuple[Any, Any] | None = None) -> None:
        """`classes` are the values of no event and of the event, if the outcome's labels do not tell them."""
        super().__init__(predictor, name)
        self.classes = classes
        absence, self.event_ = classes or _classes(predictor.outcome)
        self.classes_ = np.array(sorted([absence, self.event_]))

    def __sklearn_tags__(self) -> Any:
        return with_table_tags(super().__sklearn_tags__())

    def risk(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """Return each row's risk of the event. An array holds the columns `feature_names_in_`, or every predictor."""
        return self._model.link.risk(self._score(X))

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """Return the probability of each of `classes_`, of shape [rows, 2]."""
        risk = self.risk(X)
        return np.column_stack([risk if label == self.event_ else 1 - risk for label in self.classes_])

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Return each row's class, which is the event where the risk reaches `cutoff_`."""
        is_event = self.risk(X) >= self.cutoff_
        return self.classes_[(is_event == (self.classes_[1] == self.event_)).astype(int)]


def _classes(labels: OutcomeLabels) -> tuple[Any, Any]:
    """Return no event and the event as pandas reads them. Where either stands for several values, they are 0 and 1."""
    pair = labels.negative, labels.positive
    if any(", " in label for label in pair):
        return 0, 1
    if {label.lower() for label in pair} == {"false", "true"}:
        return pair[0].lower() == "true", pair[1].lower() == "true"
    absence, event = as_pandas_reads(pair)
    return absence, event
