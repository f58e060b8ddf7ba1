"""Figures of merit of yes-or-no calls, and precision against recall. A figure with no denominator is NaN."""

from typing import NamedTuple

import numpy as np

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.metrics.calibration import wilson_limits

CUTOFF_METRICS = (
    "accuracy", "balanced_accuracy", "sensitivity", "specificity", "ppv", "npv", "f1", "macro_precision",
    "macro_recall", "macro_f1", "fpr", "fnr",
)  # fmt: skip


class PrecisionRecall(NamedTuple):
    """From the highest score down."""

    recall: np.ndarray
    precision: np.ndarray


def confusion_counts(y: np.ndarray, called: np.ndarray) -> np.ndarray:
    """True negatives, false positives, false negatives and true positives."""
    return _cells(y, called).sum(axis=0).astype(int)


def cutoff_metrics(y: np.ndarray, called: np.ndarray, bootstrap: Bootstrap, *, clustered: bool) -> dict[str, Estimate]:
    """Shares of patients get Wilson's interval, widened to the bootstrap's where patients have several rows."""
    cells = _cells(y, called)
    found = dict(zip(CUTOFF_METRICS, bootstrap.estimates(lambda weights: _figures(weights @ cells)), strict=True))
    for name, (part, whole) in _shares(cells.sum(axis=0)).items():
        if whole:
            lower, upper = map(float, wilson_limits(part / whole, whole))
            if clustered:
                lower, upper = min(lower, found[name].lower), max(upper, found[name].upper)
            found[name] = Estimate(found[name].value, lower, upper)
    return found


def precision_recall_curve(y: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None) -> PrecisionRecall:
    """Recall and precision at each distinct score. Rows count by their `weights`, which are positive."""
    weights = np.ones(len(y)) if weights is None else weights
    true, called = (counts[0] for counts in _running_counts(y, score, weights[None]))
    return PrecisionRecall(true / (true[-1] or np.nan), true / called)


def average_precision(y: np.ndarray, score: np.ndarray, bootstrap: Bootstrap) -> Estimate:
    """The mean, over the events, of the precision at each one's score."""

    def statistic(weights: np.ndarray) -> np.ndarray:
        true, called = _running_counts(y, score, weights)
        gained = np.diff(true, axis=1, prepend=0)
        return (gained * true / np.maximum(called, 1)).sum(axis=1, keepdims=True) / true[:, -1:]

    return bootstrap.estimates(statistic)[0] if np.ptp(binary(y)) else UNDEFINED


def _running_counts(y: np.ndarray, score: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each distinct score, the events and all patients that reach it."""
    order = np.argsort(-finite(score))
    ends = np.flatnonzero(np.diff(finite(score)[order], append=-np.inf))
    weights = weights[:, order]
    return (weights * binary(y)[order]).cumsum(axis=1)[:, ends], weights.cumsum(axis=1)[:, ends]


def _cells(y: np.ndarray, called: np.ndarray) -> np.ndarray:
    return np.eye(4)[(2 * binary(y) + binary(called)).astype(int)]


def _shares(counts: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    tn, fp, fn, tp = counts.T
    return {
        "accuracy": (tp + tn, tn + fp + fn + tp),
        "sensitivity": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "ppv": (tp, tp + fp),
        "npv": (tn, tn + fn),
        "fpr": (fp, tn + fp),
        "fnr": (fn, tp + fn),
    }


def _figures(counts: np.ndarray) -> np.ndarray:
    tn, fp, fn, tp = counts.T
    found = {name: part / whole for name, (part, whole) in _shares(counts).items()}
    found["balanced_accuracy"] = found["macro_recall"] = (found["sensitivity"] + found["specificity"]) / 2
    found["f1"] = 2 * tp / (2 * tp + fp + fn)
    found["macro_precision"] = (found["ppv"] + found["npv"]) / 2
    found["macro_f1"] = (found["f1"] + 2 * tn / (2 * tn + fp + fn)) / 2
    return np.column_stack([found[name] for name in CUTOFF_METRICS])
