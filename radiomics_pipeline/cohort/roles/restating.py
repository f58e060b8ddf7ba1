"""Columns that say the outcome again in other words, found from their values."""

import numpy as np

from radiomics_pipeline.cohort.roles.timing import holds_spread, share_a_stage
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.screening.univariate import ranks
from radiomics_pipeline.tables.headers.vocabulary import mentions

# No test before surgery agrees with the pathologist this often, but a second record of the same finding does.
AGREEMENT = 0.93
_FEWEST_OF_EACH_OUTCOME = 10
_MOST_CODES = 12
_SETTLED, _MANY = 0.93, 0.6
_OFTEN_EQUAL, _SAME_ORDER = 0.25, 0.95
_NEVER_LONGER, _LIKE_ORDER = 0.97, 0.6


def restatement(header: str, item: Input, values: Floats, outcome: Outcome) -> str | None:
    """Return how a column restates the outcome, as the end of a sentence that begins "It", or None.

    Both hold every row. An ordered outcome is tried at each of its thresholds, and survival by its status.
    """
    labels, known, categorical = outcome.labels, outcome.known(), item.kind == "categorical"
    values, strata = values[known], outcome.take(known).strata()
    of_spread = mentions(labels.name, "node", "spread") and holds_spread(header, item.levels)
    for threshold in range(1, len(outcome.strata_names)):
        y = (strata >= threshold).astype(float)
        if finding := how_it_restates(values, y, categorical=categorical):
            return f'{finding}, for "{labels.endpoints[threshold - 1]}"' if labels.levels else finding
        if of_spread and not categorical and labels.kind != "survival" and decides_the_outcome(values, y):
            return "is a stage that is made from the outcome, and settles it for most patients"
    if labels.levels and share_a_stage(header, item.levels, labels):
        return "is a stage that is made from the outcome, or that the outcome is made from"
    return None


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


def follows_the_time(values: Floats, time: Floats) -> bool:
    """Tell whether a column is the time of follow-up in another unit, or another time that often ends with it."""
    if min(len(np.unique(values)), len(np.unique(time))) <= _MOST_CODES:
        return False
    # Small whole numbers, such as counts, equal a time in months now and then by chance.
    if np.mean((values == time) & (time > 0)) >= _OFTEN_EQUAL:
        return True
    correlation = np.corrcoef(ranks(np.column_stack([values, time])).T)[0, 1]
    # The time to an earlier event, such as a recurrence, is on the same scale and never longer.
    within = np.mean((values >= 0) & (values <= time)) >= _NEVER_LONGER and np.median(values) >= np.median(time) / 4
    return bool(abs(correlation) >= _SAME_ORDER or (within and correlation >= _LIKE_ORDER))


def is_cut_from(values: Floats, time: Floats) -> bool:
    """Tell whether one of a column's few values marks just those whose time is below some limit, or above it."""
    distinct = np.unique(values)
    for marked in (values == value for value in (distinct if len(distinct) <= _MOST_CODES else ())):
        if _enough(marked) and (time[marked].max() < time[~marked].min() or time[marked].min() > time[~marked].max()):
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
