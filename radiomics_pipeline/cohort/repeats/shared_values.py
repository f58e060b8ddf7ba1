"""Rows whose values are identical beyond chance, as the age and blood tests of two lesions of one patient are.

This is Fellegi and Sunter's record linkage: an agreement weighs more the rarer its value is.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.cohort.repeats.cells import (
    MOST_ROWS,
    NO_PAIRS,
    UNKNOWN,
    Cells,
    Pairs,
    Rows,
    merged,
    neighbours_within,
)
from radiomics_pipeline.predictor.record import Floats

_MOST_COLUMNS, _ROWS_SAMPLED = 60, 2000
_ROWS_SORTED, _MOST_ORDERS = 600_000, 100
_DERIVED = 0.15  # a column with less of its variance left, given the others, tells nothing new
_RESTATED = 0.2  # nor does one that equals another in this share of the rows
_COARSE = 12  # more rows than this to a value, and a column describes a kind of patient
_FINE = 0.1  # the chance of agreeing, below which a column can tell patients apart
_MANY_PATIENTS = 5
_FURTHER_ROUNDS = 2


@dataclass(frozen=True)
class Evidence:
    """The columns in which exact agreement is looked for. Arrays have the shape [rows, columns]."""

    columns: Rows  # their places among the inputs
    codes: NDArray[np.int32]
    chances: Floats  # that a stranger has this cell's value, given agreement in the coarser columns
    fine: NDArray[np.bool_]  # of each column

    def compare(self, pairs: Pairs) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Return, for each pair and column, whether the cells agree, and whether they differ.

        Empty cells do neither.
        """
        one, other = self.codes[pairs[:, 0]], self.codes[pairs[:, 1]]
        known = (one != UNKNOWN) & (other != UNKNOWN)
        return known & (one == other), known & (one != other)

    def log_odds(self, pairs: Pairs, constancy: Floats | float) -> Floats:
        """Return the log likelihood ratio of one patient to two, if a patient keeps each value with this chance."""
        agree, differ = self.compare(pairs)
        kept = np.broadcast_to(constancy, agree.shape[1])
        pair, column = np.nonzero(agree)
        gains = np.log(kept[column] / self.chances[pairs[pair, 0], column] + 1 - kept[column])
        return np.asarray(np.bincount(pair, gains, len(pairs)) + differ @ np.log1p(-kept))

    def plain_log_odds(self, pairs: Pairs) -> Floats:
        """Return each pair's log-odds of being either a copy, or rows that share some of their values."""
        return np.asarray(np.logaddexp(self.log_odds(pairs, 0.95), self.log_odds(pairs, 0.5)) - np.log(2))


