"""Cross-validating each recipe on shared folds, and testing each pair of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from radiomics_pipeline.cohort.patients import TRAIN
from radiomics_pipeline.cohort.repeats.cells import merged
from radiomics_pipeline.learn.scores.harmonising import check_sites
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.analyses.leaks import refuse_leaks, too_good_cautions
from radiomics_pipeline.study.cohort import Cohort, is_synthetic, sets_table
from radiomics_pipeline.study.compare.comparison import Comparison
from radiomics_pipeline.study.crossvalidation import Trial, cross_validate, plan_folds
from radiomics_pipeline.study.evaluate.comparisons import DIFFERENCE, auc_tests, with_holm
from radiomics_pipeline.study.evaluate.design import cross_validation_design
from radiomics_pipeline.study.evaluate.metrics import metrics_table, predictions_table
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.splits import split_cohort, with_horizons
from radiomics_pipeline.study.train import choose_and_test
from radiomics_pipeline.study.user_folds import Folds


def compare_recipes(
    cohorts: Mapping[str, Cohort], recipes: Mapping[str, Recipe], *, run: Run, hold_out: bool
) -> Comparison:
    """Run each recipe on its own reading of the tables. The first one's seed and design settle the split and folds."""
    cohorts = _with_same_patients(cohorts)
    first, leading = next(iter(cohorts.values())), next(iter(recipes.values()))
    split = split_cohort(first, leading, hold_out=hold_out)
    cohorts = {name: with_horizons(cohort, split.train) for name, cohort in cohorts.items()}
    plan = plan_folds(first.sample, split.train, leading, split.folds)
    source = split.folds.source if split.folds else None
    split = replace(split, folds=split.folds or Folds(plan, "drawn for the first recipe"))
    for name, cohort in cohorts.items():
        with naming_recipe(name):
            refuse_leaks(cohort.sample.take(split.train), keep=cohort.known_beforehand)
            check_sites(cohort.sample.take(split.train), recipes[name])

    finals, metrics, predictions, chosen, cautions = {}, [], [], [], []
    for name, cohort in cohorts.items():
        trial = Trial(recipes[name], split, saved=False)
        with naming_recipe(name):
            (validated,) = cross_validate(cohort.sample, [trial], run)
            sets, choices = choose_and_test(cohort, trial, validated)
        finals[name] = [[risks[choices.final] for risks in scored.repeats] for scored in sets]
        metrics.append(metrics_table(sets, choices).assign(recipe=name))
        predictions.append(predictions_table(sets, choices).assign(recipe=name))
        chosen.append((name, choices.final, choices.final_was_chosen))
        cautions += [*too_good_cautions(cohort.sample.take(split.train), {"metrics": metrics[-1]}), *cohort.cautions]
    # All recipes' sets hold the same patients and folds, so the last one's can carry every recipe's risks.
    shared = [
        replace(scored, repeats=[{n: own[at][r] for n, own in finals.items()} for r in range(len(scored.repeats))])
        for at, scored in enumerate(sets)
    ]
    members = {TRAIN: split.train, **split.tests}
    sample = first.sample
    return Comparison(
        outcome=shared[0].outcome.labels,
        recipes=dict(recipes),
        test_sets=tuple(split.tests),
        tables={
            "recipes": pd.DataFrame(chosen, columns=["recipe", FINAL, "chosen"]),
            "recipe-comparisons": paired_tests(shared),
            "metrics": pd.concat(metrics, ignore_index=True),
            "predictions": pd.concat(predictions, ignore_index=True),
            "sets": sets_table({n: (sample.outcome.take(rows), sample.groups[rows]) for n, rows in members.items()}),
            "flow": first.tables["flow"],
            "left-out": first.tables["left-out"],
        },
        design=cross_validation_design(len(np.unique(plan[0])), len(plan), source, leading.seed),
        notes=tuple(dict.fromkeys(note for cohort in cohorts.values() for note in cohort.notes)),
        cautions=tuple(dict.fromkeys(cautions)),
        problems=first.gathered.problems,
        synthetic=is_synthetic(first.labels),
    )


def paired_tests(sets: Sequence[PredictionSet]) -> pd.DataFrame:
    """Return the table `recipe-comparisons`. The sets hold risks by recipe, and the first is cross-validation.

    Each pair is listed with the recipe first that is ahead in cross-validation.
    """
    listed = list(combinations(sets[0].risks, 2))
    tests = zip(listed, auc_tests(sets[0], listed), strict=True)
    pairs = [(b, a) if test.difference.value < 0 else (a, b) for (a, b), test in tests]
    rows = [
        (scored.name, *pair, *test.difference, test.p)
        for scored in sets
        for pair, test in zip(pairs, auc_tests(scored, pairs), strict=True)
    ]
    return with_holm(pd.DataFrame(rows, columns=["set", "recipe", "against", *DIFFERENCE]), ["set"])


@contextmanager
def naming_recipe(name: str) -> Iterator[None]:
    """Say which recipe a refusal concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f'Recipe "{name}": {error}', option=error.option) from None


def _with_same_patients(cohorts: Mapping[str, Cohort]) -> dict[str, Cohort]:
    """Rows that any recipe's columns show to be one patient's are one patient's for all."""
    (leader, first), *others = cohorts.items()
    groups = first.sample.groups
    for name, cohort in others:
        if cohort.ids != first.ids:
            raise InputError(
                f'The recipes "{leader}" and "{name}" read different patients from the tables ({len(first.ids)} and '
                f"{len(cohort.ids)}). Give them the same `tables` section, or remove the patients whom one leaves out.",
                option="recipe",
            )
        _, first_row, patient = np.unique(cohort.sample.groups, return_index=True, return_inverse=True)
        groups = merged(groups, np.column_stack([first_row[patient], np.arange(len(patient))]))
    return {name: replace(cohort, sample=replace(cohort.sample, groups=groups)) for name, cohort in cohorts.items()}
