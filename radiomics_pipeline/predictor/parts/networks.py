"""The multilayer perceptron and the Kolmogorov-Arnold network."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from radiomics_pipeline.predictor.parts.base import BasePart, Scaling, in_blocks, logistic
from radiomics_pipeline.predictor.record import Array, Floats, Record

# Every spline's grid spans this far on either side of 0. Being fixed, it tells nothing of any patient.
GRID_REACH = 2.0
SPLINE_DEGREE = 3


def knot_spacing(splines: int) -> float:
    """The distance between knots, for so many B-splines across the grid."""
    return 2 * GRID_REACH / (splines - SPLINE_DEGREE)


def spline_offsets(x: Floats, splines: int) -> Floats:
    """How many knots each value lies from the peak of each B-spline. Adds an axis of length `splines`."""
    return ((x + GRID_REACH) / knot_spacing(splines) + 1)[..., None] - np.arange(splines)


def edge_basis(x: Floats, splines: int) -> Floats:
    """The SiLU of each value, then its cubic B-splines. Adds an axis of length 1 + `splines`."""
    distance = np.abs(spline_offsets(x, splines))
    outer, inner = np.maximum(2 - distance, 0), np.maximum(1 - distance, 0)
    cubics = (outer * outer * outer - 4 * inner * inner * inner) / 6
    return np.concatenate([(x * logistic(x))[..., None], cubics], axis=-1)


class Layer(Record):
    """A fully connected layer, before its activation."""

    weights: Array  # [inputs, outputs]
    biases: Array

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        return self.biases.ndim == 1 and self.weights.shape == (width, self.biases.size)

    def apply(self, x: Floats) -> Floats:
        """The layer's outputs [patients, outputs] for x [patients, inputs]."""
        return x @ self.weights + self.biases


class SplineLayer(Record):
    """A layer of a Kolmogorov-Arnold network, in which each edge is a SiLU plus B-splines."""

    weights: Array  # [inputs, 1 + splines, outputs], over `edge_basis`
    biases: Array

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        if self.weights.ndim != 3 or self.biases.ndim != 1:
            return False
        inputs, functions, outputs = self.weights.shape
        return (inputs, outputs) == (width, self.biases.size) and functions - 1 > SPLINE_DEGREE

    def apply(self, x: Floats) -> Floats:
        """The layer's outputs [patients, outputs] for x [patients, inputs]."""
        return np.tensordot(edge_basis(x, self.weights.shape[1] - 1), self.weights, 2) + self.biases


def _lead_to_one_output(layers: Sequence[Layer | SplineLayer], width: int) -> bool:
    widths = [width, *(layer.biases.size for layer in layers)]
    return bool(layers) and widths[-1] == 1 and all(layer.accepts(w) for layer, w in zip(layers, widths, strict=False))


class Layers(BasePart):
    """A ReLU follows each layer but the last, which gives the log-odds."""

    kind: Literal["layers"] = "layers"
    scaling: Scaling
    layers: tuple[Layer, ...]

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        return self.scaling.accepts(width) and _lead_to_one_output(self.layers, width)

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        x = self.scaling.apply(design)
        for layer in self.layers[:-1]:
            x = np.maximum(layer.apply(x), 0)
        return self.layers[-1].apply(x)[:, 0]


class Splines(BasePart):
    """Each layer feeds the next, and the last gives the log-odds."""

    kind: Literal["splines"] = "splines"
    scaling: Scaling
    layers: tuple[SplineLayer, ...]

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        return self.scaling.accepts(width) and _lead_to_one_output(self.layers, width)

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        return in_blocks(self._log_odds, self.scaling.apply(design), self.layers[0].weights[..., 0].size)

    def _log_odds(self, x: Floats) -> Floats:
        for layer in self.layers:
            x = layer.apply(x)
        return x[:, 0]
