"""What to know of a risk that was given: which inputs were imputed, out of range, or held to a limit."""

import numpy as np

from radiomics_pipeline.predictor import Model, Predictor, Values
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.origins import may_be_empty
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.preparing import limited
from radiomics_pipeline.runtime.phrases import abridged

# Rounding must not put a training patient outside the training range.
_RANGE_TOLERANCE = 1e-9
_NAMES_SHOWN = 20
_HELD = "counted as the most extreme value that the model trusts"


def cautions(predictor: Predictor, model: Model, given: Values, values: Values, count: int) -> list[str]:
    """Return each patient's cautions as one text, from the values as given and as prepared."""
    filled = set(predictor.imputer.inputs if predictor.imputer else ())
    behind = lineage(model.input_names, ingredients(predictor.derived, predictor.rad_scores))
    imputed = {n: np.isnan(given[n]) for n in behind if n in given and (n in filled or predictor.by_name[n].radiomic)}
    imputed |= {c.input: c.imputed(values[c.input]) for c in model.codings if c.input not in filled}
    if habitats := [imputed.pop(name) for name in list(imputed) if may_be_empty(predictor.by_name[name])]:
        imputed["the features of a habitat that is too small to measure"] = np.any(habitats, axis=0)
    outside = {}
    # The dense score ranks or caps features, so a wild one may show only in the rad-score.
    scores = [score.name for score in predictor.rad_scores if score.name in values]
    typed = [name for name in behind if name in given and not predictor.by_name[name].radiomic]
    for item in map(predictor.by_name.__getitem__, [*model.input_names, *scores, *typed]):
        if item.low is not None and item.high is not None:
            slack = _RANGE_TOLERANCE * (item.high - item.low)
            outside[item.name] = (values[item.name] < item.low - slack) | (values[item.name] > item.high + slack)
    held = _held(predictor, given, values, behind)
    outside |= {name: rows | outside.get(name, False) for name, rows in held.items()}
    notes: list[list[str]] = [[] for _ in range(count)]
    for caution, flags in [("imputed", imputed), ("outside the training range", outside), (_HELD, held)]:
        for row in np.flatnonzero(np.any(list(flags.values()), axis=0)):
            names = [name for name, rows in flags.items() if rows[row]]
            notes[row].append(f"{caution}: {abridged(names, _NAMES_SHOWN)}")
    return ["; ".join(note) for note in notes]


def _held(predictor: Predictor, given: Values, values: Values, behind: list[str]) -> dict[str, np.ndarray]:
    """By input, the patients whose value was moved to a limit. That is nothing to a feature that is only ranked."""
    weighed = {name for score in predictor.rad_scores if not score.knots for name in score.features}
    ranked = {name for score in predictor.rad_scores if score.knots for name in score.features} - weighed
    before = before_limits(predictor, given, values)
    return {
        name: (after != before[name]) & ~np.isnan(before[name])
        for name, after in limited(before, predictor.limits, predictor.harmoniser).items()
        if name in weighed or (name in behind and name not in ranked)
    }


def before_limits(predictor: Predictor, given: Values, values: Values) -> dict[str, Floats]:
    """Return the given columns, after the derived ones as they were computed."""
    return {**{column.name: column.compute(values) for column in predictor.derived if column.name in values}, **given}
