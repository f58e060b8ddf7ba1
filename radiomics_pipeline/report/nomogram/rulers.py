"""The nomogram's scales: which values get a tick and a label, and where. Lengths are in points."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise, takewhile

import numpy as np

from radiomics_pipeline.predictor.points import Axis, multiples, round_steps
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.report.figures.lettering import text_width
from radiomics_pipeline.report.nomogram.curvature import values_to_label
from radiomics_pipeline.report.nomogram.extent import MOST_LABELS, ScaleExtent

LABEL_SIZE = 8
LABEL_GAP = 6
LEAST_TICK_GAP = 2.5
# Ticks on a logarithmic scale close up towards each label, and only the last few come this near.
LEAST_LOG_TICK_GAP = 1.4
_WIDEST_BLANK = 14  # of a logarithmic scale, between two ticks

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
    note: str = ""  # under the name
    pointer: float | None = None  # the position of a triangle, which the note explains


@dataclass(frozen=True)
class Caption:
    """What stands beside an input's scale, and the points at which a triangle marks it."""

    name: str
    note: str = ""
    marked_points: float | None = None


def points_ruler(extent: ScaleExtent, length: float) -> Ruler:
    """Return the top scale, on which each input's points are read."""
    return even_ruler("Points", 0, extent.most_points, lambda points: points * length / extent.most_points)


def input_ruler(axis: Axis, extent: ScaleExtent, length: float, caption: Caption) -> Ruler:
    """Return one input's scale. `length` is that of the Points scale."""

    def place(values: Floats) -> Floats:
        return axis.points(values) * length / extent.most_points

    build = _category_ruler if axis.categories else _measurement_ruler
    pointer = None if caption.marked_points is None else caption.marked_points * length / extent.most_points
    ruler = build(caption.name, extent.shown(axis), place)
    if (offset := axis.coding.log_offset) is not None:
        labelled = [mark.position for mark in ruler.marks]
        needed = values_to_label(labelled, ruler.minor, (ruler.start, ruler.end), offset, place)
        marks = [*ruler.marks, *marks_at(needed, place, plain)]
        ruler = replace(ruler, marks=sorted(marks, key=lambda mark: mark.position))
    return replace(ruler, note=caption.note, pointer=pointer)


def _category_ruler(name: str, axis: Axis, place: Place) -> Ruler:
    """Each category carries its points, and those with the same points share one tick."""
    marks = []
    rising = sorted(axis.anchors, key=lambda level: round(axis.points(level)[0], 1))
    for points, tied in groupby(rising, key=lambda level: f"{axis.points(level)[0]:z.1f}"):
        levels = np.array(list(tied))
        names = " or ".join(axis.categories[int(level)] for level in levels)
        marks.append(Mark(float(place(levels).mean()), f"{names} [{points}]"))
    return _ruler(name, place(axis.anchors), marks)


def _measurement_ruler(name: str, axis: Axis, place: Place) -> Ruler:
    anchors = axis.anchors
    low, high = anchors
    ruler = (_logarithmic_ruler if axis.logarithmic else even_ruler)(name, low, high, place) if high > low else None
    if ruler is not None and len(ruler.marks) > 1:
        return ruler
    # Too short for round values: label the ends, which will be set on either side of the line.
    for digits in range(3, 13):
        ends = np.array([float(f"{end:.{digits}g}") for end in anchors])
        if np.abs(ends - anchors).max() <= 0.01 * (high - low):
            break
    return _ruler(name, place(anchors), marks_at(np.unique(ends), place, plain))


def _ruler(name: str, ends: Floats, marks: list[Mark], minor: Iterable[float] = ()) -> Ruler:
    return Ruler(name, ends.min(), ends.max(), sorted(marks, key=lambda mark: mark.position), minor)


