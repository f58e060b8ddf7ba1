"""Harrell's bootstrap: how much better the nomogram looks on the patients that it learned from."""

from functools import partial

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.fitting import Fit, fit_recipe
from radiomics_pipeline.learn.folds import rarer_outcome_count
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.learners import LearnerSettings
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.analyses.draws import run_draws
from radiomics_pipeline.study.results import Analysis


def correct_optimism(training: Sample, recipe: Recipe, fit: Fit, run: Run) -> Analysis:
    """Correct the nomogram's concordance in its own training set, by refitting it on the recipe's bootstrap draws."""
    if not (count := recipe.evaluation.optimism_draws):
        return Analysis()
    alone = recipe.model_copy(update={"blend": None, "learners": LearnerSettings(), "final": NOMOGRAM})
    description = f"Refitting the nomogram {count:,} times"
    drawn = run_draws(partial(_refitted, training, alone), count, run, seed=recipe.seed, description=description)
    refusals = [row for row in drawn if isinstance(row, str)]
    notes = [
        f"{len(refusals):,} of {count:,} bootstrap draws are left out of the optimism correction. {first}"
        for first in refusals[:1]
    ]
    if len(refusals) == count:
        return Analysis(notes=notes)
    in_draw, in_training = np.array([row for row in drawn if not isinstance(row, str)], dtype=float).mean(axis=0)
    apparent = training.outcome.concordance(_prediction(fit, training), groups=training.groups)
    value, lower, upper = np.clip(np.array(apparent) - (in_draw - in_training), 0, 1)
    row = {
        "model": NOMOGRAM,
        "draws": count - len(refusals),
        "apparent": apparent.value,
        "in_draw": in_draw,
        "in_training": in_training,
        "optimism": in_draw - in_training,
        "value": value,
        "lower": lower,
        "upper": upper,
    }
    return Analysis({"optimism": pd.DataFrame([row])}, notes)


def resampled(sample: Sample, rng: np.random.Generator) -> Sample:
    """Draw whole patients with replacement. Copies keep their group, so that they fall in the same fold."""
    _, first, patient = np.unique(sample.groups, return_index=True, return_inverse=True)
    copies = np.bincount(rng.integers(len(first), size=len(first)), minlength=len(first))
    # By first row, since groups may be numbered in the order of the user's table.
    return sample.take(np.repeat(np.arange(len(sample)), copies[np.argsort(np.argsort(first))[patient]]))


def _refitted(training: Sample, recipe: Recipe, rng: np.random.Generator) -> tuple[float, ...]:
    draw = resampled(training, rng)
    if rarer_outcome_count(draw.outcome.fold_strata(), draw.groups) < 2:
        raise InputError("A draw needs two patients of each outcome.")
    fit = fit_recipe(draw, recipe, with_intervals=False)
    return tuple(patients.outcome.concordance(_prediction(fit, patients)).value for patients in (draw, training))


def _prediction(fit: Fit, patients: Sample) -> Floats:
    return fit.models[NOMOGRAM].prediction(fit.values(patients), len(patients))
