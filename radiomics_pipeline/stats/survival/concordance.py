"""Harrell's and Uno's C-index, in O(n log n) time and without a matrix of pairs.

A pair is compared if one patient is known to have had the event first. An event precedes a censoring at the same time,
events at one time are not compared, and equal scores count half. A higher score means an earlier event. For ordered
levels, pass minus the level as the time, and an event for everyone.
"""

from math import inf, nan
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, stdtrit

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics.roc import AucComparison, paired_comparison
from radiomics_pipeline.stats.metrics.variance import error_of_sum
from radiomics_pipeline.stats.survival.censoring import Censoring


class Concordance(NamedTuple):
    """A C-index with each row's influence on it (the infinitesimal jackknife), and the weight of each kind of pair.

    In the methods, `groups` numbers the patient of each row, where patients have several.
    """

    value: float
    influence: np.ndarray
    concordant: float
    discordant: float
    tied: float
    leading: np.ndarray  # the rows whose event comes first in some pair

    def error(self, groups: np.ndarray | None = None) -> float:
        """The standard error."""
        return error_of_sum(self.influence, groups)

    def estimate(self, groups: np.ndarray | None = None) -> Estimate:
        """The C-index with its interval. A few patients in perfect order are no certainty, and get no limits.

        The interval is Student's, on the number of events and the scale of log-odds. With some 20 events, a normal one
        would cover only 92% of the time.
        """
        events = np.count_nonzero(self.leading) if groups is None else len(np.unique(groups[self.leading]))
        if events < 2 or not 1e-12 < self.value < 1 - 1e-12:
            return Estimate(self.value, nan, nan)
        reach = stdtrit(events - 1, 0.975) * self.error(groups) / (self.value * (1 - self.value))
        lower, upper = expit(logit(self.value) + np.array([-reach, reach])).tolist()
        return Estimate(self.value, min(lower, self.value), max(upper, self.value))

    def minus(self, other: Concordance, groups: np.ndarray | None = None) -> AucComparison:
        """This C-index less that of another score on the same patients, with a two-sided p."""
        return paired_comparison(self.value - other.value, error_of_sum(self.influence - other.influence, groups))


def harrell(time: np.ndarray, event: np.ndarray, score: np.ndarray, *, until: float = inf) -> Concordance:
    """The share of pairs in the right order, of those whose first event is at or before `until`.

    >>> harrell(np.array([1, 2, 3]), np.array([1, 1, 0]), np.array([9, 4, 4])).value
    0.8333333333333334
    """
    return _concordance(time, event, score, binary(event) * (time <= until))


def uno(time: np.ndarray, event: np.ndarray, score: np.ndarray, *, until: float = inf) -> Concordance:
    """The same, with each pair weighed up by its chance of being censored. The errors hold those weights fixed."""
    return _concordance(time, event, score, Censoring(time, event).event_weights() ** 2 * (time <= until))


def harrell_within(time: np.ndarray, event: np.ndarray, score: np.ndarray, strata: np.ndarray) -> Concordance:
    """Harrell's C over the pairs of rows from one stratum, such as a site. Every such pair counts alike."""
    right, pairs, kinds = np.zeros(len(time)), np.zeros(len(time)), np.zeros(3)
    leading = np.zeros(len(time), dtype=bool)
    for stratum in np.unique(strata):
        rows = strata == stratum
        own = harrell(time[rows], event[rows], score[rows])
        if total := own.concordant + own.discordant + own.tied:
            pairs[rows] = np.add(*_partners(_exit_order(time[rows], event[rows]), binary(event[rows])))
            right[rows] = own.influence * total + own.value * pairs[rows]
            leading[rows] = own.leading
            kinds += own.concordant, own.discordant, own.tied
    if not kinds.any():
        return Concordance(nan, np.full(len(time), nan), 0, 0, 0, leading)
    concordant, discordant, tied = kinds.tolist()
    value = float((concordant + tied / 2) / kinds.sum())
    return Concordance(value, (right - value * pairs) / kinds.sum(), concordant, discordant, tied, leading)


