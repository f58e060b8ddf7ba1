"""One fitted model of a study as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from radiomics_pipeline.predictor import OutcomeLabels, Predictor
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.preparing import prepare
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.estimators.frames import read_frame


class ModelClassifier(ClassifierMixin, BaseEstimator):
    """A fitted model that takes the user's own columns. It imputes, harmonises and scores as its study did.

    `classes_` are the outcome's two values, sorted as scikit-learn expects, and `event_` is the one whose risk the
    model gives. `feature_names_in_` are the columns that it needs, in the table's order. Any others are passed over.
    """

    def __init__(self, predictor: Predictor, name: str, classes: tuple[Any, Any] | None = None) -> None:
        """`classes` are the values of no event and of the event, if the outcome's labels do not tell them."""
        self.predictor, self.name, self.classes = predictor, name, classes
        self._model = predictor.model(name)
        made_of = ingredients(predictor.derived, predictor.rad_scores)
        used = set(lineage(self._model.input_names, made_of))
        needed = {item.name for item in predictor.sources(self._model.input_names)}
        self._inputs = [item for item in predictor.inputs if item.name in needed]
        self._limits = predictor.limits.keeping(used | needed) if predictor.limits else None
        self._scores = [score for score in predictor.rad_scores if score.name in used]
        self._all_columns = [item.name for item in predictor.inputs if item.name not in made_of]
        absence, self.event_ = classes or _classes(predictor.outcome)
        self.classes_ = np.array(sorted([absence, self.event_]))
        self.cutoff_ = self._model.cutoff
        self.feature_names_in_ = np.array([item.name for item in self._inputs], dtype=object)
        self.n_features_in_ = len(self._inputs)

    def __repr__(self) -> str:
        return f"ModelClassifier({self.name!r}, outcome={self.predictor.outcome.name!r})"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """Scikit-learn's diagram would print the whole predictor."""
        return {"text/plain": repr(self)}

    def __sklearn_tags__(self) -> Any:
        return with_table_tags(super().__sklearn_tags__())

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Refuse. Keeping the old fit would let `cross_val_score` test the model on its own training patients."""
        raise InputError(
            "This model was fitted by its study, and cannot be fitted again. To fit or to cross-validate it, use "
            f'RecipeClassifier(results.recipe, model="{self.name}").'
        )

    def risk(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """Return each row's risk of the event. An array holds the columns `feature_names_in_`, or every predictor."""
        frame, predictor = self._frame(X), self.predictor
        given = read_frame(predictor, self._inputs, frame)
        values = prepare(given, self._limits, predictor.imputer, predictor.harmoniser, predictor.derived, self._scores)
        return self._model.risk(values, len(frame))

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """Return the probability of each of `classes_`, of shape [rows, 2]."""
        risk = self.risk(X)
        return np.column_stack([risk if label == self.event_ else 1 - risk for label in self.classes_])

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Return each row's class, which is the event where the risk reaches `cutoff_`."""
        is_event = self.risk(X) >= self.cutoff_
        return self.classes_[(is_event == (self.classes_[1] == self.event_)).astype(int)]

    def _frame(self, X: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return X
        cells = as_cells(X)
        for names in ([item.name for item in self._inputs], self._all_columns):
            if cells.shape[1] == len(names):
                return pd.DataFrame(cells, columns=names)
        raise InputError(
            f"The array has {cells.shape[1]} columns without names, and the model takes {len(self._inputs)}. Give a "
            "DataFrame, or an array of the columns in the estimator's feature_names_in_."
        )


def as_cells(X: ArrayLike) -> np.ndarray:
    """Return an array or a list of rows as an array of shape [rows, columns], in which numbers stay numbers."""
    cells = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
    if cells.ndim != 2:
        raise InputError("X must be a DataFrame or a dense array, with one row for each patient.")
    return cells


def with_table_tags(tags: Any) -> Any:
    """Tell scikit-learn that a classifier is binary, and takes gaps and text."""
    tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
    tags.classifier_tags.multi_class = False
    return tags


def _classes(labels: OutcomeLabels) -> tuple[Any, Any]:
    """Return no event and the event as pandas reads them. Where either stands for several values, they are 0 and 1."""
    pair = labels.negative, labels.positive
    if any(", " in label for label in pair):
        return 0, 1
    if {label.lower() for label in pair} == {"false", "true"}:
        return pair[0].lower() == "true", pair[1].lower() == "true"
    try:
        absence, event = map(float, pair)
    except ValueError:
        return pair
    return (int(absence), int(event)) if absence.is_integer() and event.is_integer() else (absence, event)
