"""Screens that take the columns one or two at a time."""

import numpy as np
from scipy.special import ndtr, stdtr

from radiomics_pipeline.stats.columns import binary, constant_given, finite, standardise

# Correlations are taken for this many columns at once, which bounds the memory for any width of table.
BLOCK = 128


def t_test(x: np.ndarray, y: np.ndarray, *, equal_variance: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Welch's (or Student's) t and two-sided p for each column, events minus non-events.

    A constant column gives t 0 and p 1, and so does every column if a class has fewer than two rows.
    """
    x, event = finite(x), binary(y) == 1
    t, p = np.zeros(x.shape[1]), np.ones(x.shape[1])
    m, n = np.count_nonzero(event), np.count_nonzero(~event)
    if min(m, n) < 2:
        return t, p
    (mean_of_cases, a), (mean_of_controls, b) = _means_and_variances(x, event), _means_and_variances(x, ~event)
    with np.errstate(divide="ignore", invalid="ignore"):
        if equal_variance:
            freedom = np.full(len(t), m + n - 2.0)
            variance = ((m - 1) * a + (n - 1) * b) / freedom * (1 / m + 1 / n)
        else:
            variance = a / m + b / n
            share = np.where(variance > 0, a / m / variance, 0.5)
            freedom = 1 / (share**2 / (m - 1) + (1 - share) ** 2 / (n - 1))
        constant = constant_given(x, mean_of_cases, np.sqrt(a))
        t = np.where(constant, 0, (mean_of_cases - mean_of_controls) / np.sqrt(variance))
    return t, 2 * stdtr(freedom, -np.abs(t))


def _means_and_variances(x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    own = x[rows]
    means = own.mean(axis=0)
    own -= means
    return means, np.square(own, out=own).sum(axis=0) / (len(own) - 1)


def ranks(x: np.ndarray) -> np.ndarray:
    """Within each column, from 1, with ties sharing their mean."""
    result, places = np.array(x.T, dtype=float, order="C"), np.arange(1.0, len(x) + 1)
    for column in result:  # one at a time, each stays in the processor's cache
        order = column.argsort()
        ordered = column[order]
        if (ordered[1:] == ordered[:-1]).any():
            column[order] = (ordered.searchsorted(ordered, "left") + 1 + ordered.searchsorted(ordered, "right")) / 2
        else:
            column[order] = places
    return result.T


def mann_whitney(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The z and two-sided p for each column, corrected for ties and continuity. A constant column gives 0 and 1."""
    ranked, event = ranks(finite(x)), binary(y) == 1
    m, n = event.sum(), (~event).sum()
    excess = ranked[event].sum(axis=0) - m * (m + n + 1) / 2
    spread = np.sqrt(m * n / max(m + n - 1, 1) * ranked.var(axis=0))
    z = np.divide(
        np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0), spread, np.zeros(len(spread)), where=spread > 0
    )
    return z, 2 * ndtr(-np.abs(z))


def prune_correlated(x: np.ndarray, strength: np.ndarray, limit: float) -> np.ndarray:
    """The columns to keep, strongest first: each has Pearson's |r| <= `limit` with every stronger one that was kept."""
    order = np.argsort(-np.asarray(strength, dtype=float), kind="stable")
    z = standardise(finite(x))[0].T
    # Rounding puts the correlation of twins on either side of 1.
    most = (limit + 1e-12) * len(x)
    # Products in single precision take half the time, and settle every pair but those within their error of the limit.
    rough, doubt = np.empty(z.shape, dtype=np.float32), len(x) * (len(x) + 2) * float(np.finfo(np.float32).eps)

    def clashes(columns: np.ndarray, others: np.ndarray, products: np.ndarray) -> np.ndarray:
        sizes = np.abs(products)
        found = sizes > most - doubt
        for one, other in np.argwhere(found & (sizes <= most + doubt)).tolist():
            found[one, other] = abs(z[columns[one]] @ z[others[other]]) > most
        return found

    kept = order[:0]  # Their columns are the first rows of `rough`.
    for start in range(0, len(order), BLOCK):
        block = order[start : start + BLOCK]
        values = z[block].astype(np.float32)
        free = ~clashes(block, kept, values @ rough[: len(kept)].T).any(axis=1)
        block, values = block[free], values[free]
        rivals, beaten = np.triu(clashes(block, block, values @ values.T), 1), np.zeros(len(block), dtype=bool)
        for position in np.flatnonzero(rivals.any(axis=1)).tolist():
            if not beaten[position]:
                beaten |= rivals[position]
        rough[len(kept) : len(kept) + np.count_nonzero(~beaten)] = values[~beaten]
        kept = np.concatenate([kept, block[~beaten]])
    return kept
