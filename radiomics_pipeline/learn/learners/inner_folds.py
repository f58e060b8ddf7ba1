"""The folds behind recalibration and stacking, for use with scikit-learn's own tools."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.sample import Rows


@dataclass(frozen=True)
class InnerFolds:
    """A splitter that divides training rows, given in the order of their IDs, as a recipe's learners do.

    `n_splits` is the recipe's `rad_score.cross_fit_folds`, and `seed` its seed.
    """

    n_splits: int = 5
    seed: int = 0

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[tuple[Rows, Rows]]:
        """Yield each fold's training rows and held-out rows. `y` is 1 for the event, and otherwise 0."""
        patients = np.arange(len(y)) if groups is None else np.asarray(groups)
        numbers = stratified_folds(np.asarray(y, dtype=int), patients, self.n_splits, self.seed)
        for number in np.unique(numbers):
            yield np.flatnonzero(numbers != number), np.flatnonzero(numbers == number)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the folds, which are fewer than asked for where an outcome has fewer patients."""
        return self.n_splits if y is None else len(list(self.split(X, y, groups)))
