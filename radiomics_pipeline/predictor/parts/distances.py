"""The parts that compare a patient with training patients, and so must hold their rows."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from radiomics_pipeline.predictor.parts.base import BasePart, Scaling, in_blocks, logit
from radiomics_pipeline.predictor.record import Array, Floats

# Squared distances that differ by less than this share are equal but for rounding.
TIE_TOLERANCE = 1e-9


class _ByDistance(BasePart):
    scaling: Scaling
    rows: Array  # scaled; [training rows, width]

    @property
    def needs_rows(self) -> bool:
        return True

    def _output(self, design: Floats) -> Floats:
        return in_blocks(self._block_output, self.scaling.apply(design), self.rows.size)

    def _block_output(self, x: Floats) -> Floats:
        differences = x[:, None] - self.rows
        return self._output_at(np.einsum("prc,prc->pr", differences, differences))

    def _holds_one_for_each_row(self, values: Floats, width: int) -> bool:
        return self.scaling.accepts(width) and values.ndim == 1 and self.rows.shape == (values.size, width)

    @abstractmethod
    def _output_at(self, squared_distances: Floats) -> Floats: ...


class Neighbours(_ByDistance):
    """The share of events among the nearest rows. All that tie for the last place count, so order never matters."""

    kind: Literal["neighbours"] = "neighbours"
    outcomes: Array
    count: PositiveInt

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        binary = bool(np.isin(self.outcomes, (0, 1)).all())
        return self._holds_one_for_each_row(self.outcomes, width) and self.count <= len(self.rows) and binary

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        return logit(self.risk(design))

    def risk(self, design: Floats) -> Floats:
        """The risk of each row of `design`, which is [patients, width]."""
        return self._output(design)

    def _output_at(self, squared_distances: Floats) -> Floats:
        furthest = np.partition(squared_distances, self.count - 1, axis=1)[:, [self.count - 1]]
        near = squared_distances <= furthest * (1 + TIE_TOLERANCE)
        return (near * self.outcomes).sum(axis=1) / near.sum(axis=1)


class Kernel(_ByDistance):
    """A support vector machine with a Gaussian kernel. Its margin stands for the log-odds."""

    kind: Literal["kernel"] = "kernel"
    weights: Array
    gamma: PositiveFloat
    intercept: float

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        return self._holds_one_for_each_row(self.weights, width)

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        return self._output(design)

    def _output_at(self, squared_distances: Floats) -> Floats:
        return self.intercept + np.exp(-self.gamma * squared_distances) @ self.weights
