"""All of a recipe's learners and ensembles, from one set of fits."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
from threadpoolctl import threadpool_limits

from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.learners.combining import combine, recalibrate
from radiomics_pipeline.learn.learners.learner import (
    FittedLearner,
    Options,
    Training,
    constant,
    fit_learner,
    has_nothing_to_learn,
)
from radiomics_pipeline.learn.learners.resampling import resample
from radiomics_pipeline.learn.learners.search import Fold, out_of_fold_risks, random_search
from radiomics_pipeline.learn.sample import Mask, Rows
from radiomics_pipeline.predictor.parts import Member, Part
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.learners import EnsembleName, LearnerSettings

Selection = Callable[[Mask], Rows]
SEED_LIMIT = 2**31  # LightGBM has the lowest limit of all the libraries.


@dataclass(frozen=True)
class LearnerParts:
    """The fitted learners and ensembles, by name."""

    columns: Rows  # every part takes these columns of x
    parts: dict[str, Part] = field(default_factory=dict)  # simplest first
    importances: dict[str, Floats] = field(default_factory=dict)  # shares of 1, or all 0 without a split
    tuned: dict[str, Options] = field(default_factory=dict)


def fit_learners(
    x: Floats,
    y: Floats,
    folds: Rows,
    settings: LearnerSettings,
    *,
    seed: int,
    groups: Rows,
    categorical: Mask,
    select: Selection | None = None,
) -> LearnerParts:
    """`folds` has a fold number for each row. `select` takes a mask of training rows and gives column numbers."""
    import sklearn

    settings.check_outcome("binary")
    rows = Training(np.asarray(x, float), np.asarray(y, float), np.asarray(categorical, bool), seed % SEED_LIMIT)
    choose = select or (lambda _: np.arange(x.shape[1]))
    fitted = LearnerParts(np.asarray(choose(np.ones(len(y), dtype=bool)), dtype=np.intp))
    # The recipe has checked the options. Checking them again for every tree takes a fifth of a forest's time.
    with threadpool_limits(1), sklearn.config_context(skip_parameter_validation=True):
        if has_nothing_to_learn(rows.x[:, fitted.columns], rows.y) or len(np.unique(folds)) < 2:
            _fill_with_prevalence(fitted, rows.y, settings)
        else:
            _fill(fitted, rows, _folds(rows, folds, choose, settings), groups, settings)
    return fitted


def _fill(fitted: LearnerParts, rows: Training, folds: list[Fold], groups: Rows, settings: LearnerSettings) -> None:
    x, y = rows.x[:, fitted.columns], rows.y
    everyone = _training(rows, np.ones(len(y), dtype=bool), fitted.columns, settings)
    search_folds = folds
    if settings.search and settings.search.folds != len(folds):
        numbers = stratified_folds(y, groups, settings.search.folds, rows.seed)
        search_folds = _folds(rows, numbers, lambda _: fitted.columns, settings)

    members: dict[str, Member] = {}
    out_of_fold = []
    for learner in settings.chosen:
        name, options = learner.name, settings.options.get(learner.name, {})
        if settings.search:
            fitted.tuned[name] = random_search(learner, options, search_folds, y, settings.search.draws, rows.seed)
            options = options | fitted.tuned[name]
        trained = fit_learner(learner, everyone, options)
        part, risks = trained.checked_export(x), out_of_fold_risks(learner, options, folds)
        members[name] = part
        if not learner.calibrated or settings.resampling or learner.defaults | options != learner.defaults:
            members[name] = calibrated = recalibrate(part, risks, y)
            risks = calibrated.corrected(risks)
        out_of_fold.append(risks)
        if learner.has_importances:
            fitted.importances[name] = _importances(trained, x.shape[1])
    fitted.parts.update(members)
    for ensemble in _ensembles(settings):
        fitted.parts[ensemble] = combine(ensemble, members, np.column_stack(out_of_fold), y)


def _fill_with_prevalence(fitted: LearnerParts, y: Floats, settings: LearnerSettings) -> None:
    part = constant(y.mean(), len(fitted.columns)).export()
    for learner in settings.chosen:
        fitted.parts[learner.name] = part
        if learner.has_importances:
            fitted.importances[learner.name] = np.zeros(len(fitted.columns))
    fitted.parts.update(dict.fromkeys(_ensembles(settings), part))


def _ensembles(settings: LearnerSettings) -> list[EnsembleName]:
    return [name for name in get_args(EnsembleName) if name in settings.ensembles]


def _folds(rows: Training, numbers: Rows, choose: Selection, settings: LearnerSettings) -> list[Fold]:
    folds = []
    for number in np.unique(numbers):
        held_out = numbers == number
        columns = np.asarray(choose(~held_out), dtype=np.intp)
        folds.append(Fold(_training(rows, ~held_out, columns, settings), held_out, rows.x[held_out][:, columns]))
    return folds


def _training(rows: Training, kept: Mask, columns: Rows, settings: LearnerSettings) -> Training:
    chosen = Training(rows.x[kept][:, columns], rows.y[kept], rows.categorical[columns], rows.seed)
    return resample(chosen, settings.resampling)


def _importances(trained: FittedLearner, width: int) -> Floats:
    # A learner that found no split divides 0 by 0.
    with np.errstate(invalid="ignore"):
        amounts = np.nan_to_num(trained.importances()) if trained.importances else np.zeros(width)
    return amounts / (amounts.sum() or 1)
