"""Learning from the training patients how far each input can be trusted. The outcome plays no part."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.limits import NO_LIMIT, Limits
from radiomics_pipeline.predictor.steps.preparing import prepare
from radiomics_pipeline.stats.screening.strays import bulk_of, ends_of
from radiomics_pipeline.tables.headers.analytes import is_age, is_tumour_marker

_FEWEST_VALUES = 12
# Any patient's value may be this many times the largest in training.
_POSSIBLE_FACTOR = 2
# Fewer patients than this show little of a widely spread test's tail, so the factor grows, to twice at most.
_ENOUGH_FOR_A_TAIL = 100
_LONGEST_SCALE = 10
_MISTYPED_SIGNS = 0.01


def learn_limits(sample: Sample) -> Limits:
    """Learn the limits of each continuous input. A derived column is computed from sources within theirs."""
    derived = {column.name for column in sample.derived}
    typed = [at for at, item in enumerate(sample.inputs) if not item.levels and item.name not in derived]
    limits = limits_of([sample.inputs[at] for at in typed], sample.x[:, typed])
    computed = [item for item in sample.inputs if not item.levels and item.name in derived]
    if not computed:
        return limits
    values = prepare(sample.values, limits, None, None, sample.derived, ())
    more = limits_of(computed, np.column_stack([values[item.name] for item in computed]))
    arrays = {key: np.r_[getattr(limits, key), getattr(more, key)] for key in ("least", "floor", "cap", "most")}
    return Limits(inputs=limits.inputs + more.inputs, **arrays)


def within_limits(sample: Sample, limits: Limits) -> Sample:
    """Return the sample as every later step should see it, with its second readings limited alike."""
    names = [item.name for item in sample.inputs]

    def limited(x: Floats) -> Floats:
        columns = dict(zip(names, x.T, strict=True))
        return np.column_stack(list((columns | limits.changed(columns)).values()))

    again = sample.rereadings
    rereadings = None if again is None else limited(again.reshape(-1, len(names))).reshape(again.shape)
    return replace(sample, x=limited(sample.x), rereadings=rereadings)


def limits_of(inputs: Sequence[Input], x: Floats) -> Limits:
    """Learn limits from `x`, which is [rows, inputs]. An input with few values, or only one, gets none."""
    first = _from_ends(inputs, x)
    columns = {item.name: column for item, column in zip(inputs, x.T, strict=True) if not item.radiomic}
    impossible = {name: np.isnan(held) & ~np.isnan(columns[name]) for name, held in first.changed(columns).items()}
    if not any(rows.any() for rows in impossible.values()):
        return first
    # An impossible value must leave the same limits as an empty cell.
    emptied = x.copy()
    for at, item in enumerate(inputs):
        if item.name in impossible:
            emptied[impossible[item.name], at] = np.nan
    return _from_ends(inputs, emptied)


def _from_ends(inputs: Sequence[Input], x: Floats) -> Limits:
    enough = np.flatnonzero((~np.isnan(x)).sum(axis=0) >= _FEWEST_VALUES)
    inputs, x = [inputs[at] for at in enough.tolist()], x[:, enough]
    if not inputs:
        return Limits(inputs=(), least=np.empty(0), floor=np.empty(0), cap=np.empty(0), most=np.empty(0))
    clinical = np.array([not item.radiomic for item in inputs])
    open_ended = np.array([not (item.radiomic or is_age(item.name)) for item in inputs])
    by_sign = np.full(len(inputs), -NO_LIMIT)
    by_sign[clinical] = [_least_by_sign(column) for column in x.T[clinical]]
    # What the user says is true is neither impossible nor a stray.
    real_low = np.array([min(item.real, default=np.inf) for item in inputs])
    real_high = np.array([max(item.real, default=-np.inf) for item in inputs])
    by_sign = np.minimum(by_sign, real_low)
    ordered = np.sort(np.where(x < by_sign, np.nan, x), axis=0)
    bulk = bulk_of(ordered)
    low, high, strays_below, strays_above = ends_of(ordered, bulk)
    low, high = np.minimum(low, real_low), np.maximum(high, real_high)

    with np.errstate(all="ignore"):
        under, over = bulk.reach_below(low), bulk.reach_above(high)
        # The longer a tail is, the farther it may go on.
        tail = np.where(bulk.long_tailed(high), (high / bulk.positive_median) ** 2, 0)
        few = np.clip(_ENOUGH_FOR_A_TAIL / (~np.isnan(ordered)).sum(axis=0), 1, 2)
        factor = _POSSIBLE_FACTOR * np.where(open_ended & (bulk.log_width > np.log(2)), few, 1)
        most = np.maximum(over, high * np.maximum(tail, factor))
        least = np.maximum(np.minimum(under, np.minimum(low * _POSSIBLE_FACTOR, low / _POSSIBLE_FACTOR)), by_sign)
    # A rating on a short scale may take any of its lower grades, however rare.
    rating = (high <= _LONGEST_SCALE) & ~np.nan_to_num(ordered % 1).any(axis=0)
    least = np.where(rating, np.minimum(least, 0), least)
    # A feature is computed, not typed, so none of its values is impossible.
    # One patient's tumour marker can be a thousand times that of all others.
    marker = np.array([not i.radiomic and is_tumour_marker(i.name) for i in inputs])
    least, most = np.where(clinical, least, -NO_LIMIT), np.where(clinical & ~marker, most, NO_LIMIT)
    floor, cap = np.where(strays_below, low, np.maximum(under, least)), np.where(strays_above, high, over)
    varying = high > low
    arrays = {"least": least, "floor": floor, "cap": cap, "most": most}
    return Limits(
        inputs=tuple(item.name for item, kept in zip(inputs, varying, strict=True) if kept),
        **{key: array[varying].clip(-NO_LIMIT, NO_LIMIT) for key, array in arrays.items()},
    )


def _least_by_sign(values: Floats) -> float:
    """A negative value is impossible where hardly any is negative, unless the column thins out through zero."""
    rest = values[values >= 0]
    if np.count_nonzero(values < 0) > max(_MISTYPED_SIGNS * len(rest), 1 if len(rest) < 50 else 2):
        return -NO_LIMIT
    smallest, small, median, large = np.quantile(rest, [0, 0.05, 0.5, 0.95])
    skewed = large - median > 1.5 * (median - small)
    clear_of_zero = smallest > median / 5 or small > 0.45 * median
    return 0.0 if skewed or clear_of_zero else -float(max(small, median / 2))
