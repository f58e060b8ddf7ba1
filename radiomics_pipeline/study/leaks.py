"""A predictor that gives the outcome away makes a perfect and useless model."""

from collections.abc import Collection

import numpy as np

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.univariate import ranks

LEAKING_AUC = 0.995


def refuse_leaks(training: Sample, outcome: str, *, keep: Collection[str]) -> None:
    inputs = [item for item in training.predictors if item.name not in keep]
    if not inputs:
        return
    y = training.y
    columns = [_event_shares(training.values[i.name], y) if i.levels else training.values[i.name] for i in inputs]
    x = np.column_stack(columns)
    known, event = ~np.isnan(x), y == 1
    cases, controls = known[event].sum(axis=0), known[~event].sum(axis=0)
    ranked = ranks(np.where(known, x, np.inf)) * known
    with np.errstate(invalid="ignore", divide="ignore"):
        auc = (ranked[event].sum(axis=0) - cases * (cases + 1) / 2) / (cases * controls)
    # A column that few patients have can separate them by chance.
    judged = (2 * cases >= event.sum()) & (2 * controls >= (~event).sum())
    strength = np.where(judged, np.maximum(auc, 1 - auc), 0)
    if leaking := [f"{item.name} (AUC {s:.3f})" for item, s in zip(inputs, strength, strict=True) if s >= LEAKING_AUC]:
        first = inputs[int(np.argmax(strength >= LEAKING_AUC))].name
        raise InputError(
            f"{', '.join(leaking[:5])} all but equals the outcome {outcome} in the training set, so it was probably "
            f'recorded afterwards or derived from it. Leave it out with --ignore "{first}". If it is truly known '
            f'beforehand, keep it with `tables: {{keep: ["{first}"]}}` in a recipe.'
        )


def _event_shares(levels: Floats, y: Floats) -> Floats:
    shares = np.full(len(y), np.nan)
    for level in np.unique(levels[~np.isnan(levels)]):
        shares[levels == level] = y[levels == level].mean()
    return shares
