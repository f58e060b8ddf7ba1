"""The nomogram's scales: which values get a tick and a label, and where. Lengths are in points."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.predictor.points import WIDEST_AXIS, Axis, Nomogram, multiples, round_steps
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.report.figures.lettering import text_width
from radiomics_pipeline.report.wording import input_name

LABEL_SIZE = 8
LABEL_GAP = 6
LEAST_TICK_GAP = 2.5
MOST_LABELS = 12
# The scale of totals stops here, or a strong model would crowd every useful risk into a few millimetres.
RISK_LIMITS = (0.001, 0.999)
# In per cent, those most worth a label first.
_RISKS = (50, 10, 90, 30, 70, 20, 80, 40, 60, 5, 95, 1, 99, 0.1, 99.9, 2, 98)

Place = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Mark:
    """A labelled tick on a scale."""

    position: float  # from the left end of the Points scale
    label: str


@dataclass(frozen=True)
class Ruler:
    """One scale: its name, its two ends, its labelled ticks and the positions of its minor ticks."""

    name: str
    start: float
    end: float
    marks: list[Mark]  # from left to right
    minor: Iterable[float] = ()


def points_ruler(length: float) -> Ruler:
    """Return the top scale, on which each input's points are read."""
    return _even_ruler("Points", 0, WIDEST_AXIS, lambda points: points * length / WIDEST_AXIS)


def input_ruler(axis: Axis, length: float) -> Ruler:
    """Return one input's scale. `length` is that of the Points scale."""

    def place(values: Floats) -> Floats:
        return axis.points(values) * length / WIDEST_AXIS

    name, anchors = input_name(axis.input), axis.anchors
    if axis.input.levels:
        labels = {level: f"{axis.input.levels[int(level)]} [{axis.points(level)[0]:z.1f}]" for level in anchors}
        return _ruler(name, place(anchors), _marks(anchors, place, labels.__getitem__))
    if axis.input.zero_or_one:
        return _ruler(name, place(anchors), _marks(anchors, place, plain))
    low, high = anchors
    ruler = (_logarithmic_ruler if axis.logarithmic else _even_ruler)(name, low, high, place) if high > low else None
    if ruler is not None and len(ruler.marks) > 1:
        return ruler
    # Too short for round values: label the ends, which will be set on either side of the line.
    for digits in range(3, 13):
        ends = np.array([float(f"{end:.{digits}g}") for end in anchors])
        if np.abs(ends - anchors).max() <= 0.01 * (high - low):
            break
    return _ruler(name, place(anchors), _marks(np.unique(ends), place, plain))


def total_range(nomogram: Nomogram) -> tuple[float, float]:
    """Return the lowest and highest total that the last two scales span."""
    low, high = np.clip(nomogram.total_points(RISK_LIMITS), 0, nomogram.most_points)
    if high <= low:
        low, high = 0, nomogram.most_points or WIDEST_AXIS
    step = next(round_steps((high - low) / MOST_LABELS))
    return step * math.floor(low / step), step * math.ceil(high / step - 1e-9)


def outcome_rulers(nomogram: Nomogram, length: float) -> tuple[Ruler, Ruler]:
    """Return the scale of total points, and that of the risk, which goes under it."""
    low, high = total_range(nomogram)

    def place_total(totals: Floats) -> Floats:
        return (totals - low) * length / (high - low)

    def place_risk(risks: Floats) -> Floats:
        return place_total(nomogram.total_points(risks))

    least, most = nomogram.risk([low, high])
    fine = next(round_steps(max(most - least, 1e-4) / 20))
    every = np.arange(1, round(1 / fine)) * fine
    risks = np.r_[np.divide(_RISKS, 100), every[1::2] if most - least > 0.5 else every]
    marks = _roomy(_marks(risks[(risks >= least) & (risks <= most)], place_risk, lambda risk: plain(100 * risk)))
    minor = _legible(place_risk(every[(every >= least) & (every <= most)]))
    return _even_ruler("Total points", low, high, place_total), _ruler("Risk (%)", np.array([0, length]), marks, minor)


def _ruler(name: str, ends: Floats, marks: list[Mark], minor: Iterable[float] = ()) -> Ruler:
    return Ruler(name, ends.min(), ends.max(), sorted(marks, key=lambda mark: mark.position), minor)


def _even_ruler(name: str, low: float, high: float, place: Place) -> Ruler:
    """Labels at the finest round step that has room."""
    # Scores such as 1 to 5 have no halves.
    whole = low % 1 == 0 and high % 1 == 0 and high - low >= 3
    for step in round_steps(max((high - low) / MOST_LABELS, whole)):
        marks = _marks(multiples(step, low, high), place, plain)
        if len(_roomy(marks)) == len(marks):
            break
    parts = (10, 5, 2) if f"{step:e}"[0] == "1" else (4, 2) if f"{step:e}"[0] == "2" else (5,)
    options = (_legible(place(multiples(step / part, low, high))) for part in parts if step / part >= whole)
    return _ruler(name, place(np.array([low, high])), marks, next(filter(None, options), []))


def _logarithmic_ruler(name: str, low: float, high: float, place: Place) -> Ruler:
    """Powers of ten come first, then their multiples, for as long as there is room."""
    powers = 10.0 ** (math.floor(math.log10(high)) - np.arange(12))
    values = np.r_[0, np.outer([1, 5, 2, 3], powers).ravel()]
    if low * 10 > high:
        values = np.r_[values, multiples(next(round_steps((high - low) / MOST_LABELS)), low, high)]
    marks = _roomy(_marks(values[(values >= low) & (values <= high)], place, plain))
    decades = [np.arange(1, 11) * power for power in powers]
    minor = [tick for decade in decades for tick in _legible(place(decade[(decade >= low) & (decade <= high)]))]
    return _ruler(name, place(np.array([low, high])), marks, minor)


def plain(value: float) -> str:
    """Write a value for a tick, with no trailing zeros and a true minus sign."""
    text = f"{value:z,.12g}" if abs(value) < 1e7 else np.format_float_scientific(value, precision=11, trim="-")
    return text.replace("-", "−")


def _marks(values: Floats, place: Place, label: Callable[[float], str]) -> list[Mark]:
    return [Mark(position, label(value)) for value, position in zip(values, place(values), strict=True)]


def _roomy(candidates: list[Mark]) -> list[Mark]:
    """Each mark whose label clears those before it."""
    kept: list[Mark] = []
    for mark in candidates:
        if all(
            abs(mark.position - other.position) >= (label_room(mark.label) + label_room(other.label)) / 2
            for other in kept
        ):
            kept.append(mark)
    return kept


def label_room(label: str) -> float:
    """Return the width that a tick's label needs, with the gap to its neighbour."""
    return text_width(label, LABEL_SIZE) + LABEL_GAP


def _legible(ticks: Floats) -> list[float]:
    """All of the ticks, or none if they would run together."""
    return list(ticks) if (np.abs(np.diff(ticks)) >= LEAST_TICK_GAP).all() else []
