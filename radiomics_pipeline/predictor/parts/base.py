"""What every part offers, and the simplest part."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np

from radiomics_pipeline.predictor.record import Array, Floats, Record

_BLOCK_CELLS = 2**18


def logistic(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def in_blocks(compute: Callable[[Floats], Floats], design: Floats, cells_a_row: int) -> Floats:
    """A few rows at a time, so that memory does not grow with the number of patients."""
    step = max(_BLOCK_CELLS // max(cells_a_row, 1), 1)
    return np.concatenate([np.empty(0), *(compute(design[at : at + step]) for at in range(0, len(design), step))])


class BasePart(Record):
    @abstractmethod
    def risk(self, design: Floats) -> Floats:
        """One number from 0 to 1 for each row of `design`, which has shape [patients, width]."""

    @abstractmethod
    def accepts(self, width: int) -> bool:
        """Whether the part is sound in itself, and takes this many columns."""

    @property
    def needs_rows(self) -> bool:
        """Whether it holds training patients' values."""
        return False


class Linear(BasePart):
    kind: Literal["linear"] = "linear"
    intercept: float
    weights: Array

    def accepts(self, width: int) -> bool:
        return self.weights.shape == (width,)

    def log_odds(self, design: Floats) -> Floats:
        return self.intercept + design @ self.weights

    def risk(self, design: Floats) -> Floats:
        return logistic(self.log_odds(design))


class Scaling(Record):
    centre: Array
    scale: Array

    def accepts(self, width: int) -> bool:
        return self.centre.shape == self.scale.shape == (width,) and bool((self.scale > 0).all())

    def apply(self, design: Floats) -> Floats:
        return (design - self.centre) / self.scale
