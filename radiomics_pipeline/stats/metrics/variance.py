"""Standard errors that count each patient once. `groups` numbers the patient of each row; None is one row each."""

from math import nan

import numpy as np


def error_of_sum(influence: np.ndarray, groups: np.ndarray | None) -> float:
    """The sandwich error of a figure to which each row adds its `influence`."""
    return float(np.linalg.norm(influence if groups is None else np.bincount(groups, influence)))


def error_of_means(values: np.ndarray, strata: np.ndarray, groups: np.ndarray | None, *, ddof: int = 1) -> float:
    """The error of the sum of each stratum's mean (Obuchowski, 1997). Each stratum needs two patients."""
    influence = np.empty(len(values))
    for stratum in np.unique(strata):
        rows = strata == stratum
        patients = np.count_nonzero(rows) if groups is None else len(np.unique(groups[rows]))
        if patients < 2:
            return nan
        influence[rows] = (values[rows] - values[rows].mean()) / rows.sum() * np.sqrt(patients / (patients - ddof))
    return error_of_sum(influence, groups)
