"""Cox's partial likelihood, for the LASSO of a survival outcome.

The rows are walked from the last time to the first, so that each risk set is the one before with a block of rows
added. A block is the deaths at one time, or the censorings between two such times. Every pass is linear in the rows.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.regression.lasso.family import LEAST_RISK, Family
from radiomics_pipeline.stats.regression.lasso.solver import (
    LEAST_WEIGHT,
    dot,
    fill_scores,
    kernel,
    least_squares_lasso,
    minimise,
)

# A hazard this far below the highest in its risk set, in logarithms, counts for nothing but must not become 0.
LEAST_LOG_HAZARD = -300.0


class _RiskSets(NamedTuple):
    """Block b is the rows `order[starts[b]:starts[b + 1]]`. The arrays from `hazard` on are filled by each pass."""

    order: np.ndarray
    starts: np.ndarray
    died: np.ndarray
    # The part of a block that leaves the risk set with each of its deaths: 1 / deaths for Efron, 0 for Breslow.
    leaving: np.ndarray
    hazard: np.ndarray
    share: np.ndarray
    weight: np.ndarray


class Cox(Family):
    """`event` is 1 for a death at `time` and 0 for a censoring. The model has no intercept."""

    def __init__(self, time: np.ndarray, event: np.ndarray, ties: Literal["efron", "breslow"] = "efron") -> None:
        self.time, self.event, self.ties = finite(time), binary(event), ties
        order = np.lexsort((self.event, -self.time))
        died = self.event[order] == 1
        changes = (died[1:] != died[:-1]) | (died[1:] & (np.diff(self.time[order]) != 0))
        starts = np.flatnonzero(np.r_[True, changes, True])
        sizes = np.diff(starts)
        leaving = 1 / sizes if ties == "efron" else np.zeros(len(sizes))
        self._sets = _RiskSets(order, starts, died[starts[:-1]], leaving, *np.empty((3, len(order))))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.time[rows], self.event[rows], self.ties)

    def empty_model(self) -> tuple[np.ndarray, np.ndarray]:
        """No intercepts, and the martingale residuals."""
        error = np.zeros(len(self.time))
        _partial_likelihood(self._sets, error)
        return np.empty(0), error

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
        _minimise(self._sets, z, columns, beta, intercepts, error, penalty, tolerance)

    def held_out_deviance(self, x: np.ndarray, held_out: np.ndarray) -> Callable[[np.ndarray, np.ndarray], float]:
        """The deviance of all rows less that of the training rows, after Verweij and van Houwelingen."""
        kept = ~held_out
        training, count = self[kept], int(held_out.sum())
        saturated = self._saturated_loss() - training._saturated_loss()
        margin = -math.log(LEAST_RISK)

        def deviance(intercepts: np.ndarray, coefficients: np.ndarray) -> float:
            used = np.flatnonzero(coefficients != 0)
            scores = x[:, used] @ coefficients[used]
            fitted = scores[kept]
            # A wild held-out value would outweigh every other row, and leave none of their digits.
            scores = scores.clip(fitted.min() - margin, fitted.max() + margin)
            loss = _partial_likelihood(self._sets, scores) - _partial_likelihood(training._sets, fitted)
            return float(2 * (loss - saturated) / count)

        return deviance

    def _saturated_loss(self) -> float:
        """Minus the log partial likelihood that no model can beat, which is 0 unless deaths tie."""
        deaths = np.diff(self._sets.starts)[self._sets.died]
        return float(gammaln(deaths + 1).sum() if self.ties == "efron" else deaths @ np.log(deaths))


@kernel
def _partial_likelihood(sets: _RiskSets, scores: np.ndarray) -> float:
    """Minus the log partial likelihood. The `scores` are replaced by the martingale residuals.

    Hazards are relative to the highest so far, so none overflows. `sets.share` and `sets.weight` receive what
    `_newton_target` needs: at a block's first row for the block as a whole, and at its others for that row within it.
    """
    order, starts, died, leaving, hazard, share, weight = sets
    blocks = len(died)
    rescaling, to_survivors, to_dying, spread = np.empty(blocks), np.empty(blocks), np.empty(blocks), np.empty(blocks)
    loss, highest, survivors = 0.0, -math.inf, 0.0
    for b in range(blocks):
        first, end = starts[b], starts[b + 1]
        before = highest
        for i in range(first, end):
            highest = max(highest, scores[order[i]])
        rescaling[b] = 1.0 if highest == before else math.exp(before - highest)
        survivors *= rescaling[b]
        block = 0.0
        for i in range(first, end):
            hazard[i] = math.exp(max(scores[order[i]] - highest, LEAST_LOG_HAZARD))
            share[i] = hazard[i] / (block + hazard[i])
            block += hazard[i]
        share[first] = block / (survivors + block)
        spread[b] = survivors * share[first]
        to_survivors[b] = to_dying[b] = weight[first] = 0.0
        if died[b]:
            for i in range(first, end):
                left = 1 - (i - first) * leaving[b]
                at_risk = survivors + left * block
                loss += math.log(at_risk) + (highest - scores[order[i]])
                to_survivors[b] += 1 / at_risk
                to_dying[b] += left / at_risk
                weight[first] += left * block * survivors / (at_risk * at_risk)
        survivors += block
    baseline = 0.0
    for b in range(blocks - 1, -1, -1):
        weight[starts[b]] += baseline * spread[b]
        for i in range(starts[b], starts[b + 1]):
            expected = hazard[i] * (baseline + to_dying[b])
            scores[order[i]] = (1.0 if died[b] else 0.0) - expected
            if i > starts[b]:
                weight[i] = expected * (1 - share[i])
        baseline = (baseline + to_survivors[b]) * rescaling[b]
    return loss


@kernel
def _evaluate(
    sets: _RiskSets, z: np.ndarray, columns: np.ndarray, beta: np.ndarray, intercepts: np.ndarray, error: np.ndarray
) -> tuple[float, float]:
    fill_scores(error, z, columns, beta, 0.0)
    return _partial_likelihood(sets, error), 0.0


@kernel
def _newton_target(
    sets: _RiskSets,
    z: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    shifts: np.ndarray,
    error: np.ndarray,
    penalty: float,
    tolerance: float,
) -> None:
    """The Hessian is a sum of variances over nested risk sets, which Welford's update turns into one square a row.

    Each square is that of a row less the mean of its block so far, or of a block's mean less that of the blocks
    before. So the step is Newton's own, at little more than the cost of a diagonal approximation.
    """
    order, starts, share = sets.order, sets.starts, sets.share
    n = len(error)
    root, residual = np.empty(n), np.empty(n)
    for i in range(n):
        root[i] = math.sqrt(max(sets.weight[i], LEAST_WEIGHT))
    total = 0.0
    for b in range(len(starts) - 1):
        first = starts[b]
        block = error[order[first]]
        for i in range(first + 1, starts[b + 1]):
            block += error[order[i]]
            residual[i] = (error[order[i]] - share[i] * block) / root[i]
        total += block
        residual[first] = (block - share[first] * total) / root[first]
    # A column at zero that is not pulled past the penalty sits this step out, which saves most of the work.
    a, moving, places = np.empty((len(columns), n)), np.empty(len(columns)), np.empty(len(columns), np.intp)
    count = 0
    for j in range(len(columns)):
        if beta[j] != 0.0 or abs(dot(z[columns[j]], error)) > penalty:
            _fill_deviations(a[count], z[columns[j]], sets, root)
            moving[count], places[count] = beta[j], j
            count += 1
    least_squares_lasso(a[:count], residual, moving[:count], penalty, tolerance)
    for j in range(count):
        beta[places[j]] = moving[j]


@kernel
def _fill_deviations(target: np.ndarray, column: np.ndarray, sets: _RiskSets, root: np.ndarray) -> None:
    order, starts, share = sets.order, sets.starts, sets.share
    mean = 0.0
    for b in range(len(starts) - 1):
        first = starts[b]
        block_mean = column[order[first]]
        for i in range(first + 1, starts[b + 1]):
            deviation = column[order[i]] - block_mean
            target[i] = root[i] * deviation
            block_mean += share[i] * deviation
        target[first] = root[first] * (block_mean - mean)
        mean += share[first] * (block_mean - mean)


@kernel
def _minimise(
    outcome: _RiskSets,
    z: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    intercepts: np.ndarray,
    error: np.ndarray,
    penalty: float,
    tolerance: float,
) -> None:
    minimise(_evaluate, _newton_target, outcome, z, columns, beta, intercepts, error, penalty, tolerance)
