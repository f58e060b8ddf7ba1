"""The model that selects nothing: a dense score and every clinical variable, all shrunk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.learn.dense import fit_dense_score
from radiomics_pipeline.learn.folds import rarer_outcome_count, stratified_folds
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import Coding, Linear, Model, RadScore
from radiomics_pipeline.predictor.inputs import design_matrix
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.stats.columns import constant_columns, standardise
from radiomics_pipeline.stats.shrinkage import fit_shrunk

# Below this, a fold would learn from a single event.
_FEWEST_EVENTS = 3
# That of an even split. A rare level's own SD would let a handful of patients earn it a large coefficient.
_INDICATOR_DEVIATION = 0.5


@dataclass(frozen=True)
class Blend:
    model: Model
    scores: list[RadScore]  # those that the model takes


def fit_blend(sample: Sample, clinical: Sequence[Coding], settings: BlendSettings, *, seed: int) -> Blend:
    """`clinical` holds the codings of the usable clinical variables."""
    codings = [c for c in clinical if not constant_columns(c.columns(sample.values[c.input])).all()]
    design = design_matrix(codings, sample.values, len(sample))
    _, means, deviations = standardise(design)
    deviations[np.isin(design, (0, 1)).all(axis=0)] = _INDICATOR_DEVIATION

    scores, cross_fitted = _dense_scores(sample, settings, seed)
    fit = fit_shrunk((design - means) / deviations, cross_fitted, sample.y)
    weights = fit.coefficients / deviations
    part = Linear(intercept=fit.intercept - means @ weights, weights=np.r_[[fit.slope] * len(scores), weights])
    return Blend(Model(codings=(*(Coding(input=s.name, fill=0) for s in scores), *codings), part=part), scores)


def _dense_scores(sample: Sample, settings: BlendSettings, seed: int) -> tuple[list[RadScore], Floats]:
    """One score or none, and its cross-fitted values."""
    names = [item.name for item in sample.predictors if item.radiomic]
    if names and rarer_outcome_count(sample.y, sample.groups) >= _FEWEST_EVENTS:
        x = np.column_stack([sample.values[name] for name in names])
        folds = stratified_folds(sample.y, sample.groups, settings.folds, seed)
        if fitted := fit_dense_score(names, x, sample.y, folds, settings, patients=len(np.unique(sample.groups))):
            return [fitted[0]], fitted[1]
    return [], np.zeros(len(sample))
