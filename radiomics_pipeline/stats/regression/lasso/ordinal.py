"""The proportional-odds likelihood, for the LASSO of an ordered outcome.

A level's probability is expit(u) - expit(v), where u and v are the score plus the intercepts of that level and the
next. That equals expit(u) expit(-v) (1 - exp(v - u)): two binomial terms, and one of the intercepts' gap alone.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from radiomics_pipeline.stats.columns import finite
from radiomics_pipeline.stats.regression.lasso.family import LEAST_RISK, Family
from radiomics_pipeline.stats.regression.lasso.inner_product import dot
from radiomics_pipeline.stats.regression.lasso.solver import (
    LARGEST_PRODUCT,
    LEAST_WEIGHT,
    add,
    fill_scores,
    kernel,
    least_squares_lasso,
    minimise,
)


class _Levels(NamedTuple):
    """Each row's rank among the levels that occur, and each level's count. The rest is filled by each pass."""

    rank: np.ndarray
    counts: np.ndarray
    # The fitted chances of falling below the row's level, and above it.
    below: np.ndarray
    above: np.ndarray
    # The slope of one row's log-likelihood in the gap between its level's two intercepts.
    gap_slope: np.ndarray


class ProportionalOdds(Family):
    """`level` orders the rows. Each level that occurs but the lowest has an intercept, for "this level or more"."""

    def __init__(self, level: np.ndarray) -> None:
        self.level = finite(level)
        _, rank, counts = np.unique(self.level, return_inverse=True, return_counts=True)
        self._levels = _Levels(rank, counts, np.empty(len(rank)), np.empty(len(rank)), np.zeros(len(counts)))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.level[rows])

    def empty_model(self) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds of each level or more, and the share of rows below each row less the share above it."""
        rank, counts = self._levels.rank, self._levels.counts
        above = (len(rank) - counts.cumsum()) / len(rank)
        below = (counts.cumsum() - counts) / len(rank)
        return logit(above[:-1]), (below - above)[rank]

    def minimise(
        self,
        z: np.ndarray,
        columns: np.ndarray,
        beta: np.ndarray,
        intercepts: np.ndarray,
        error: np.ndarray,
        penalty: float,
        tolerance: float,
    ) -> None:
        """Solve at one lambda."""
        if (intercepts[1:] >= intercepts[:-1]).any():  # A start that was guessed from the path may be no model.
            intercepts[:] = self.empty_model()[0]
        _minimise(self._levels, z, columns, beta, intercepts, error, penalty, tolerance)

    def held_out_deviance(self, x: np.ndarray, held_out: np.ndarray) -> Callable[[np.ndarray, np.ndarray], float]:
        """Twice the mean log-loss. A level that no training row has costs every model the same."""
        test, level, occurring = x[held_out], self.level[held_out], np.unique(self.level[~held_out])
        own_and_next = np.array([occurring.searchsorted(level), occurring.searchsorted(level, side="right")])
        padded = np.r_[np.inf, np.zeros(len(occurring) - 1), -np.inf]

        def deviance(intercepts: np.ndarray, coefficients: np.ndarray) -> float:
            padded[1:-1] = intercepts
            at_least, more = expit(padded[own_and_next] + test @ coefficients)
            return float(-2 * np.log((at_least - more).clip(LEAST_RISK, 1 - LEAST_RISK)).mean())

        return deviance


@kernel
def _mistake(margin: float) -> tuple[float, float]:
    """The chance of the side that was not seen, and a factor, given the log-odds of the side that was.

    The log-loss is the factor's logarithm, plus the size of a negative `margin`.
    """
    odds = math.exp(-abs(margin))
    return (odds if margin > 0 else 1.0) / (1 + odds), 1 + odds