def weigh_columns(cells: Cells) -> Evidence:
    """Weigh the evidence of the clinical columns, and of the features too if they are few."""
    count = len(cells.codes)
    usable = np.flatnonzero((cells.clinical | (len(cells.clinical) <= _MOST_COLUMNS)) & (cells.chance < 1))
    # A column in which no value repeats cannot agree. Of the rest, the finest tell most.
    repeating = usable[cells.codes[:, usable].max(axis=0, initial=0) + 1 < count]
    columns = repeating[np.argsort(cells.chance[repeating], kind="stable")][:_MOST_COLUMNS][::-1]
    sample = np.arange(0, count, -(-count // _ROWS_SAMPLED))
    columns, overlap = _without_derived(cells, columns, sample)
    codes, typical = np.ascontiguousarray(cells.codes[:, columns]), cells.chance[columns]
    overlap = np.maximum(overlap, _overlap_of_kinds(codes[sample], typical * count > _COARSE))
    chances = np.ones(codes.shape)
    for at, column in enumerate(codes.T):
        counts = np.bincount(column + 1)
        # The pair itself is no evidence that its value is common.
        chances[:, at] = np.maximum((counts[column + 1] - 2) / (count - counts[0]), typical[at])
    return Evidence(columns, codes, np.minimum(chances * overlap, 1), typical * overlap < _FINE)


def _without_derived(cells: Cells, columns: Rows, sample: Rows) -> tuple[Rows, Floats]:
    """Strangers of one height and weight have one BMI. Also how many times likelier the others make each agreement."""
    kept, overlap = list[int](), list[float]()
    basis = np.empty((len(sample), 0))
    for column in columns:
        ranks = cells.ranks[sample, column].astype(float)
        rest = ranks - basis @ (basis.T @ ranks)
        left = rest @ rest / max(ranks @ ranks, 1e-12) / (1 - len(kept) / len(sample))
        # Time to death and time to relapse are one number for all who had neither.
        same = (
            cells.values[sample[:, None], np.array(kept, dtype=np.intp)] == cells.values[sample, column, None]
        ).mean(axis=0)
        restated = cells.measured[column] and (same[cells.measured[kept]] > _RESTATED).any()
        if left > _DERIVED and not restated and 2 * len(kept) < len(sample):
            kept.append(column)
            overlap.append(max(left**-0.5, 1))
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return np.array(kept, dtype=np.intp), np.array(overlap)


def _overlap_of_kinds(codes: NDArray[np.int32], coarse: NDArray[np.bool_]) -> Floats:
    """How many times likelier an earlier coarse column makes each agreement, as a site does that of its settings."""
    overlap = np.ones(codes.shape[1])
    for earlier in np.flatnonzero(coarse).tolist():
        for later in range(earlier + 1, codes.shape[1]):
            both = codes[:, [earlier, later]].astype(np.int64)
            one, other = both[(both != UNKNOWN).all(axis=1)].T
            expected = _equal_pairs(one) * _equal_pairs(other) / max(len(one) * (len(one) - 1) / 2, 1)
            # Repeated patients agree in both columns too, so up to a pair for each row is set aside.
            overlap[later] = max(overlap[later], (_equal_pairs(one << 32 | other) - len(one) / 2) / max(expected, 1))
    return overlap


def _equal_pairs(codes: NDArray[np.int64]) -> float:
    counts = np.unique(codes, return_counts=True)[1]
    return float(counts @ (counts - 1) / 2)


def sharing_values(evidence: Evidence, groups: Rows) -> Pairs:
    """Return pairs of rows, not yet in one of these groups, that agree in too many rare values to be two patients."""
    if len(evidence.columns) < 2 or not evidence.fine.any():
        return NO_PAIRS
    pairs = _candidates(evidence, groups)
    by_chance = (groups.max() + 1) ** 2 / 2
    found = _beyond_chance(pairs, evidence.plain_log_odds(pairs), groups, by_chance)
    # The best pairs suggest which columns belong to the patient, and which to the lesion or the visit.
    best = pairs[np.argsort(-evidence.log_odds(pairs, 0.5), kind="stable")]
    for count in np.unique(np.geomspace(_MANY_PATIENTS, max(len(groups) // 2, _MANY_PATIENTS), 5).astype(int)):
        constancy = _constancy(evidence, best[:count])
        # The columns were picked after a look at the data, which makes each pair less of a surprise.
        log_odds = evidence.log_odds(pairs, constancy) - len(constancy) * np.log(2) / count
        learned = _beyond_chance(pairs, log_odds, groups, by_chance)
        if len(learned) >= max(count / 2, _MANY_PATIENTS, len(found)):
            found = learned
    for _ in range(_FURTHER_ROUNDS):
        together = merged(groups, found)
        alone = np.bincount(together)[together] == 1
        if not len(found) or alone.mean() > 0.5:
            break
        # Where most rows are placed, the rest have few strangers to be mistaken for.
        rest = pairs[alone[pairs].all(axis=1)]
        log_odds = evidence.log_odds(rest, _constancy(evidence, found))
        found = np.vstack([found, _beyond_chance(rest, log_odds, groups, alone.sum() ** 2 / 2 + 1)])
    together = merged(np.arange(len(groups)), found)
    return np.asarray(found[np.bincount(together)[together[found[:, 0]]] <= MOST_ROWS])


def _constancy(evidence: Evidence, pairs: Pairs) -> Floats:
    """Nearly 1 for the columns in which these pairs mostly agree, and 0 for the others."""
    agree, differ = (part.sum(axis=0) for part in evidence.compare(pairs))
    return np.where(agree > 4 * differ, 0.99, 0)


def _candidates(evidence: Evidence, groups: Rows) -> Pairs:
    """Rows that agree in several columns meet when the table is sorted by those. Many orders are tried."""
    rng, codes = np.random.default_rng(0), evidence.codes
    fine = np.flatnonzero(evidence.fine)
    found = []
    for turn in range(int(np.clip(_ROWS_SORTED // len(codes), 1, min(_MOST_ORDERS, codes.shape[1] ** 2)))):
        keys = [fine[-1 - turn % len(fine)], *rng.permutation(codes.shape[1])[:5]]
        order = np.lexsort(codes[:, keys[::-1]].T)
        pairs = np.sort(np.column_stack([order[:-1], order[1:]]), axis=1)
        agree = evidence.compare(pairs)[0]
        pairs = pairs[agree[:, keys[0]] & (agree.sum(axis=1) > 1) & (groups[pairs[:, 0]] != groups[pairs[:, 1]])]
        # Only the likeliest are kept, so that memory stays in proportion to the table.
        worth = np.where(evidence.compare(pairs)[0], -np.log(evidence.chances[pairs[:, 0]]), 0).sum(axis=1)
        found.append(pairs[worth >= np.log(len(codes))] @ [len(codes), 1])
    return np.column_stack(np.divmod(np.unique(np.concatenate(found)), len(codes)))


def _beyond_chance(pairs: Pairs, log_odds: Floats, groups: Rows, by_chance: float) -> Pairs:
    """Of `by_chance` pairs of strangers, at most one in t has odds of t. Many pairs that pass need less than one."""
    order = np.argsort(-log_odds, kind="stable")
    pairs, log_odds = pairs[order], log_odds[order]
    # Each patient counts once, however many rows they have.
    firsts = np.zeros(len(pairs))
    firsts[np.unique(groups[pairs].max(axis=1), return_index=True)[1]] = 1
    patients = np.cumsum(firsts)
    passing = np.flatnonzero(log_odds >= np.log(by_chance / (patients * np.minimum(0.004 * patients, 0.1))))
    return pairs[: passing.max(initial=-1) + 1]


def doubled_rows(cells: Cells) -> Pairs:
    """Return identical rows of a coarse table, if too few rows are unique for all to be different patients.

    Say that f(k) patterns occur k times. However the columns depend on one another, k f(k) / f(k - 1) rises with k in
    a sample. In a table that holds its patients twice or more, it falls steeply after the number of copies.
    """
    codes = np.ascontiguousarray(cells.codes[:, cells.clinical])
    if not codes.size:
        return NO_PAIRS
    _, patterns, counts = np.unique(codes.view(f"V{codes[0].nbytes}").ravel(), return_inverse=True, return_counts=True)
    seen = np.bincount(counts, minlength=MOST_ROWS + 2)
    most = seen + 3 * np.sqrt(seen) + 3
    copies = np.arange(2, _MANY_PATIENTS + 1)
    least = np.maximum(seen[copies] - 3 * np.sqrt(seen[copies]), 0)
    if not (copies * least**2 > (copies + 1) * most[copies - 1] * most[copies + 1]).any():
        return NO_PAIRS
    pairs = neighbours_within(patterns)
    return np.asarray(pairs[counts[patterns[pairs[:, 0]]] <= MOST_ROWS])
