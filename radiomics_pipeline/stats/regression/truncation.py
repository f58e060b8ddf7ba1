"""The mean of a normal distribution that is cut off at zero, for coefficients whose sign is known."""

import numpy as np
from scipy.special import erfcx

_MOST_SWEEPS = 100
_TOLERANCE = 1e-10
# Keeps a variance positive where rounding swamps it, far out in the tail.
_LEAST_SHARE = 1e-8


def positive_mean(mean: float, deviation: float) -> float:
    """The mean of a normal distribution's part above 0."""
    return float(mean + deviation * np.sqrt(2 / np.pi) / erfcx(-mean / deviation / np.sqrt(2)))


def positive_means(means: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The mean of a multivariate normal distribution's part where every coordinate is above 0.

    Expectation propagation replaces each bound by the normal factor that has the same effect on the mean and variance.
    That is exact for one coordinate, and for independent ones.
    """
    precision = np.linalg.inv(covariance)
    pull = precision @ means
    bound_precision, bound_pull, found = np.zeros((3, len(means)))
    for _ in range(_MOST_SWEEPS):
        earlier = found.copy()
        for at in range(len(means)):
            bound_precision[at] = bound_pull[at] = 0
            row = np.linalg.inv(precision + np.diag(bound_precision))[at]
            mean, variance = row @ (pull + bound_pull), row[at]
            found[at] = positive_mean(mean, np.sqrt(variance))
            narrowed = max(variance - found[at] * (found[at] - mean), _LEAST_SHARE * variance)
            bound_precision[at] = 1 / narrowed - 1 / variance
            bound_pull[at] = found[at] / narrowed - mean / variance
        if len(means) <= 1 or np.abs(found - earlier).max() < _TOLERANCE:
            break
    return found
