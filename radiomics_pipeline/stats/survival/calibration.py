"""Calibration by Cox regression on the predictions. `groups` numbers each row's patient, where some have several."""

from math import nan
from typing import NamedTuple

import numpy as np

from radiomics_pipeline.stats.columns import finite
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.calibration import LEAST_RISK, LEAST_SPAN
from radiomics_pipeline.stats.regression.logistic import aliased_columns
from radiomics_pipeline.stats.survival.cox import fit_cox, patient_sums
from radiomics_pipeline.stats.survival.partial_likelihood import PartialLikelihood, RiskSets

_KNOTS = (0.1, 0.5, 0.9)
# The smooth curve's error is simulated from fixed normal draws, at so many quantiles of the predicted risk.
_DRAWS, _PLACES = 1000, 50


class SmoothCalibration(NamedTuple):
    """Each row's observed risk on a smooth curve, and its mean distance from the predicted one."""

    observed: np.ndarray
    ici: Estimate
    knots: np.ndarray


def calibration_slope(
    time: np.ndarray, event: np.ndarray, score: np.ndarray, *, groups: np.ndarray | None = None
) -> Estimate:
    """The score's coefficient: 1 is ideal, and less means too extreme. Patients in perfect order leave it undefined."""
    if not event.any() or np.ptp(score) < LEAST_SPAN:
        return UNDEFINED
    fit = fit_cox(score[:, None], time, event, groups=groups)
    if fit.firth or fit.ridge is not None:
        return UNDEFINED
    return Estimate.normal(fit.coefficients[0], np.sqrt(fit.covariance[0, 0]))


def slope_to_horizon(
    time: np.ndarray, event: np.ndarray, risk: np.ndarray, horizon: float, *, groups: np.ndarray | None = None
) -> Estimate:
    """The slope of one horizon's risks, with follow-up cut off at that horizon."""
    return calibration_slope(np.minimum(time, horizon), event * (time <= horizon), _log_hazard(risk), groups=groups)


def smooth_calibration(
    time: np.ndarray, event: np.ndarray, risk: np.ndarray, horizon: float, *, groups: np.ndarray | None = None
) -> SmoothCalibration:
    """The integrated calibration index, from a spline of the risks (Austin, Harrell and van Klaveren, 2020).

    Noise alone puts a fitted curve off the diagonal, so an ordinary interval would never hold 0. The index errs by no
    more than the curve's mean distance from the true curve, so the interval reaches that distance's 95th percentile.
    """
    log_hazard = _log_hazard(risk)
    knots = np.quantile(log_hazard, _KNOTS)
    x = _spline(log_hazard, knots)
    fit = fit_cox(x, time, event) if (event * (time <= horizon)).any() else None
    if fit is None or fit.firth or fit.ridge is not None:
        return SmoothCalibration(np.full(len(risk), nan), UNDEFINED, knots)
    sets = PartialLikelihood(time, event).at(x @ fit.coefficients)
    hazard = np.exp(np.minimum(sets.score + sets.log_baseline(np.array([horizon])), 30))
    observed = -np.expm1(-hazard)
    ici = float(np.abs(observed - risk).mean())

    influence = _influence(sets, x, fit.covariance, horizon)
    influence = influence if groups is None else patient_sums(influence, groups)
    variances, axes = np.linalg.eigh(influence.T @ influence)
    root = axes * np.sqrt(np.maximum(variances, 0)) @ axes.T
    rows = np.argsort(risk)[((np.arange(_PLACES) + 0.5) * len(risk) / _PLACES).astype(int)]
    gradient = (hazard * np.exp(-hazard))[rows, None] * np.column_stack([np.ones(_PLACES), x[rows]])
    errors = gradient @ root @ np.random.default_rng(0).standard_normal((len(root), _DRAWS))
    reach = float(np.quantile(np.abs(errors).mean(axis=0), 0.95))
    return SmoothCalibration(observed, Estimate(ici, ici - reach, ici + reach).within(0, 1), knots)


def _log_hazard(risk: np.ndarray) -> np.ndarray:
    return np.log(-np.log1p(-finite(risk).clip(LEAST_RISK, 1 - LEAST_RISK)))


def _spline(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The centred columns of a restricted cubic spline. Values too few for one give a line, or no column."""
    if np.ptp(values) < LEAST_SPAN:
        return np.empty((len(values), 0))
    x = values[:, None]
    if np.diff(knots).min() > LEAST_SPAN:
        first, middle, last = knots
        bend = np.maximum(x - knots, 0) ** 3 @ [last - middle, first - last, middle - first]
        x = np.column_stack([values, bend / (last - middle) / (last - first) ** 2])
        x = x[:, ~aliased_columns(x)]
    return np.asarray(x - x.mean(axis=0))


def _influence(sets: RiskSets, x: np.ndarray, covariance: np.ndarray, horizon: float) -> np.ndarray:
    """Each row's influence on the logarithm of the baseline at the horizon, then on each coefficient."""
    steps = sets.baseline_shares(horizon)
    if not x.shape[1]:
        return sets.baseline_residuals(steps)
    of_coefficients = sets.score_residuals(x) @ covariance
    of_baseline = sets.baseline_residuals(steps)[:, 0] - of_coefficients @ (steps @ sets.means(x))
    return np.column_stack([of_baseline, of_coefficients])
