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
from radiomics_pipeline.stats.regression.lasso.inner_product import dot
from radiomics_pipeline.stats.regression.lasso.solver import (
    LARGEST_PRODUCT,
    LEAST_WEIGHT,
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
    # For each block: the hazard of the blocks before, its own, and the factor by which it changed their scale.
    sums: np.ndarray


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
        hazard, share, weight = np.empty((3, len(order)))
        sums = np.empty((len(sizes), 3))
        self._sets = _RiskSets(order, starts, died[starts[:-1]], leaving, hazard, share, weight, sums)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.time[rows], self.event[rows], self.ties)

    def empty_model(self) -> tuple[np.ndarray, np.ndarray]:
        """No intercepts, and the martingale residuals."""
        error = np.zeros(len(self.time))
        _loss(self._sets, error)
        _fill_residuals(self._sets, error)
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
        kept = np.flatnonzero(~held_out)
        training, tested = self[kept], np.flatnonzero(held_out)
        saturated = self._saturated_loss() - training._saturated_loss()
        margin = -math.log(LEAST_RISK)

        def deviance(intercepts: np.ndarray, coefficients: np.ndarray) -> float:
            used = np.flatnonzero(coefficients != 0)
            scores = x[:, used] @ coefficients[used]
            fitted = scores[kept]
            # A wild held-out value would outweigh every other row, and leave none of their digits.
            scores[tested] = np.minimum(np.maximum(scores[tested], fitted.min() - margin), fitted.max() + margin)
            loss = _loss(self._sets, scores) - _loss(training._sets, fitted)
            return float(2 * (loss - saturated) / len(tested))

        return deviance

    def _saturated_loss(self) -> float:
        """Minus the log partial likelihood that no model can beat, which is 0 unless deaths tie."""
        deaths = np.diff(self._sets.starts)[self._sets.died]
        return float(gammaln(deaths + 1).sum() if self.ties == "efron" else deaths @ np.log(deaths))


@kernel
def _loss(sets: _RiskSets, scores: np.ndarray) -> float:
    """Minus the log partial likelihood. Hazards are relative to the highest so far, so that none overflows."""
    order, starts, died, leaving, hazard, _, _, sums = sets
    loss, product, highest, survivors = 0.0, 1.0, -math.inf, 0.0
    for b in range(len(died)):
        first, end = starts[b], starts[b + 1]
        before = highest
        for i in range(first, end):
            highest = max(highest, scores[order[i]])
        rescaling = 1.0 if highest == before else math.exp(before - highest)
        survivors *= rescaling
        block = 0.0
        for i in range(first, end):
            hazard[i] = math.exp(max(scores[order[i]] - highest, LEAST_LOG_HAZARD))
            block += hazard[i]
        if died[b]:
            for i in range(first, end):
                loss += highest - scores[order[i]]
                product *= survivors + (1 - (i - first) * leaving[b]) * block
                if not 1 / LARGEST_PRODUCT < product < LARGEST_PRODUCT:
                    loss, product = loss + math.log(product), 1.0
        sums[b, 0], sums[b, 1], sums[b, 2] = survivors, block, rescaling
        survivors += block
    return loss + math.log(product)


@kernel
def _fill_residuals(sets: _RiskSets, error: np.ndarray) -> None:
    """The martingale residuals at the scores of the last `_loss`.

    `sets.share` and `sets.weight` receive what `_newton_target` needs: at a block's first row for the block as a
    whole, and at its others for that row within it.
    """
    order, starts, died, leaving, hazard, share, weight, sums = sets
    baseline = 0.0
    for b in range(len(died) - 1, -1, -1):
        first, end = starts[b], starts[b + 1]
        survivors, block, rescaling = sums[b, 0], sums[b, 1], sums[b, 2]
        share[first] = block / (survivors + block)
        between, own, status = baseline * survivors * share[first], baseline, 0.0
        if died[b]:
            status = 1.0
            for k in range(end - first):
                left = 1 - k * leaving[b]
                step = 1 / (survivors + left * block)
                baseline += step
                own += left * step
                between += left * block * survivors * step * step
        weight[first], error[order[first]] = between, status - hazard[first] * own
        so_far = hazard[first]
        for i in range(first + 1, end):
            so_far += hazard[i]
            share[i] = hazard[i] / so_far
            weight[i], error[order[i]] = hazard[i] * own * (1 - share[i]), status - hazard[i] * own
        baseline *= rescaling


@kernel
def _evaluate(
    sets: _RiskSets, z: np.ndarray, columns: np.ndarray, beta: np.ndarray, intercepts: np.ndarray, error: np.ndarray
) -> tuple[float, float]:
    fill_scores(error, z, columns, beta, 0.0)
    loss = _loss(sets, error)
    _fill_residuals(sets, error)
    return loss, 0.0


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
