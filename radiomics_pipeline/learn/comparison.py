"""The recipe's learners and ensembles, on one shared choice of inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.coding import for_learners
from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.learners import fit_learners
from radiomics_pipeline.learn.regression import choose_inputs
from radiomics_pipeline.learn.sample import Mask, Sample
from radiomics_pipeline.learn.selection import InputSelector
from radiomics_pipeline.predictor import Coding, Model, Values
from radiomics_pipeline.predictor.inputs import design_matrix
from radiomics_pipeline.recipe import Recipe


@dataclass(frozen=True)
class Compared:
    """The recipe's learners and ensembles as models, with the tables that describe their fitting."""

    models: dict[str, Model]
    tables: dict[str, pd.DataFrame]


def compare_learners(
    sample: Sample, values: Values, scores: Sequence[Coding], clinical: Sequence[Coding], recipe: Recipe
) -> Compared:
    """`values` holds the cross-fitted scores. The same folds give every out-of-fold risk here."""
    y, inputs = sample.outcome.as_binary(), {item.name: item for item in sample.inputs}
    if recipe.selection.start == "measured":
        clinical = [coding for coding in clinical if coding.input not in {column.name for column in sample.derived}]
    clinical = [coding for coding in clinical if np.ptp(coding.columns(values[coding.input])) > 0]
    codings = [*scores, *(for_learners(inputs[coding.input], coding, recipe.clinical) for coding in clinical)]
    names = [coding.input for coding in codings]
    x = design_matrix(codings, values, len(y))
    owners = np.repeat(np.arange(len(codings)), [coding.width for coding in codings])

    def start(rows: Mask) -> Iterable[int]:
        if recipe.selection.start != "nomogram":
            return range(len(codings))
        own = {name: values[name][rows] for name in names}
        return [
            names.index(c.input)
            for c in choose_inputs(scores, clinical, own, sample.outcome.take(rows), recipe.clinical)
        ]

    folds = stratified_folds(sample.outcome.strata(), sample.groups, recipe.rad_score.cross_fit_folds, recipe.seed)
    select = InputSelector(x, y, owners, start, recipe.selection, recipe.seed)
    curve = select.choose_count(folds)
    categorical = np.asarray(np.isin(x, (0, 1)).all(axis=0))
    fitted = fit_learners(
        x, y, folds, recipe.learners, seed=recipe.seed, groups=sample.groups, categorical=categorical, select=select
    )
    kept = tuple(codings[position] for position in np.unique(owners[fitted.columns]))

    funnel = {step: len(left) for step, left in select.funnel(np.ones(len(y), dtype=bool)).items()}
    if funnel.pop("Ranked by SHAP", None) is not None:
        funnel["Top by SHAP"] = len(kept)
    tuned = [(model, key, str(value)) for model, chosen in fitted.tuned.items() for key, value in chosen.items()]
    tables = {
        "learner-funnel": pd.DataFrame(funnel.items(), columns=["step", "inputs"]),
        "top-k": curve,
        "importances": _importances(fitted.importances, [names[owner] for owner in owners[fitted.columns]]),
        "tuned": pd.DataFrame(tuned, columns=["model", "setting", "value"]),
    }
    models = {name: Model(codings=kept, part=part) for name, part in fitted.parts.items()}
    return Compared(models, {name: table for name, table in tables.items() if table is not None and len(table)})


def _importances(by_model: dict[str, np.ndarray], inputs: list[str]) -> pd.DataFrame:
    rows = []
    for model, by_column in by_model.items():
        totals = pd.Series(by_column, inputs, float).groupby(level=0, sort=False).sum().sort_values(ascending=False)
        rows += [(model, name, total, total / (totals.max() or 1)) for name, total in totals.items()]
    return pd.DataFrame(rows, columns=["model", "input", "importance", "relative"])
