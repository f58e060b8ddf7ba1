"""All of a recipe's learners and ensembles, from one set of fits."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
from threadpoolctl import threadpool_limits

from radiomics_pipeline.learn.folds import rarer_outcome_count, stratified_folds
from radiomics_pipeline.learn.learners.combining import FittedMember, combine, out_of_fold_score
from radiomics_pipeline.learn.learners.learner import FittedLearner, Options, Training, constant, fit_learner
from radiomics_pipeline.learn.learners.resampling import resample, with_class_weights
from radiomics_pipeline.learn.learners.search import Fold, out_of_fold_outputs, random_search
from radiomics_pipeline.learn.sample import Mask, Rows
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.predictor.links import Link
from radiomics_pipeline.predictor.parts import Part
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.learners import MOST_NESTED_FOLDS, EnsembleName, LearnerSettings

Selection = Callable[[Mask], Rows]


@dataclass(frozen=True)
class LearnerParts:
    """The fitted learners and ensembles, by name."""

    columns: Rows  # every part takes these columns of x
    parts: dict[str, Part] = field(default_factory=dict)  # simplest first
    links: dict[str, Link] = field(default_factory=dict)  # for each part, unless the outcome is binary
    importances: dict[str, Floats] = field(default_factory=dict)  # shares of 1, or all 0 without a split
    tuned: dict[str, Options] = field(default_factory=dict)
    outcomes: dict[str, Rows] = field(default_factory=dict)  # non-events and events, before and after any resampling


def fit_learners(
    x: Floats,
    y: Outcome | Floats,
    folds: Rows,
    settings: LearnerSettings,
    *,
    seed: int,
    groups: Rows,
    categorical: Mask,
    select: Selection | None = None,
    on_features: bool = False,
) -> LearnerParts:
    """`y` is an outcome, or 1 and 0. `folds` has a fold number for each row.

    `select` takes a mask of training rows and gives column numbers.
    """
    import sklearn

    rows = Training.of(x, y, categorical, seed)
    settings.check_outcome(rows.outcome.labels.kind)
    choose = select or (lambda _: np.arange(x.shape[1]))
    fitted = LearnerParts(np.asarray(choose(np.ones(len(y), dtype=bool)), dtype=np.intp))
    # The recipe has checked the options. Checking them again for every tree takes a fifth of a forest's time.
    with threadpool_limits(1), sklearn.config_context(skip_parameter_validation=True):
        if rows.take(columns=fitted.columns).has_nothing_to_learn or len(np.unique(folds)) < 2:
            _fill_with_null_model(fitted, rows, settings)
        else:
            _fill(fitted, rows, _folds(rows, folds, choose, settings), groups, settings, on_features)
    return fitted


def _fill(
    fitted: LearnerParts, rows: Training, folds: list[Fold], groups: Rows, settings: LearnerSettings, on_features: bool
) -> None:
    x, y = rows.x[:, fitted.columns], rows.y
    everyone = _training(rows, np.ones(len(y), dtype=bool), fitted.columns, settings)
    if settings.resampling:
        fitted.outcomes.update(before=np.bincount(y.astype(int)), after=np.bincount(everyone.y.astype(int)))
    search_folds, nested = folds, []
    if search := settings.search:
        if search.folds != len(folds):
            numbers = stratified_folds(y, groups, search.folds, rows.seed)
            search_folds = _folds(rows, numbers, lambda _: fitted.columns, settings)
        nested = [_nested_folds(rows, fold, groups, min(search.folds, MOST_NESTED_FOLDS), settings) for fold in folds]

    members: dict[str, FittedMember] = {}
    for learner in settings.chosen:
        name, fixed = learner.name, settings.options_of(learner)
        tuned: Options = {}
        if search and learner.space:
            tuned = fitted.tuned[name] = random_search(learner, fixed, search_folds, rows, search.draws)
        trained = fit_learner(learner, everyone, fixed | tuned)
        member = FittedMember(trained.checked_export(x), trained)
        moved = any(learner.defaults.get(key) != value for key, value in tuned.items())
        always = settings.recalibrates(learner, on_features=on_features, kind=rows.outcome.labels.kind)
        recalibrated = always or (settings.recalibrate and moved)
        if recalibrated or rows.non_binary is not None or {"greedy", "stacking"} & set(settings.ensembles):
            by_fold = []
            if search:
                by_fold = [
                    fixed | random_search(learner, fixed, inner, rows.take(~fold.held_out), search.draws)
                    for fold, inner in zip(folds, nested, strict=True)
                ]
            outputs = out_of_fold_outputs(learner, fixed | tuned, folds, by_fold)
            member = member.with_out_of_fold(*outputs, rows.outcome, recalibrated)
        members[name], fitted.parts[name] = member, member.part
        if learner.has_importances:
            fitted.importances[name] = _importances(trained, x.shape[1])
    inputs = rows.take(columns=fitted.columns)
    for ensemble in _ensembles(settings):
        fitted.parts[ensemble] = combine(ensemble, members, inputs, [fold.held_out for fold in folds], settings)
    if rows.non_binary is not None:
        # A learner's scores of its own training rows are flattering, and would give a wrong baseline.
        for name, part in fitted.parts.items():
            within = [members[name]] if name in members else list(members.values())
            fitted.links[name] = rows.non_binary.link(out_of_fold_score(part, within))


def _nested_folds(rows: Training, fold: Fold, groups: Rows, count: int, settings: LearnerSettings) -> list[Fold]:
    """The folds of a search among this fold's training rows. Without any, the search keeps the defaults."""
    kept = ~fold.held_out
    own = rows.take(kept)
    if rarer_outcome_count(own.y, groups[kept]) < 2:
        return []
    return _folds(own, stratified_folds(own.y, groups[kept], count, rows.seed), lambda _: fold.columns, settings)


def _fill_with_null_model(fitted: LearnerParts, rows: Training, settings: LearnerSettings) -> None:
    part = constant(rows.null_risk, len(fitted.columns)).export()
    for learner in settings.chosen:
        fitted.parts[learner.name] = part
        if learner.has_importances:
            fitted.importances[learner.name] = np.zeros(len(fitted.columns))
    fitted.parts.update(dict.fromkeys(_ensembles(settings), part))
    if rows.non_binary is not None:
        fitted.links.update(dict.fromkeys(fitted.parts, rows.non_binary.link(np.zeros(len(rows.y)))))


def _ensembles(settings: LearnerSettings) -> list[EnsembleName]:
    return [name for name in get_args(EnsembleName) if name in settings.ensembles]


def _folds(rows: Training, numbers: Rows, choose: Selection, settings: LearnerSettings) -> list[Fold]:
    folds = []
    for number in np.unique(numbers):
        held_out = numbers == number
        columns = np.asarray(choose(~held_out), dtype=np.intp)
        training = _training(rows, ~held_out, columns, settings)
        folds.append(Fold(training, held_out, rows.x[held_out][:, columns], columns))
    return folds


def _training(rows: Training, kept: Mask, columns: Rows, settings: LearnerSettings) -> Training:
    resampled = resample(rows.take(kept, columns), settings.resampling)
    return with_class_weights(resampled) if settings.class_weight else resampled


def _importances(trained: FittedLearner, width: int) -> Floats:
    # A learner that found no split divides 0 by 0.
    with np.errstate(invalid="ignore"):
        amounts = np.nan_to_num(trained.importances()) if trained.importances else np.zeros(width)
    return amounts / (amounts.sum() or 1)
