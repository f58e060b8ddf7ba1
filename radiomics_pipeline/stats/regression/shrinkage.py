"""Logistic regression whose coefficients shrink as far as the data ask."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from radiomics_pipeline.stats.regression.likelihood import log_likelihood
from radiomics_pipeline.stats.regression.logistic import LogisticFit
from radiomics_pipeline.stats.regression.truncation import positive_means

# The prior is Student's t: weak columns shrink together as in ridge, and a few strong ones escape as in the LASSO.
FREEDOM = 3.0
# The prior's scale is learned, starting from this variance of the log-odds, shared among the columns.
FIRST_VARIANCE = 1.0
# Priors for the intercept (flat) and for the slope of a score that is already in log-odds.
# Several scores tell much the same, so they share the slope's mean.
INTERCEPT_VARIANCE = np.inf
SLOPE_MEAN, SLOPE_VARIANCE = 1.0, 1.0
# A fit that has shrunk itself should have a slope near 1. A looser prior would shrink twice for the same weakness.
RECALIBRATION_VARIANCE = 0.1
MOST_STEPS = 200
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Shrunk:
    """A fitted model: a coefficient for each standardised column, and a slope for each ready score."""

    intercept: float
    coefficients: np.ndarray
    slopes: np.ndarray
    prior_variances: np.ndarray  # of the slopes, then of the coefficients

    def centred_log_odds(self, z: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Each row's log-odds without the intercept. `z` is [rows, columns], and `scores` [rows, scores]."""
        return z @ self.coefficients + scores @ self.slopes


def fit_shrunk(z: np.ndarray, scores: np.ndarray, y: np.ndarray, *, slope_variance: float = SLOPE_VARIANCE) -> Shrunk:
    """`z` has centred columns on one scale, or none. `scores` is [rows, scores], and may have no columns either.

    Each score gets a slope above 0, which is near 0 if it is useless.
    """
    design = np.column_stack([np.ones(len(y)), scores, z])
    sloped, shrunk = slice(1, 1 + scores.shape[1]), slice(1 + scores.shape[1], None)
    expected = np.full(scores.shape[1], SLOPE_MEAN / max(scores.shape[1], 1))
    share = FIRST_VARIANCE / max(z.shape[1], 1)
    scale = share
    variances = np.r_[INTERCEPT_VARIANCE, np.full(scores.shape[1], slope_variance), np.full(z.shape[1], share)]
    beta = np.r_[logit(y.mean()), np.zeros(design.shape[1] - 1)]
    for _ in range(MOST_STEPS):
        earlier = beta
        beta, covariance = _step(design, y, scores @ expected, beta, variances)
        if np.abs(beta - earlier).max() < TOLERANCE:
            break
        # Variational EM, with one column's worth of belief in the first scale.
        variances[shrunk] = (FREEDOM * scale + beta[shrunk] ** 2 + np.diag(covariance)[shrunk]) / (FREEDOM + 1)
        scale = (z.shape[1] + 1) / (np.sum(1 / variances[shrunk]) + 1 / share)

    slopes, priors = positive_means(expected + beta[sloped], covariance[sloped, sloped]), variances[1:]
    design, beta, variances = np.delete(design, sloped, axis=1), np.delete(beta, sloped), np.delete(variances, sloped)
    for _ in range(MOST_STEPS):
        earlier = beta
        beta, _ = _step(design, y, scores @ slopes, beta, variances)
        if np.abs(beta - earlier).max() < TOLERANCE:
            break
    return Shrunk(float(beta[0]), beta[1:], slopes, priors)


def recalibrate(fit: Shrunk, z: np.ndarray, scores: np.ndarray, y: np.ndarray, folds: np.ndarray) -> Shrunk:
    """Scaled by the slope that such a fit has in rows that it did not see. The mean risk stays the prevalence."""
    held_out = np.zeros(len(y))
    for held in (folds == fold for fold in np.unique(folds)):
        centred = z - z[~held].mean(axis=0)
        without = fit_shrunk(centred[~held], scores[~held], y[~held])
        held_out[held] = without.centred_log_odds(centred[held], scores[held])
    (factor,) = fit_shrunk(z[:, :0], held_out[:, None], y, slope_variance=RECALIBRATION_VARIANCE).slopes
    log_odds, base = factor * fit.centred_log_odds(z, scores), logit(y.mean())
    reach = np.abs(log_odds).max() + 1
    intercept = brentq(lambda trial: expit(trial + log_odds).mean() - y.mean(), base - reach, base + reach)
    return Shrunk(intercept, factor * fit.coefficients, factor * fit.slopes, fit.prior_variances)


def fit_ridge(x: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> LogisticFit:
    """The posterior mode and covariance under normal priors about 0, whose precisions are the positive `penalties`."""
    means, scales = x.mean(axis=0), np.sqrt(penalties)
    design = np.column_stack([np.ones(len(y)), (x - means) / scales])
    variances = np.r_[INTERCEPT_VARIANCE, np.ones(len(scales))]
    beta = np.r_[logit(y.mean()), np.zeros(len(scales))]
    for _ in range(MOST_STEPS):
        earlier = beta
        beta, _ = _step(design, y, np.zeros(len(y)), beta, variances)
        if np.abs(design @ (beta - earlier)).max() < TOLERANCE:
            break
    unscale = np.diag(np.r_[1, 1 / scales])
    unscale[0, 1:] = -means / scales
    original = unscale @ beta
    covariance = unscale @ _posterior_covariance(design, expit(design @ beta), variances) @ unscale.T
    return LogisticFit(float(original[0]), original[1:], covariance, log_likelihood(design, y, beta), firth=False)


def _posterior_covariance(design: np.ndarray, risk: np.ndarray, variances: np.ndarray) -> np.ndarray:
    weighted = design * np.sqrt(risk * (1 - risk))[:, None]
    return np.linalg.inv(weighted.T @ weighted + np.diag(1 / variances))


def _step(
    design: np.ndarray, y: np.ndarray, offset: np.ndarray, beta: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One Newton step under normal priors about 0, and the coefficients' posterior covariance."""

    def loss(trial: np.ndarray) -> float:
        eta = offset + design @ trial
        return float(np.sum(np.logaddexp(0, eta) - y * eta) + np.sum(trial**2 / variances) / 2)

    risk = expit(offset + design @ beta)
    covariance = _posterior_covariance(design, risk, variances)
    step = covariance @ (design.T @ (y - risk) - beta / variances)
    before = loss(beta)
    while loss(beta + step) > before:
        step /= 2
    return beta + step, covariance
