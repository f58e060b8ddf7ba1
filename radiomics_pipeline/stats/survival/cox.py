"""Cox regression by Newton's method, with Firth's correction where the likelihood rises for ever."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from radiomics_pipeline.stats.columns import finite, standardise
from radiomics_pipeline.stats.estimate import Z95
from radiomics_pipeline.stats.regression.covariance import VAGUE_VARIANCE
from radiomics_pipeline.stats.regression.likelihood import MAX_HALVINGS, MAX_STEPS, TOLERANCE, TRIAL_STEPS
from radiomics_pipeline.stats.regression.logistic import OddsRatios, aliased_columns, scaled_design
from radiomics_pipeline.stats.regression.shrinkage import ridge_mode
from radiomics_pipeline.stats.survival.firth import firth_limits, is_monotone, maximise_firth
from radiomics_pipeline.stats.survival.partial_likelihood import PartialLikelihood, Ties

# A column whose variance within the risk sets is this small a share of its square differs by rounding error.
_ROUNDING = 1e-12
# A fit whose scores lie further apart than this is checked for a likelihood that rises for ever.
_WIDEST_PLAIN_SCORE = 20.0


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
        beta, converged = _climb(likelihood, z, offset, np.zeros(x.shape[1]), TRIAL_STEPS)
        # Far along an endless rise, the gradient can be rounded to 0 and pass for convergence.
        if (not converged or np.ptp(z @ beta) > _WIDEST_PLAIN_SCORE) and (firth := is_monotone(likelihood, z)):
            beta = maximise_firth(likelihood, z, offset, np.zeros(len(beta)))
        elif not converged:
            beta, _ = _climb(likelihood, z, offset, beta, MAX_STEPS)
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
            low, high, p[column] = firth_limits(likelihood, z, fit.coefficients / units, column, errors[column] / unit)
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


def _climb(
    likelihood: PartialLikelihood, z: np.ndarray, offset: np.ndarray, beta: np.ndarray, steps: int
) -> tuple[np.ndarray, bool]:
    """The coefficients after at most so many of Newton's steps, and whether they converged."""
    sets = likelihood.at(offset + z @ beta)
    for _ in range(steps):
        try:
            step = np.linalg.solve(sets.information(z), sets.residuals @ z)
        except np.linalg.LinAlgError:
            break
        change, height = (np.abs(z @ step) / (1 + np.abs(sets.score))).max(), sets.log_likelihood
        for _ in range(MAX_HALVINGS):
            trial = likelihood.at(offset + z @ (beta + step))
            if trial.log_likelihood >= height - 1e-12 * (1 + abs(height)):
                break
            step /= 2
        else:
            break
        beta, sets = beta + step, trial
        if change < TOLERANCE:
            return beta, True
    return beta, False
