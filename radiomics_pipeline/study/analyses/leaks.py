"""A predictor that gives the outcome away makes a perfect and useless model."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import FINAL, Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged, listed
from radiomics_pipeline.stats.metrics.roc import area, luckiest_auc
from radiomics_pipeline.stats.screening.carriers import carrying_columns
from radiomics_pipeline.study.results import CV

LEAKING_AUC = 0.995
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
    strength = _single_aucs(_as_numbers(training, inputs), training.outcome.as_binary())
    if leaking := [f"{item.name} (AUC {s:.3f})" for item, s in zip(inputs, strength, strict=True) if s >= LEAKING_AUC]:
        outcome = training.outcome.labels.name
        first = inputs[int(np.argmax(strength >= LEAKING_AUC))].name
        raise InputError(
            f"{', '.join(leaking[:_MOST_NAMED])} all but equals the outcome {outcome} in the training set, so it was "
            f'probably recorded afterwards or derived from it. Leave it out with --ignore "{first}". If it is truly '
            f'known beforehand, name it with --predictors, or keep it with `tables: {{keep: ["{first}"]}}` in a recipe.'
        )


def too_good_cautions(training: Sample, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Return a caution that names the columns behind a model too good to be true, if there is one."""
    metrics = tables["metrics"]
    aucs = metrics[(metrics["metric"] == "auc") & (metrics["set"] == CV) & (metrics["model"] != FINAL)]
    model, reached = aucs.nlargest(1, "value")[["model", "value"]].iloc[0]
    if reached < STRONG_MODEL:
        return []
    y = training.outcome.as_binary()
    events, non_events = (len(np.unique(training.groups[y == side])) for side in (1, 0))
    by_luck = luckiest_auc(PLAUSIBLE_AUC, events, non_events)
    inputs = training.predictors
    x = _as_numbers(training, inputs)
    alone = _single_aucs(x, y)
    if max(reached, alone.max()) < by_luck or (reached < SUSPECT_MODEL and alone.max() < SUSPECT_COLUMN):
        return []

    opening = f"The cross-validated AUC of {reached:.2f} ({model}) may be too good to be true."
    order = np.argsort(-alone, kind="stable").tolist()
    strongest = [f"{inputs[column].name} (AUC {alone[column]:.2f} alone)" for column in order]
    if alone.max() >= min(reached - _NEARLY, SUSPECT_MODEL):
        # Leaving out only the strongest would leave its near copies in.
        columns = order[: np.count_nonzero(alone >= min(SUSPECT_COLUMN, alone.max()))]
        carriers = abridged(strongest[: len(columns)], _MOST_NAMED)
    else:
        first = _leading_inputs(tables, model, inputs)
        columns, together = carrying_columns(_filled(x), y, first=first, target=reached - _NEARLY)
        if together < reached - _NEARLY or len(columns) > _FEW:
            return [
                f"{opening} It rests on many columns, of which the strongest are "
                f"{listed(strongest[:_FEW])}. Check that both outcomes were scanned and recorded alike, "
                "and leave out with --ignore any column that was recorded after the outcome."
            ]
        carriers = f"{listed(inputs[column].name for column in columns)} (AUC {together:.2f} with no other column)"
    sources = (name for column in columns[:_MOST_NAMED] for name in _sources(inputs[column].name, training))
    options = " ".join(f'--ignore "{name}"' for name in dict.fromkeys(sources))
    return [
        f"{opening} It rests on {carriers}. A column that was recorded after the outcome, or derived from it, must be "
        f"left out: {options}."
    ]


def _as_numbers(training: Sample, inputs: Sequence[Input]) -> Floats:
    """[patients, inputs]. A level stands for its share of events."""
    values, y = training.values, training.outcome.as_binary()
    return np.column_stack([_event_shares(values[i.name], y) if i.levels else values[i.name] for i in inputs])


def _single_aucs(x: Floats, y: Floats) -> Floats:
    """Each column's own AUC, in whichever direction is higher."""
    known, event = ~np.isnan(x), y == 1
    cases, controls = known[event].sum(axis=0), known[~event].sum(axis=0)
    auc = np.array([area(y[rows], column[rows]) for column, rows in zip(x.T, known.T, strict=True)])
    # A column that few patients have can separate them by chance.
    judged = (2 * cases >= event.sum()) & (2 * controls >= (~event).sum())
    return np.where(judged, np.maximum(auc, 1 - auc), 0)


def _event_shares(levels: Floats, y: Floats) -> Floats:
    shares = np.full(len(y), np.nan)
    for level in np.unique(levels[~np.isnan(levels)]):
        shares[levels == level] = y[levels == level].mean()
    return shares


def _filled(x: Floats) -> Floats:
    """An empty cell takes its column's median, as in the models."""
    return np.where(np.isnan(x), np.ma.median(np.ma.masked_invalid(x), axis=0).filled(0), x)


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
