"""Comparing one variable between groups of patients, as in a paper's first table."""

from collections.abc import Sequence
from itertools import combinations
from math import nan
from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.stats.diagnostic import lilliefors

_FEWEST_EXPECTED = 5


class Comparison(NamedTuple):
    """The name of the test that was used, its p, and the standardised difference between the groups."""

    test: str
    p: float
    smd: float  # standardised difference; over more than two groups, the mean of the pairs'


UNTESTABLE = Comparison("", nan, nan)


def looks_normal(values: np.ndarray) -> bool:
    """Whether the values pass Lilliefors' test at 0.05: Kolmogorov and Smirnov's, for an estimated mean and SD."""
    if len(values) < 5 or np.ptp(values) == 0:
        return False
    return bool(lilliefors(values, pvalmethod="approx")[1] > 0.05)


def compare_numbers(groups: Sequence[np.ndarray], *, normal: bool) -> Comparison:
    """Compare measurements by a t-test or ANOVA if they are `normal`, and otherwise by their ranks."""
    groups = [group for group in groups if len(group) > 1]
    if len(groups) < 2 or np.ptp(np.concatenate(groups)) == 0:
        return UNTESTABLE
    if len(groups) == 2 and normal:
        test, p = "Welch's t", stats.ttest_ind(*groups, equal_var=False).pvalue
    elif len(groups) == 2:
        test, p = "Mann-Whitney", stats.mannwhitneyu(*groups, method="asymptotic").pvalue
    else:
        test, p = (
            ("ANOVA", stats.f_oneway(*groups).pvalue) if normal else ("Kruskal-Wallis", stats.kruskal(*groups).pvalue)
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = [
            abs(a.mean() - b.mean()) / np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2) for a, b in combinations(groups, 2)
        ]
    return Comparison(test, float(p), float(np.mean(pairs)))


def compare_counts(counts: np.ndarray) -> Comparison:
    """`counts` is [levels, groups]. Fisher's test serves where a count under five is expected."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return UNTESTABLE
    smd = float(np.mean([_share_difference(a, b) for a, b in combinations((counts / counts.sum(axis=0)).T, 2)]))
    if stats.contingency.expected_freq(counts).min() >= _FEWEST_EXPECTED:
        return Comparison("Chi-square", chi_square(counts)[1], smd)
    if counts.shape == (2, 2):
        return Comparison("Fisher", float(stats.fisher_exact(counts).pvalue), smd)
    method = stats.MonteCarloMethod(rng=np.random.default_rng(0))
    return Comparison("Fisher, simulated", float(np.squeeze(stats.fisher_exact(counts, method=method).pvalue)), smd)


def chi_square(counts: np.ndarray) -> tuple[float, float]:
    """Pearson's statistic and p, without continuity correction."""
    if not (counts.any(axis=0).all() and counts.any(axis=1).all()):
        return nan, nan
    result = stats.chi2_contingency(counts, correction=False)
    return float(result.statistic), float(result.pvalue)


def _share_difference(a: np.ndarray, b: np.ndarray) -> float:
    """The Mahalanobis distance between two sets of shares (Yang and Dalton, 2012)."""
    if not (a * b).any():
        return np.inf
    covariance = (np.diag(a) - np.outer(a, a) + np.diag(b) - np.outer(b, b))[1:, 1:] / 2
    return float(np.sqrt((a - b)[1:] @ np.linalg.pinv(covariance) @ (a - b)[1:]))
