"""Cross-validation within the training set, and the choice that rests on it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit

from radiomics_pipeline.learn.fitting import Fit, fit_recipe
from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.workers import Workers

# Risks that differ by less are ties; rounding error must not rank them.
_RISK_DECIMALS = 12


@dataclass(frozen=True)
class CrossValidated:
    fit: Fit  # on every training patient
    fold_fits: list[Fit]
    risks: dict[str, Floats]  # out of fold, by model
    unseen: Counter[str]  # by input, the held-out patients whose level their fold's training patients lacked


def cross_validate(training: Sample, recipe: Recipe, workers: Workers) -> CrossValidated:
    folds = stratified_folds(training.y, training.groups, recipe.design.folds, recipe.seed)
    held_out = [folds == fold for fold in np.unique(folds)]
    samples = [training, *(training.take(~held) for held in held_out)]
    fit, *fold_fits = workers.map(partial(fit_recipe, recipe=recipe), samples, description="Fitting")
    risks = {name: np.empty(len(training)) for name in fit.models}
    unseen = Counter[str]()
    for held, fold_fit in zip(held_out, fold_fits, strict=True):
        patients = training.take(held)
        # Events seldom divide evenly, so a fold with one more is scored by models that saw one fewer. Pooled, that
        # ranks events below non-events: a model that knows nothing would get an AUC under 0.5.
        shift = logit(training.y.mean()) - logit(training.y[~held].mean())
        for name, risk in fold_fit.risks(patients).items():
            risks[name][held] = expit(logit(risk) + shift).round(_RISK_DECIMALS)
        unseen += fold_fit.unseen_levels(patients)
    return CrossValidated(fit, fold_fits, risks, unseen)


def choose_final(y: Floats, risks: Mapping[str, Floats]) -> str:
    """The first, so the simplest, model whose log loss is within one standard error of the best.

    The error is that of the difference between the two, since both are scored on the same patients.
    """
    losses = {name: -np.log(np.maximum(np.where(y == 1, risk, 1 - risk), 1e-15)) for name, risk in risks.items()}
    best = min(losses.values(), key=np.mean)
    excess = {name: loss - best for name, loss in losses.items()}
    chosen = next(name for name, more in excess.items() if more.mean() <= more.std(ddof=1) / np.sqrt(len(y)))
    return NOMOGRAM if np.array_equal(risks[chosen], risks[NOMOGRAM]) else chosen
