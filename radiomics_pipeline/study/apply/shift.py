"""How a new cohort's inputs differ from the summaries that a model keeps of its training patients."""

from collections.abc import Iterator
from math import copysign, inf, isnan, nan, sqrt

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor import Input, Predictor, Values
from radiomics_pipeline.predictor.inputs import Summary, summary_of
from radiomics_pipeline.stats.estimate import Z95
from radiomics_pipeline.study.apply.robust_shift import robust_shift

# Cohen's medium difference. Smaller ones are usual between hospitals.
_MARKED_SHIFT = 0.5
_ROUNDING = 1e-9
_COLUMNS = ["input", "role", "level", "training_mean", "training_sd", "mean", "sd", "shift", "marked"]
_ROBUST_COLUMNS = ["training_median", "median", "robust_shift", "ratio"]


def shift_table(predictor: Predictor, values: Values, given: Values) -> pd.DataFrame:
    """Compare each measurement and each level of a category with training. A level's mean is its share.

    `values` are as the models take them. The robust shift of a clinical value is of the `given` one, since the
    model's limits would hide a change of unit.
    """
    taken = {name for model in predictor.models.values() for name in model.input_names}
    scores, rows = {score.name for score in predictor.rad_scores}, []
    for item in predictor.inputs:
        if item.summary is None or item.name not in values:
            continue
        role = "score" if item.name in scores else "feature" if item.radiomic and item.name not in taken else "input"
        column = values[item.name]
        here, known = summary_of(column, len(item.levels)), column[~np.isnan(column)]
        counts = max(predictor.patients * (1 - item.summary.missing), 1), max(len(known), 1)
        # One wild value moves a mean, but it widens the SD as much.
        widening = max(here.sd / item.summary.sd, 1) if here.sd and item.summary.sd else 1
        chance = Z95 * sqrt(1 / counts[0] + widening**2 / counts[1])
        gaps = item.summary.missing, here.missing, _share_outside(item, known)
        typed = column if item.radiomic else given.get(item.name, column)
        robust = robust_shift(item, item.summary, typed[np.isfinite(typed)], counts[0])
        clear = abs(robust.shift) >= max(_MARKED_SHIFT, robust.chance)
        further = robust.training_median, robust.median, robust.shift, nan if role == "score" else robust.ratio
        for *figures, shift in _differences(item, item.summary, here):
            marked = clear or abs(shift) >= max(_MARKED_SHIFT, chance)
            rows.append((item.name, role, *figures, shift, marked, *gaps, *further))
    return pd.DataFrame(rows, columns=[*_COLUMNS, "training_missing", "missing", "outside_range", *_ROBUST_COLUMNS])


def _differences(item: Input, then: Summary, now: Summary) -> Iterator[tuple[str, float, float, float, float, float]]:
    """A measurement shifts in training SDs. A share shifts in pooled SDs, since training may have lacked its level."""
    for at, level in enumerate(item.levels):
        before, after = (summary.shares[at] if summary.shares else nan for summary in (then, now))
        spread = sqrt((before * (1 - before) + after * (1 - after)) / 2)
        yield level, before, nan, after, nan, _standardised(after - before, spread)
    if not item.levels:
        before, spread, after, sd = (nan if f is None else f for f in (then.mean, then.sd, now.mean, now.sd))
        if abs(before) < _ROUNDING * spread:  # a score is centred on its training patients
            before = 0.0
        yield "", before, spread, after, sd, _standardised(after - before, spread)


def _standardised(difference: float, spread: float) -> float:
    if spread or isnan(difference):
        return difference / (spread or 1)
    return copysign(inf, difference) if difference else 0.0


def _share_outside(item: Input, known: np.ndarray) -> float:
    if item.low is None or item.high is None or not len(known):
        return nan
    beyond = np.abs(known - known.clip(item.low, item.high))
    return float(np.mean(beyond > _ROUNDING * (item.high - item.low)))
