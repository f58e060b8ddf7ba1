"""A region's features to one score: the mean of a ridge and a LASSO model on ranks.

Neither penalty is tuned. With a few hundred patients, cross-validation's choice is noisier than a fixed one is wrong.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.regions import by_origin
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.radscore import DENSE_SCORE, RAD_SCORE, RadScore, places
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.stats.columns import standardise

_MOST_KNOTS = 10
_PATIENTS_PER_KNOT = 10
# Knots this close, beside the values themselves, differ by rounding error, which ranks would blow up.
_TIE_TOLERANCE = 1e-10
# Multiples of the LASSO's penalty. The solver is fastest when it comes down a path.
_APPROACH = np.geomspace(3, 1, 8)


def fit_dense_scores(sample: Sample, folds: Rows, settings: BlendSettings) -> list[tuple[RadScore, Floats]]:
    """Return what `fit_dense_score` gives for each pair of source and region that has a usable feature."""
    fitted, patients = [], len(np.unique(sample.groups))
    features = sum(item.radiomic for item in sample.predictors)
    # Features that readers dispute still count in naming, so that a region's two scores are named alike in every fold.
    for group in by_origin([item for item in sample.inputs if item.radiomic]):
        if names := [name for name in group.features if name not in sample.auxiliary]:
            x = np.column_stack([sample.values[name] for name in names])
            # The scores add up in one model, so each takes the penalty of all regions' features together.
            shared = settings.model_copy(update={"ridge": settings.ridge * (features / len(names))})
            if dense := fit_dense_score(names, x, sample.outcome, folds, shared, patients=patients):
                name = DENSE_SCORE + group.name.removeprefix(RAD_SCORE)
                fitted.append((dense[0].model_copy(update={"name": name}), dense[1]))
    return fitted


def fit_dense_score(
    names: Sequence[str], x: Floats, outcome: Outcome, folds: Rows, settings: BlendSettings, *, patients: int
) -> tuple[RadScore, Floats] | None:
    """Return the score, and each row's score from weights fitted without its fold.

    `x` is [rows, features], with NaN for gaps. The result is None if no feature is usable.
    """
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
    cross_fitted = np.zeros(len(x))
    for held in (folds == fold for fold in np.unique(folds)):
        centre = z[~held].mean(axis=0)
        cross_fitted[held] = (z[held] - centre) @ _weights(z[~held] - centre, outcome.take(~held), settings)
    score = RadScore(
        name=DENSE_SCORE,
        features=tuple(names[column] for column in usable),
        fills=fills,
        means=means,
        deviations=deviations,
        weights=_weights(z, outcome, settings),
        knots=tuple(knots),
    )
    return score, cross_fitted


def ridge_weights(z: Floats, residuals: Floats, penalty: float) -> Floats:
    """Fit an outcome's residuals on centred columns. Dividing by their variance puts the weights in log-odds."""
    rows, columns = z.shape
    target = residuals / np.mean(residuals**2)
    if rows < columns:
        return z.T @ solve(z @ z.T + penalty * np.eye(rows), target, assume_a="pos")
    return solve(z.T @ z + penalty * np.eye(columns), z.T @ target, assume_a="pos")


def _weights(z: Floats, outcome: Outcome, settings: BlendSettings) -> Floats:
    residuals = outcome.residuals()
    if not residuals.any():
        return np.zeros(z.shape[1])
    # The penalty is measured in standard errors of the gradient that a useless column has.
    error = np.sqrt(np.mean(residuals**2) / len(z))
    lasso = outcome.lasso_path(z, _APPROACH * settings.lasso_z * error).coefficients[-1]
    return (ridge_weights(z, residuals, settings.ridge * z.shape[1]) + lasso) / 2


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