def within_strata(
    time: np.ndarray, event: np.ndarray, score: np.ndarray, strata: np.ndarray, *, groups: np.ndarray | None = None
) -> tuple[Estimate, Estimate]:
    """Harrell's C within strata, and what comparing across them adds."""
    within = harrell_within(time, event, score, strata)
    return within.estimate(groups), harrell(time, event, score).minus(within, groups).difference


def lead_over_chance(
    time: np.ndarray, event: np.ndarray, score: np.ndarray, *, groups: np.ndarray | None = None
) -> tuple[float, float]:
    """Harrell's C less 0.5, and an error to test that by: the jackknife's or, if larger, that over all permutations.

    The jackknife's alone shrinks as a few events happen to rank high, and so calls luck significant too often.
    """
    found, n = harrell(time, event, score), len(time)
    if np.isnan(found.value) or n < 3:
        return found.value - 0.5, nan
    later, earlier = _partners(_exit_order(time, event), binary(event))
    above, below = _partners(_ranks(finite(score)), np.ones(n))
    # Daniels (1944) gives the variance from each side's number of untied pairs and its rows' net counts.
    pairs, untied = 2 * later.sum(), 2 * above.sum()
    triples = (((later - earlier) ** 2).sum() - pairs) * (((above - below) ** 2).sum() - untied)
    variance = (4 * triples / (n - 2) + 2 * pairs * untied) / (n * (n - 1))
    return found.value - 0.5, max(found.error(groups), float(np.sqrt(variance) / (2 * pairs)))


def _concordance(time: np.ndarray, event: np.ndarray, score: np.ndarray, weights: np.ndarray) -> Concordance:
    """A pair weighs as much as the row whose event comes first."""
    exits, ranks = _exit_order(time, event), _ranks(finite(score))
    later, earlier = _partners(exits, weights)
    total = later.sum()
    if total == 0:
        return Concordance(nan, np.full(len(time), nan), 0, 0, 0, later > 0)
    lower, equal = weights * _lower_and_equal(-exits, ranks, np.ones(len(time)))
    lower_before, equal_before = _lower_and_equal(exits, ranks, weights)
    right = lower + equal / 2 + earlier - lower_before - equal_before / 2
    value = float((lower + equal / 2).sum() / total)
    influence = (right - value * (later + earlier)) / total if ranks.any() else np.zeros(len(time))
    counts = float(lower.sum()), float((later - lower - equal).sum()), float(equal.sum())
    return Concordance(value, influence, *counts, later > 0)


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _exit_order(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Whole numbers that rise with the time, and put events before the censorings of their time."""
    return 2 * _ranks(finite(time)) + (binary(event) == 0)


def _partners(order: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the weight of its pairs with later rows, and of those with earlier ones."""
    at = np.bincount(order, weights)
    return weights * (len(order) - np.bincount(order).cumsum()[order]), (at.cumsum() - at)[order]


def _lower_and_equal(order: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, the weight of the earlier rows of lower rank, and of those of equal rank, as [2, rows].

    The rows are parted by each bit of their rank in turn, from the highest (a wavelet matrix). Each row follows the
    stretch of earlier rows whose ranks agree with its own so far, and counts those that fall below it at this bit.
    """
    listed = np.lexsort((ranks, order))
    stretch = np.array([np.zeros(len(order), dtype=np.intp), np.searchsorted(order[listed], order)])
    lower, zeros, sums = np.zeros(len(order)), np.zeros(len(order) + 1, dtype=np.intp), np.zeros(len(order) + 1)
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_one = (ranks >> bit) & 1 == 1
        is_zero = ~is_one[listed]
        np.cumsum(is_zero, out=zeros[1:])
        np.cumsum(weights[listed] * is_zero, out=sums[1:])
        lower += is_one * (sums[stretch[1]] - sums[stretch[0]])
        stretch = np.where(is_one, zeros[-1] + stretch - zeros[stretch], zeros[stretch])
        listed = np.concatenate([listed[is_zero], listed[~is_zero]])
    np.cumsum(weights[listed], out=sums[1:])
    return np.array([lower, sums[stretch[1]] - sums[stretch[0]]])
