"""How one model reclassifies patients against another (Pencina and others, 2008 and 2011)."""

import numpy as np

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.variance import error_of_means


def nri(y: np.ndarray, new: np.ndarray, old: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """The net share of events whose risk rises, plus that of non-events whose risk falls."""
    return _gain(y, np.sign(finite(new) - finite(old)), groups, ddof=0).within(-2, 2)


def idi(y: np.ndarray, new: np.ndarray, old: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """How much further apart the mean risks of events and non-events lie."""
    return _gain(y, finite(new) - finite(old), groups, ddof=1).within(-2, 2)


def _gain(y: np.ndarray, change: np.ndarray, groups: np.ndarray | None, *, ddof: int) -> Estimate:
    event = binary(y) == 1
    if event.all() or not event.any():
        return UNDEFINED
    gain = np.where(event, change, -change)
    return Estimate.normal(gain[event].mean() + gain[~event].mean(), error_of_means(gain, event, groups, ddof=ddof))
