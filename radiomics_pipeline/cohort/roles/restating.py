"""Columns that say the outcome again in other words, found from their values."""

import numpy as np

from radiomics_pipeline.predictor.record import Floats

# No test before surgery agrees with the pathologist this often, but a second record of the same finding does.
AGREEMENT = 0.93
_FEWEST_OF_EACH_OUTCOME = 10
_MOST_CODES = 12
_SETTLED, _MANY = 0.93, 0.6


def how_it_restates(values: Floats, y: Floats, *, categorical: bool) -> str | None:
    """Return the finding, as the end of a sentence that begins "It". It is None for an ordinary predictor.

    A measurement is never judged here, however strong: only codes, counts, and one value that marks one outcome.
    """
    values, y = values[~np.isnan(y)], y[~np.isnan(y)]
    known = ~np.isnan(values)
    if not _enough(y):
        return None
    if (agreement := _agreement(known, y)) >= AGREEMENT:
        return f"is filled in for one outcome and empty for the other in {agreement:.0%} of patients"
    values, y = values[known], y[known]
    if not _enough(y):
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    cases, controls = (np.bincount(codes[y == side], minlength=len(distinct)) / np.sum(y == side) for side in (1, 0))
    if categorical and 5 * len(distinct) <= len(values):
        gap = np.maximum(cases - controls, 0).sum()
    elif len(distinct) <= _MOST_CODES or _is_count(distinct, cases + controls):
        gap = np.abs(np.cumsum(cases - controls)).max()
    else:
        gap = np.abs(cases - controls).max()
    agreement = (1 + gap) / 2
    return f"gives the outcome of {agreement:.0%} of patients by itself" if agreement >= AGREEMENT else None


def decides_the_outcome(values: Floats, y: Floats) -> bool:
    """Tell whether a stage settles many patients' outcomes, as stage III does N+, and any stage below IV does M0."""
    known = ~np.isnan(values) & ~np.isnan(y)
    values, event = values[known], y[known] == 1
    if not _enough(y[known]):
        return False
    for level in np.unique(values)[1:]:
        above = values >= level
        sensitivity, specificity = above[event].mean(), (~above[~event]).mean()
        if max(sensitivity, specificity) >= _SETTLED and min(sensitivity, specificity) >= _MANY:
            return True
    return False


def _enough(y: Floats) -> bool:
    return min(np.sum(y == 1), np.sum(y == 0)) >= _FEWEST_OF_EACH_OUTCOME


def _agreement(marked: np.ndarray, y: Floats) -> float:
    """The mean of sensitivity and specificity, in whichever direction is the higher."""
    return float(1 + abs(marked[y == 1].mean() - marked[y == 0].mean())) / 2


def _is_count(distinct: Floats, shares: Floats) -> bool:
    """Whole numbers from zero, of which one of the lowest is the commonest."""
    return distinct[0] == 0 and bool((distinct % 1 == 0).all()) and distinct[shares.argmax()] <= 2
