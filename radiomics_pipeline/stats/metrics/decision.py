"""Decision curves (Vickers and Elkin, 2006)."""

import numpy as np

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap


def net_benefit(y: np.ndarray, risk: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """True positives per patient, less false positives weighed by each threshold's odds.

    Patients at or above the threshold are treated, so risks of 1 give the curve for treating everyone.
    """
    return _gains(y, risk, thresholds).mean(axis=0)


def net_benefits(y: np.ndarray, risk: np.ndarray, thresholds: np.ndarray, bootstrap: Bootstrap) -> list[Estimate]:
    """The net benefit at each threshold, with its interval."""
    gains = _gains(y, risk, thresholds)
    return bootstrap.estimates(lambda weights: weights @ gains / weights.sum(axis=1, keepdims=True))


def threshold_odds(thresholds: np.ndarray) -> np.ndarray:
    """What a false positive costs at each threshold, in true positives."""
    thresholds = finite(thresholds)
    if ((thresholds < 0) | (thresholds >= 1)).any():
        raise ValueError("Risk thresholds must be at least 0 and less than 1.")
    return thresholds / (1 - thresholds)


def _gains(y: np.ndarray, risk: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """What treating is worth, as [patients, thresholds]: 1 for an event, minus the odds for none, 0 if untreated."""
    worth = np.where(binary(y)[:, None] == 1, 1, -threshold_odds(thresholds))
    return np.where(finite(risk)[:, None] >= finite(thresholds), worth, 0)
