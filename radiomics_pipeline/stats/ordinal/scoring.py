"""Columns and risks held against ordered levels. `risks` is [rows, thresholds]: that of each level or a higher one."""

import numpy as np
from scipy.special import stdtr

from radiomics_pipeline.stats.columns import finite, standardise
from radiomics_pipeline.stats.metrics.calibration import LEAST_RISK


def trend_test(x: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return t and the two-sided p of each column's correlation with the levels' mid-ranks, or their null residuals.

    It is the score test of proportional odds, on Student's distribution. A constant column gives t 0 and p 1.
    """
    freedom = len(x) - 2
    if freedom < 1:
        return np.zeros(x.shape[1]), np.ones(x.shape[1])
    r = standardise(residuals[:, None])[0][:, 0] @ standardise(finite(x))[0] / len(x)
    t = r * np.sqrt(freedom / np.maximum(1 - r**2, np.finfo(float).eps))
    return t, 2 * stdtr(freedom, -np.abs(t))


def log_losses(level: np.ndarray, risks: np.ndarray) -> np.ndarray:
    """Return minus the logarithm of the probability of each row's own level."""
    probabilities = -np.diff(risks, prepend=1, append=0)
    return -np.log(np.maximum(probabilities[np.arange(len(level)), level.astype(int)], LEAST_RISK))


def squared_errors(level: np.ndarray, risks: np.ndarray) -> np.ndarray:
    """Return each row's mean, over the thresholds, of the squared difference between outcome and risk."""
    return np.asarray((((level[:, None] > np.arange(risks.shape[1])) - risks) ** 2).mean(axis=1))
