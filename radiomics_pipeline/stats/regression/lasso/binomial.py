"""The binomial likelihood, for the LASSO of a yes-or-no outcome."""

import math
from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.special import logit

from radiomics_pipeline.stats.columns import binary
from radiomics_pipeline.stats.regression.lasso.family import LEAST_RISK, Family
from radiomics_pipeline.stats.regression.lasso.inner_product import dot
from radiomics_pipeline.stats.regression.lasso.solver import (
    LEAST_WEIGHT,
    fill_scores,
    kernel,
    least_squares_lasso,
    minimise,
)

_LEAST_LOSS, _MOST_LOSS = -math.log1p(-LEAST_RISK), -math.log(LEAST_RISK)


class Binomial(Family):
    """`y` is 1 for the event and 0 for its absence."""

    def __init__(self, y: np.ndarray) -> None:
        self.y = np.ascontiguousarray(binary(y))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.y[rows])

    def empty_model(self) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds of the prevalence, and the outcome less the prevalence."""
        return np.array([logit(np.clip(self.y.mean(), LEAST_RISK, 1 - LEAST_RISK))]), self.y - self.y.mean()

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
        _minimise(self.y, z, columns, beta, intercepts, error, penalty, tolerance)

    def held_out_deviance(self, x: np.ndarray, held_out: np.ndarray) -> Callable[[np.ndarray, np.ndarray], float]:
        """Twice the mean log-loss."""
        test, against = np.asfortranarray(x[held_out]), 1 - 2 * self.y[held_out]

        def deviance(intercepts: np.ndarray, coefficients: np.ndarray) -> float:
            losses = np.logaddexp(0, against * (intercepts[0] + test @ coefficients))
            return 2 * float(np.minimum(np.maximum(losses, _LEAST_LOSS), _MOST_LOSS).sum()) / len(losses)

        return deviance


@kernel
def _evaluate(
    y: np.ndarray, z: np.ndarray, columns: np.ndarray, beta: np.ndarray, intercepts: np.ndarray, error: np.ndarray
) -> tuple[float, float]:
    fill_scores(error, z, columns, beta, intercepts[0])
    loss = 0.0
    for i in range(len(y)):
        sign = 2 * y[i] - 1
        margin = sign * error[i]
        odds = math.exp(-abs(margin))
        loss += math.log(1 + odds) + max(-margin, 0.0)
        error[i] = sign * (odds if margin > 0 else 1.0) / (1 + odds)
    total = 0.0
    for i in range(len(y)):
        total += error[i]
    return loss, abs(total)


@kernel
def _newton_target(
    y: np.ndarray,
    z: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    shifts: np.ndarray,
    error: np.ndarray,
    penalty: float,
    tolerance: float,
) -> None:
    n = len(error)
    weight, root, residual = np.empty(n), np.empty(n), np.empty(n)
    total_error = 0.0
    for i in range(n):
        weight[i] = max(abs(error[i]) * (1 - abs(error[i])), LEAST_WEIGHT)
        root[i] = math.sqrt(weight[i])
        residual[i] = error[i] / root[i]
        total_error += error[i]
    total_weight = dot(root, root)
    # Columns centred on their weighted means leave the intercept out of the descent.
    a, means = np.empty((len(columns), n)), np.empty(len(columns))
    for j in range(len(columns)):
        column = z[columns[j]]
        mean = means[j] = dot(weight, column) / total_weight
        for i in range(n):
            a[j, i] = root[i] * (column[i] - mean)
    before = dot(means, beta)
    least_squares_lasso(a, residual, beta, penalty, tolerance)
    shifts[0] = total_error / total_weight + before - dot(means, beta)


@kernel
def _minimise(
    outcome: np.ndarray,
    z: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    intercepts: np.ndarray,
    error: np.ndarray,
    penalty: float,
    tolerance: float,
) -> None:
    minimise(_evaluate, _newton_target, outcome, z, columns, beta, intercepts, error, penalty, tolerance)
