"""Decision trees, forests and boosters, as one table of nodes."""

from typing import Literal

import numpy as np

from radiomics_pipeline.predictor.parts.base import BasePart, in_blocks, logit
from radiomics_pipeline.predictor.record import Array, Floats

LEAF = -1


class Trees(BasePart):
    """A row goes left where `row[column] <= threshold`, in float64. The leaves that it reaches are summed."""

    kind: Literal["trees"] = "trees"
    output: Literal["risk", "log-odds"]  # what the intercept and the leaves add up to
    intercept: float = 0
    roots: Array  # one node for each tree
    column: Array  # this and the rest: one entry for each node. At a leaf, `column`, `left` and `right` are LEAF
    threshold: Array
    left: Array  # children come after their parent
    right: Array
    value: Array  # 0 except at leaves

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        nodes = (self.column, self.left, self.right, self.threshold, self.value)
        if self.roots.ndim != 1 or not self.roots.size or any(array.shape != (self.value.size,) for array in nodes):
            return False
        if any(array.dtype.kind != "i" for array in (self.roots, self.column, self.left, self.right)):
            return False
        splits = np.flatnonzero(self.column != LEAF)
        children = np.stack([self.left[splits], self.right[splits]])
        reached_once = np.array_equal(np.sort(np.r_[self.roots, children.ravel()]), np.arange(self.value.size))
        return bool(
            reached_once and (children > splits).all() and LEAF <= self.column.min() <= self.column.max() < width
        )

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        return self._total(design) if self.output == "log-odds" else logit(self.risk(design))

    def risk(self, design: Floats) -> Floats:
        """The risk of each row of `design`, which is [patients, width]."""
        return super().risk(design) if self.output == "log-odds" else np.clip(self._total(design), 0, 1)

    def _total(self, design: Floats) -> Floats:
        return self.intercept + in_blocks(self._sum_of_leaves, design, len(self.roots))

    def _sum_of_leaves(self, design: Floats) -> Floats:
        node = np.tile(self.roots.astype(np.intp), len(design))
        walking = np.flatnonzero(self.column[node] != LEAF)
        while walking.size:
            at = node[walking]
            goes_left = design[walking // len(self.roots), self.column[at]] <= self.threshold[at]
            node[walking] = at = np.where(goes_left, self.left[at], self.right[at])
            walking = walking[self.column[at] != LEAF]
        return self.value[node].reshape(len(design), -1).sum(axis=1)
