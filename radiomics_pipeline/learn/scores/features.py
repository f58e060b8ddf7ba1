"""Choosing single radiomic features for the learners: the rad-score's screens, then the LASSO, mRMR or elimination."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from radiomics_pipeline.learn.folds import FEWEST_TO_FOLD, rarer_outcome_count
from radiomics_pipeline.learn.scores.regions import RegionScore, rad_score_transformer
from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.stats.columns import standardise
from radiomics_pipeline.stats.regression.lasso import grid_for_residuals

# Without a floor, a useless feature would win merely by being uncorrelated with those chosen.
_LEAST_REDUNDANCY = 0.001
# Each round of elimination drops the surplus over this number, so the last rounds drop one feature each.
_SURPLUS_DIVISOR = 5


def select_features(x: Floats, outcome: Outcome, groups: Rows, recipe: Recipe) -> Rows:
    """Return the columns that these patients choose, in rising order. `x` is [rows, features], with NaN for gaps."""
    if not x.shape[1] or rarer_outcome_count(outcome.fold_strata(), groups) < FEWEST_TO_FOLD:
        return np.empty(0, dtype=np.intp)
    transformer, count = rad_score_transformer(recipe), recipe.selection.feature_count
    if count is None:
        return transformer.fit(x, outcome, groups).support_
    columns, filled = transformer.screened(x, outcome)
    if not len(columns):
        return columns
    choose = {"lasso": first_on_path, "mrmr": mrmr, "rfe": eliminate}[recipe.selection.method]
    return np.sort(columns[choose(filled, outcome, count)])


def already_selected(regions: Sequence[RegionScore], features: Sequence[str], recipe: Recipe) -> dict[bytes, Rows]:
    """Return what `select_features` would, for each mask of rows on which the rad-score made the very same fit."""
    if len(regions) != 1 or recipe.selection.feature_count is not None:
        return {}
    (region,), own = regions, rad_score_transformer(recipe)
    if list(region.features) != list(features) or region.transformer.get_params() != own.get_params():
        return {}
    everyone: Mask = np.ones(len(region.cross_fitted), dtype=bool)
    fits = [(everyone, region.transformer), *((~held, fit) for held, fit in region.transformer.fold_fits_)]
    return {rows.tobytes(): fit.support_ for rows, fit in fits}


def first_on_path(x: Floats, outcome: Outcome, count: int) -> Rows:
    """Return the heaviest `count` columns at the largest LASSO penalty that keeps so many, or all that it ever can."""
    z = standardise(x)[0]
    weights = np.abs(outcome.lasso_path(z, grid_for_residuals(z, outcome.residuals())).coefficients)
    sizes = np.count_nonzero(weights, axis=1)
    step = int(np.argmax(sizes >= min(count, sizes.max())))
    return np.argsort(-weights[step], kind="stable")[: min(count, sizes[step])]


def mrmr(x: Floats, outcome: Outcome, count: int) -> Rows:
    """Return columns in the order chosen by maximum relevance and minimum redundancy.

    Each has the largest quotient of its F statistic and its mean |r| with the earlier ones (Ding and Peng, 2005).
    """
    z = standardise(x)[0]
    residuals = outcome.residuals()
    explained = (residuals @ z) ** 2 / (len(z) * (residuals @ residuals))
    relevance = explained / np.maximum(1 - explained, np.finfo(float).eps)  # in proportion to F
    chosen: list[int] = []
    correlations = np.zeros(x.shape[1])
    for _ in range(min(count, x.shape[1])):
        merit = relevance / (correlations / len(chosen)) if chosen else relevance.copy()
        merit[chosen] = -np.inf
        chosen.append(int(merit.argmax()))
        correlations += np.maximum(np.abs(z[:, chosen[-1]] @ z) / len(z), _LEAST_REDUNDANCY)
    return np.array(chosen, dtype=np.intp)


def eliminate(x: Floats, outcome: Outcome, count: int) -> Rows:
    """Return the columns that are left after dropping, round by round, the lightest in a ridge regression."""
    z, kept = standardise(x)[0], np.arange(x.shape[1])
    while (surplus := len(kept) - count) > 0:
        weights = _ridge_weights(z[:, kept], outcome)
        kept = np.delete(kept, np.argsort(np.abs(weights), kind="stable")[: max(surplus // _SURPLUS_DIVISOR, 1)])
    return kept


def _ridge_weights(z: Floats, outcome: Outcome) -> Floats:
    """A binary outcome has scikit-learn's own fit, as in its RFE. The others have the same penalty."""
    if outcome.labels.kind == "binary":
        return LogisticRegression(max_iter=1000).fit(z, outcome.as_binary()).coef_[0]
    return outcome.regress(z, np.ones(z.shape[1])).part.weights
