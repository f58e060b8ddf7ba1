"""The likelihood-ratio test that a term has one odds ratio at all thresholds, as R's ordinal::nominal_test makes it."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np
from scipy.special import chdtrc

from radiomics_pipeline.stats.columns import finite, standardise
from radiomics_pipeline.stats.ordinal.cumulative import CumulativeLogits
from radiomics_pipeline.stats.ordinal.proportional_odds import fit_proportional_odds, renumbered

_BARRIER_WEIGHTS = (1e-2, 1e-3, 1e-4, 1e-5)


def proportional_odds_tests(x: np.ndarray, level: np.ndarray, terms: Sequence[slice]) -> list[tuple[float, int, float]]:
    """Test each term, a slice of columns, against effects of its own at each threshold: chi-square, freedom and p."""
    z, level = standardise(finite(x))[0], renumbered(level)
    fit, count = fit_proportional_odds(z, level), level.max()

    def height(term: slice) -> float:
        start = np.r_[fit.thresholds, fit.coefficients[term].repeat(count), np.delete(fit.coefficients, term)]
        return _highest(level, np.delete(z, term, axis=1), z[:, term], start, separated=fit.penalties is not None)

    proportional, *larger = map(height, [slice(0), *terms])
    found = []
    for term, reached in zip(terms, larger, strict=True):
        freedom = int(z[:, term].shape[1] * (count - 1))
        statistic = float(np.maximum(2 * (reached - proportional), 0)) if freedom > 0 else nan
        found.append((statistic, freedom, float(chdtrc(freedom, statistic))))
    return found


def _highest(
    level: np.ndarray, common: np.ndarray, separate: np.ndarray, start: np.ndarray, *, separated: bool
) -> float:
    """Return the highest log-likelihood, or NaN if it cannot be found.

    Where a category has nobody at some level, the best fit gives that level a probability of 0, and no less. Every row
    is then counted at every level with a dwindling weight, which keeps all probabilities positive.
    """
    model = CumulativeLogits.of(level, common, separate=separate)
    parameters, converged = (start, False) if separated else model.maximise(start)
    if not converged:
        rows, levels = (grid.ravel() for grid in np.indices((len(level), level.max() + 1)))
        everywhere, parameters = CumulativeLogits.of(levels, common[rows], separate=separate[rows]), start
        for weight in _BARRIER_WEIGHTS:
            parameters, converged = replace(everywhere, weights=(levels == level[rows]) + weight).maximise(parameters)
    return model.log_likelihood(parameters) if converged else nan
