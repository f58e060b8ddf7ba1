"""Firth's correction of a Cox regression whose likelihood rises for ever (Heinze and Schemper, 2001).

It adds half the log determinant of the information to the log partial likelihood. `z` has columns on one scale.
"""

from functools import cache

import numpy as np
from scipy.special import chdtrc

from radiomics_pipeline.stats.estimate import Z95
from radiomics_pipeline.stats.regression.likelihood import MAX_STEPS, separable
from radiomics_pipeline.stats.regression.logistic import MAX_PROFILE_STEPS
from radiomics_pipeline.stats.survival.partial_likelihood import PartialLikelihood, RiskSets

# The penalised likelihood is not concave, so a step moves no row's score by more than this many times 1 + its size.
_LONGEST_STEP = 5.0
# The climb ends when a step promises less log-likelihood than this.
_LEAST_GAIN = 1e-12
# Stands for the deviance where the information has been lost to rounding.
_MOST_DEVIANCE = 1e6


def is_monotone(likelihood: PartialLikelihood, z: np.ndarray) -> bool:
    """Tell whether some score puts every event at the top of its risk set. Neighbours in time settle that."""
    leaders = z[likelihood.event_rows[likelihood.first_tied]]
    seen = likelihood.events_seen > 0
    behind = leaders[likelihood.time_of[likelihood.events_seen[seen] - 1]] - z[seen]
    leads = np.vstack([behind, -behind[likelihood.event[seen] == 1], leaders[:-1] - leaders[1:]])
    leads = leads[leads.any(axis=1)]
    return separable(leads, np.ones(len(leads)))


def maximise_firth(
    likelihood: PartialLikelihood, z: np.ndarray, offset: np.ndarray, beta: np.ndarray, *, hold: int | None = None
) -> np.ndarray:
    """Return the coefficients of greatest penalised likelihood, with coefficient `hold` kept at its start."""
    free = np.arange(len(beta)) != hold
    sets = likelihood.at(offset + z @ beta)
    if not free.any() or not np.isfinite(height := _height(sets, z)):
        return beta
    # The information leaves out the penalty's curvature, which BFGS updates learn on the way.
    inverse, gradient = np.linalg.inv(sets.information(z)[np.ix_(free, free)]), _gradient(sets, z)
    for _ in range(MAX_STEPS):
        step = np.zeros(len(beta))
        step[free] = inverse @ gradient[free]
        step /= max((np.abs(z @ step) / (1 + np.abs(sets.score))).max() / _LONGEST_STEP, 1)
        while gradient @ step > _LEAST_GAIN:
            trial = likelihood.at(offset + z @ (beta + step))
            if (reached := _height(trial, z)) > height:
                break
            step /= 2
        else:
            break
        earlier, gradient = gradient, _gradient(trial, z)
        beta, sets, height = beta + step, trial, reached
        moved, fall = step[free], (earlier - gradient)[free]
        if moved @ fall > 0:
            turn = np.eye(len(moved)) - np.outer(moved, fall) / (moved @ fall)
            inverse = turn @ inverse @ turn.T + np.outer(moved, moved) / (moved @ fall)
    return beta


def firth_limits(
    likelihood: PartialLikelihood, z: np.ndarray, beta: np.ndarray, column: int, error: float
) -> tuple[float, float, float]:
    """Return one coefficient's 95% limits and p, from the penalised likelihood with the others at their best."""
    from scipy.optimize import brentq

    top, visited = _height(likelihood.at(z @ beta), z), [beta]

    @cache
    def deviance(value: float) -> float:
        nearest = min(visited, key=lambda point: abs(point[column] - value))
        # Moving one coefficient alone can leave a narrow ridge, so the others may also move in proportion, or go.
        scaled = nearest * value / nearest[column] if nearest[column] * value > 0 else nearest
        starts = [np.where(np.arange(len(beta)) == column, value, point) for point in (nearest, scaled, 0 * beta)]
        start = max(starts, key=lambda point: _height(likelihood.at(z @ point), z))
        end = maximise_firth(likelihood, z, np.zeros(len(z)), start, hold=column)
        visited.append(end)
        return min(2 * (top - _height(likelihood.at(z @ end), z)), _MOST_DEVIANCE)

    def limit(stride: float) -> float:
        inner = beta[column]
        for _ in range(MAX_PROFILE_STEPS):
            if deviance(inner + stride) > Z95**2:
                return brentq(lambda value: deviance(value) - Z95**2, inner, inner + stride, xtol=1e-6 * abs(stride))
            inner, stride = inner + stride, 1.5 * stride
        return np.copysign(np.inf, stride)

    return limit(-error), limit(error), float(chdtrc(1, max(deviance(0.0), 0)))


def _height(sets: RiskSets, z: np.ndarray) -> float:
    try:
        return sets.log_likelihood + float(np.log(np.diag(np.linalg.cholesky(sets.information(z)))).sum())
    except np.linalg.LinAlgError:
        return -np.inf


def _gradient(sets: RiskSets, z: np.ndarray) -> np.ndarray:
    """The penalty's part of it sums third moments over the risk sets."""
    inverse_root = np.linalg.inv(np.linalg.cholesky(sets.information(z)))
    covariance = inverse_root.T @ inverse_root
    means, lengths = sets.means(z), np.sum((z @ covariance) * z, axis=1)
    pulled = means @ covariance
    by_row = sets.expected * lengths - 2 * np.sum(z * sets.shares(pulled), axis=1)
    by_event = 2 * np.sum(pulled * means, axis=1) - sets.means(lengths[:, None])[:, 0]
    return sets.residuals @ z + (by_row @ z + by_event @ means) / 2
