"""Proportional odds: the log-odds of each level or more are that level's threshold, plus one score for all levels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from radiomics_pipeline.stats.columns import finite, standardise
from radiomics_pipeline.stats.ordinal.cumulative import CumulativeLogits

# Under separation, the prior SD of the log-odds between a column's two values, or else across two of its SDs.
WEAK_PRIOR_SD = 2.5
# A level that no row has counts as this many patients of the mean score, so that it stays possible.
ABSENT_LEVEL_WEIGHT = 0.5
# No data can leave a standardised coefficient this uncertain, unless they are separated.
_UNBOUNDED_VARIANCE = 1e8


@dataclass(frozen=True)
class OrdinalFit:
    """A fit, with a threshold for each level that occurs but the lowest. `covariance` has the thresholds first."""

    thresholds: np.ndarray  # where every column is 0
    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float  # without any penalty
    penalties: np.ndarray | None  # the precision of each coefficient's prior, if it had one

    @property
    def errors(self) -> np.ndarray:
        """The coefficients' standard errors."""
        return np.sqrt(np.diag(self.covariance))[len(self.thresholds) :]


def renumbered(level: np.ndarray) -> np.ndarray:
    """Return each row's place among the levels that occur."""
    return np.unique(finite(level), return_inverse=True)[1]


def joined_levels(level: np.ndarray, fewest: int) -> np.ndarray:
    """Join the rarest level to its smaller neighbour, until each has the `fewest` rows or only two are left.

    >>> joined_levels(np.array([0, 0, 0, 1, 2, 2, 4, 4]), 2).tolist()
    [0, 0, 0, 1, 1, 1, 2, 2]
    """
    level = renumbered(level)
    while len(counts := np.bincount(level)) > 2 and counts.min() < fewest:
        rarest = counts.argmin()
        below, _, above = np.r_[np.inf, counts, np.inf][rarest : rarest + 3]
        level = level - (level >= (rarest if below <= above else rarest + 1))
    return level


def null_thresholds(counts: np.ndarray) -> np.ndarray:
    """Return the log-odds of each level or more, but for the lowest, from the number of rows at each."""
    return np.asarray(logit(1 - np.cumsum(counts)[:-1] / counts.sum()))


def null_residuals(level: np.ndarray) -> np.ndarray:
    """Return the share of rows below each row, less the share above: the score's gradient without predictors."""
    level = renumbered(level)
    shares = np.bincount(level) / len(level)
    return (2 * np.cumsum(shares) - shares - 1)[level]


def fit_proportional_odds(x: np.ndarray, level: np.ndarray, penalties: np.ndarray | None = None) -> OrdinalFit:
    """Maximise the likelihood or, given positive `penalties`, the posterior under normal priors of those precisions.

    Separated data have no finite maximum, and get weak priors. `x` may have no columns, but no aliased ones.
    """
    x, level = finite(x), renumbered(level)
    z, means, scales = standardise(x) if x.size else (x, np.empty(0), np.empty(0))
    scales[np.isinf(scales)] = 1
    model, count = CumulativeLogits.of(level, z), level.max()
    precisions = np.r_[np.zeros(count), np.zeros(len(scales)) if penalties is None else penalties / scales**2]
    start = np.r_[null_thresholds(np.bincount(level)), np.zeros(len(scales))]
    parameters, converged = model.maximise(start, precisions)
    information = model.derivatives(parameters)[1] + np.diag(precisions)
    flat = np.linalg.eigvalsh(information).min(initial=1) < 1 / _UNBOUNDED_VARIANCE
    if penalties is None and (flat or not converged):
        return fit_proportional_odds(x, level, _weak_penalties(x))
    unscale = np.diag(np.r_[np.ones(count), 1 / scales])
    unscale[:count, count:] = -means / scales
    original, covariance = unscale @ parameters, unscale @ np.linalg.inv(information) @ unscale.T
    return OrdinalFit(original[:count], original[count:], covariance, model.log_likelihood(parameters), penalties)


def fit_thresholds(score: np.ndarray, level: np.ndarray, count: int) -> np.ndarray:
    """Return the falling thresholds of all `count` levels but the lowest, with the score as an offset."""
    score, level = finite(score), finite(level).astype(int)
    absent = np.setdiff1d(np.arange(count), level)
    weights = np.r_[np.ones(len(level)), np.full(len(absent), ABSENT_LEVEL_WEIGHT)]
    level, offset = np.r_[level, absent], np.r_[score, np.full(len(absent), score.mean())]
    model = CumulativeLogits.of(level, np.empty((len(level), 0)), offset=offset, weights=weights)
    # Each threshold starts amid the scores of the rows around it, since one wild score would mislead a mean.
    counts = np.bincount(level, weights)
    start = null_thresholds(counts) - np.quantile(score, np.cumsum(counts)[:-1] / counts.sum())
    return model.maximise(start)[0]


def _weak_penalties(x: np.ndarray) -> np.ndarray:
    two_valued = ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)
    spans = np.where(two_valued, np.ptp(x, axis=0), 2 * x.std(axis=0))
    return np.asarray((np.where(spans > 0, spans, 1) / WEAK_PRIOR_SD) ** 2)
