"""The nomogram's arithmetic: points for each input, and the risk of their total."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from radiomics_pipeline.predictor.inputs import Coding, Input, column_spans
from radiomics_pipeline.predictor.model import NOMOGRAM, Predictor
from radiomics_pipeline.predictor.parts import Linear, logistic
from radiomics_pipeline.predictor.record import Floats

WIDEST_AXIS = 100.0


@dataclass(frozen=True)
class Axis:
    """One input's scale. Its lowest-risk value within the training range has 0 points."""

    input: Input
    coding: Coding
    weights: Floats  # points for each of the coding's columns
    zero: float

    @property
    def anchors(self) -> Floats:
        return _anchors(self.input, self.coding)

    @property
    def logarithmic(self) -> bool:
        return self.coding.log_offset is not None

    def points(self, values: ArrayLike) -> Floats:
        """For values in the input's own units, or for positions in `input.levels`."""
        return self.coding.columns(np.atleast_1d(np.asarray(values, dtype=float))) @ self.weights - self.zero


@dataclass(frozen=True)
class Nomogram:
    axes: tuple[Axis, ...]  # none if the model is the prevalence alone
    points_per_log_odds: float
    log_odds_at_zero: float

    @property
    def most_points(self) -> float:
        return float(sum(axis.points(axis.anchors).max() for axis in self.axes))

    def risk(self, total_points: ArrayLike) -> Floats:
        return logistic(self.log_odds_at_zero + np.asarray(total_points, dtype=float) / self.points_per_log_odds)

    def total_points(self, risk: ArrayLike) -> Floats:
        risks = np.asarray(risk, dtype=float)
        return (np.log(risks / (1 - risks)) - self.log_odds_at_zero) * self.points_per_log_odds


def nomogram_of(predictor: Predictor) -> Nomogram:
    model = predictor.model(NOMOGRAM)
    assert isinstance(model.part, Linear)  # as every predictor checks
    inputs = [predictor.by_name[name] for name in model.input_names]
    weights = [model.part.weights[span] for span in column_spans(model.codings)]
    terms = list(zip(inputs, model.codings, weights, strict=True))
    effects = [coding.columns(_anchors(item, coding)) @ weight for item, coding, weight in terms]
    scale = WIDEST_AXIS / (max((float(np.ptp(effect)) for effect in effects), default=0) or 1)
    axes = tuple(
        Axis(item, coding, weight * scale, float(effect.min()) * scale)
        for (item, coding, weight), effect in zip(terms, effects, strict=True)
    )
    return Nomogram(axes, scale, model.part.intercept + sum(float(effect.min()) for effect in effects))


def _anchors(item: Input, coding: Coding) -> Floats:
    """The levels that training saw, or the two ends of the training range."""
    if item.levels:
        return np.array([level for level in range(len(item.levels)) if level not in coding.unseen], dtype=float)
    return np.array([item.low, item.high], dtype=float)
