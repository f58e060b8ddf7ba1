"""The study again, on other splits and with other settings. These show how firm its figures are, and choose nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.cohort import Cohort
from radiomics_pipeline.study.crossvalidation import Trial
from radiomics_pipeline.study.evaluate.curves import roc_points
from radiomics_pipeline.study.evaluate.metrics import confusion_table, metrics_table
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.splits import split_cohort

_UNCHANGED = "(the recipe)"
_Tested = tuple[list[PredictionSet], Choices]


@dataclass
class Reruns:
    """The further trials of a study: one for each split seed, and one for each variant."""

    seeds: dict[int, Trial] = field(default_factory=dict)
    variants: dict[str, Trial] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def trials(self) -> list[Trial]:
        """The seeds' trials, then the variants'."""
        return [*self.seeds.values(), *self.variants.values()]

    def tables(self, outcomes: Sequence[_Tested], own: _Tested, main: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Tabulate the `outcomes` of the `trials`. `own` is the study's own, and `main` holds its metrics."""
        metrics = [metrics_table(sets, choices).assign(final=choices.final) for sets, choices in outcomes]
        tables, count = {}, len(self.seeds)
        if self.seeds:
            tables["splits"] = _stacked("seed", list(self.seeds), metrics[:count])
            tables["splits-summary"] = summarise_splits(tables["splits"])
            if own[0][0].outcome.labels.kind == "binary":
                confusions = [confusion_table(*outcome) for outcome in outcomes[:count]]
                tables["splits-confusion"] = _stacked("seed", list(self.seeds), confusions)
            tables["splits-roc"] = _stacked("seed", list(self.seeds), [_roc(sets) for sets, _ in outcomes[:count]])
        if self.variants:
            listed = [main.assign(final=own[1].final), *metrics[count:]]
            tables["variants"] = _stacked("variant", [_UNCHANGED, *self.variants], listed)
            by_name = zip([_UNCHANGED, *self.variants], [own, *outcomes[count:]], strict=True)
            alike = {name: sets for name, (sets, _) in by_name if _same_patients(sets, own[0])}
            if len(alike) > 1:
                tables["variants-roc"] = _stacked("variant", list(alike), [_roc(sets) for sets in alike.values()])
        return tables


def plan_reruns(cohort: Cohort, recipe: Recipe, *, hold_out: bool) -> Reruns:
    """Plan the recipe's repeated splits and variants, with a note for those that a fixed split rules out."""
    reruns, drawn = Reruns(), hold_out and cohort.marks is None

    def trial(changed: Recipe, key: str) -> Trial:
        try:
            return Trial(changed, split_cohort(cohort, changed, hold_out=hold_out))
        except InputError as error:
            raise InputError(f"The recipe's {key}: {error}") from None

    if drawn:
        needs_folds = (
            recipe.design.cross_validate_splits or recipe.final is None or recipe.evaluation.cutoff == "youden"
        )
        for seed in recipe.design.split_seeds:
            planned = trial(recipe.model_copy(update={"seed": seed}), f"split seed {seed}")
            reruns.seeds[seed] = replace(planned, cross_validated=needs_folds)
    elif recipe.design.split_seeds:
        reruns.notes.append("The recipe's repeated splits were not run, since --split fixes the sets.")
    for name in recipe.variants:
        variant = recipe.variant(name)
        if drawn or _shares(variant) == _shares(recipe):
            reruns.variants[name] = trial(variant, f'variant "{name}"')
    if moot := [name for name in recipe.variants if name not in reruns.variants]:
        reruns.notes.append(f"Variants that change the split were not run, since --split fixes it: {', '.join(moot)}.")
    return reruns


def summarise_splits(splits: pd.DataFrame) -> pd.DataFrame:
    """Return each metric's mean and SD over the splits on which it is defined."""
    values = splits.groupby(["model", "set", "metric"], sort=False)["value"]
    return values.agg(mean="mean", sd="std", splits="count").reset_index()


def _roc(sets: Sequence[PredictionSet]) -> pd.DataFrame:
    """Every model's ROC curve in the held-out sets or, if there are none, in cross-validation."""
    shown = [scored for scored in sets if not scored.cross_validated] or sets
    curves = {(scored.name, model): roc_points(scored, model) for scored in shown for model in scored.risks}
    return pd.concat(curves, names=["set", "model"]).reset_index(level=[0, 1])


def _same_patients(sets: Sequence[PredictionSet], others: Sequence[PredictionSet]) -> bool:
    return len(sets) == len(others) and all(a.labels.equals(b.labels) for a, b in zip(sets, others, strict=True))


def _shares(recipe: Recipe) -> tuple[float, float | None]:
    return recipe.design.test_share, recipe.design.validation_share


def _stacked(column: str, keys: Sequence[int | str], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, keys=keys, names=[column]).reset_index(level=0).reset_index(drop=True)