@kernel
def _evaluate(
    levels: _Levels, z: np.ndarray, columns: np.ndarray, beta: np.ndarray, intercepts: np.ndarray, error: np.ndarray
) -> tuple[float, float]:
    rank, counts, below, above, gap_slope = levels
    top = len(intercepts)
    fill_scores(error, z, columns, beta, 0.0)
    loss, slopes = 0.0, np.empty(top + 1)
    slopes[0] = slopes[top] = 0.0
    # Intercepts out of order make the loss NaN, and so the step is halved.
    for k in range(1, top):
        gap = intercepts[k - 1] - intercepts[k]
        gap_slope[k] = 1 / math.expm1(gap)
        loss -= counts[k] * math.log(-math.expm1(-gap))
        slopes[k] = -counts[k] * gap_slope[k]
        slopes[k - 1] += counts[k] * gap_slope[k]
    product = 1.0
    for i in range(len(rank)):
        k = rank[i]
        below[i] = above[i] = 0.0
        if k > 0:
            below[i], factor = _mistake(intercepts[k - 1] + error[i])
            slopes[k - 1] += below[i]
            loss, product = loss + max(-intercepts[k - 1] - error[i], 0.0), product * factor
        if k < top:
            above[i], factor = _mistake(-intercepts[k] - error[i])
            slopes[k] -= above[i]
            loss, product = loss + max(intercepts[k] + error[i], 0.0), product * factor
        if product > LARGEST_PRODUCT:
            loss, product = loss + math.log(product), 1.0
        error[i] = below[i] - above[i]
    steepest = 0.0
    for k in range(top):
        steepest = max(steepest, abs(slopes[k]))
    return loss + math.log(product), steepest


@kernel
def _squares(levels: _Levels, error: np.ndarray, root: np.ndarray, residual: np.ndarray, design: np.ndarray) -> None:
    """Write the quadratic model as least squares, with a square for each row and then one for each gap.

    `design` receives the intercepts' columns, and `root` what each row of any other column is multiplied by.
    """
    rank, counts, below, above, gap_slope = levels
    n, top = len(rank), len(design)
    weights, pulls = np.empty(top + 1), np.empty(top + 1)
    for k in range(top + 1):
        pulls[k] = counts[k] * gap_slope[k]
        weights[k] = pulls[k] * (1 + gap_slope[k])
    for k in range(top):
        for i in range(len(residual)):
            design[k, i] = 0.0
    for i in range(n):
        k = rank[i]
        own = max(below[i] * (1 - below[i]), LEAST_WEIGHT) if k > 0 else 0.0
        following = max(above[i] * (1 - above[i]), LEAST_WEIGHT) if k < top else 0.0
        root[i] = math.sqrt(own + following)
        residual[i] = error[i] / root[i]
        if k > 0:
            design[k - 1, i] = own / root[i]
        if k < top:
            design[k, i] = following / root[i]
        share = own / (own + following)
        weights[k] += share * following
        pulls[k] += below[i] - share * error[i]
    for k in range(1, top):
        design[k - 1, n + k - 1] = math.sqrt(weights[k])
        design[k, n + k - 1] = -math.sqrt(weights[k])
        residual[n + k - 1] = pulls[k] / math.sqrt(weights[k])


@kernel
def _newton_target(
    levels: _Levels,
    z: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    shifts: np.ndarray,
    error: np.ndarray,
    penalty: float,
    tolerance: float,
) -> None:
    n, top = len(error), len(shifts)
    size = n + top - 1
    root, residual, design = np.empty(n), np.empty(size), np.empty((top, size))
    _squares(levels, error, root, residual, design)
    # Columns made orthogonal to the intercepts' own, by Gram and Schmidt, leave the intercepts out of the descent.
    overlaps, norms = np.empty((top, top)), np.empty(top)
    for k in range(top):
        for earlier in range(k):
            overlaps[earlier, k] = dot(design[earlier], design[k]) / norms[earlier]
            add(design[k], -overlaps[earlier, k], design[earlier])
        norms[k] = dot(design[k], design[k])
    a, means = np.empty((len(columns), size)), np.empty((top, len(columns)))
    for j in range(len(columns)):
        column = z[columns[j]]
        for i in range(n):
            a[j, i] = root[i] * column[i]
        for i in range(n, size):
            a[j, i] = 0.0
        for k in range(top):
            means[k, j] = dot(design[k], a[j]) / norms[k]
            add(a[j], -means[k, j], design[k])
    for k in range(top):
        shifts[k] = dot(design[k], residual) / norms[k] + dot(means[k], beta)
    least_squares_lasso(a, residual, beta, penalty, tolerance)
    for k in range(top - 1, -1, -1):
        shifts[k] -= dot(means[k], beta)
        for later in range(k + 1, top):
            shifts[k] -= overlaps[k, later] * shifts[later]


@kernel
def _minimise(
    outcome: _Levels,
    z: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    intercepts: np.ndarray,
    error: np.ndarray,
    penalty: float,
    tolerance: float,
) -> None:
    minimise(_evaluate, _newton_target, outcome, z, columns, beta, intercepts, error, penalty, tolerance)
