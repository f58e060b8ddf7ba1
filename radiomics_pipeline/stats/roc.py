"""ROC curves and DeLong's variance. A higher score always means an event: the direction is never flipped."""

from math import nan
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate


class RocCurve(NamedTuple):
    """Thresholds rise from -inf to inf, midway between the scores. A score at or above one is called an event."""

    thresholds: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray


class AucComparison(NamedTuple):
    difference: Estimate
    p: float


def roc_curve(y: np.ndarray, score: np.ndarray) -> RocCurve:
    """The rate of a class that is absent is NaN."""
    cases, controls = _by_class(y, score)
    levels = np.unique(np.r_[cases, controls])
    # Between neighbouring floats the midpoint would round onto the lower one.
    midway = np.maximum(levels[:-1] / 2 + levels[1:] / 2, np.nextafter(levels[:-1], np.inf))
    thresholds = np.concatenate([[-np.inf], midway, [np.inf]])
    missed, cleared = (np.searchsorted(np.sort(scores), thresholds) for scores in (cases, controls))
    return RocCurve(thresholds, 1 - missed / (len(cases) or nan), cleared / (len(controls) or nan))


def auc(y: np.ndarray, score: np.ndarray) -> Estimate:
    """The area under the curve, with DeLong's interval. The limits need two rows of each class."""
    cases, controls = _placements(y, score)
    if not len(cases) or not len(controls):
        return UNDEFINED
    return Estimate.normal(cases.mean(), _standard_error(cases, controls)).within(0, 1)


def delong_test(y: np.ndarray, a: np.ndarray, b: np.ndarray) -> AucComparison:
    """The AUC of `a` minus that of `b` on the same patients, with a two-sided p."""
    cases, controls = (first - second for first, second in zip(_placements(y, a), _placements(y, b), strict=True))
    if not len(cases) or not len(controls):
        return AucComparison(UNDEFINED, nan)
    difference, error = cases.mean(), _standard_error(cases, controls)
    p = float(difference == 0) if error == 0 else float(2 * ndtr(-abs(difference) / error))
    return AucComparison(Estimate.normal(difference, error).within(-1, 1), p)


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


def _placements(y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each case and each control, the share of the other class that it is ranked correctly against."""
    cases, controls = _by_class(y, score)
    return _share_below(controls, cases), 1 - _share_below(cases, controls)


def _share_below(others: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Ties count half."""
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (
        2 * len(others) or nan
    )


def _standard_error(cases: np.ndarray, controls: np.ndarray) -> float:
    if min(len(cases), len(controls)) < 2:
        return nan
    return float(np.sqrt(cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls)))
