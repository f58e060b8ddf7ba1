"""Where the eye, which divides and continues a scale evenly, would misread a logarithmic one. Lengths are in points."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from radiomics_pipeline.predictor.record import Floats

# The eye may put a value this far from its true place, which is about half a millimetre.
_MOST_ERROR = 1.5
_SAME_PLACE = 0.01


def values_to_label(
    labelled: Sequence[float],
    minor: Iterable[float],
    ends: tuple[float, float],
    offset: float,
    place: Callable[[Floats], Floats],
) -> Floats:
    """Return the values that need a label although there is little room: a curved step's middle, or a bare end.

    `labelled`, `minor` and `ends` are positions, from left to right, on a scale of ln(value + offset).
    """
    if len(labelled) < 2 or ends[1] - ends[0] <= _MOST_ERROR:
        return np.empty(0)
    origin, one_further = place(np.array([0, offset * (math.e - 1)]))

    def value_at(position: float) -> float:
        return offset * math.expm1((position - origin) / (one_further - origin))

    def misread(value: float, near: float, far: float) -> bool:
        share = (value - value_at(near)) / (value_at(far) - value_at(near))
        return abs(near + share * (far - near) - place(np.array([value]))[0]) > _MOST_ERROR

    def middles(left: float, right: float) -> list[float]:
        middle = float(f"{value_at((left + right) / 2):.2g}")
        (position,) = place(np.array([middle]))
        if not (left + _SAME_PLACE < position < right - _SAME_PLACE and misread(middle, left, right)):
            return []
        return [*middles(left, position), middle, *middles(position, right)]

    ticks, needed = sorted({*labelled, *minor}), []
    for step in pairwise(ticks):
        if inner := middles(*step):
            # Minor ticks divide the way between two labels equally, so those beside a new label need their own.
            needed += [*inner, *(float(f"{value_at(tick):.6g}") for tick in step if tick not in labelled)]
    for end, (near, far) in zip(ends, (ticks[:2], ticks[:-3:-1]), strict=True):
        if misread(value := value_at(end), near, far):
            rounded = _rounded_inwards(value, value_at(near))
            if not math.isclose(rounded, value_at(near)):
                needed.append(rounded)
    return np.unique(needed)


def _rounded_inwards(end: float, inner: float) -> float:
    """The end with two digits, rounded so that its tick stays on the line."""
    if end <= 1e-9 * inner:
        return 0
    unit = 10.0 ** (math.floor(math.log10(end)) - 1)
    return unit * (math.ceil(end / unit - 1e-6) if end < inner else math.floor(end / unit + 1e-6))
