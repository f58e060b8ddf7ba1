"""Tree learners see each value as the number of its bin, and their splits are mapped back to the bins' edges.

Small whole numbers compare alike in float32 and float64, so all the libraries come down to one rule, whatever the
scale of a column. And an edge lies between two patients' values, where XGBoost would store one patient's own.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.predictor.parts.trees import LEAF, Trees
from radiomics_pipeline.predictor.record import Floats

ROWS_A_BIN = 4
FEWEST_BINS, MOST_BINS = 16, 255


class Nodes(NamedTuple):
    """One tree with its root first. A row goes left if its bin is at most `threshold`; at a leaf, `left` is LEAF."""

    column: NDArray[Any]
    threshold: NDArray[Any]
    left: NDArray[Any]
    right: NDArray[Any]
    value: NDArray[Any]


class Splits(Protocol):
    """What knows the values that a learner's thresholds stand for."""

    def part(self, trees: Sequence[Nodes], output: Literal["risk", "log-odds"], intercept: float = 0) -> Trees:
        """These trees as a saved model's part, whose splits are on the values themselves."""


class Bins:
    """The edges at which each column's training values are cut into bins."""

    def __init__(self, x: Floats) -> None:
        count = int(np.clip(len(x) // ROWS_A_BIN, FEWEST_BINS, MOST_BINS))
        self.edges = [_edges(values, count) for values in x.T]

    def apply(self, x: Floats) -> NDArray[np.float32]:
        """Each value's bin number, in the shape of x."""
        numbers = [np.searchsorted(edges, values) for edges, values in zip(self.edges, x.T, strict=True)]
        return np.column_stack(numbers).astype(np.float32)

    def part(self, trees: Sequence[Nodes], output: Literal["risk", "log-odds"], intercept: float = 0) -> Trees:
        """These trees as a saved model's part, whose splits are on the values themselves."""
        return joined(trees, output, intercept, lambda at, last_bin: self.edges[at][np.floor(last_bin).astype(int)])


def joined(
    trees: Sequence[Nodes],
    output: Literal["risk", "log-odds"],
    intercept: float,
    thresholds: Callable[[int, Floats], Floats],
) -> Trees:
    """Join the trees in one table. `thresholds` takes a column's number and its nodes' bounds, and gives values."""
    sizes = [len(tree.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    column, bound, left, right, value = (np.concatenate(arrays) for arrays in zip(*trees, strict=True))
    splits, offset = left != LEAF, np.repeat(roots, sizes)
    column = np.where(splits, column, LEAF).astype(np.int32)
    threshold = np.zeros(len(column))
    for at in np.unique(column[splits]):
        threshold[column == at] = thresholds(at, bound[column == at])
    return Trees(
        output=output,
        intercept=intercept,
        roots=roots.astype(np.int32),
        column=column,
        threshold=threshold,
        left=np.where(splits, left + offset, LEAF).astype(np.int32),
        right=np.where(splits, right + offset, LEAF).astype(np.int32),
        value=np.where(splits, 0.0, value),
    )


def _edges(values: Floats, count: int) -> Floats:
    distinct, repeats = np.unique(values, return_counts=True)
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > count:
        # Both sides of each quantile's value if it is a common one, such as a detection limit.
        at = np.searchsorted(np.cumsum(repeats), np.arange(1, count) * len(values) / count)
        gaps = np.intersect1d(gaps, np.r_[at, at[repeats[at] >= 2 * len(values) / count] - 1])
    below, above = distinct[gaps], distinct[gaps + 1]
    middle = below / 2 + above / 2
    return np.where(middle < above, middle, below)
