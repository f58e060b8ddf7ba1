"""What the LASSO's path asks of a likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np

# The intercepts, and a coefficient for each column.
Model = tuple[np.ndarray, np.ndarray]

# As in glmnet, one confident mistake costs no more than this risk would.
LEAST_RISK = 1e-5


class Family(ABC):
    """The outcomes of some rows, with their likelihood."""

    @abstractmethod
    def __getitem__(self, rows: np.ndarray) -> Self: ...

    @abstractmethod
    def empty_model(self) -> tuple[np.ndarray, np.ndarray]:
        """The intercepts of the model without columns, and its errors: the log-likelihood's slope in each score."""

    @abstractmethod
    def minimise(
        self,
        z: np.ndarray,
        columns: np.ndarray,
        beta: np.ndarray,
        intercepts: np.ndarray,
        error: np.ndarray,
        penalty: float,
        tolerance: float,
    ) -> None:
        """Solve at one lambda, as `solver.minimise` does."""

    @abstractmethod
    def held_out_deviance(self, x: np.ndarray, held_out: np.ndarray) -> Callable[[np.ndarray, np.ndarray], float]:
        """A function that gives the deviance, for each held-out row, of a `Model` that was fitted on the others."""
