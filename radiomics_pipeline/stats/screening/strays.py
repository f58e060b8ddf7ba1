"""Values that stand apart from all others in their column, beyond a gap that its spread does not explain."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Gaps, in widths of the middle 80% of a column: as the values stand, and on the log scale.
_GAP, _LOG_GAP = 2.0, 1.5
# A tail is long if it reaches this much farther above the median than the smallest values lie below it.
_LONG_TAIL = 1.5
_STRAY_SHARE = 0.02
# So many equal values at the end of a long tail are an assay's ceiling.
_CEILING_TIES = 3
_CENTILES = np.array([0.1, 0.5, 0.9])[:, None, None]


class Bulk(NamedTuple):
    """The middle of each of several columns."""

    lower: Floats  # the 10th centile
    median: Floats
    upper: Floats  # the 90th centile
    log_width: Floats  # between those centiles of the positive values; 0 if the column has no log scale
    positive_median: Floats

    def long_tailed(self, end: Floats) -> NDArray[np.bool_]:
        """Whether a column that reaches up to `end` is skewed as markers and volumes are."""
        below = np.minimum(2 * (self.median - self.lower), self.median)
        return (self.log_width > 0) & (end - self.median > _LONG_TAIL * below)

    def reach_above(self, end: Floats) -> Floats:
        """The largest value that would not stand apart from a column that ends at `end`."""
        linear = end + _GAP * np.maximum(self.upper - self.lower, end - self.median)
        logarithmic = end * np.exp(np.minimum(_LOG_GAP * self.log_width, 50))
        return np.where(self.long_tailed(end), np.maximum(linear, logarithmic), linear)

    def reach_below(self, end: Floats) -> Floats:
        """The smallest value that would not stand apart from a column that starts at `end`."""
        return end - _GAP * np.maximum(self.upper - self.lower, self.median - end)


class Ends(NamedTuple):
    """Each column's range without its strays, and whether it has any on that side."""

    low: Floats
    high: Floats
    strays_below: NDArray[np.bool_]
    strays_above: NDArray[np.bool_]


def bulk_of(ordered: Floats) -> Bulk:
    """`ordered` has shape [rows, columns]. Each column is sorted, with its gaps last."""
    count, first_positive = (~np.isnan(ordered)).sum(axis=0), (ordered <= 0).sum(axis=0)
    # The 10th, 50th and 90th centiles of all values, and then of the positive ones.
    first = np.array([0 * first_positive, first_positive])
    steps = _CENTILES * (count - 1 - first)
    # Rounding towards the middle keeps a stray out of the centiles of a short column.
    steps[0] = np.ceil(steps[0])
    rows = np.minimum(first + np.floor(steps).astype(int), count - 1)
    (lower, positive_lower), (median, positive_median), (upper, positive_upper) = _at(ordered, rows)
    with np.errstate(all="ignore"):
        log_width = np.log(positive_upper / positive_lower)
    log_width = np.where((lower >= 0) & np.isfinite(log_width), log_width, 0)
    return Bulk(lower, median, upper, log_width, positive_median)


def ends_of(ordered: Floats, bulk: Bulk) -> Ends:
    """Up to 2% of the values at each end can be strays, and two in any column of 30 or more."""
    count = (~np.isnan(ordered)).sum(axis=0)
    allowed = np.maximum(np.where(count < 30, 1, 2), (_STRAY_SHARE * count).astype(int))
    smallest, largest = ordered[0], _at(ordered, count - 1)
    ceiling = _at(ordered, count - _CEILING_TIES) == largest
    low, high = smallest, largest
    for strays in range(1, allowed.max() + 1):
        first, last = _at(ordered, np.full_like(count, strays)), _at(ordered, count - 1 - strays)
        # Where all the rest are equal, as in a rare yes among noes, nothing says how far is far.
        judged = (strays <= allowed) & (last > first)
        above = (_at(ordered, count - strays) > bulk.reach_above(last)) & ~(ceiling & bulk.long_tailed(last))
        under = ordered[strays - 1]
        tiny = (smallest > 0) & (bulk.log_width > 0) & (under < first * np.exp(-_LOG_GAP * bulk.log_width))
        below = (under < bulk.reach_below(first)) | (tiny & (under < first / 5))
        low, high = np.where(judged & below, first, low), np.where(judged & above, last, high)
    return Ends(low, high, low > smallest, high < largest)


def is_spike(value: float, values: Floats) -> bool:
    """Whether the value occurs far more often than any of the distinct values nearest to it."""
    distinct, counts = np.unique(values[~np.isnan(values) & (values != value)], return_counts=True)
    at = np.searchsorted(distinct, value)
    return bool(np.count_nonzero(values == value) > 2 + 3 * counts[max(at - 5, 0) : at + 5].max(initial=1))


def _at(ordered: Floats, rows: NDArray[np.intp]) -> Floats:
    return ordered[rows.clip(0, len(ordered) - 1), np.arange(ordered.shape[1])]
