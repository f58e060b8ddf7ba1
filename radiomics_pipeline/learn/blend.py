"""The model that selects nothing: a dense score for each region and every clinical variable, all shrunk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from radiomics_pipeline.learn.folds import FEWEST_TO_FOLD, rarer_outcome_count, stratified_folds
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.dense import fit_dense_scores
from radiomics_pipeline.learn.scores.regions import RegionScore
from radiomics_pipeline.learn.stages import Terms, in_order, stage_sizes, terms_of
from radiomics_pipeline.predictor import Coding, Linear, Model, RadScore
from radiomics_pipeline.predictor.inputs import column_spans, design_matrix
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.stats.columns import constant_columns, standardise
from radiomics_pipeline.stats.regression.logistic import aliased_columns

# Every 0/1 column is scaled by the SD that it would have if half the patients had its level. A rare level's own SD
# would let a handful of patients earn it a large coefficient.
_INDICATOR_DEVIATION = 0.5


@dataclass(frozen=True)
class Blend:
    """A fitted blend, with the dense scores that it takes."""

    model: Model
    scores: list[RadScore]  # those that the model takes


def fit_blend(
    sample: Sample,
    clinical: Sequence[Coding],
    settings: BlendSettings,
    *,
    seed: int,
    regions: Sequence[RegionScore] = (),
    with_intervals: bool = True,
) -> Blend:
    """Fit the blend. `clinical` holds the codings of the usable clinical variables, and `regions` the rad-scores.

    `with_intervals` adds the covariance that the intervals of its risks need.
    """
    outcome = sample.outcome

    dense, folds = [], None
    if rarer_outcome_count(outcome.fold_strata(), sample.groups) >= FEWEST_TO_FOLD:
        folds = stratified_folds(outcome.fold_strata(), sample.groups, settings.folds, seed)
        dense = fit_dense_scores(sample, folds, settings, regions)
    scores = [score for score, _ in dense]
    cross_fitted = np.column_stack([np.empty((len(sample), 0)), *(held_out for _, held_out in dense)])

    free = terms_of(_without_aliased(clinical, sample), stage_sizes(sample.inputs), sample.values, outcome)
    terms = in_order(
        replace(free, as_steps=True),
        lambda terms: outcome.regress_shrunk(_scaled(terms, sample)[0], cross_fitted, None).coefficients,
    )
    codings, (z, means, deviations) = terms.codings, _scaled(terms, sample)

    # Without clinical variables, fitting the scores' slopes is a recalibration already.
    fit = outcome.regress_shrunk(z, cross_fitted, folds if codings else None)
    weights = fit.coefficients / deviations
    saved = np.r_[fit.slopes, terms.saved_weights(weights)]
    part = Linear(intercept=fit.intercept - means @ weights, weights=saved)
    fitted = fit.intercept + fit.centred_log_odds(z, cross_fitted)
    covariance = None
    if with_intervals:
        design = np.hstack([cross_fitted, terms.design(sample.values, len(sample))])
        priors = fit.prior_variances / np.r_[np.ones(len(scores)), deviations**2]
        covariance = terms.saved_covariance(outcome.covariance(design, fitted, sample.groups, priors))
    score_codings = [Coding(input=score.name, fill=0) for score in scores]
    model = Model(codings=(*score_codings, *codings), part=part, link=outcome.link(fitted), covariance=covariance)
    return Blend(model, scores)


def _scaled(terms: Terms, sample: Sample) -> tuple[Floats, Floats, Floats]:
    """The clinical columns on one scale, with the means and deviations that put them there."""
    design = terms.design(sample.values, len(sample))
    _, means, deviations = standardise(design)
    deviations[np.isin(design, (0, 1)).all(axis=0)] = _INDICATOR_DEVIATION
    return (design - means) / deviations, means, deviations


def _without_aliased(codings: Sequence[Coding], sample: Sample) -> list[Coding]:
    """Drop the codings that repeat earlier ones.

    With more columns than patients, the later ones are aliased by their number alone, so only constants go.
    """
    design = design_matrix(codings, sample.values, len(sample))
    wide = design.shape[1] >= len(np.unique(sample.groups))
    aliased = constant_columns(design) if wide else aliased_columns(design)
    return [coding for coding, span in zip(codings, column_spans(codings), strict=True) if not aliased[span].all()]
