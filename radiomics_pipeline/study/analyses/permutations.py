"""What the whole recipe scores when the outcomes are shuffled."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.analyses.draws import run_draws
from radiomics_pipeline.study.crossvalidation import out_of_fold
from radiomics_pipeline.study.evaluate.choice import final_model
from radiomics_pipeline.study.results import Analysis
from radiomics_pipeline.study.user_folds import Folds

_TIE = 1e-12


def permutation_test(
    training: Sample, recipe: Recipe, fit: Fit, observed: float, run: Run, folds: Folds | None = None
) -> Analysis:
    """Compare `observed`, the final model's AUC or C-index in folds, with the recipe's on shuffled outcomes."""
    if not (count := recipe.evaluation.permutations):
        return Analysis()
    draw = partial(_shuffled_study, training, recipe, list(fit.models), fit.unsavable, folds)
    drawn = run_draws(draw, count, run, seed=recipe.seed, description=f"Shuffling outcomes {count:,} times")
    metric = training.outcome.labels.concordance_metric
    null = pd.DataFrame([("", np.nan) if isinstance(row, str) else row for row in drawn], columns=["final", metric])
    null.insert(0, "permutation", np.arange(1, count + 1))
    as_good = count - int((null[metric] < observed - _TIE).sum())
    test = {
        metric: observed,
        "permutations": count,
        "as_good": as_good,
        "p": (1 + as_good) / (count + 1),
        "null_mean": null[metric].mean(),
        "null_95th": null[metric].quantile(0.95),
        "within_sites": training.site is not None,
    }
    refusals = [row for row in drawn if isinstance(row, str)]
    notes = [
        f"{len(refusals):,} of {count:,} permutations could not be fitted, and count against the model. {first}"
        for first in refusals[:1]
    ]
    return Analysis({"permutations": null, "permutation-test": pd.DataFrame([test])}, notes)


def shuffled_outcomes(sample: Sample, rng: np.random.Generator) -> Outcome:
    """Return the outcomes after patients have swapped them whole, and only with others of their site."""
    taken_from = np.empty(len(sample), dtype=np.intp)
    for patients in _exchangeable(sample):
        for rows, donor in zip(patients, rng.permutation(len(patients)), strict=True):
            taken_from[rows] = np.resize(patients[donor], len(rows))
    return sample.outcome.take(taken_from)


def _exchangeable(sample: Sample) -> list[list[Rows]]:
    """Return the classes of patients who may swap outcomes. Each patient is an array of rows.

    Where outcomes differ within patients, they fit only a patient with as many rows.
    """
    sites = np.zeros(len(sample)) if sample.site is None else sample.values[sample.site]
    order = np.argsort(sample.groups, kind="stable")
    patients = np.split(order, np.flatnonzero(np.diff(sample.groups[order])) + 1)
    mixed = any(len(set(column[rows])) > 1 for column in sample.outcome.as_columns().values() for rows in patients)
    alike = defaultdict(list)
    for rows in sorted(patients, key=lambda rows: rows[0]):
        alike[frozenset(sites[rows].tolist()), len(rows) if mixed else None].append(rows)
    return list(alike.values())


def _shuffled_study(
    training: Sample,
    recipe: Recipe,
    models: Sequence[str],
    unsavable: Collection[str],
    folds: Folds | None,
    rng: np.random.Generator,
) -> tuple[str, float]:
    shuffled = replace(training, outcome=shuffled_outcomes(training, rng))
    repeats = out_of_fold(shuffled, recipe, models, folds)
    final = recipe.final or final_model(shuffled.outcome, shuffled.groups, repeats, unsavable)
    return final, float(np.mean([shuffled.outcome.concordance(risks[final]).value for risks in repeats]))
