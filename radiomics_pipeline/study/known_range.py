"""Learning from the training patients what a model knows. The outcome plays no part."""

from collections.abc import Mapping

import numpy as np

from radiomics_pipeline.predictor import Input, Model, Predictor, Values
from radiomics_pipeline.predictor.known import Bounds, Gaps, KnownRange
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.record import Floats

_FEWEST_VALUES = 12
_LOG_SPREADS = 7


def learn_known_range(predictor: Predictor, given: Values) -> KnownRange:
    """Learn the range from the training patients' typed values, before imputation, and their imaging scores."""
    scores = {score.name for score in predictor.rad_scores}
    derived = {column.name for column in predictor.derived}
    bounds: dict[str, Bounds | None] = {}
    for item in predictor.inputs:
        if item.name in scores:
            bounds[item.name] = _score_bounds(given[item.name])
        elif not (item.radiomic or item.levels or item.name in derived):
            bounds[item.name] = _typed_bounds(item, given[item.name])
    gaps = {name: _gaps(predictor, model, given) for name, model in predictor.models.items() if model.codings}
    return KnownRange(bounds={name: found for name, found in bounds.items() if found}, gaps=gaps)


def _score_bounds(values: Floats) -> Bounds | None:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return Bounds(low=low - (high - low), high=high + (high - low)) if high > low else None


def _typed_bounds(item: Input, values: Floats) -> Bounds | None:
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST_VALUES or known.min() <= 0:
        return None
    smallest, small, median = np.quantile(known, [0, 0.1, 0.5])
    if small == median:
        return None
    return Bounds(low=float(min(smallest / 2, median * (small / median) ** (_LOG_SPREADS / 1.28))))


def _gaps(predictor: Predictor, model: Model, given: Mapping[str, Floats]) -> Gaps:
    made_of = ingredients(predictor.derived, ())
    inputs = tuple(name for name in lineage(model.input_names, made_of) if name not in made_of)
    usual = np.quantile(Gaps(inputs=inputs, most=0).count(given), 0.995, method="higher")
    return Gaps(inputs=inputs, most=min(max(2 * len(inputs) // 3, int(usual)), len(inputs) - 1))
