"""Shortcuts to the maximal correlation coefficient (MCC) of a window's small co-occurrence matrix."""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel


@kernel
def quick_mcc(pairs: NDArray, chain: NDArray, rows: NDArray) -> float:
    """The MCC of counts that are yet to be made symmetric, or NaN if it takes a search for eigenvalues.

    `chain` [4, 4] and `rows` [levels] are room to work in.
    """
    count = 0
    for row in range(1, len(pairs)):
        total = 0.0
        for column in range(1, len(pairs)):
            total += pairs[row, column] + pairs[column, row]
        if total > 0:
            rows[count], count = row, count + 1
    if count > len(chain):
        return 1.0 if _falls_apart(pairs, rows[:count]) else np.nan
    for a in range(count):
        total = 0.0
        for b in range(count):
            chain[a, b] = pairs[rows[a], rows[b]] + pairs[rows[b], rows[a]]
            total += chain[a, b]
        for b in range(count):
            chain[a, b] /= total
    return _largest_of_three(chain, count)


@kernel
def _largest_of_three(chain: NDArray, count: int) -> float:
    """A Markov chain has the eigenvalue 1. The traces of its powers give the other three, by Viete's cubic formula."""
    first = second = third = -1.0
    for a in range(count):
        first += chain[a, a]
        for b in range(count):
            second += chain[a, b] * chain[b, a]
            for c in range(count):
                third += chain[a, b] * chain[b, c] * chain[c, a]
    mean = first / 3
    spread = math.sqrt(max(second - 3 * mean**2, 0.0) / 6)
    if spread < 1e-7:
        return abs(mean)
    if spread < 1e-3:  # rounding would decide the angle
        return np.nan
    skew = (third - 3 * mean * second + 6 * mean**3) / (6 * spread**3)
    angle = math.acos(min(max(skew, -1.0), 1.0)) / 3
    return min(max(mean + 2 * spread * math.cos(angle), -mean - 2 * spread * math.cos(angle + 2 * math.pi / 3)), 1.0)


@kernel
def _falls_apart(pairs: NDArray, rows: NDArray) -> bool:
    """Whether no chain of pairs links all the levels, which makes the MCC 1. Those linked move to the front."""
    linked, done = 1, 0
    while done < linked < len(rows):
        for other in range(linked, len(rows)):
            if pairs[rows[done], rows[other]] + pairs[rows[other], rows[done]] > 0:
                rows[linked], rows[other] = rows[other], rows[linked]
                linked += 1
        done += 1
    return linked < len(rows)
