"""The nomogram's arithmetic: points for each input, and the risk of their total."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from radiomics_pipeline.predictor.inputs import Coding, Input, column_spans
from radiomics_pipeline.predictor.links import Link
from radiomics_pipeline.predictor.model import NOMOGRAM, Predictor
from radiomics_pipeline.predictor.parts import Linear
from radiomics_pipeline.predictor.record import Floats

WIDEST_AXIS = 100.0
MOST_AXES = 12
_TABLE_COLUMNS = 9
_TABLE_RISKS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Axis:
    """One input's scale. Its lowest-risk value within the training range has 0 points."""

    input: Input
    coding: Coding
    weights: Floats  # The points for each of the coding's columns.
    zero: float  # This is subtracted, so that the lowest-risk value has 0 points.
    unseen: tuple[int, ...] = ()  # These levels get no risk, and so no place on the scale.

    @property
    def anchors(self) -> Floats:
        """The levels that training saw, or the two ends of the training range."""
        anchors = _anchors(self.input, self.coding)
        return anchors[~np.isin(anchors, self.unseen)]

    @property
    def categories(self) -> tuple[str, ...]:
        """The name of each level, or of 0 and 1 in a column that holds nothing else. A measurement has none."""
        levels = self.input.levels
        return ("No (0)", "Yes (1)") if self.input.zero_or_one or levels == ("0", "1") else levels

    @property
    def logarithmic(self) -> bool:
        """Whether the points follow the logarithm of the value."""
        return self.coding.log_offset is not None

    @property
    def table_values(self) -> Floats:
        """Every level, or round values across the training range."""
        if self.input.levels:
            return self.anchors
        low, high = self.anchors
        if self.logarithmic and high > 20 * (least := max(low, self.coding.log_offset or 0)):
            powers = 10.0 ** np.arange(math.floor(math.log10(least)), math.log10(high) + 1)
            ladders = (np.outer(powers, digits).ravel() for digits in ([1, 2, 5], [1, 3], [1]))
            inside = [ladder[(ladder >= low) & (ladder <= high)] for ladder in ladders]
            values = next((values for values in inside if len(values) <= _TABLE_COLUMNS), inside[-1])
        else:
            whole = low % 1 == 0 and high % 1 == 0
            values = multiples(next(round_steps(max((high - low) / _TABLE_COLUMNS, whole) or 1)), low, high)
        # The ends too, rounded for print, so that every training value lies between two entries.
        ends = [float(f"{end:.3g}") for end in self.anchors]
        return np.unique(np.r_[[float(f"{value:.10g}") for value in values], ends])

    def points(self, values: ArrayLike) -> Floats:
        """Return the points of values in the input's own units, or of positions in `input.levels`."""
        return self.coding.columns(np.atleast_1d(np.asarray(values, dtype=float))) @ self.weights - self.zero


@dataclass(frozen=True)
class Nomogram:
    """A linear model as scales of points, whose total stands for the model's score."""

    axes: tuple[Axis, ...]  # There are none if the model is the prevalence alone.
    points_per_score: float
    score_at_zero: float  # The score of a patient with no points.
    link: Link
    endpoints: tuple[str, ...]  # The name of each of the link's risks. A binary outcome's only one needs none.

    @property
    def most_points(self) -> float:
        """The highest total that values within the training range can reach."""
        return float(sum(axis.points(axis.anchors).max() for axis in self.axes))

    def table_risks(self, endpoint: int = 0) -> Floats:
        """Round risks that some total of points reaches."""
        totals = self.total_points(_TABLE_RISKS, endpoint)
        return np.array(_TABLE_RISKS)[(totals >= 0) & (totals <= self.most_points)]

    def table(self) -> list[tuple[str, str, float]]:
        """Return rows of name, value and points: each input's values, then each endpoint's total for each risk."""
        rows = [
            (axis.input.name, axis.input.levels[int(value)] if axis.input.levels else f"{value:z.10g}", float(points))
            for axis in self.axes
            for value, points in zip(axis.table_values, axis.points(axis.table_values), strict=True)
        ]
        for endpoint, name in enumerate(self.endpoints):
            label = f"Risk of {name} (total points)" if name else "Risk (total points)"
            rows += [(label, f"{r:.0%}", float(self.total_points(r, endpoint))) for r in self.table_risks(endpoint)]
        return rows

    def risk(self, total_points: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the risk of each total of points."""
        score = self.score_at_zero + np.asarray(total_points, dtype=float) / self.points_per_score
        return self.link.risk(score, endpoint)

    def total_points(self, risk: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the total of points that gives each risk."""
        return (self.link.score_at(risk, endpoint) - self.score_at_zero) * self.points_per_score

    def totals_spanning(self, least: float, most: float) -> tuple[float, float]:
        """Return the totals under which every endpoint's risk is below `least`, and over which each is above `most`."""
        totals = np.array([self.total_points([least, most], endpoint) for endpoint in range(len(self.endpoints))])
        return totals.min(), totals.max()


def printed_model(predictor: Predictor) -> str:
    """Name the model that the printed page draws: the final one if it fits on a page, and otherwise the nomogram."""
    final = predictor.model(predictor.final)
    return predictor.final if isinstance(final.part, Linear) and len(final.codings) <= MOST_AXES else NOMOGRAM


def nomogram_of(predictor: Predictor, name: str = NOMOGRAM) -> Nomogram:
    """Return the scales of a saved model, which must be linear. The widest spans 100 points."""
    model = predictor.model(name)
    if not isinstance(model.part, Linear):
        raise ValueError(f"the model {name} is not linear, so it has no scales of points")
    inputs = [predictor.by_name[name] for name in model.input_names]
    weights = [model.part.weights[span] for span in column_spans(model.codings)]
    terms = list(zip(inputs, model.codings, weights, strict=True))
    effects = [coding.columns(_anchors(item, coding)) @ weight for item, coding, weight in terms]
    scale = WIDEST_AXIS / (max((float(np.ptp(effect)) for effect in effects), default=0) or 1)
    axes = tuple(
        Axis(item, coding, weight * scale, float(effect.min()) * scale, predictor.unseen_levels(item.name))
        for (item, coding, weight), effect in zip(terms, effects, strict=True)
    )
    score_at_zero = model.part.intercept + sum(float(effect.min()) for effect in effects)
    endpoints = ("",) if predictor.outcome.kind == "binary" else predictor.outcome.endpoints
    return Nomogram(axes, scale, score_at_zero, model.link, endpoints)


def _anchors(item: Input, coding: Coding) -> Floats:
    """The levels that training saw, or the two ends of the training range."""
    if item.levels:
        return np.array([level for level in range(len(item.levels)) if level not in coding.unseen], dtype=float)
    return np.array([item.low, item.high], dtype=float)


def round_steps(least: float) -> Iterator[float]:
    """Yield 1, 2 and 5 times the powers of ten, rising from `least`."""
    exponent = math.floor(math.log10(least))
    while True:
        yield from (step for digit in (1, 2, 5) if (step := digit * 10.0**exponent) >= least)
        exponent += 1


def multiples(step: float, low: float, high: float) -> Floats:
    """Return the multiples of `step` from `low` to `high`, both included."""
    return step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1, dtype=np.float64)
