"""Measuring and arranging text in a figure. Lengths are in points."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from matplotlib import rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# From one line to the next, in font sizes.
LEADING = 1.35


def text_width(text: str, size: float, *, bold: bool = False) -> float:
    """Return the width of one line of text at this font size, in points."""
    return size * _unit_width(text, bold, tuple(rcParams["font.family"]))


@lru_cache(maxsize=4096)
def _unit_width(text: str, bold: bool, families: tuple[str, ...]) -> float:
    font = FontProperties(family=list(families), size=1, weight="bold" if bold else "normal")
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def wrap(text: str, width: float, size: float, *, bold: bool = False) -> list[str]:
    """Return lines no wider than `width`, broken between words or parts of a name where that is enough."""

    def fits(line: str) -> bool:
        return text_width(line.rstrip(), size, bold=bold) <= width

    text = " ".join(text.split())
    if fits(text):
        return [text]
    words = re.split(r"(?<=[ _/-])|(?<=[a-z]{2})(?=[A-Z][a-z])", text)
    pieces = [piece for word in words for piece in ([word] if fits(word) else word)]
    lines = []
    while pieces:
        # Measuring is slow, so each line's end is found by bisection. A line takes at least one piece.
        counts = range(2, len(pieces) + 1)
        taken = 1 + bisect_left(counts, True, key=lambda count: not fits("".join(pieces[:count])))
        lines.append("".join(pieces[:taken]).strip())
        del pieces[:taken]
    return lines


def spread(wanted: Sequence[float], widths: Sequence[float], left: float, right: float) -> list[float]:
    """Return centres for labels in a row, in order, as near to where they are wanted as overlap allows."""
    offsets = np.cumsum(widths) - np.divide(widths, 2)
    # Labels that touch move as one run, which starts at the mean of where each would have it start.
    runs: list[list[float]] = []
    for start in np.subtract(wanted, offsets):
        runs.append([start])
        while len(runs) > 1 and np.mean(runs[-2]) > np.mean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    starts = [np.mean(run) for run in runs for _ in run]
    return list(np.clip(starts, left, right - sum(widths)) + offsets)
