"""Who trains and who tests. It is settled before anything is learned."""

from dataclasses import dataclass, replace

import numpy as np

from radiomics_pipeline.cohort.patients import TRAIN
from radiomics_pipeline.learn.folds import rarer_outcome_count, stratified_holdout
from radiomics_pipeline.outcomes.follow_up.horizons import choose_horizons
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.cohort import Cohort
from radiomics_pipeline.study.results import APPARENT, CV, CV_SELECTED
from radiomics_pipeline.study.user_folds import Folds, user_folds
from radiomics_pipeline.tables.headers.names import spelling_key

FEWEST_EVENTS = 5


@dataclass(frozen=True)
class Split:
    """The rows of the training set, and those of each test set by its name."""

    train: Rows  # in the order of their IDs, so that the order of a table's rows changes nothing
    tests: dict[str, Rows]
    folds: Folds | None = None  # of the training set; otherwise the recipe draws them


def split_cohort(cohort: Cohort, recipe: Recipe, *, hold_out: bool) -> Split:
    """Split by the --split column or else, if `hold_out`, at random. Refuse too small a training set."""
    outcome, groups = cohort.sample.outcome, cohort.sample.groups
    if cohort.marks is not None:
        sets = _marked_sets(cohort, cohort.marks)
    elif hold_out:
        sets = _drawn_sets(cohort, recipe)
    else:
        sets = np.full(len(outcome), TRAIN)
    train = np.array(sorted(np.flatnonzero(sets == TRAIN), key=cohort.ids.__getitem__), dtype=np.intp)
    strata = outcome.take(train).fold_strata()
    if rarer_outcome_count(strata, groups[train]) < FEWEST_EVENTS:
        raise _too_few(outcome.take(train), groups[train])
    tests = {name: np.flatnonzero(sets == name) for name in sorted(set(sets.tolist()) - {TRAIN})}
    return Split(train, tests, user_folds(cohort, train, recipe.seed))


def with_horizons(cohort: Cohort, train: Rows) -> Cohort:
    """Give a survival outcome the horizons that were asked for, or that the training rows' follow-up supports."""
    outcome = cohort.sample.outcome
    if not isinstance(outcome, Survival) or not outcome.labels.follow_up:
        return cohort
    training = outcome.take(train)
    horizons = choose_horizons(outcome.labels.follow_up, training.time, training.event, cohort.options.horizon)
    return replace(cohort, sample=replace(cohort.sample, outcome=outcome.with_horizons(horizons)))


def _too_few(training: Outcome, groups: Rows) -> InputError:
    counts = [len(np.unique(groups[training.strata() == at])) for at in range(len(training.strata_names))]
    needed = f"cross-validation needs at least {FEWEST_EVENTS} of each."
    if levels := training.labels.levels:
        listed = ", ".join(f"{count} with {level}" for count, level in zip(counts, levels, strict=True))
        return InputError(
            f"The training set has {listed}; cross-validation needs at least {FEWEST_EVENTS} on each side of some "
            "threshold. Add patients, or train on everyone with --split none."
        )
    return InputError(
        f"The training set has {counts[1]} patients with the event and {counts[0]} without it; {needed} Add patients, "
        "or train on everyone with --split none."
    )


def _drawn_sets(cohort: Cohort, recipe: Recipe) -> np.ndarray:
    strata, groups, design = cohort.sample.outcome.fold_strata(), cohort.sample.groups, recipe.design
    test = stratified_holdout(strata, groups, design.test_share, recipe.seed)
    # Of one shuffled order, the patients next after the test set's.
    held = stratified_holdout(strata, groups, design.test_share + (design.validation_share or 0), recipe.seed)
    return np.select([test, held], ["test", "validation"], TRAIN)


def _marked_sets(cohort: Cohort, marks: list[str]) -> np.ndarray:
    spellings = {TRAIN: TRAIN}
    sets = np.array([spellings.setdefault(spelling_key(mark), mark) for mark in marks])
    if TRAIN not in sets:
        found = ", ".join(sorted(set(marks))[:8])
        raise InputError(f'The --split column holds {found}, but no "{TRAIN}". Mark the training rows "{TRAIN}".')
    if taken := {APPARENT, CV, CV_SELECTED} & set(spellings):
        raise InputError(
            f'The --split column holds "{min(taken)}", which names figures of the training set. Rename it.'
        )
    groups = cohort.sample.groups
    straddling = np.flatnonzero((sets != TRAIN) & np.isin(groups, groups[sets == TRAIN]))
    if len(straddling):
        row = straddling[0]
        raise InputError(
            f'{cohort.ids[row]} is marked "{sets[row]}", but another row of that patient is marked "{TRAIN}". '
            "Keep each patient's rows on one side."
        )
    return sets
