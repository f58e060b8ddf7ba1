"""Each row's measurements as a point, such that strangers lie far apart."""

import numpy as np

from radiomics_pipeline.cohort.repeats.cells import UNKNOWN, Cells, Points, Rows

_LEAST_FILLED, _AVERAGE_RANKS, _FEWEST_TO_SEE_AVERAGES = 0.4, 0.04, 20
_PATTERNS_THAT_FILL = 20


def comparable_rows(cells: Cells) -> Rows:
    """Return the rows that hold enough measurements to be compared.

    Rows that are mostly empty, or mostly filled with averages, look alike whoever they are.
    """
    known = cells.codes[:, cells.measured] != UNKNOWN
    if known.shape[1] >= _FEWEST_TO_SEE_AVERAGES:
        values, ranks = cells.values[:, cells.measured], cells.ranks[:, cells.measured]
        counts = np.maximum(known.sum(axis=0), 1)
        means = values.sum(axis=0, where=known, dtype=float) / counts
        mean_ranks = (known & (values < means)).sum(axis=0) / counts - 0.5
        known &= np.minimum(np.abs(ranks), np.abs(ranks - mean_ranks.astype(np.float32))) > _AVERAGE_RANKS
    filled = known.sum(axis=1)
    return np.flatnonzero(filled > _LEAST_FILLED * np.quantile(filled, 0.9))


def profiles(ranks: Points, patterns: int) -> Points:
    """Return rows of length 1, in which none of the strongest `patterns` outweighs the next.

    Tumour size drives hundreds of features, and a scanner many more. Evened out, each counts once.
    """
    patterns = min(patterns, len(ranks) // 3, ranks.shape[1] // 2)
    if patterns:
        axes = _strongest_axes(ranks, patterns + 10)
        scores = ranks @ axes
        variances, turn = np.linalg.eigh(scores.T @ scores)
        variances, turn = np.maximum(variances, 1e-4 * variances[-1] + 1e-12), turn[:, -patterns:]
        excess = 1 - np.sqrt(variances[-patterns - 1] / variances[-patterns:])
        ranks = ranks - (scores @ turn * excess) @ (axes @ turn).T
    lengths = np.linalg.norm(ranks, axis=1, keepdims=True)
    return np.ascontiguousarray(ranks / np.maximum(lengths, 1e-9), dtype=np.float32)


def completed_ranks(cells: Cells, rows: Rows) -> Points:
    """Return the measurements' ranks in these rows, of shape [rows, measured columns].

    An empty cell takes what its row's other cells suggest, so that a gap is no difference.
    """
    ranks, empty = cells.ranks[:, cells.measured][rows], cells.codes[:, cells.measured][rows] == UNKNOWN
    gappy = np.flatnonzero(empty.any(axis=1))
    patterns = min(_PATTERNS_THAT_FILL, len(ranks) // 6, ranks.shape[1] // 6)
    if len(gappy) and patterns:
        axes = _strongest_axes(ranks, patterns)
        for _ in range(4):
            ranks[gappy] = np.where(empty[gappy], ranks[gappy] @ axes @ axes.T, ranks[gappy])
    return np.asarray(ranks)


def _strongest_axes(ranks: Points, count: int) -> Points:
    """A few rounds of subspace iteration find them at a fraction of a full decomposition's cost."""
    axes = np.random.default_rng(0).standard_normal((ranks.shape[1], count), dtype=np.float32)
    for _ in range(3):
        axes = np.linalg.qr(ranks.T @ (ranks @ axes))[0]
    return axes
