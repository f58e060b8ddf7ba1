"""Cox regression by Newton's method, with Firth's correction where the likelihood rises for ever."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import chdtrc, ndtr

from radiomics_pipeline.stats.columns import finite, standardise
from radiomics_pipeline.stats.estimate import Z95
from radiomics_pipeline.stats.regression.covariance import VAGUE_VARIANCE
from radiomics_pipeline.stats.regression.likelihood import MAX_HALVINGS, MAX_STEPS, TOLERANCE, TRIAL_STEPS, separable
from radiomics_pipeline.stats.regression.logistic import (
    MAX_PROFILE_STEPS,
    OddsRatios,
    aliased_columns,
    scaled_design,
)
from radiomics_pipeline.stats.regression.shrinkage import ridge_mode
from radiomics_pipeline.stats.survival.partial_likelihood import PartialLikelihood, RiskSets, Ties

# A column whose variance within the risk sets is this small a share of its square differs by rounding error.
_ROUNDING = 1e-12
# Firth's likelihood is not concave, so a step moves no row's score by more than this many times 1 + its size.
_LONGEST_FIRTH_STEP = 5.0


@dataclass(frozen=True)
class CoxFit:
    """Log hazard ratios. `log_likelihood` includes no penalty, and `ridge` holds the penalties if there were any."""

    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    firth: bool = False
    ridge: np.ndarray | None = None


def fit_cox(
    x: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    *,
    ties: Ties = "efron",
    offset: np.ndarray | None = None,
    ridge: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> CoxFit:
    """Fit `x`, which may have no columns. The coefficients are always finite.

    `ridge` holds a positive penalty for each column: the precision of a normal prior on its coefficient. Columns that
    are aliased among the patients at risk get a vague one. Given each row's patient in `groups`, the covariance is the
    robust one.
    """
    x, likelihood = finite(x), PartialLikelihood(time, event, ties)
    offset = np.zeros(len(x)) if offset is None else finite(offset)
    if not x.shape[1]:
        return CoxFit(np.empty(0), np.empty((0, 0)), likelihood.at(offset).log_likelihood)
    ever_at_risk = likelihood.events_seen > 0
    if ridge is None and (not ever_at_risk.any() or aliased_columns(x[ever_at_risk]).any()):
        ridge = np.nan_to_num(standardise(x)[2], posinf=1.0) ** 2 / VAGUE_VARIANCE
    firth = False
    if ridge is not None:
        beta, covariance, height = ridge_mode(x, likelihood, ridge, offset)
    else:
        z, units = _rescaled(x)
        beta, converged = _climb(likelihood, z, offset, np.zeros(x.shape[1]), steps=TRIAL_STEPS)
        if not converged:
            firth = _is_monotone(likelihood, z)
            beta, _ = _climb(likelihood, z, offset, np.zeros(len(beta)) if firth else beta, firth=firth)
        sets = likelihood.at(offset + z @ beta)
        covariance = np.linalg.inv(sets.information(z)) * np.outer(units, units)
        beta, height = beta * units, sets.log_likelihood
    if groups is not None:
        centred = x - x.mean(axis=0)
        influence = patient_sums(likelihood.at(offset + centred @ beta).score_residuals(centred), groups) @ covariance
        covariance = influence.T @ influence
    return CoxFit(beta, covariance, height, firth, ridge)


def hazard_ratios(fit: CoxFit, x: np.ndarray, time: np.ndarray, event: np.ndarray) -> OddsRatios:
    """Return Wald's limits and p; under Firth's correction, those of Efron's profile penalised likelihood."""
    errors = np.sqrt(np.diag(fit.covariance))
    lower, upper = fit.coefficients - Z95 * errors, fit.coefficients + Z95 * errors
    p = 2 * ndtr(-np.abs(fit.coefficients) / errors)
    if fit.firth:
        likelihood, (z, units) = PartialLikelihood(time, event), _rescaled(x)
        for column, unit in enumerate(units):
            low, high, p[column] = _profile(likelihood, z, fit.coefficients / units, column, errors[column] / unit)
            lower[column], upper[column] = low * unit, high * unit
    with np.errstate(over="ignore"):
        return OddsRatios(np.exp(fit.coefficients), np.exp(lower), np.exp(upper), p)


def score_tests(x: np.ndarray, likelihood: PartialLikelihood) -> tuple[np.ndarray, np.ndarray]:
    """Return the z and two-sided p of each column alone. One that is constant among those at risk gives 0 and 1."""
    z, sets = standardise(finite(x))[0], likelihood.at(np.zeros(len(x)))
    means, squares = sets.means(z), np.einsum("i,ij,ij->j", sets.expected, z, z)
    variance = squares - np.einsum("ij,ij->j", means, means)
    varies = variance > _ROUNDING * squares
    statistic = np.where(varies, sets.residuals @ z / np.sqrt(np.where(varies, variance, 1)), 0)
    return statistic, 2 * ndtr(-np.abs(statistic))


