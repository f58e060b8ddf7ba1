"""Regression, under any likelihood, whose coefficients shrink as far as the data ask."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from radiomics_pipeline.stats.regression.logistic import LogisticFit
from radiomics_pipeline.stats.regression.shrinkable import Likelihood, LogisticLikelihood
from radiomics_pipeline.stats.regression.truncation import positive_means

# The prior is Student's t: weak columns shrink together as in ridge, and a few strong ones escape as in the LASSO.
FREEDOM = 3.0
# The prior's scale is learned, starting from this variance of the score, shared among the columns.
FIRST_VARIANCE = 1.0
# Priors for the intercept (flat) and for the slope of a score that is already in log-odds or log hazards.
# Several scores tell much the same, so they share the slope's mean.
INTERCEPT_VARIANCE = np.inf
SLOPE_MEAN, SLOPE_VARIANCE = 1.0, 1.0
# A fit that has shrunk itself should have a slope near 1. A looser prior would shrink twice for the same weakness.
RECALIBRATION_VARIANCE = 0.1
MOST_STEPS = 200
TOLERANCE = 1e-4
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Shrunk:
    """A fitted model: a coefficient for each standardised column, and a slope for each ready score."""

    intercept: float
    coefficients: np.ndarray
    slopes: np.ndarray
    prior_variances: np.ndarray  # of the slopes, then of the coefficients

    def centred_log_odds(self, z: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Each row's score without the intercept. `z` is [rows, columns], and `scores` [rows, scores]."""
        return z @ self.coefficients + scores @ self.slopes


def fit_shrunk(
    z: np.ndarray, scores: np.ndarray, likelihood: Likelihood, *, slope_variance: float = SLOPE_VARIANCE
) -> Shrunk:
    """`z` has centred columns on one scale, or none. `scores` is [rows, scores], and may have no columns either.

    Each score gets a slope above 0, which is near 0 if it is useless.
    """
    design, intercepts = likelihood.design(np.hstack([scores, z])), likelihood.null_intercepts()
    first = len(intercepts)
    sloped, shrunk = slice(first, first + scores.shape[1]), slice(first + scores.shape[1], None)
    expected = np.full(scores.shape[1], SLOPE_MEAN / max(scores.shape[1], 1))
    share = FIRST_VARIANCE / max(z.shape[1], 1)
    scale = share
    variances = np.repeat([INTERCEPT_VARIANCE, slope_variance, share], [first, scores.shape[1], z.shape[1]])
    beta = np.r_[intercepts, np.zeros(design.shape[1] - first)]
    for _ in range(MOST_STEPS):
        earlier = beta
        beta, root = _step(design, likelihood, scores @ expected, beta, variances)
        if np.abs(beta - earlier).max(initial=0) < TOLERANCE:
            break
        # Variational EM, with one column's worth of belief in the first scale.
        variances[shrunk] = (FREEDOM * scale + beta[shrunk] ** 2 + np.vecdot(root, root)[shrunk]) / (FREEDOM + 1)
        scale = (z.shape[1] + 1) / (np.sum(1 / variances[shrunk]) + 1 / share)

    slopes, priors = positive_means(expected + beta[sloped], root[sloped] @ root[sloped].T), variances[first:]
    design, beta, variances = np.delete(design, sloped, axis=1), np.delete(beta, sloped), np.delete(variances, sloped)
    for _ in range(MOST_STEPS):
        earlier = beta
        beta, _ = _step(design, likelihood, scores @ slopes, beta, variances)
        if np.abs(beta - earlier).max(initial=0) < TOLERANCE:
            break
    intercept = likelihood.saved_intercept(z @ beta[first:] + scores @ slopes, beta[:first])
    return Shrunk(intercept, beta[first:], slopes, priors)


def recalibrate(fit: Shrunk, z: np.ndarray, scores: np.ndarray, likelihood: Likelihood, folds: np.ndarray) -> Shrunk:
    """Return the fit, scaled by the slope that such a fit has in rows that it did not see."""
    held_out = np.zeros(len(z))
    for held in (folds == fold for fold in np.unique(folds)):
        centred = z - z[~held].mean(axis=0)
        without = fit_shrunk(centred[~held], scores[~held], likelihood.take(~held))
        held_out[held] = without.centred_log_odds(centred[held], scores[held])
    (factor,) = fit_shrunk(z[:, :0], held_out[:, None], likelihood, slope_variance=RECALIBRATION_VARIANCE).slopes
    intercept = likelihood.saved_intercept(factor * fit.centred_log_odds(z, scores))
    return Shrunk(intercept, factor * fit.coefficients, factor * fit.slopes, fit.prior_variances)


def regress_shrunk(z: np.ndarray, scores: np.ndarray, likelihood: Likelihood, folds: np.ndarray | None) -> Shrunk:
    """Return what `fit_shrunk` does, recalibrated on the `folds` if there are any."""
    fit = fit_shrunk(z, scores, likelihood)
    return fit if folds is None else recalibrate(fit, z, scores, likelihood, folds)


def ridge_mode(
    x: np.ndarray, likelihood: Likelihood, penalties: np.ndarray, offset: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Fit under normal priors about 0, whose precisions are the positive `penalties`.

    Return the posterior mode of the intercepts and coefficients, its covariance, and the log-likelihood there.
    """
    means, scales = x.mean(axis=0), np.sqrt(penalties)
    design, intercepts = likelihood.design((x - means) / scales), likelihood.null_intercepts()
    first, offset = len(intercepts), np.zeros(len(x)) if offset is None else offset
    variances = np.repeat([INTERCEPT_VARIANCE, 1.0], [first, len(scales)])
    beta = np.r_[intercepts, np.zeros(len(scales))]
    for _ in range(MOST_STEPS):
        earlier = beta
        beta, _ = _step(design, likelihood, offset, beta, variances)
        if np.abs(design @ (beta - earlier)).max() < TOLERANCE:
            break
    unscale = np.diag(np.r_[np.ones(first), 1 / scales])
    unscale[:first, first:] = -means / scales
    covariance = np.linalg.inv(likelihood.derivatives(design, offset, beta)[1] + np.diag(1 / variances))
    return unscale @ beta, unscale @ covariance @ unscale.T, -likelihood.loss(design, offset, beta)


def fit_ridge(x: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> LogisticFit:
    """Return the `ridge_mode` of a logistic regression."""
    beta, covariance, height = ridge_mode(x, LogisticLikelihood(y), penalties)
    return LogisticFit(float(beta[0]), beta[1:], covariance, height, firth=False)


def _step(
    design: np.ndarray, likelihood: Likelihood, offset: np.ndarray, beta: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One Newton step under normal priors about 0, and R such that R R' is the coefficients' posterior covariance."""

    def loss(trial: np.ndarray) -> float:
        return likelihood.loss(design, offset, trial) + float(np.sum(trial**2 / variances) / 2)

    gradient, information = likelihood.derivatives(design, offset, beta)
    root = _inverse_root(information + np.diag(1 / variances))
    step = root @ ((gradient - beta / variances) @ root)
    # The last step gains less than the loss's rounding error, which must not decide whether it is halved.
    before = loss(beta)
    while loss(beta + step) > before + _ROUNDING * abs(before):
        step /= 2
    return beta + step, root


def _inverse_root(precision: np.ndarray) -> np.ndarray:
    """By Cholesky's factor, in a quarter of the time that a whole inverse takes."""
    if not precision.size:
        return precision
    factor, failed = dpotrf(precision.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The information is singular.")
    return np.asarray(dtrtri(factor, overwrite_c=True)[0])