def even_ruler(name: str, low: float, high: float, place: Place) -> Ruler:
    """Labels at the finest round step that has room."""
    # Scores such as 1 to 5 have no halves.
    whole = low % 1 == 0 and high % 1 == 0 and high - low >= 3
    for sides in (1, 2):  # A short scale has its labels on both sides.
        for step in round_steps(max((high - low) / MOST_LABELS, whole)):
            marks = marks_at(multiples(step, low, high), place, plain)
            if len(roomy(marks, sides)) == len(marks):
                break
        if len(marks) > 1:
            break
    parts = (10, 5, 2) if f"{step:e}"[0] == "1" else (4, 2) if f"{step:e}"[0] == "2" else (5,)
    options = (legible(place(multiples(step / part, low, high))) for part in parts if step / part >= whole)
    return _ruler(name, place(np.array([low, high])), marks, next(filter(None, options), []))


def _logarithmic_ruler(name: str, low: float, high: float, place: Place) -> Ruler:
    """Powers of ten come first, then their multiples, for as long as there is room."""
    powers = 10.0 ** (math.floor(math.log10(high)) - np.arange(12))
    values = np.r_[0, np.outer([1, 5, 2, 3], powers).ravel()]
    if low * 10 > high:
        values = np.r_[values, multiples(next(round_steps((high - low) / MOST_LABELS)), low, high)]
    else:
        values = np.r_[values, np.outer([4, 7, 1.5, 6, 8, 9], powers).ravel()]
    # The eye cannot continue a logarithmic scale, so its ends are labelled too, with two digits.
    units = [10.0 ** (math.floor(math.log10(end)) - 1) if end > 0 else 1 for end in (low, high)]
    ends = [math.ceil(low / units[0] - 1e-9) * units[0], math.floor(high / units[1] + 1e-9) * units[1]]
    values = np.r_[values, ends]
    values = values[(values >= low) & (values <= high)]
    candidates = marks_at(values, place, plain)
    for sides in (1, 2):  # Where there is no room for minor ticks, more labels stand on the other side.
        marks = roomy(candidates, sides)
        labelled = sorted({value for value, mark in zip(values, candidates, strict=True) if mark in marks})
        minor = [_ticks_between(*pair, place) for pair in pairwise(labelled)]
        known = np.sort(np.r_[place(np.array([low, *labelled, high])), *minor])
        if np.diff(known).max() <= _WIDEST_BLANK:
            break
    return _ruler(name, place(np.array([low, high])), marks, list(chain(*minor)))


def _ticks_between(low: float, high: float, place: Place) -> list[float]:
    """Minor ticks in equal round steps from one label to the next, so that counting them gives their values."""
    for step in takewhile(lambda step: step < high - low, round_steps((high - low) / 10.5)):
        values = multiples(step, low, high)
        if np.allclose(values[[0, -1]], [low, high], atol=0) and (ticks := legible(place(values), LEAST_LOG_TICK_GAP)):
            return ticks[1:-1]
    return []


def plain(value: float) -> str:
    """Write a value for a tick, with no trailing zeros and a true minus sign."""
    text = f"{value:z,.12g}" if abs(value) < 1e7 else np.format_float_scientific(value, precision=11, trim="-")
    return text.replace("-", "−")


def marks_at(values: Floats, place: Place, label: Callable[[float], str]) -> list[Mark]:
    """Return a labelled tick for each value."""
    return [Mark(position, label(value)) for value, position in zip(values, place(values), strict=True)]


def roomy(candidates: list[Mark], sides: int = 1) -> list[Mark]:
    """Each mark whose label clears those before it, if the labels alternate between this many sides of the line."""
    kept: list[Mark] = []
    for mark in candidates:
        if all(
            abs(mark.position - other.position) >= (label_room(mark.label) + label_room(other.label)) / 2 / sides
            for other in kept
        ):
            kept.append(mark)
    return kept


def label_room(label: str) -> float:
    """Return the width that a tick's label needs, with the gap to its neighbour."""
    return text_width(label, LABEL_SIZE) + LABEL_GAP


def legible(ticks: Floats, least_gap: float = LEAST_TICK_GAP) -> list[float]:
    """All of the ticks, or none if they would run together."""
    return list(ticks) if (np.abs(np.diff(ticks)) >= least_gap).all() else []
