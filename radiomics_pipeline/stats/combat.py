"""Parametric ComBat (Johnson, Li and Rabinovic, 2007), without covariates: it never sees the outcome."""

from typing import NamedTuple

import numpy as np

from radiomics_pipeline.stats.columns import ROUNDING

_CONVERGED = 1e-4  # as in sva
_MOST_ITERATIONS = 1000


class Combat(NamedTuple):
    """A value x of a site becomes centre + spread * (x - site_centre) / site_spread."""

    columns: np.ndarray  # those adjusted; the others do not vary within some site
    centre: np.ndarray
    spread: np.ndarray
    site_centres: np.ndarray  # [sites, columns], in the order of the sites' numbers
    site_spreads: np.ndarray


def fit_combat(x: np.ndarray, site: np.ndarray, *, reference: int | None = None) -> Combat:
    """`site` numbers the rows' sites from 0. Gaps in `x` are passed over. A reference site stays as it is."""
    parts = [np.ma.masked_invalid(x[site == number]) for number in range(site.max() + 1)]
    varying = [(part.ptp(axis=0) > ROUNDING * abs(part).max(axis=0)).filled(False) for part in parts]
    columns = np.flatnonzero(np.all(varying, axis=0))
    blocks = [x[site == number][:, columns] for number in range(len(parts))]
    counts = np.array([(~np.isnan(block)).sum(axis=0) for block in blocks])
    means = np.array([np.nanmean(block, axis=0) for block in blocks])
    variances = np.array([np.nanvar(block, axis=0) for block in blocks])
    weights = counts * (np.arange(len(parts)) == reference if reference is not None else np.ones(len(parts)))[:, None]
    centre = (weights * means).sum(axis=0) / weights.sum(axis=0)
    spread = np.sqrt((weights * variances).sum(axis=0) / weights.sum(axis=0))

    shifts, scales = np.zeros(means.shape), np.ones(means.shape)
    for number, count in enumerate(counts):
        if number != reference:
            standard = (means[number] - centre) / spread, variances[number] / spread**2 * count / (count - 1)
            shifts[number], scales[number] = _shrunk(*standard, count)
    return Combat(columns, centre, spread, centre + spread * shifts, spread * np.sqrt(scales))


def _shrunk(shift: np.ndarray, scale: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One site's mean and variance in each column, drawn towards what its other columns show."""
    if len(shift) < 2 or min(shift.var(), scale.var()) < ROUNDING:
        return shift, scale
    usual, latitude = shift.mean(), shift.var(ddof=1)
    shape = 2 + scale.mean() ** 2 / scale.var(ddof=1)
    rate = scale.mean() * (shape - 1)
    mean, variance = shift, scale
    for _ in range(_MOST_ITERATIONS):
        new_mean = (latitude * count * shift + variance * usual) / (latitude * count + variance)
        squares = (count - 1) * scale + count * (shift - new_mean) ** 2
        new_variance = (squares / 2 + rate) / (count / 2 + shape - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            change = np.nanmax([np.abs(new_mean - mean) / mean, np.abs(new_variance - variance) / variance])
        mean, variance = new_mean, new_variance
        if change <= _CONVERGED:
            break
    return mean, variance
