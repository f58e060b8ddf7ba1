"""A predictor that gives the outcome away makes a perfect and useless model."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import FINAL, Input
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged, listed
from radiomics_pipeline.stats.metrics.roc import luckiest_auc
from radiomics_pipeline.stats.screening.carriers import carrying_columns
from radiomics_pipeline.study.analyses.single_columns import as_numbers, filled, leaking_inputs, single_concordances
from radiomics_pipeline.study.results import CV

# A model is suspect from the first AUC up, or from the second if one column reaches the third alone.
SUSPECT_MODEL, STRONG_MODEL, SUSPECT_COLUMN = 0.95, 0.90, 0.92
# A good honest model. An AUC that it could reach by luck in so few patients is not suspect.
PLAUSIBLE_AUC = 0.85
# Columns carry a model if they come this close to its AUC.
_NEARLY = 0.02
_MOST_NAMED = 5
_FEW = 3


def refuse_leaks(training: Sample, *, keep: Collection[str]) -> None:
    """Refuse a predictor that all but equals the outcome, unless `keep` names it."""
    inputs = [item for item in training.predictors if item.name not in keep]
    if not inputs:
        return
    if leaking := leaking_inputs(training, inputs):
        outcome, first = training.outcome.labels.name, next(iter(leaking))
        named = [f"{name} ({evidence})" for name, evidence in leaking.items()]
        raise InputError(
            f"{', '.join(named[:_MOST_NAMED])} all but equals the outcome {outcome} in the training set, so it was "
            f'probably recorded afterwards or derived from it. Leave it out with --ignore "{first}". If it is truly '
            f'known beforehand, name it with --predictors, or keep it with `tables: {{keep: ["{first}"]}}` in a recipe.'
        )


def too_good_cautions(training: Sample, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Return a caution that names the columns behind a model too good to be true, if there is one."""
    metrics, outcome = tables["metrics"], training.outcome
    metric, figure = outcome.labels.concordance_metric, outcome.labels.concordance_name
    aucs = metrics[(metrics["metric"] == metric) & (metrics["set"] == CV) & (metrics["model"] != FINAL)]
    model, reached = aucs.nlargest(1, "value")[["model", "value"]].iloc[0]
    if reached < STRONG_MODEL:
        return []
    by_luck = luckiest_auc(PLAUSIBLE_AUC, *_sides(training))
    inputs = training.predictors
    x = as_numbers(training, inputs, outcome.residuals())
    alone = single_concordances(x, outcome)
    if max(reached, alone.max()) < by_luck or (reached < SUSPECT_MODEL and alone.max() < SUSPECT_COLUMN):
        return []

    opening = f"The cross-validated {figure} of {reached:.2f} ({model}) may be too good to be true."
    order = np.argsort(-alone, kind="stable").tolist()
    strongest = [f"{inputs[column].name} ({figure} {alone[column]:.2f} alone)" for column in order]
    if alone.max() >= min(reached - _NEARLY, SUSPECT_MODEL):
        # Leaving out only the strongest would leave its near copies in.
        columns = order[: np.count_nonzero(alone >= min(SUSPECT_COLUMN, alone.max()))]
        carriers = abridged(strongest[: len(columns)], _MOST_NAMED)
    else:
        first = _leading_inputs(tables, model, inputs)
        columns, together = carrying_columns(
            filled(x),
            outcome.residuals(),
            first=first,
            target=reached - _NEARLY,
            judge=lambda score: outcome.pairs(score).value,
        )
        if together < reached - _NEARLY or len(columns) > _FEW:
            every = "both" if outcome.labels.kind == "binary" else "all"
            return [
                f"{opening} It rests on many columns, of which the strongest are "
                f"{listed(strongest[:_FEW])}. Check that {every} outcomes were scanned and "
                "recorded alike, and leave out with --ignore any column that was recorded after the outcome."
            ]
        carriers = f"{listed(inputs[column].name for column in columns)} ({figure} {together:.2f} with no other column)"
    sources = (name for column in columns[:_MOST_NAMED] for name in _sources(inputs[column].name, training))
    options = " ".join(f'--ignore "{name}"' for name in dict.fromkeys(sources))
    return [
        f"{opening} It rests on {carriers}. A column that was recorded after the outcome, or derived from it, must be "
        f"left out: {options}."
    ]


def _sides(training: Sample) -> tuple[int, int]:
    """The patients with and without the event or, for other kinds, those of a binary outcome that tells as much."""
    outcome, groups = training.outcome, training.groups
    if outcome.labels.kind == "binary":
        return len(np.unique(groups[outcome.events()])), len(np.unique(groups[~outcome.events()]))
    patients = len(np.unique(groups))
    events = max(round(outcome.effective_size() * patients / len(groups)), 1)
    return events, max(patients - events, patients // 2)


def _leading_inputs(tables: Mapping[str, pd.DataFrame], model: str, inputs: Sequence[Input]) -> list[int]:
    """The places among `inputs` of those with the largest Shapley values in the model."""
    if (table := tables.get("shap-importance")) is None:
        return []
    places = {item.name: place for place, item in enumerate(inputs)}
    names = table[table["model"] == model].nlargest(_FEW, "mean_abs_shap")["input"]
    return [places[name] for name in names if name in places]


def _sources(name: str, training: Sample) -> Iterator[str]:
    """The table's own columns behind an input, which may be derived."""
    operands = next((derived.of for derived in training.derived if derived.name == name), ())
    if not operands:
        yield name
    for operand in operands:
        yield from _sources(operand, training)
