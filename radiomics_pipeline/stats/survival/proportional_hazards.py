"""Grambsch and Therneau's score test of proportional hazards, as R's survival 3 computes it in cox.zph."""

from collections.abc import Sequence
from math import nan
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from radiomics_pipeline.stats.columns import finite, standardise
from radiomics_pipeline.stats.screening.univariate import ranks
from radiomics_pipeline.stats.survival.kaplan_meier import kaplan_meier
from radiomics_pipeline.stats.survival.partial_likelihood import PartialLikelihood, Ties

Transform = Literal["km", "rank", "identity", "log"]
# Less information than this, from columns and times of variance 1, is rounding error.
_LEAST_INFORMATION = 1e-8


def proportional_hazards_tests(
    x: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    coefficients: np.ndarray,
    terms: Sequence[slice],
    *,
    transform: Transform = "km",
    ties: Ties = "efron",
) -> list[tuple[float, int, float]]:
    """Test whether each term's effect drifts with time, and last all of them together: chi-square, freedom and p.

    A term is a slice of the columns of `x`, whose fitted `coefficients` are given. A test has no result where the data
    cannot show a drift, as when all the events have one time. "km" measures time by the fall of the survival curve.
    """
    x, likelihood = finite(x), PartialLikelihood(time, event, ties)
    terms = [*terms, slice(None)]
    if len(likelihood.times) < 2 or not x.shape[1]:
        return [(nan, x[:, term].shape[1], nan) for term in terms]
    z, sets = standardise(x)[0], likelihood.at(x @ coefficients)
    clock = standardise(_clock(likelihood, transform)[:, None])[0][:, 0]
    schoenfeld = z[likelihood.event_rows] - sets.means(z)
    mixed = sets.information(z, clock)
    explained = mixed @ np.linalg.pinv(sets.information(z), hermitian=True)
    # A penalised fit leaves some gradient of its own, which says nothing of a drift.
    drift = clock @ schoenfeld - explained @ schoenfeld.sum(axis=0)
    variance = sets.information(z, clock**2) - explained @ mixed
    found = []
    for term in terms:
        own, statistic = variance[term, term], nan
        if len(own) and np.linalg.eigvalsh(own)[0] > _LEAST_INFORMATION:
            statistic = float(drift[term] @ np.linalg.solve(own, drift[term]))
        found.append((statistic, len(own), float(chdtrc(len(own), statistic))))
    return found


def _clock(likelihood: PartialLikelihood, transform: Transform) -> np.ndarray:
    """Each event's time, on the scale along which a drift is sought."""
    if transform == "km":
        curve = kaplan_meier(likelihood.time, likelihood.event)
        return 1 - np.r_[1, curve.survival][np.searchsorted(curve.time, likelihood.event_times)]
    if transform == "rank":
        return ranks(likelihood.time[:, None])[likelihood.event_rows, 0]
    return np.log(likelihood.event_times) if transform == "log" else likelihood.event_times
