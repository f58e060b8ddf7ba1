"""Whether groups of patients differ in their survival."""

from math import nan
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from radiomics_pipeline.stats.columns import binary, finite


class LogRank(NamedTuple):
    """The test, with each group's observed and expected events. Groups are in the order of their labels."""

    chi_square: float
    df: int
    p: float
    observed: np.ndarray
    expected: np.ndarray


class BestCut(NamedTuple):
    """The cut that parts the patients most, with a p that allows for the search, then all that were tried."""

    cut: float
    statistic: float
    p: float
    cuts: np.ndarray
    statistics: np.ndarray


def log_rank(time: np.ndarray, event: np.ndarray, arm: np.ndarray, *, groups: np.ndarray | None = None) -> LogRank:
    """Compare the rows by their label in `arm`. With `groups`, each row's patient, the variance is a sandwich."""
    event, place = binary(event), np.unique(finite(time), return_inverse=True)[1]
    member = arm[:, None] == np.unique(arm)
    leaving = np.column_stack([np.bincount(place, rows) for rows in member.T])
    at_risk, events = leaving[::-1].cumsum(axis=0)[::-1], np.bincount(place, event)
    total = at_risk.sum(axis=1)
    shares = at_risk / total[:, None]
    observed, expected = event @ member, events @ shares
    if groups is None:
        spread = events * (total - events) / np.maximum(total - 1, 1)
        variance = np.diag(spread @ shares) - shares.T * spread @ shares
    else:
        hazard = (events / total)[:, None]
        exposure = member * hazard.cumsum(axis=0)[place] - (hazard * shares).cumsum(axis=0)[place]
        residuals = event[:, None] * (member - shares[place]) - exposure
        by_patient = np.array([np.bincount(groups, column) for column in residuals.T])
        variance = by_patient @ by_patient.T
    df = int(np.linalg.matrix_rank(variance, tol=1e-9))
    if df == 0:
        return LogRank(nan, 0, nan, observed, expected)
    excess = observed - expected
    statistic = float(excess @ np.linalg.pinv(variance, rtol=1e-10) @ excess)
    return LogRank(statistic, df, float(chdtrc(df, statistic)), observed, expected)


def best_cut(time: np.ndarray, event: np.ndarray, score: np.ndarray) -> BestCut:
    """The maximally selected log-rank statistic (Lausen, Sauerbrei and Schumacher, 1994).

    High scores are those above the cut, which leaves at least a tenth of the rows on either side.
    """
    n, order = len(time), np.argsort(finite(score))
    _, place, leaving = np.unique(finite(time), return_inverse=True, return_counts=True)
    residuals = event - np.cumsum(np.bincount(place, binary(event)) / (n - leaving.cumsum() + 1))[place]
    below = np.flatnonzero(np.diff(score[order])) + 1
    below = below[(below >= n // 10) & (below <= 9 * n // 10)]
    if not len(below) or not np.ptp(residuals):
        return BestCut(nan, nan, nan, np.empty(0), np.empty(0))
    sums = np.cumsum(residuals[order] - residuals.mean())[below - 1]
    statistics = abs(sums) / np.sqrt(below * (n - below) / (n - 1) * residuals.var())
    best, cuts = float(statistics.max()), score[order][below - 1]
    steps = np.sqrt(1 - below[:-1] * (n - below[1:]) / ((n - below[:-1]) * below[1:]))
    p = 2 * ndtr(-best) + np.exp(-(best**2) / 2) / np.pi * np.sum(steps - (best**2 / 4 - 1) * steps**3 / 6)
    return BestCut(float(cuts[statistics.argmax()]), best, float(np.clip(p, 0, 1)), cuts, statistics)
