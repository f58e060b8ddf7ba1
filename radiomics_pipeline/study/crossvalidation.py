"""Every fit of a run: on each training set, and on each fold within it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

import numpy as np

from radiomics_pipeline.learn.fitting import Fit, fit_recipe
from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.forcing import Selected
from radiomics_pipeline.learn.radscore import compile_lasso
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.evaluate.choice import check_final
from radiomics_pipeline.study.model_roles import HARD_VOTE
from radiomics_pipeline.study.splits import Split
from radiomics_pipeline.study.user_folds import Folds, check_folds

# Risks that differ by less are ties; rounding error must not rank them.
RISK_DECIMALS = 12
# Beyond every seed, so that no repeat has the folds of another seed's.
_REPEAT_STRIDE = 2**31


@dataclass(frozen=True)
class Trial:
    """A recipe on one split."""

    recipe: Recipe
    split: Split
    saved: bool = True  # its final model must be one that model.zip can hold
    cross_validated: bool = True  # otherwise it is only fitted on the whole training set
    with_additions: bool = False  # it also tests what each further score adds


@dataclass(frozen=True)
class CrossValidated:
    """A trial's fit on its whole training set, and what its folds gave."""

    fit: Fit  # on every training patient
    folds: list[Rows]  # for each repeat, each training patient's fold
    repeats: list[dict[str, Floats]]  # for each repeat, the out-of-fold risks by model
    selected: list[dict[str, Selected]]  # for each fold of each repeat, what each selection kept
    unseen: Counter[str]  # by input, the first repeat's held-out patients whose level their fold's training lacked
    addition_repeats: list[dict[str, Floats]]  # as `repeats`, by the blends that test each further score


@dataclass(frozen=True)
class _Job:
    sample: Sample
    recipe: Recipe
    train: Rows
    held: Rows | None = None
    with_additions: bool = False


@dataclass(frozen=True)
class _Fold:
    """All that is kept of a fold's fit. Hundreds of forests would fill the memory."""

    risks: dict[str, Floats]
    selected: dict[str, Selected]
    unseen: Counter[str]
    addition_risks: dict[str, Floats]


def cross_validate(sample: Sample, trials: Sequence[Trial], run: Run) -> Iterator[CrossValidated]:
    """Yield one result for each trial. All their fits form one queue for the workers."""
    plans = [
        plan_folds(sample, trial.split.train, trial.recipe, trial.split.folds) if trial.cross_validated else []
        for trial in trials
    ]
    jobs = []
    for trial, plan in zip(trials, plans, strict=True):
        rows = trial.split.train
        parts = [(rows, None), *((rows[of != k], rows[of == k]) for of in plan for k in np.unique(of))]
        jobs += [_Job(sample, trial.recipe, train, held, trial.with_additions) for train, held in parts]
    if any(item.radiomic for item in sample.predictors) or any(trial.recipe.selection.l1_c for trial in trials):
        compile_lasso(sample.outcome.take(trials[0].split.train))
    # A refusal midway must also end the other jobs and their progress bar.
    with closing(run.map(_run, jobs, description="Fitting")) as done:
        for trial, plan in zip(trials, plans, strict=True):
            fit = next(done)
            assert isinstance(fit, Fit)
            check_final(fit, trial.recipe, saved=trial.saved)
            repeats = [[fold for fold in islice(done, len(np.unique(of))) if isinstance(fold, _Fold)] for of in plan]
            outcome = sample.outcome.take(trial.split.train)
            yield CrossValidated(
                fit,
                plan,
                [
                    _pooled(list(fit.models), outcome, of, [fold.risks for fold in folds], trial.recipe)
                    for of, folds in zip(plan, repeats, strict=True)
                ],
                [fold.selected for folds in repeats for fold in folds],
                sum((fold.unseen for folds in repeats[:1] for fold in folds), Counter[str]()),
                [
                    _pooled(list(fit.additions.blends), outcome, of, [f.addition_risks for f in folds], trial.recipe)
                    for of, folds in zip(plan, repeats, strict=True)
                ],
            )


def out_of_fold(
    sample: Sample, recipe: Recipe, models: Sequence[str], given: Folds | None = None
) -> list[dict[str, Floats]]:
    """Run the same cross-validation within one job, and return each repeat's risks by model."""
    rows, repeats = np.arange(len(sample)), []
    for of in plan_folds(sample, rows, recipe, given):
        if given:  # They were checked against the true outcomes, and these may be shuffled.
            check_folds(sample, of, given.names)
        folds = [_run(_Job(sample, recipe, rows[of != k], rows[of == k])) for k in np.unique(of)]
        risks = [fold.risks for fold in folds if isinstance(fold, _Fold)]
        repeats.append(_pooled(models, sample.outcome, of, risks, recipe))
    return repeats


def plan_folds(sample: Sample, rows: Rows, recipe: Recipe, given: Folds | None) -> list[Rows]:
    """Return, for each repeat, the fold of each of these rows: as `given`, or else as the recipe draws them."""
    if given:
        return given.repeats
    design = recipe.design
    seeds = (recipe.seed + repeat * _REPEAT_STRIDE for repeat in range(design.repeats))
    strata = sample.outcome.take(rows).fold_strata()
    return [stratified_folds(strata, sample.groups[rows], design.folds, seed) for seed in seeds]


def _run(job: _Job) -> Fit | _Fold:
    training = job.sample.take(job.train)
    fit = fit_recipe(training, job.recipe, with_additions=job.with_additions, with_intervals=job.held is None)
    if job.held is None:
        return fit
    patients = job.sample.take(job.held)
    return _Fold(fit.risks(patients), fit.selected, fit.unseen_levels(patients), fit.addition_risks(patients))


def _pooled(
    models: Sequence[str], outcome: Outcome, fold_of: Rows, folds: Sequence[dict[str, Floats]], recipe: Recipe
) -> dict[str, Floats]:
    # Without recalibration, the learners' risks are left exactly as scikit-learn would give them.
    learners = recipe.learners
    as_they_are = {HARD_VOTE} if learners.recalibrate else {*learners.names, *learners.ensembles}
    # Where a fold left a model nothing to learn from, it predicts the prevalence.
    risks = {name: outcome.null_prediction(len(outcome)) for name in models}
    for number, fold in zip(np.unique(fold_of), folds, strict=True):
        held = fold_of == number
        # Events seldom divide evenly, so a fold with one more is scored by models that saw one fewer. Pooled, that
        # ranks events below non-events: a model that knows nothing would get an AUC under 0.5.
        learned_from = outcome.take(~held)
        for name in risks.keys() & fold.keys():
            risk = fold[name]
            risks[name][held] = risk if name in as_they_are else outcome.recentred(risk, learned_from)
    return {name: risk.round(RISK_DECIMALS) for name, risk in risks.items()}
