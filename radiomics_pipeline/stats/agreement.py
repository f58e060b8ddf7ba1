"""Agreement between repeated readings."""

import numpy as np


def icc(readings: np.ndarray) -> np.ndarray:
    """Shrout and Fleiss's ICC(2,1), of absolute agreement, for each column of [patients, readings, columns].

    A patient with a missing reading of a column is left out of it. NaN if under two are left, or nothing varies.
    """
    k = readings.shape[1]
    complete = ~np.isnan(readings).any(axis=1, keepdims=True)
    n = complete.sum(axis=(0, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        centred = np.where(complete, readings - np.where(complete, readings, 0).sum(axis=(0, 1)) / (n * k), 0)
        by_patient, by_reading = centred.mean(axis=1, keepdims=True), centred.sum(axis=0, keepdims=True) / n
        patients = k * (by_patient**2).sum(axis=(0, 1)) / (n - 1)
        readers = n * (by_reading**2).sum(axis=(0, 1)) / (k - 1)
        error = (complete * (centred - by_patient - by_reading) ** 2).sum(axis=(0, 1)) / ((n - 1) * (k - 1))
        result = (patients - error) / (patients + (k - 1) * error + k * (readers - error) / n)
    return np.where(n > 1, result, np.nan)
