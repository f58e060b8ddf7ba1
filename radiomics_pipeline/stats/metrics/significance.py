"""Tests for folds that share training patients, and for several comparisons at once."""

import gc
from math import nan

import numpy as np
from scipy.special import stdtr, stdtrit
from statsmodels.stats.multitest import multipletests

from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.roc import AucComparison


def corrected_t_test(differences: np.ndarray, *, folds: int) -> AucComparison:
    """The mean of a difference in AUC over the folds of one or more cross-validations (Nadeau and Bengio, 2003).

    Folds share training patients, so the variance gains the ratio of held-out to training patients. Repeats bring no
    new patients, so the error is that of one cross-validation. Folds where the difference is NaN are passed over.
    """
    known = differences[~np.isnan(differences)]
    if len(known) < 2:
        return AucComparison(UNDEFINED, nan)
    mean, freedom = float(known.mean()), len(known) - 1
    if not known.any():
        return AucComparison(Estimate(0, 0, 0), 1)
    if np.ptp(known) < 1e-12:  # Small folds can agree by chance, which proves nothing.
        return AucComparison(Estimate(mean, nan, nan), nan)
    error = float(np.sqrt((1 / min(len(known), folds) + 1 / (folds - 1)) * known.var(ddof=1)))
    reach = float(stdtrit(freedom, 0.975)) * error
    p = float(2 * stdtr(freedom, -abs(mean) / error))
    return AucComparison(Estimate(mean, mean - reach, mean + reach).within(-1, 1), p)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p values. A test that could not be made (NaN) does not count."""
    adjusted = np.array(p, dtype=float)
    made = ~np.isnan(adjusted)
    if np.count_nonzero(made) > 1:
        # Statsmodels collects garbage at each call, which takes 0.1 s unless the existing objects are exempt.
        gc.freeze()
        try:
            adjusted[made] = multipletests(adjusted[made], method="holm")[1]
        finally:
            gc.unfreeze()
    return adjusted
