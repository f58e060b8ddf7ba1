"""The AUC over pairs of patients from one stratum, such as a site. Differences between strata cannot raise it."""

from math import nan

import numpy as np

from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics.roc import placements
from radiomics_pipeline.stats.metrics.variance import error_of_sum

# With fewer patients of one outcome, the interval is far too narrow too often.
FEWEST_FOR_INTERVAL = 5


def auc_within(y: np.ndarray, score: np.ndarray, strata: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """Every pair counts alike. With one stratum, this is the AUC with DeLong's interval."""
    value, influence = _concordance(y, score, strata, groups)
    error = error_of_sum(influence, groups)
    # A few patients in perfect order are no certainty.
    return Estimate.normal(value, nan if error == 0 and value != 0.5 else error).within(0, 1)


def gain_from_strata(
    y: np.ndarray, score: np.ndarray, strata: np.ndarray, *, groups: np.ndarray | None = None
) -> Estimate:
    """The AUC over all pairs, minus that within strata."""
    overall, of_overall = _concordance(y, score, np.zeros(len(y)), groups)
    within, of_within = _concordance(y, score, strata, groups)
    return Estimate.normal(overall - within, error_of_sum(of_overall - of_within, groups)).within(-1, 1)


def _concordance(
    y: np.ndarray, score: np.ndarray, strata: np.ndarray, groups: np.ndarray | None
) -> tuple[float, np.ndarray]:
    """The share of pairs in the right order, and each row's influence on it."""
    event, right, pairs = y == 1, np.zeros(len(y)), np.zeros(len(y))
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        pairs[rows] = np.where(event[rows], np.sum(~event[rows]), np.sum(event[rows]))
        right[rows] = np.nan_to_num(placements(y[rows], score[rows])) * pairs[rows]
    total = pairs[event].sum() or nan
    value = right[event].sum() / total
    influence = (right - value * pairs) / total
    for side in (event & (pairs > 0), ~event & (pairs > 0)):
        patients = np.count_nonzero(side) if groups is None else len(np.unique(groups[side]))
        influence[side] *= np.sqrt(patients / (patients - 1)) if patients >= FEWEST_FOR_INTERVAL else nan
    return float(value), influence
