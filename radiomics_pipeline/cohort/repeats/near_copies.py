"""Rows that lie far closer to one another than to any other row: copies, second phases, readers and scans.

A set of rows is judged by its gap: the distance within it, as a share of the distance to the nearest row outside.
Among strangers who vary in m independent ways, a gap as small as r has a chance of about r to the power m. So no
typical distance is needed, and it does not matter whether one patient has a twin or all do.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.cohort.repeats.cells import (
    MOST_ROWS,
    NO_PAIRS,
    UNKNOWN,
    Cells,
    Pairs,
    Points,
    Rows,
    merged,
    nearly_all_repeat,
)
from radiomics_pipeline.cohort.repeats.profiles import comparable_rows, completed_ranks, profiles
from radiomics_pipeline.predictor.record import Floats

_FEWEST_COLUMNS, _FEWEST_ROWS = 4, 12
_YARDSTICK = 20  # the neighbours beyond a gap that tell in how many ways rows vary there
_MOST_PATTERNS = 60
_SMALL_COHORT, _MOST_COMPARED_WHOLE, _BLOCK, _PARTITIONS = 2000, 6000, 800, 3
_NO_SITES_GAP, _WIDEST_PLAIN_GAP, _WIDEST_GAP_OF_MANY = 0.35, 0.45, 0.6
_MANY_ROWS = 4
_EXTREME_RANK, _STRANGERS_RANKS, _SAME_VALUE = 0.38, 0.15, 0.02
# In real tables without repeats, there are at most 3.3 cliques to 100 rows with a surprise over 4.
_FAINT = 4
_SHARE_SEEN, _FEWEST_SEEN = 0.07, 12
_SHARE_FAINT, _FEWEST_FAINT = 0.045, 8


@dataclass(frozen=True)
class NearCopies:
    """The rows that are too much alike to be different patients."""

    pairs: Pairs  # they link the rows of each set of copies
    incomplete: bool  # many were barely told from strangers, so more have been missed


@dataclass(frozen=True)
class _Clique:
    """Rows that are all one another's nearest."""

    rows: Rows
    gap: float
    surprise: float  # minus the logarithm of the gap's chance


def near_copies(cells: Cells, groups: Rows) -> NearCopies:
    """Search all rows for near copies. `groups` are the patients known so far."""
    rows = comparable_rows(cells)
    if cells.measured.sum() < _FEWEST_COLUMNS or len(rows) < _FEWEST_ROWS:
        return NearCopies(NO_PAIRS, incomplete=False)
    ranks = completed_ranks(cells, rows)
    # Whole numbers tie by chance, so no distance counts as smaller than the columns can resolve.
    resolution = max(0.01, 2 * float(np.median(cells.chance[cells.measured])))
    # In a small cohort a patient with several rows is a strong pattern too, which evening out would hide.
    levels = {0, min(len(rows) // 12, 15), _MOST_PATTERNS} if len(rows) <= _SMALL_COHORT else {_MOST_PATTERNS}
    found, seen, cliques = [], [], []
    for patterns in sorted(levels):
        points = profiles(ranks, patterns)
        for blocks in _partitions(points):
            cliques = [clique for block in blocks for clique in _cliques(points[block], rows[block], resolution)]
            cliques = [c for c in cliques if np.ptp(groups[c.rows]) and not _are_strangers(c, cells)]
            clear = [clique for clique in cliques if not _only_ranks_agree(clique, cells)]
            found += _beyond_chance(clear, len(rows), evened=patterns == _MOST_PATTERNS)
            seen += cliques
    found += _of_usual_size(seen, found)
    alone = np.bincount(groups)[groups] == 1
    faint = _widespread([clique for clique in cliques if alone[clique.rows].all()], len(rows))
    pairs = _links(found + faint)
    together = merged(groups, pairs)
    if not nearly_all_repeat(together[rows]):
        return NearCopies(pairs, incomplete=bool(faint))
    # Where nearly everyone has a twin, those left over who are each other's nearest are twins too.
    alone = np.bincount(together)[together] == 1
    return NearCopies(np.vstack([pairs, _links([c for c in cliques if alone[c.rows].all()])]), incomplete=False)


def _links(cliques: list[_Clique]) -> Pairs:
    pairs = sorted({(clique.rows[0], row) for clique in cliques for row in clique.rows[1:]})
    return np.array(pairs, dtype=np.intp).reshape(-1, 2)


def _partitions(points: Points) -> Iterator[list[Rows]]:
    """Blocks within which every pair is compared. A large cohort is halved along random lines, several times over."""
    if len(points) <= _MOST_COMPARED_WHOLE:
        yield [np.arange(len(points))]
        return
    rng = np.random.default_rng(0)
    for _ in range(_PARTITIONS):
        blocks = [np.arange(len(points))]
        while len(blocks[0]) > _BLOCK:
            along = points @ rng.standard_normal(points.shape[1], dtype=np.float32)
            blocks = [half for block in blocks for half in np.array_split(block[np.argsort(along[block])], 2)]
        yield blocks


def _nearest(points: Points, count: int) -> tuple[Rows, Floats]:
    """Each row's nearest other rows and their distances, nearest first."""
    found, similarities = [], []
    # A matrix times its own transpose takes half the work, and a small cohort's fits in memory.
    whole = points @ points.T if len(points) <= _SMALL_COHORT else None
    for start in range(0, len(points), _BLOCK):
        cosines = points[start : start + _BLOCK] @ points.T if whole is None else whole[start : start + _BLOCK]
        np.fill_diagonal(cosines[:, start:], -2)
        best = np.argpartition(cosines, -count, axis=1)[:, -count:]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(cosines, best, axis=1), axis=1), axis=1)
        found.append(best)
        similarities.append(np.take_along_axis(cosines, best, axis=1))
    return np.vstack(found), np.sqrt(np.maximum(2 - 2 * np.vstack(similarities).astype(float), 0))


