"""ROC curves and DeLong's variance. A higher score always means an event: the direction is never flipped."""

from math import nan
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.estimate import Z95, Estimate
from radiomics_pipeline.stats.metrics.variance import error_of_means


class RocCurve(NamedTuple):
    """Thresholds rise from -inf to inf, midway between the scores. A score at or above one is called an event."""

    thresholds: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray


class AucComparison(NamedTuple):
    """A difference between two AUCs, with its two-sided p."""

    difference: Estimate
    p: float


def roc_curve(y: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None) -> RocCurve:
    """The rate of a class that is absent is NaN. Rows count by their `weights`, if they have any."""
    cases, controls = _by_class(y, score)
    levels = np.unique(np.r_[cases, controls])
    # Between neighbouring floats the midpoint would round onto the lower one.
    midway = np.maximum(levels[:-1] / 2 + levels[1:] / 2, np.nextafter(levels[:-1], np.inf))
    thresholds = np.concatenate([[-np.inf], midway, [np.inf]])
    place, weights = np.searchsorted(levels, score), np.ones(len(y)) if weights is None else weights
    missed, cleared = (np.r_[0, np.bincount(place, weights * side).cumsum()] for side in (binary(y), 1 - binary(y)))
    return RocCurve(thresholds, 1 - missed / (missed[-1] or nan), cleared / (cleared[-1] or nan))


def area(y: np.ndarray, score: np.ndarray) -> float:
    """The area under the curve alone, which is quicker without its interval. NaN if a class is absent."""
    cases, controls = _by_class(y, score)
    return float(_share_below(controls, cases).mean()) if len(cases) else nan


def weighted_areas(y: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The area under the curve for each row of `weights` [resamples, rows]. Ties count half."""
    order = np.argsort(finite(score))
    starts = np.flatnonzero(np.diff(finite(score)[order], prepend=-np.inf))
    event, weights = binary(y)[order], weights[:, order]
    cases, controls = (np.add.reduceat(weights * side, starts, axis=1) for side in (event, 1 - event))
    below = controls.cumsum(axis=1) - controls / 2
    return np.asarray((cases * below).sum(axis=1) / (cases.sum(axis=1) * controls.sum(axis=1)))


def auc(y: np.ndarray, score: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """The area under the curve, with DeLong's interval. The limits need two patients of each class.

    `groups` numbers the patient of each row, where patients have several.
    """
    return Estimate.normal(*_mean_and_error(y, placements(y, score), groups)).within(0, 1)


def delong_test(y: np.ndarray, a: np.ndarray, b: np.ndarray, *, groups: np.ndarray | None = None) -> AucComparison:
    """The AUC of `a` minus that of `b` on the same patients, with a two-sided p."""
    return paired_comparison(*_mean_and_error(y, placements(y, a) - placements(y, b), groups))


def paired_comparison(difference: float, error: float) -> AucComparison:
    """The interval and p of a difference between two shares, from its standard error."""
    p = float(difference == 0) if error == 0 else float(2 * ndtr(-abs(difference) / error))
    return AucComparison(Estimate.normal(difference, error).within(-1, 1), p)


def lead_over_chance(y: np.ndarray, score: np.ndarray, *, groups: np.ndarray | None = None) -> tuple[float, float]:
    """The AUC less 0.5, and a standard error to test that by: DeLong's, or Mann and Whitney's if it is larger.

    DeLong's alone shrinks as a few events happen to rank high, and so calls luck significant too often.
    """
    value, error = _mean_and_error(y, placements(y, score), groups)
    cases, controls = _by_class(y, score)
    by_chance = np.sqrt(_share_below(score, score).var(ddof=1) * len(y) / (len(cases) * len(controls) or nan))
    return value - 0.5, max(error, float(by_chance))


def luckiest_auc(true_auc: float, events: int, non_events: int) -> float:
    """The AUC that a score exceeds by luck in one cohort of 40, with so many patients (Hanley and McNeil, 1982)."""
    among_events = true_auc / (2 - true_auc) - true_auc**2
    among_non_events = 2 * true_auc**2 / (1 + true_auc) - true_auc**2
    total = true_auc * (1 - true_auc) + (events - 1) * among_events + (non_events - 1) * among_non_events
    # On the arcsine scale the spread is about even, though AUCs crowd together below 1.
    error = np.sqrt(total / (events * non_events) / (4 * true_auc * (1 - true_auc)))
    return float(np.sin(min(np.arcsin(np.sqrt(true_auc)) + Z95 * error, np.pi / 2)) ** 2)


def sensitivity_at(
    y: np.ndarray, score: np.ndarray, false_positive_rates: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The height of the curve, for averaging several. Where it rises straight up, its top."""
    curve = roc_curve(y, score, weights)
    return np.interp(false_positive_rates + 1e-12, 1 - curve.specificity[::-1], curve.sensitivity[::-1])


def youden_cutoff(y: np.ndarray, score: np.ndarray) -> float:
    """The finite threshold of greatest sensitivity + specificity; of equals, the most sensitive.

    A constant score is its own cut-off. With one class there is none, and the result is NaN.
    """
    curve = roc_curve(y, score)
    index = curve.sensitivity + curve.specificity
    if np.isnan(index).any():
        return nan
    if len(index) == 2:
        return float(np.max(score))
    return float(curve.thresholds[1:-1][np.argmax(index[1:-1] >= index[1:-1].max() - 1e-12)])


def _by_class(y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    event, score = binary(y) == 1, finite(score)
    return score[event], score[~event]


def placements(y: np.ndarray, score: np.ndarray) -> np.ndarray:
    """For each row, the share of the other class that it is ranked correctly against."""
    cases, controls = _by_class(y, score)
    return np.where(binary(y) == 1, _share_below(controls, score), 1 - _share_below(cases, score))


def _share_below(others: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Ties count half."""
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (
        2 * len(others) or nan
    )


def _mean_and_error(y: np.ndarray, shares: np.ndarray, groups: np.ndarray | None) -> tuple[float, float]:
    event = binary(y) == 1
    if event.all() or not event.any():
        return nan, nan
    return float(shares[event].mean()), error_of_means(shares, event, groups)
