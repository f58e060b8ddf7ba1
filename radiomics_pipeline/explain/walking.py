"""Trees on every mixture of a patient and a background row, from one walk.

Where the two part ways at a split, both ways are followed. Each leaf so reached has conditions: the players that must
take the patient's value (held as player + 1), and those that must take the background's (held as its negative).
"""

import numpy as np

from radiomics_pipeline.predictor.parts import Trees
from radiomics_pipeline.predictor.parts.trees import LEAF
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.compiler import announcing, compiler

kernel = compiler()


class Walker:
    """Sums are [background rows, coalitions]. `owners` gives the player of each column."""

    def __init__(self, trees: Trees, owners: np.ndarray, players: int, background: Floats) -> None:
        # Copies of one type, so that the kernels are compiled once.
        links = np.array([trees.column, trees.left, trees.right], dtype=np.int64)
        numbers = np.array([trees.threshold, trees.value], dtype=float)
        self._forest = (np.array(trees.roots, dtype=np.int64), links, numbers, np.array(owners, dtype=np.int64))
        self._intercept, self._players, self._background = trees.intercept, players, np.array(background, order="C")
        leaves = np.count_nonzero(trees.column == LEAF)
        self._room = (np.empty(leaves), np.empty(leaves, np.int64), np.empty((leaves, players), np.int32))
        with announcing("the explanations of trees"):
            self._leaves(self._background[0], self._background[0])

    def all_sums(self, patient: Floats) -> Floats:
        """Coalition c holds the players whose bits are set in c."""
        sums = np.zeros((len(self._background), 2**self._players))
        sums[:, 0] = self._intercept
        for row, table in zip(self._background, sums, strict=True):
            _tabulate(*self._leaves(patient, row), table)
        return sums

    def sums_along(self, patient: Floats, turns: np.ndarray) -> tuple[Floats, Floats]:
        """The sums as players join at their `turns` [rows, orders, players]; and each row's exact Shapley values."""
        steps = np.zeros((*turns.shape[:2], self._players + 2))
        shapley = np.zeros((len(turns), self._players))
        for at, row in enumerate(self._background):
            leaves = self._leaves(patient, row)
            _mark_steps(*leaves, turns[at], steps[at])
            _share_out(*leaves, shapley[at])
        return self._intercept + steps.cumsum(axis=2)[..., :-1].reshape(len(turns), -1), shapley

    def _leaves(self, patient: Floats, row: Floats) -> tuple[np.ndarray, ...]:
        count = _walk(*self._forest, np.array(patient), row, *self._room)
        return tuple(array[:count] for array in self._room)


@kernel
def _walk(
    roots: np.ndarray,
    links: np.ndarray,
    numbers: Floats,
    owners: np.ndarray,
    patient: Floats,
    row: Floats,
    values: Floats,
    lengths: np.ndarray,
    conditions: np.ndarray,
) -> int:
    players = conditions.shape[1]
    # By depth: the condition in force, and where the background's way leads while it is still to be followed.
    path, other_way = np.empty(players, np.int64), np.empty(players, np.int64)
    side = np.empty(players, np.int64)
    for player in range(players):
        side[player] = 0
    count = 0
    for node in roots:
        depth = 0
        while True:
            while links[0, node] != LEAF:
                column = links[0, node]
                player = owners[column]
                mine = links[1 if patient[column] <= numbers[0, node] else 2, node]
                theirs = links[1 if row[column] <= numbers[0, node] else 2, node]
                if mine != theirs and side[player] == 0:
                    side[player], path[depth], other_way[depth] = 1, player + 1, theirs
                    depth += 1
                node = theirs if side[player] < 0 else mine
            values[count], lengths[count] = numbers[1, node], depth
            for at in range(depth):
                conditions[count, at] = path[at]
            count += 1
            while depth and path[depth - 1] < 0:
                depth -= 1
                side[-path[depth] - 1] = 0
            if not depth:
                break
            side[path[depth - 1] - 1] = -1
            path[depth - 1], node = -path[depth - 1], other_way[depth - 1]
    return count


@kernel
def _tabulate(values: Floats, lengths: np.ndarray, conditions: np.ndarray, table: Floats) -> None:
    """Each leaf is entered by inclusion and exclusion. Then every coalition sums the entries of its subsets."""
    for leaf in range(len(values)):
        present, absent = 0, 0
        for at in range(lengths[leaf]):
            condition = conditions[leaf, at]
            if condition > 0:
                present |= 1 << (condition - 1)
            else:
                absent |= 1 << (-condition - 1)
        subset = absent
        while True:
            value, rest = values[leaf], subset
            while rest:
                value, rest = -value, rest & (rest - 1)
            table[present | subset] += value
            if not subset:
                break
            subset = (subset - 1) & absent
    bit = 1
    while bit < len(table):
        for start in range(0, len(table), 2 * bit):
            for at in range(start, start + bit):
                table[np.uint64(at + bit)] += table[np.uint64(at)]
        bit *= 2


@kernel
def _mark_steps(values: Floats, lengths: np.ndarray, conditions: np.ndarray, turns: np.ndarray, steps: Floats) -> None:
    """A leaf counts from when the last player that it needs has joined, until the first that it bars does."""
    for order in range(len(turns)):
        for leaf in range(len(values)):
            start, stop = 0, turns.shape[1] + 1
            for at in range(lengths[leaf]):
                condition = conditions[leaf, at]
                joined = turns[order, abs(condition) - 1] + 1
                if condition > 0:
                    start = joined if joined > start else start
                else:
                    stop = joined if joined < stop else stop
            if start < stop:
                steps[order, start] += values[leaf]
                steps[order, stop] -= values[leaf]


@kernel
def _share_out(values: Floats, lengths: np.ndarray, conditions: np.ndarray, shapley: Floats) -> None:
    """Only the orders in which all the needed players precede all the barred ones ever reach a leaf."""
    for leaf in range(len(values)):
        needed, barred, share = 0, 0, values[leaf]
        for at in range(lengths[leaf]):
            if conditions[leaf, at] > 0:
                needed += 1
                share *= needed / (at + 1)
            else:
                barred += 1
                share *= barred / (at + 1)
        for at in range(lengths[leaf]):
            condition = conditions[leaf, at]
            shapley[abs(condition) - 1] += share / needed if condition > 0 else -share / barred