def _cliques(points: Points, rows: Rows, resolution: float) -> Iterator[_Clique]:
    most = min(MOST_ROWS, len(points) // 4)
    nearest, distances = _nearest(points, min(most + _YARDSTICK, len(points) - 1))
    logs = np.log(np.maximum(distances, resolution))
    # Sets of rows are equal when the sums of their rows' random tags are.
    tags = np.random.default_rng(0).integers(2**56, size=len(points))
    sums = tags[:, None] + np.cumsum(tags[nearest], axis=1)
    for others in range(1, most):
        mates, own = nearest[:, :others], sums[:, others - 1]
        closed = (own[mates] == own[:, None]).all(axis=1) & (mates.min(axis=1) > np.arange(len(points)))
        members = np.column_stack([np.flatnonzero(closed), mates[closed]])
        log_gaps = (logs[members, others - 1] - logs[members, others]).max(axis=1)
        # This is Levina and Bickel's estimate of the local dimension.
        beyond = logs[members, others : others + _YARDSTICK + 1]
        spread = (beyond[..., -1:] - beyond[..., :-1]).mean(axis=2).max(axis=1)
        dimensions = np.minimum(1 / np.maximum(spread, 1e-9), points.shape[1])
        for clique, log_gap, dimension in zip(members, log_gaps, dimensions, strict=True):
            gap = float(np.exp(log_gap))
            # Each further row is a further coincidence, unless the gap is wide enough to be a site's.
            yield _Clique(rows[clique], gap, float(-log_gap * dimension) * (others if gap <= _NO_SITES_GAP else 1))


def _beyond_chance(cliques: list[_Clique], count: int, *, evened: bool) -> list[_Clique]:
    """One clique must be far beyond chance. Where there are many, each needs less, as in Benjamini and Hochberg."""
    narrow = [c for c in cliques if len(c.rows) < _MANY_ROWS or c.gap <= _WIDEST_GAP_OF_MANY]
    ranked = sorted(narrow, key=lambda clique: -clique.surprise)
    # Real features have heavier tails than the theory allows for, so half of the surprise is believed.
    by_chance = count * np.exp([-clique.surprise / 2 for clique in ranked])
    place = np.arange(1.0, len(ranked) + 1)
    passed = int(place[by_chance <= np.minimum(1e-5 * place**5, 0.2 * place)].max(initial=0))
    plain = [c for c in ranked[passed:] if evened and c.gap <= _WIDEST_PLAIN_GAP and c.surprise >= np.log(1000 * count)]
    return _without_unions(ranked[:passed] + plain)


def _of_usual_size(cliques: list[_Clique], found: list[_Clique]) -> list[_Clique]:
    """Where many patients have eight rows, any clique of eight is a patient."""
    sizes = Counter(map(len, {frozenset(clique.rows.tolist()) for clique in found}))
    return [c for c in cliques if len(c.rows) >= _MANY_ROWS and sizes[len(c.rows)] >= _FEWEST_SEEN]


def _without_unions(cliques: list[_Clique]) -> list[_Clique]:
    """Two similar patients with two rows each are a clique of four, unless the gap around them is plain."""
    kept, taken = [], set[int]()
    for clique in sorted(cliques, key=lambda clique: len(clique.rows)):
        if clique.gap <= _WIDEST_PLAIN_GAP or not taken.issuperset(clique.rows.tolist()):
            kept.append(clique)
            taken.update(clique.rows.tolist())
    return kept


def _widespread(cliques: list[_Clique], count: int) -> list[_Clique]:
    """Every clique that is at least faint, if the faint ones are far more than strangers form."""
    seen = [clique for clique in cliques if clique.surprise > _FAINT]
    faint = sum(clique.surprise < 2 * _FAINT for clique in seen)
    if len(seen) < max(_FEWEST_SEEN, _SHARE_SEEN * count) or faint < max(_FEWEST_FAINT, _SHARE_FAINT * count):
        return []
    return _without_unions(seen)


def _is_extreme(clique: _Clique, cells: Cells) -> bool:
    return bool(cells.extremity[clique.rows].mean() >= _EXTREME_RANK)


def _only_ranks_agree(clique: _Clique, cells: Cells) -> bool:
    """The smallest tumours have neighbouring ranks in every feature, however much their values differ."""
    if not _is_extreme(clique, cells):
        return False
    values = cells.values[clique.rows][:, cells.measured].astype(float)
    return bool(np.mean(np.ptp(values, axis=0) > _SAME_VALUE * np.abs(values).max(axis=0)) > 0.5)


def _are_strangers(clique: _Clique, cells: Cells) -> bool:
    """A small site's patients also form a clique, and so do tiny tumours. Their clinical values give them away."""
    if len(clique.rows) < _MANY_ROWS and not _is_extreme(clique, cells):
        return False
    ranks = cells.ranks[clique.rows]
    clinical = cells.measured & cells.clinical & (cells.codes[clique.rows] != UNKNOWN).all(axis=0)
    return bool(clinical.any() and (np.ptp(ranks[:, clinical], axis=0) > _STRANGERS_RANKS).all())
