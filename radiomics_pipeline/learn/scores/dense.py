"""Every feature to one score: the mean of a ridge and a LASSO model on ranks.

Neither penalty is tuned. With a few hundred patients, cross-validation's choice is noisier than a fixed one is wrong.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve

from radiomics_pipeline.learn.sample import Rows
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.radscore import DENSE_SCORE, RadScore, places
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.stats.columns import standardise
from radiomics_pipeline.stats.regression.lasso import lasso_path

_MOST_KNOTS = 10
_PATIENTS_PER_KNOT = 10
# Knots this close, beside the values themselves, differ by rounding error, which ranks would blow up.
_TIE_TOLERANCE = 1e-10
# Multiples of the LASSO's penalty. The solver is fastest when it comes down a path.
_APPROACH = np.geomspace(3, 1, 8)


def fit_dense_score(
    names: Sequence[str], x: Floats, y: Floats, folds: Rows, settings: BlendSettings, *, patients: int
) -> tuple[RadScore, Floats] | None:
    """The score, and each row's score by weights fitted without its fold. None if no feature is usable."""
    usable = np.flatnonzero(np.isnan(x).mean(axis=0) <= settings.most_missing)
    if not len(usable):
        return None
    fills, knots = _medians_and_knots(x[:, usable], patients)
    varying = knots[-1] > knots[0]
    if not varying.any():
        return None
    usable, fills, knots = usable[varying], fills[varying], knots[:, varying]
    z, means, deviations = standardise(places(np.where(np.isnan(x[:, usable]), fills, x[:, usable]), knots))

    # The ranks know nothing of the outcome, so the folds share them.
    cross_fitted = np.zeros(len(y))
    for held in (folds == fold for fold in np.unique(folds)):
        centre = z[~held].mean(axis=0)
        cross_fitted[held] = (z[held] - centre) @ _weights(z[~held] - centre, y[~held], settings)
    score = RadScore(
        name=DENSE_SCORE,
        features=tuple(names[column] for column in usable),
        fills=fills,
        means=means,
        deviations=deviations,
        weights=_weights(z, y, settings),
        knots=tuple(knots),
    )
    return score, cross_fitted


def ridge_weights(z: Floats, y: Floats, penalty: float) -> Floats:
    """Least squares on centred columns, turned to log-odds by the logit's slope at the prevalence."""
    rows, columns = z.shape
    target = (y - y.mean()) / y.var()
    if rows < columns:
        return z.T @ solve(z @ z.T + penalty * np.eye(rows), target, assume_a="pos")
    return solve(z.T @ z + penalty * np.eye(columns), z.T @ target, assume_a="pos")


def _weights(z: Floats, y: Floats, settings: BlendSettings) -> Floats:
    if np.ptp(y) == 0:
        return np.zeros(z.shape[1])
    # The standard error of a useless column's pull is sqrt(var(y) / n).
    lasso = lasso_path(z, y, _APPROACH * settings.lasso_z * np.sqrt(y.var() / len(y))).coefficients[-1]
    return (ridge_weights(z, y, settings.ridge * z.shape[1]) + lasso) / 2


def _medians_and_knots(x: Floats, patients: int) -> tuple[Floats, Floats]:
    """The knots stop short of the extremes, so an outlier counts no more than any high value."""
    count = int(np.clip(patients // _PATIENTS_PER_KNOT, 2, _MOST_KNOTS))
    shares = np.r_[0.5, (np.arange(count) + 0.5) / count]
    quantiles = np.quantile(x, shares, axis=0)
    if (gaps := np.isnan(x).any(axis=0)).any():
        quantiles[:, gaps] = np.nanquantile(x[:, gaps], shares, axis=0)
    knots = quantiles[1:]
    for row in range(1, count):
        tied = knots[row] - knots[row - 1] <= _TIE_TOLERANCE * np.abs(knots[row])
        knots[row, tied] = knots[row - 1, tied]
    return quantiles[0], knots
