"""A region's features to one score: the mean of a ridge and a LASSO on their ranks, and of the rad-score.

The ridge suits a signal that many features share, the LASSO one that a few hold, and the rad-score one that lies in
the values rather than their order. No table says reliably which it has, so the three count alike.

Neither penalty on ranks is tuned. With a few hundred patients, a tuned one is noisier than a fixed one is wrong.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.regions import RegionScore, by_origin
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.radscore import DENSE_SCORE, RAD_SCORE, LinearTerms, RadScore, places
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.stats.columns import standardise

# The ridge, the LASSO and the rad-score.
_PARTS = 3
# In the rad-score's part, a wild value counts as this many SDs from the mean.
_MOST_DEVIATIONS = 5.0
_MOST_KNOTS = 10
_PATIENTS_PER_KNOT = 10
# Knots this close, beside the values themselves, differ by rounding error, which ranks would blow up.
_TIE_TOLERANCE = 1e-10
# Multiples of the LASSO's penalty. The solver is fastest when it comes down a path.
_APPROACH = np.geomspace(3, 1, 8)


def fit_dense_scores(
    sample: Sample, folds: Rows, settings: BlendSettings, regions: Sequence[RegionScore]
) -> list[tuple[RadScore, Floats]]:
    """Return what `fit_dense_score` gives for each pair of source and region that has a usable feature."""
    fitted, patients = [], len(np.unique(sample.groups))
    features = sum(item.radiomic for item in sample.predictors)
    # Features that readers dispute still count in naming, so that a region's two scores are named alike in every fold.
    for group in by_origin([item for item in sample.inputs if item.radiomic]):
        if names := [name for name in group.features if name not in sample.auxiliary]:
            x = np.column_stack([sample.values[name] for name in names])
            # The scores add up in one model, so each takes the penalty of all regions' features together.
            ridge, most_missing = settings.ridge * (features / len(names)), group.most_missing(settings.most_missing)
            shared = settings.model_copy(update={"ridge": ridge, "most_missing": most_missing})
            region = next((found for found in regions if found.score and found.score.features[0] in names), None)
            if dense := fit_dense_score(names, x, sample.outcome, folds, shared, patients=patients, region=region):
                name = DENSE_SCORE + group.name.removeprefix(RAD_SCORE)
                fitted.append((dense[0].model_copy(update={"name": name}), dense[1]))
    return fitted


def fit_dense_score(
    names: Sequence[str],
    x: Floats,
    outcome: Outcome,
    folds: Rows,
    settings: BlendSettings,
    *,
    patients: int,
    region: RegionScore | None = None,
) -> tuple[RadScore, Floats] | None:
    """Return the score, and each row's score from weights fitted without its fold.

    `x` is [rows, features], with NaN for gaps. `region` holds the rad-score of these features, without which that
    part is zero. The result is None if no feature is usable.
    """
    usable = np.flatnonzero(np.isnan(x).mean(axis=0) <= settings.most_missing)
    if not len(usable):
        return None
    fills, knots = _medians_and_knots(x[:, usable], patients)
    varying = knots[-1] > knots[0]
    if not varying.any():
        return None
    usable, fills, knots = usable[varying], fills[varying], knots[:, varying]
    features = tuple(names[column] for column in usable)
    filled = np.where(np.isnan(x[:, usable]), fills, x[:, usable])
    z, means, deviations = standardise(places(filled, knots))

    # The ranks know nothing of the outcome, so the folds share them.
    cross_fitted = np.zeros(len(x))
    for held in (folds == fold for fold in np.unique(folds)):
        centre = z[~held].mean(axis=0)
        cross_fitted[held] = (z[held] - centre) @ _weights(z[~held] - centre, outcome.take(~held), settings)
    for held, rad_score in region.by_fold if region else ():
        cross_fitted[held] += _linear_terms(rad_score, features).total(features, filled[held])
    score = RadScore(
        name=DENSE_SCORE,
        features=features,
        fills=fills,
        means=means,
        deviations=deviations,
        weights=_weights(z, outcome, settings),
        knots=tuple(knots),
        linear=_linear_terms(region.score, features) if region and region.score else None,
    )
    return score, cross_fitted


def ridge_weights(z: Floats, residuals: Floats, penalty: float) -> Floats:
    """Fit an outcome's residuals on centred columns. Dividing by their variance puts the weights in log-odds."""
    rows, columns = z.shape
    target = residuals / np.mean(residuals**2)
    if rows < columns:
        return z.T @ solve(z @ z.T + penalty * np.eye(rows), target, assume_a="pos")
    return solve(z.T @ z + penalty * np.eye(columns), z.T @ target, assume_a="pos")


def adaptive_ridge_weights(z: Floats, residuals: Floats, penalty: float) -> Floats:
    """Fit a ridge in which each column's penalty is `penalty` x the mean |z statistic| / its own.

    The statistic is that of the score test, which for columns of one scale is in proportion to `z.T @ residuals`.
    """
    strength = np.abs(z.T @ residuals)
    if not strength.any():
        return np.zeros(z.shape[1])
    stretch = np.sqrt(strength / strength.mean())
    return stretch * ridge_weights(z * stretch, residuals, penalty)


def _linear_terms(rad_score: RadScore, usable: Sequence[str]) -> LinearTerms:
    """The rad-score's part of the mean, without any feature that is too nearly constant or empty to rank."""
    kept = [at for at, feature in enumerate(rad_score.features) if feature in usable]
    return LinearTerms(
        features=tuple(rad_score.features[at] for at in kept),
        means=rad_score.means[kept],
        deviations=rad_score.deviations[kept],
        weights=rad_score.weights[kept] / _PARTS,
        limit=_MOST_DEVIATIONS,
    )


def _weights(z: Floats, outcome: Outcome, settings: BlendSettings) -> Floats:
    residuals = outcome.residuals()
    if not residuals.any():
        return np.zeros(z.shape[1])
    # The penalty is measured in standard errors of the gradient that a useless column has.
    error = np.sqrt(np.mean(residuals**2) / len(z))
    lasso = outcome.lasso_path(z, _APPROACH * settings.lasso_z * error).coefficients[-1]
    penalty = settings.ridge * outcome.ridge_multiple * z.shape[1]
    return (adaptive_ridge_weights(z, residuals, penalty) + lasso) / _PARTS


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
