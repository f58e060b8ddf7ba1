"""The predictors, as ranks and codes by which rows can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.predictor import Input, Values
from radiomics_pipeline.predictor.record import Floats

Rows = NDArray[np.intp]
Pairs = NDArray[np.intp]  # shape [pairs, 2], of rows
Points = NDArray[np.float32]

NO_PAIRS: Pairs = np.empty((0, 2), dtype=np.intp)
UNKNOWN = -1
# More rows than this that resemble one another are taken for a site or a kind of tumour.
MOST_ROWS = 20
_FEWEST_VALUES_OF_A_MEASUREMENT = 10
_NEARLY_ALL = 0.9
_MOST_DECIMALS = 6
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Cells:
    """Arrays have the shape [rows, columns]. Cells that were filled in count as empty."""

    values: Points
    codes: NDArray[np.int32]  # equal for equal values, or UNKNOWN
    ranks: Points  # between -1/2 and 1/2, and 0 for an empty cell
    measured: NDArray[np.bool_]  # of each column, whether it holds numbers with many different values
    clinical: NDArray[np.bool_]
    chance: Floats  # of each column, the share of all pairs of known cells that are equal

    @cached_property
    def extremity(self) -> Points:
        """Of each row, how far its measurements' ranks lie from the middle on average."""
        return np.asarray(np.abs(self.ranks[:, self.measured]).mean(axis=1))


def read_cells(inputs: Sequence[Input], values: Values, rows: Rows) -> Cells:
    """Return these rows of every input."""
    codes = np.full((len(rows), len(inputs)), UNKNOWN, dtype=np.int32, order="F")
    ranks = np.zeros(codes.shape, dtype=np.float32, order="F")
    numbers = np.empty_like(ranks)
    measured, chance = np.zeros(len(inputs), dtype=bool), np.ones(len(inputs))
    for at, item in enumerate(inputs):
        column = values[item.name][rows]
        numbers[:, at] = np.clip(column, -_LARGEST, _LARGEST)
        known = np.isfinite(column)
        distinct, code, counts = np.unique(column[known], return_inverse=True, return_counts=True)
        measured[at] = not item.levels and len(distinct) >= _FEWEST_VALUES_OF_A_MEASUREMENT
        if measured[at] and counts.max() > 1:
            counts = np.where(_stands_in(distinct, counts), 0, counts)
        if (total := int(counts.sum())) > 1:
            chance[at] = max(int(counts @ (counts - 1)), 1) / (total * (total - 1))
        rank = (np.cumsum(counts) - counts / 2) / max(total, 1) - 0.5
        codes[:, at][known] = np.where(counts > 0, np.arange(len(counts)), UNKNOWN)[code]
        ranks[:, at][known] = np.where(counts > 0, rank, 0)[code]
    return Cells(numbers, codes, ranks, measured, np.array([not item.radiomic for item in inputs], dtype=bool), chance)


def _stands_in(distinct: Floats, counts: Rows) -> NDArray[np.bool_]:
    """Which repeated values strangers share: an imputed mean or median, zero, and the ends of the scale.

    The ends are where an assay's limit lies, and the texture of a tumour of a few voxels.
    """
    suspect = distinct == 0
    suspect[[0, -1]] = True
    mean = distinct @ counts / counts.sum()
    central = np.isin(distinct, [np.round(mean, decimals) for decimals in range(_MOST_DECIMALS + 1)])
    central |= np.abs(distinct - mean) <= 1e-6 * abs(mean)
    central[np.searchsorted(np.cumsum(counts), counts.sum() / 2)] = True
    # Where every value repeats, as ages do, these stand out only by being far more common.
    nearby = np.convolve(np.pad(counts, 2, mode="reflect"), [0.25, 0.25, 0, 0.25, 0.25], mode="valid")
    common = counts > 1 if np.median(counts) == 1 else counts > 3 * np.maximum(nearby, np.median(counts))
    return np.asarray((suspect | central) & common)


def equally_rounded(inputs: Sequence[Input], values: Values, rows: Rows) -> Values:
    """Return each clinical column in which about half of these rows have fewer decimals, rounded to those."""
    rounded = {}
    for column, name in ((values[item.name], item.name) for item in inputs if not (item.radiomic or item.levels)):
        known = column[rows][np.isfinite(column[rows])]
        for decimals in range(_MOST_DECIMALS):
            if 3 * (short := np.sum(known.round(decimals) == known)) >= len(known):
                if 4 * short < 3 * len(known):
                    rounded[name] = column.round(decimals)
                break
    return rounded


def merged(groups: Rows, pairs: Pairs) -> Rows:
    """Return the groups, joined wherever a pair spans two. Their numbers keep their order, and start from 0."""
    if not len(pairs):
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = groups.max() + 1
    graph = coo_array((np.ones(len(pairs)), tuple(groups[pairs].T)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1][groups], dtype=np.intp)


def nearly_all_repeat(groups: Rows) -> bool:
    """Tell whether hardly any row is alone in its group."""
    return bool(np.mean(np.bincount(groups)[groups] > 1) >= _NEARLY_ALL)


def neighbours_within(groups: Rows) -> Pairs:
    """Return each row with the next of its group, in the order of the groups."""
    order = np.argsort(groups, kind="stable")
    pairs = np.column_stack([order[:-1], order[1:]])
    return np.asarray(pairs[groups[pairs[:, 0]] == groups[pairs[:, 1]]])
