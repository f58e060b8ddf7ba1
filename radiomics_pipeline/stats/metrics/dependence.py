"""Intervals and tests for cross-validated predictions, which are not independent.

Each patient helps to train the model that scores the others. A chance likeness between two patients of different folds
so counts twice, once in the score of each, and the usual formulas see only one of the two. That can double a figure's
variance, and does so where the model has learned only noise. A real signal adds variance that is counted rightly.
"""

from math import inf, sqrt

from scipy.special import chdtrc

from radiomics_pipeline.stats.estimate import Estimate

VARIANCE_FACTOR = 2
ERROR_FACTOR = sqrt(VARIANCE_FACTOR)


def widened(estimate: Estimate, least: float = -inf, most: float = inf) -> Estimate:
    """The interval for twice the variance, cut to the values that the figure can take.

    >>> [round(part, 2) for part in widened(Estimate(0.9, 0.8, 1.0), 0, 1)]
    [0.9, 0.76, 1]
    """
    value, lower, upper = estimate
    reached = Estimate(value, value - ERROR_FACTOR * (value - lower), value + ERROR_FACTOR * (upper - value))
    return reached.within(least, most)


def reaching_chance(auc: Estimate) -> Estimate:
    """The interval of an AUC from random folds, with an upper limit of at least 0.5.

    Where a column's trend over all patients is nil, its trend in any fold is opposite to that in the other folds. The
    pooled AUC can then fall far below 0.5, though on new patients the same models would do no worse than chance.
    """
    return auc._replace(upper=max(auc.upper, 0.5))


def chi_square_p(statistic: float, freedom: int) -> float:
    """The p of a chi-square whose counts have twice the variance."""
    return float(chdtrc(freedom, statistic / VARIANCE_FACTOR))
