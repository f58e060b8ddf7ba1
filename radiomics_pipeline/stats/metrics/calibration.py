"""How well risks agree with outcomes. A figure that the data leave undefined is NaN.

Where patients have several rows, an estimate's `groups` numbers the patient of each, and its error is a sandwich.
"""

from math import inf
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, logit, stdtrit

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.variance import error_of_means, error_of_sum
from radiomics_pipeline.stats.regression.logistic import fit_logistic

# Risks of exactly 0 and 1 have no log-odds, and count as this close to it.
LEAST_RISK = 1e-15
# Log-odds that span less than this are one risk and rounding error.
LEAST_SPAN = 1e-9


class CalibrationPoints(NamedTuple):
    """For each group: the mean risk, the share of events with Wilson's 95% limits, and the number of patients."""

    predicted: np.ndarray
    observed: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    patients: np.ndarray


class HosmerLemeshow(NamedTuple):
    """The test's statistic, its degrees of freedom and its p."""

    chi_square: float
    df: int
    p: float


def brier_score(y: np.ndarray, risk: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """The mean squared difference between outcome and risk. Lower is better."""
    return mean_loss((binary(y) - finite(risk)) ** 2, groups).within(0, 1)


def log_loss(y: np.ndarray, risk: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """The mean negative log-likelihood of the outcomes, in nats. Lower is better."""
    return mean_loss(np.logaddexp(0, (1 - 2 * binary(y)) * _log_odds(risk)), groups).within(0, inf)


def calibration_slope(y: np.ndarray, risk: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """The coefficient of the risks' log-odds in a logistic regression: 1 is ideal, and less means too extreme.

    It has no finite value if the risks separate the classes.
    """
    y, log_odds = binary(y), _log_odds(risk)
    if len(np.unique(y)) < 2 or np.ptp(log_odds) < LEAST_SPAN:
        return UNDEFINED
    fit = fit_logistic(log_odds[:, None], y)
    if fit.firth:
        return UNDEFINED
    (slope,), (covariance, variance) = fit.coefficients, fit.covariance[1]
    influence = (covariance + variance * log_odds) * (y - expit(fit.intercept + slope * log_odds))
    return Estimate.normal(slope, np.sqrt(variance) if groups is None else error_of_sum(influence, groups))


def calibration_in_the_large(y: np.ndarray, risk: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """The shift in log-odds that makes the mean risk right: 0 is ideal, and less means that risks are too high."""
    from scipy.optimize import brentq

    y, log_odds = binary(y), _log_odds(risk)
    if len(np.unique(y)) < 2:
        return UNDEFINED
    shift = brentq(lambda shift: expit(log_odds + shift).mean() - y.mean(), -100, 100, xtol=1e-13)
    information = expit(log_odds + shift) @ expit(-log_odds - shift)
    influence = (y - expit(log_odds + shift)) / information
    return Estimate.normal(shift, information**-0.5 if groups is None else error_of_sum(influence, groups))


def calibration_points(y: np.ndarray, risk: np.ndarray, *, groups: int = 10) -> CalibrationPoints:
    """Patients grouped at the quantiles of risk. Equal risks stay together, so there may be fewer groups."""
    y, risk = binary(y), finite(risk)
    group, patients = risk_groups(risk, groups)
    observed = np.bincount(group, y) / patients
    return CalibrationPoints(
        np.bincount(group, risk) / patients, observed, *wilson_limits(observed, patients), patients
    )


def risk_groups(risk: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, of at most `count` that are cut at the quantiles of risk, and each group's size."""
    edges = np.quantile(risk, np.arange(1, count) / count) if len(risk) else []
    return np.unique(np.searchsorted(edges, risk), return_inverse=True, return_counts=True)[1:]


def hosmer_lemeshow(y: np.ndarray, risk: np.ndarray) -> HosmerLemeshow:
    """The C statistic over tenths of risk. The model did not learn from these patients, so no freedom is lost."""
    points = calibration_points(y, risk)
    expected = points.predicted.clip(LEAST_RISK, 1 - LEAST_RISK)
    statistic = float(points.patients @ ((points.observed - expected) ** 2 / (expected * (1 - expected))))
    return HosmerLemeshow(statistic, len(expected), float(chdtrc(len(expected), statistic)))


def wilson_limits(share: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% limits of a share observed among `count` patients."""
    from statsmodels.stats.proportion import proportion_confint

    lower, upper = proportion_confint(share * count, count, method="wilson")
    # Rounding must not leave a share of 0 or 1 outside its own limits.
    return np.clip(lower, 0, share), np.clip(upper, share, 1)


def _log_odds(risk: np.ndarray) -> np.ndarray:
    return logit(finite(risk).clip(LEAST_RISK, 1 - LEAST_RISK))


def mean_loss(losses: np.ndarray, groups: np.ndarray | None) -> Estimate:
    """The mean of the rows' losses, with Student's interval."""
    n = len(losses if groups is None else np.unique(groups))
    if n == 0:
        return UNDEFINED
    mean = float(losses.mean())
    reach = float(stdtrit(n - 1, 0.975)) * error_of_means(losses, np.zeros(len(losses)), groups)
    return Estimate(mean, mean - reach, mean + reach)
