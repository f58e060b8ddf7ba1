"""How far a nomogram's scales run. The less they span, the more finely a ruler reads them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from radiomics_pipeline.predictor.points import WIDEST_AXIS, Axis, Nomogram, round_steps
from radiomics_pipeline.predictor.record import Floats

MOST_LABELS = 12
# The scale of totals stops here, or a strong model would crowd every useful risk into a few millimetres.
RISK_LIMITS = (0.001, 0.999)
_CLINIC_RISK_LIMITS = (0.01, 0.99)
# This many log-odds above a typical value, the risk is near 100% for almost any patient.
_DECISIVE_SCORE = 6
# Values beyond their scales can take a total this many points outside those of the training range.
_SPARE_POINTS = 40


@dataclass(frozen=True)
class ScaleExtent:
    """The end of the Points scale, and the two ends of the scale of totals."""

    most_points: float
    low_total: float
    high_total: float

    def share(self, total: float) -> float:
        """Return how far along its scale a total lies, from 0 to 1 if it is on it."""
        return (total - self.low_total) / (self.high_total - self.low_total)

    def place(self, totals: Floats, length: float) -> Floats:
        """Return the position of each total on a scale of this length."""
        return (totals - self.low_total) * length / (self.high_total - self.low_total)

    def shown(self, axis: Axis) -> Axis:
        """Return the axis without the part of its range that lies past the Points scale."""
        points = axis.points(axis.anchors)
        if points.max() <= self.most_points + 1e-6:
            return axis
        (value,) = (self.most_points + axis.zero) / axis.weights
        if axis.coding.log_offset is not None:
            value = math.exp(value) - axis.coding.log_offset
        return replace(axis, input=axis.input.model_copy(update={"high" if points[1] > points[0] else "low": value}))


def whole_extent(nomogram: Nomogram) -> ScaleExtent:
    """Span every training value, as a journal's figure does."""
    return _rounded(nomogram, WIDEST_AXIS, *np.clip(nomogram.totals_spanning(*RISK_LIMITS), 0, nomogram.most_points))


def clinic_extent(nomogram: Nomogram) -> ScaleExtent:
    """Spend the page's width where a reading decides the risk. A marker's far tail is left to its formula."""
    needed = []
    for axis in nomogram.axes:
        decisive = math.inf if axis.categories else axis.points(np.nan)[0] + _DECISIVE_SCORE * nomogram.points_per_score
        needed.append(min(axis.points(axis.anchors).max(), decisive))
    most = min(10 * math.ceil(max(*needed, 1) / 10), WIDEST_AXIS)
    spare = 0 if all(axis.categories for axis in nomogram.axes) else _SPARE_POINTS
    totals = np.clip(nomogram.totals_spanning(*_CLINIC_RISK_LIMITS), -spare, nomogram.most_points + spare)
    return _rounded(nomogram, most, *totals)


def _rounded(nomogram: Nomogram, most_points: float, low: float, high: float) -> ScaleExtent:
    if high <= low:
        low, high = 0, nomogram.most_points or WIDEST_AXIS
    # Several endpoints need a wide span of totals, so less is spent on round ends.
    step = next(round_steps((high - low) / MOST_LABELS / (3 if nomogram.endpoints[1:] else 1)))
    return ScaleExtent(most_points, step * math.floor(low / step), step * math.ceil(high / step - 1e-9))
