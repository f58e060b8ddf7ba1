"""What a fitted model of any kind of outcome offers to scikit-learn."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.preparing import prepare
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.estimators.frames import read_frame


class ModelEstimator(BaseEstimator):
    """A fitted model that takes the user's own columns. It imputes, harmonises and scores as its study did.

    `feature_names_in_` are the columns that it needs, in the table's order. Any others are passed over.
    """

    def __init__(self, predictor: Predictor, name: str) -> None:
        self.predictor, self.name = predictor, name
        self._model = predictor.model(name)
        made_of = ingredients(predictor.derived, predictor.rad_scores)
        used = set(lineage(self._model.input_names, made_of))
        needed = {item.name for item in predictor.sources(self._model.input_names)}
        self._inputs = [item for item in predictor.inputs if item.name in needed]
        self._limits = predictor.limits.keeping(used | needed) if predictor.limits else None
        self._scores = [score for score in predictor.rad_scores if score.name in used]
        self._all_columns = [item.name for item in predictor.inputs if item.name not in made_of]
        self.cutoff_ = self._model.cutoff
        self.feature_names_in_ = np.array([item.name for item in self._inputs], dtype=object)
        self.n_features_in_ = len(self._inputs)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, outcome={self.predictor.outcome.name!r})"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """Scikit-learn's diagram would print the whole predictor."""
        return {"text/plain": repr(self)}

    def __sklearn_tags__(self) -> Any:
        return with_table_tags(super().__sklearn_tags__())

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Refuse. Keeping the old fit would let `cross_val_score` test the model on its own training patients."""
        instead = "`train` or `compare`"
        if self.predictor.outcome.kind == "binary":
            instead = f'RecipeClassifier(results.recipe, model="{self.name}")'
        raise InputError(
            "This model was fitted by its study, and cannot be fitted again. To fit or to cross-validate it, use "
            f"{instead}."
        )

    def _score(self, X: pd.DataFrame | ArrayLike) -> Floats:
        frame, predictor = self._frame(X), self.predictor
        given = read_frame(predictor, self._inputs, frame)
        values = prepare(given, self._limits, predictor.imputer, predictor.harmoniser, predictor.derived, self._scores)
        return self._model.score(values, len(frame))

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


def as_pandas_reads(values: Sequence[str]) -> list[Any]:
    """Return a column's values as whole numbers if all are such, else as numbers, and else as they are."""
    try:
        numbers = [float(value) for value in values]
    except ValueError:
        return list(values)
    return [int(number) for number in numbers] if all(number.is_integer() for number in numbers) else numbers


def with_table_tags(tags: Any, *, multi_class: bool = False) -> Any:
    """Tell scikit-learn that an estimator takes gaps and text, and whether a classifier has over two classes."""
    tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
    if tags.classifier_tags:
        tags.classifier_tags.multi_class = multi_class
    return tags
