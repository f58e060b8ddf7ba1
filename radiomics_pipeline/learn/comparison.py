"""The recipe's learners and ensembles, on one shared choice of inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.coding import continuous_coding, for_learners
from radiomics_pipeline.learn.folds import scikit_learn_folds, stratified_folds
from radiomics_pipeline.learn.forcing import Selected
from radiomics_pipeline.learn.learners import fit_learners
from radiomics_pipeline.learn.regression import choose_inputs
from radiomics_pipeline.learn.sample import Mask, Rows, Sample
from radiomics_pipeline.learn.scores.features import already_selected, select_features
from radiomics_pipeline.learn.scores.regions import RegionScore
from radiomics_pipeline.learn.selection import InputSelector
from radiomics_pipeline.learn.stages import stage_sizes
from radiomics_pipeline.predictor import Coding, Model, Values
from radiomics_pipeline.predictor.inputs import design_matrix
from radiomics_pipeline.predictor.links import LogisticLink
from radiomics_pipeline.recipe import Recipe

_METHODS = {"lasso": "the LASSO", "mrmr": "mRMR", "rfe": "recursive elimination"}


@dataclass(frozen=True)
class Compared:
    """The recipe's learners and ensembles as models, with the tables that describe their fitting."""

    models: dict[str, Model]
    tables: dict[str, pd.DataFrame]
    selected: Selected


def compare_learners(
    sample: Sample,
    values: Values,
    scores: Sequence[Coding],
    clinical: Sequence[Coding],
    recipe: Recipe,
    regions: Sequence[RegionScore] = (),
) -> Compared:
    """`values` holds the cross-fitted scores. The same folds give every out-of-fold risk here."""
    if recipe.learners.custom and sample.id_ranks is not None:
        # A forest's draws depend on the order of the rows, and this is the order that most users' tables have.
        order = np.argsort(sample.id_ranks)
        sample, values = sample.take(order), {name: column[order] for name, column in values.items()}
        regions = ()  # Their folds mark the rows in the earlier order.
    count, inputs = len(sample), {item.name: item for item in sample.inputs}
    settings = recipe.selection
    if settings.start == "measured":
        derived = {column.name for column in sample.derived}.difference(settings.force)
        clinical = [coding for coding in clinical if coding.input not in derived]
    clinical = [coding for coding in clinical if np.ptp(coding.columns(values[coding.input])) > 0]
    pool = [item.name for item in sample.predictors if item.radiomic] if settings.start == "features" else []
    features = _feature_codings([*pool, *(n for n in settings.force if n in inputs and inputs[n].radiomic)], values)
    pool = [name for name in pool if name in features and name not in settings.force]
    taken = [score for score in scores if settings.start != "features" or score.input in settings.force]
    codings = [*taken, *features.values(), *(for_learners(inputs[c.input], c, recipe.clinical) for c in clinical)]
    names = [coding.input for coding in codings]
    position = {name: at for at, name in enumerate(names)}
    pooled = np.column_stack([np.empty((count, 0)), *(values[name] for name in pool)])
    as_nomogram = "nomogram" in (settings.start, settings.clinical)
    x = design_matrix(codings, values, count)
    owners = np.repeat(np.arange(len(codings)), [coding.width for coding in codings])
    stages = stage_sizes(sample.predictors)
    known = already_selected(regions, pool, recipe)

    def start(rows: Mask) -> Iterable[int]:
        outcome, offered = sample.outcome.take(rows), [*scores, *clinical]
        if as_nomogram:
            own = {coding.input: values[coding.input][rows] for coding in offered}
            offered = choose_inputs(scores, clinical, own, outcome, recipe.clinical, settings.force, stages)
        if (selected := known.get(rows.tobytes())) is None:
            selected = select_features(pooled[rows], outcome, sample.groups[rows], recipe)
        chosen = [pool[at] for at in selected]
        return [position[name] for name in (*chosen, *(coding.input for coding in offered)) if name in position]

    folds = _inner_folds(sample, recipe, with_scores=bool(taken))
    forced = [position[name] for name in settings.force if name in position]
    select = InputSelector(x, sample.outcome, owners, start, settings, recipe.seed, forced)
    curve = select.choose_count(folds)
    categorical = np.asarray(np.isin(x, (0, 1)).all(axis=0))
    fitted = fit_learners(
        x,
        sample.outcome,
        folds,
        recipe.learners,
        seed=recipe.seed,
        groups=sample.groups,
        categorical=categorical,
        select=select,
        on_features=settings.start == "features",
    )
    kept = tuple(codings[at] for at in np.unique(owners[fitted.columns]))

    funnel = {step: len(left) for step, left in select.funnel(np.ones(count, dtype=bool)).items()}
    if pool:
        funnel = {
            "Candidates": len(codings),
            f"Features chosen by {_METHODS[settings.method]}, with the other inputs": funnel.pop("Candidates"),
            **funnel,
        }
    if funnel.pop("Ranked by SHAP", None) is not None:
        funnel["Top by SHAP"] = len(kept)
    tuned = [(model, key, str(value)) for model, chosen in fitted.tuned.items() for key, value in chosen.items()]
    tables = {
        "learner-funnel": pd.DataFrame(funnel.items(), columns=["step", "inputs"]),
        "top-k": curve,
        "importances": _importances(fitted.importances, [names[owner] for owner in owners[fitted.columns]]),
        "tuned": pd.DataFrame(tuned, columns=["model", "setting", "value"]),
        "resampling": pd.DataFrame(
            [(step, *counts) for step, counts in fitted.outcomes.items()], columns=["step", "non_events", "events"]
        ),
    }
    models = {
        name: Model(codings=kept, part=part, link=fitted.links.get(name, LogisticLink()))
        for name, part in fitted.parts.items()
    }
    selected = Selected(
        tuple(coding.input for coding in kept), took_place=as_nomogram or len(funnel) > 1, forced=settings.force
    )
    return Compared(
        models, {name: table for name, table in tables.items() if table is not None and len(table)}, selected
    )


def _inner_folds(sample: Sample, recipe: Recipe, *, with_scores: bool) -> Rows:
    """The folds that cross-fit the rad-score. Where a stack can equal scikit-learn's own, they are scikit-learn's."""
    strata, learners = sample.outcome.fold_strata(), recipe.learners
    folds = stratified_folds(strata, sample.groups, recipe.rad_score.cross_fit_folds, recipe.seed)
    count, one_row_each = len(np.unique(folds)), len(np.unique(sample.groups)) == len(sample)
    if learners.custom and not learners.recalibrate and not with_scores and one_row_each and count > 1:
        return scikit_learn_folds(strata, count)
    return folds


def _feature_codings(names: Iterable[str], values: Values) -> dict[str, Coding]:
    """By name, each of these features that varies, with its median for gaps."""
    varying = [name for name in names if np.fmax.reduce(values[name]) > np.fmin.reduce(values[name])]
    return {name: continuous_coding(name, values[name], logarithmic=False) for name in varying}


def _importances(by_model: dict[str, np.ndarray], inputs: list[str]) -> pd.DataFrame:
    rows = []
    for model, by_column in by_model.items():
        totals = pd.Series(by_column, inputs, float).groupby(level=0, sort=False).sum().sort_values(ascending=False)
        rows += [(model, name, total, total / (totals.max() or 1)) for name, total in totals.items()]
    return pd.DataFrame(rows, columns=["model", "input", "importance", "relative"])