def patient_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Sum [rows, columns] over each patient's rows."""
    patients = np.unique(groups, return_inverse=True)[1]
    sums = np.zeros((patients.max() + 1, values.shape[1]))
    np.add.at(sums, patients, values)
    return sums


def _rescaled(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns on one scale, and the factors that take their coefficients back."""
    design, unscale = scaled_design(x)
    return design[:, 1:], np.diag(unscale)[1:]


def _height(sets: RiskSets, z: np.ndarray, *, firth: bool) -> float:
    if not firth:
        return sets.log_likelihood
    sign, log_determinant = np.linalg.slogdet(sets.information(z))
    return sets.log_likelihood + log_determinant / 2 if sign > 0 else -np.inf


def _climb(
    likelihood: PartialLikelihood,
    z: np.ndarray,
    offset: np.ndarray,
    beta: np.ndarray,
    *,
    steps: int = MAX_STEPS,
    firth: bool = False,
    hold: int | None = None,
) -> tuple[np.ndarray, bool]:
    """The coefficients after Newton's steps, and whether they converged. Coefficient `hold` stays at its start."""
    free = np.arange(len(beta)) != hold
    sets = likelihood.at(offset + z @ beta)
    height = _height(sets, z, firth=firth)
    for _ in range(steps):
        gradient, information, step = sets.residuals @ z, sets.information(z), np.zeros(len(beta))
        try:
            if firth:
                gradient = gradient + _firth_gradient(sets, z, np.linalg.inv(information))
            step[free] = np.linalg.solve(information[np.ix_(free, free)], gradient[free])
        except np.linalg.LinAlgError:
            break
        change = (np.abs(z @ step) / (1 + np.abs(sets.score))).max()
        if firth and change > _LONGEST_FIRTH_STEP:
            step *= _LONGEST_FIRTH_STEP / change
        for _ in range(MAX_HALVINGS):
            trial = likelihood.at(offset + z @ (beta + step))
            if (reached := _height(trial, z, firth=firth)) >= height - 1e-12 * (1 + abs(height)):
                break
            step /= 2
        else:
            break
        beta, sets, height = beta + step, trial, reached
        if change < TOLERANCE:
            return beta, True
    return beta, False


def _firth_gradient(sets: RiskSets, z: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The gradient of half the information's log determinant, which sums third moments over the risk sets."""
    means, lengths = sets.means(z), np.sum((z @ covariance) * z, axis=1)
    pulled = means @ covariance
    by_row = sets.expected * lengths - 2 * np.sum(z * sets.shares(pulled), axis=1)
    by_event = 2 * np.sum(pulled * means, axis=1) - sets.means(lengths[:, None])[:, 0]
    return (by_row @ z + by_event @ means) / 2


def _is_monotone(likelihood: PartialLikelihood, z: np.ndarray) -> bool:
    """Whether some score puts every event at the top of its risk set. Comparing neighbours in time settles that."""
    leaders = z[likelihood.event_rows[likelihood.first_tied]]
    seen = likelihood.events_seen > 0
    behind = leaders[likelihood.time_of[likelihood.events_seen[seen] - 1]] - z[seen]
    leads = np.vstack([behind, -behind[likelihood.event[seen] == 1], leaders[:-1] - leaders[1:]])
    leads = leads[leads.any(axis=1)]
    return separable(leads, np.ones(len(leads)))


def _profile(
    likelihood: PartialLikelihood, z: np.ndarray, beta: np.ndarray, column: int, error: float
) -> tuple[float, float, float]:
    """One coefficient's 95% limits and p, from the penalised likelihood with the others at their best."""
    from scipy.optimize import brentq

    top, visited = _height(likelihood.at(z @ beta), z, firth=True), [beta]

    @cache
    def deviance(value: float) -> float:
        start = min(visited, key=lambda point: abs(point[column] - value)).copy()
        start[column] = value
        end, _ = _climb(likelihood, z, np.zeros(len(z)), start, firth=True, hold=column)
        visited.append(end)
        return 2 * (top - _height(likelihood.at(z @ end), z, firth=True))

    def limit(stride: float) -> float:
        inner = beta[column]
        for _ in range(MAX_PROFILE_STEPS):
            if deviance(inner + stride) > Z95**2:
                return brentq(lambda value: deviance(value) - Z95**2, inner, inner + stride, xtol=1e-7 * abs(stride))
            inner += stride
        return np.copysign(np.inf, stride)

    return limit(-error), limit(error), float(chdtrc(1, max(deviance(0.0), 0)))
