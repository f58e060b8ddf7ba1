"""What every part offers, and the simplest part."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np

from radiomics_pipeline.predictor.record import Array, Floats, Record

_BLOCK_CELLS = 2**18


def logistic(log_odds: Floats) -> Floats:
    """The risks at these log-odds. It does not overflow at either end."""
    return np.exp(-np.logaddexp(0, -log_odds))


def logit(risk: Floats) -> Floats:
    """Return the log-odds of each risk. They are infinite at risks of 0 and 1."""
    with np.errstate(divide="ignore"):
        return np.log(risk) - np.log1p(-risk)


def in_blocks(compute: Callable[[Floats], Floats], design: Floats, cells_a_row: int) -> Floats:
    """A few rows at a time, so that memory does not grow with the number of patients."""
    step = max(_BLOCK_CELLS // max(cells_a_row, 1), 1)
    return np.concatenate([np.empty(0), *(compute(design[at : at + step]) for at in range(0, len(design), step))])


class BasePart(Record):
    """A fitted function from a design matrix to one score for each patient."""

    @abstractmethod
    def score(self, design: Floats) -> Floats:
        """Return one score for each row of `design`, which has shape [patients, width].

        A model's link turns it into a risk. For a binary outcome it is the log-odds, and may be infinite.
        """

    def risk(self, design: Floats) -> Floats:
        """Return the part's own probability for each row, which is what a recalibration or an ensemble takes."""
        return logistic(self.score(design))

    @abstractmethod
    def accepts(self, width: int) -> bool:
        """Whether the part is sound in itself, and takes this many columns."""

    @property
    def needs_rows(self) -> bool:
        """Whether it holds training patients' values."""
        return False

    @property
    def can_be_saved(self) -> bool:
        """Whether a model file can hold it, which is so unless it calls a user's estimator."""
        return True


class Linear(BasePart):
    """An intercept plus a weight for each column, in log-odds."""

    kind: Literal["linear"] = "linear"
    intercept: float
    weights: Array

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        return self.weights.shape == (width,)

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        return self.intercept + design @ self.weights


class Scaling(Record):
    """The centre and scale by which each column is standardised."""

    centre: Array
    scale: Array

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        return self.centre.shape == self.scale.shape == (width,) and bool((self.scale > 0).all())

    def apply(self, design: Floats) -> Floats:
        """The standardised columns, in the shape of `design`."""
        return (design - self.centre) / self.scale
