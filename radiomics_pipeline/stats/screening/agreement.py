"""Agreement between repeated readings."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtri


class _MeanSquares(NamedTuple):
    n: np.ndarray  # patients with every reading
    k: int  # readings
    patients: np.ndarray
    readers: np.ndarray
    error: np.ndarray

    def icc(self) -> np.ndarray:
        n, k, patients, readers, error = self
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(
                n > 1, (patients - error) / (patients + (k - 1) * error + k * (readers - error) / n), np.nan
            )


def icc(readings: np.ndarray) -> np.ndarray:
    """Shrout and Fleiss's ICC(2,1), of absolute agreement, for each column of [patients, readings, columns].

    A patient with a missing reading of a column is left out of it. NaN if under two are left, or nothing varies.
    """
    return _mean_squares(readings).icc()


def icc_summary(readings: np.ndarray) -> dict[str, np.ndarray]:
    """For each column, the ICC with Shrout and Fleiss's 95% limits, and the number of patients behind it."""
    squares = _mean_squares(readings)
    (n, k, patients, readers, error), value = squares, squares.icc()
    with np.errstate(invalid="ignore", divide="ignore"):
        # Satterthwaite's degrees of freedom for the mixture of the readers' and the error's mean squares.
        of_readers, of_error = k * value * readers, (n * (1 + (k - 1) * value) - k * value) * error
        freedom = (k - 1) * (n - 1) * (of_readers + of_error) ** 2 / ((n - 1) * of_readers**2 + of_error**2)
        above, below = fdtri(n - 1, freedom, 0.975), fdtri(freedom, n - 1, 0.975)
        spread = k * readers + (k * n - k - n) * error
        # With few patients `above` can be huge, so it divides.
        lower = n * (patients / above - error) / (spread + n * patients / above)
        upper = n * (below * patients - error) / (spread + n * below * patients)
    # Near zero degrees of freedom the approximation fails, and its interval misses the ICC itself.
    sound = (lower <= value) & (value <= upper)
    lower, upper = (np.where(value == 1, 1, np.where(sound, limit, np.nan)) for limit in (lower, upper))
    return {"icc": value, "lower": lower, "upper": upper, "patients": n}


def _mean_squares(readings: np.ndarray) -> _MeanSquares:
    k = readings.shape[1]
    complete = ~np.isnan(readings).any(axis=1, keepdims=True)
    n = complete.sum(axis=(0, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        centred = np.where(complete, readings - np.where(complete, readings, 0).sum(axis=(0, 1)) / (n * k), 0)
        # The mean of equal values may differ from them in the last digit, which is no variation.
        centred *= np.abs(centred).max(axis=(0, 1)) > 1e-12 * np.where(complete, np.abs(readings), 0).max(axis=(0, 1))
        by_patient, by_reading = centred.mean(axis=1, keepdims=True), centred.sum(axis=0, keepdims=True) / n
        patients = k * (by_patient**2).sum(axis=(0, 1)) / (n - 1)
        readers = n * (by_reading**2).sum(axis=(0, 1)) / (k - 1)
        error = (complete * (centred - by_patient - by_reading) ** 2).sum(axis=(0, 1)) / ((n - 1) * (k - 1))
    return _MeanSquares(n, k, patients, readers, error)
