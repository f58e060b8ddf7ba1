"""Codes for unknown, found from a column's numbers alone: a code is a spike that the other values do not lead up to."""

from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.strays import bulk_of, is_spike

_NINES = frozenset(float(f"{'9' * whole}.{'9' * decimals}") for whole in range(1, 11) for decimals in range(4))
_NEAR_NINES = frozenset(
    float(text)
    for more in range(1, 10)
    for text in (
        *("9" * more + last for last in "78"),
        *(f"{digit * (more + 1)}.{digit * decimals}" for digit in "78" for decimals in range(3)),
        "6" * (more + 2),
    )
)
_FEWEST_OTHERS = 5
# Fewer equal values than this can be chance.
_SEVERAL = 3
# How rarely a true ceiling may lie as far from the values under it, before it is doubted.
_UNLIKELY = 0.002
_TAIL_VALUES = 20
_TOP_OF_SHORT_SCALE = 4
# More zeros than this share are patients who had none of something.
_MOST_ZEROS = 0.3


@dataclass(frozen=True)
class Code:
    """A number that means unknown: beyond doubt if `sure`, and otherwise perhaps."""

    value: float
    sure: bool


def is_nines(value: float) -> bool:
    """Whether the number is 9, 99, 999.9 or the like, with either sign."""
    return abs(value) in _NINES


def looks_like_code(value: float) -> bool:
    """Whether people write this number for unknown."""
    small_negative = -9 <= value <= -1 and value % 1 == 0
    return small_negative or is_nines(value) or abs(value) in _NEAR_NINES


def find_codes(values: Floats, *, never_zero: bool = False) -> list[Code]:
    """The codes among a column's numbers. `never_zero` says that the quantity is one that nobody has none of.

    >>> find_codes(np.r_[np.arange(20.0, 80), 999, 999])
    [Code(value=999.0, sure=True)]
    """
    known = np.sort(values[~np.isnan(values)])
    negative = _negative_codes(known)
    known = known[~np.isin(known, [code.value for code in negative])]
    high = _scale_codes(known) or _high_codes(known)
    known = known[~np.isin(known, [code.value for code in high])]
    return [*negative, *_zero_code(known, never_zero=never_zero), *(high or _scale_codes(known))]


def _negative_codes(known: Floats) -> list[Code]:
    distinct = np.unique(known[known < 0]).tolist()
    suspects = [value for value in distinct[:20] + distinct[20:][-9:] if looks_like_code(value)]
    rest = known[~np.isin(known, suspects)]
    if not suspects or len(rest) < _FEWEST_OTHERS:
        return []
    whole = not (rest % 1).any()
    counts = {value: int(np.count_nonzero(known == value)) for value in (*suspects, 0, 1)}
    # Change scores run through zero in steps of one.
    stepping = whole and -1 in suspects and (counts[0] > 0 or rest[-1] == 1)
    signed = np.count_nonzero(rest < 0) > 1 or (stepping and (-2 in suspects or rest[-1] <= 2))
    # A bell that thins out through zero has a few small negative values, and its peak well above them.
    steps, times = np.unique(rest, return_counts=True)
    small = max((counts[value] for value in suspects if value > -9), default=0)
    bell = whole and len(steps) > 5 and steps[0] <= 1 and steps[-1] < 20 and counts[0] < 0.3 * len(rest)
    if signed or (bell and 0 < small <= max(counts[0], counts[1], 4)):
        others = known[(known > -9) | ~np.isin(known, suspects)]
        reach = bulk_of(others[:, None]).reach_below(others[:1])[0]
        far = [Code(value, True) for value in suspects if value < reach]
        heaped = [v for v in suspects if reach <= v <= -9 and is_nines(v) and is_spike(v, known)]
        if stepping and rest[0] == 0 and rest[-1] >= 10 and times.argmax() == 0 and -3 not in suspects:
            heaped += [value for value in suspects if value >= -2]  # a count, with two reasons for having none
        return far + [Code(value, False) for value in heaped]
    # A lone -5 is a slip of the sign, which the model's limits deal with.
    codes = [value for value in suspects if value == -1 or is_nines(value) or value < -99 or counts[value] >= _SEVERAL]
    return [Code(value, not (stepping and value == -1 and rest[-1] <= _TOP_OF_SHORT_SCALE)) for value in codes]


def _scale_codes(known: Floats) -> list[Code]:
    """A 9, and a 7 or 8 beside it, after a short scale such as 0/1 or 1 to 4."""
    beyond = [value for value in np.unique(known[known >= 7]).tolist() if value > 9 and looks_like_code(value)]
    known = known[~np.isin(known, beyond)]
    if not len(known) or known[-1] != 9 or (known % 1).any():
        return []
    rest = known[known < 7]
    steps, counts = np.unique(rest, return_counts=True)
    if len(rest) < _FEWEST_OTHERS or steps[0] > 1 or (np.diff(steps) > 1).any():
        return []
    found, times = np.unique(known[known >= 7]).tolist(), len(known) - len(rest)
    # A count thins out towards its top, and then one large count is no surprise.
    thinning = steps[-1] >= 3 and counts[-1] < max(counts.max() / 8, 2)
    if steps[-1] <= _TOP_OF_SHORT_SCALE and (not thinning or times >= max(_SEVERAL, counts[-1])):
        return [Code(value, len(steps) > 1) for value in found + beyond]
    if found == [9] and times >= 5 and (times > counts[-1] or not thinning):
        return [Code(9.0, False), *(Code(value, True) for value in beyond)]
    return []


def _high_codes(known: Floats) -> list[Code]:
    distinct, counts = np.unique(known, return_counts=True)
    # A code is repeated, or else one of the few largest values.
    tried = (distinct > 0) & ((counts >= _SEVERAL) | (np.arange(len(distinct)) >= len(distinct) - 8))
    suspects = [
        (value, count)
        for value, count in zip(distinct[tried].tolist(), counts[tried].tolist(), strict=True)
        if (looks_like_code(value) and (count >= _SEVERAL or is_nines(value) or value > 100))
    ]
    found: list[Code] = []
    for value, count in suspects:
        others = known[~np.isin(known, [value, *(code.value for code in found)])]
        under = others[others < value]
        over = others[(others > value) & ~np.isin(others, [suspect for suspect, _ in suspects])]
        if len(under) < _FEWEST_OTHERS:
            continue
        # One or two typing errors above a code do not hide it.
        verdict = _at_the_end(value, count, under) if len(over) <= (2 if count >= _SEVERAL else 0) else None
        if verdict:
            found.append(verdict)
        elif len(over) and value > 90 and is_nines(value) and is_spike(value, known):
            found.append(Code(value, False))
    return found or _odd_spike(known)


def _at_the_end(value: float, count: int, under: Floats) -> Code | None:
    """The verdict on a number that looks like a code, and has all of the column under it."""
    end, bulk = under[-1:], bulk_of(under[:, None])
    long_tailed, few_steps = bool(bulk.long_tailed(end)[0]), len(np.unique(under)) < 10
    if value < 10 and not (under % 1).any():
        return None  # a score or a count, which `_scale_codes` has judged
    far = value > bulk.reach_above(end)[0] and value > 1.5 * end[0]
    if count < _SEVERAL:
        return Code(value, True) if far else None
    unlikely = _chance_of_gap(value, count, under) < _UNLIKELY
    if (far and (unlikely or few_steps or not long_tailed)) or (unlikely and value > 10 * end[0]):
        return Code(value, True)
    heaped = not long_tailed and is_nines(value) and is_spike(value, np.r_[under, [value] * count])
    # Scores in round steps, such as 80, 90, 95 and 99 per cent, have gaps everywhere.
    usual_step = value - end[0] <= np.diff(np.unique(under)[-4:]).max(initial=0)
    return Code(value, False) if heaped or (unlikely and not usual_step) else None


def _chance_of_gap(value: float, count: int, under: Floats) -> float:
    """How often an assay's ceiling, reached `count` times, would lie this far above the next value.

    The logarithms of a tail fall off about exponentially. Their spacings, each times its rank, are then exponential
    with one mean, so the gap under the ceiling is compared with the spacings that follow it.
    """
    tail = np.log(under[under > 0][::-1][: _TAIL_VALUES + 1])
    spacings = -np.diff(tail) * (count + 1 + np.arange(max(len(tail) - 1, 0)))
    if spacings.sum() <= 0:
        return 0.0
    return float((1 + count * (np.log(value) - tail[0]) / spacings.sum()) ** -len(spacings))


def _odd_spike(known: Floats) -> list[Code]:
    """Any number may have been chosen for unknown, such as 1000 for an age. Only a long tail has a ceiling."""
    value = float(known.max(initial=0))
    under = known[known < value]
    if len(known) - len(under) < _SEVERAL or len(np.unique(under)) < 10:
        return []
    end, bulk = under[-1:], bulk_of(under[:, None])
    apart = not bulk.long_tailed(end)[0] and value > max(bulk.reach_above(end)[0], 2 * end[0])
    return [Code(value, False)] if apart else []


def _zero_code(known: Floats, *, never_zero: bool) -> list[Code]:
    count, rest = np.count_nonzero(known == 0), known[known > 0]
    if not count or known[0] < 0 or len(np.unique(rest)) < 10:
        return []
    small, median = np.quantile(rest, [0.05, 0.5])
    if never_zero:  # Among children an age of 0 is an age.
        return [Code(0.0, True)] if small > median / 5 and rest[0] != 1 else []
    apart = small > median / 2 and rest[0] > median / 10
    return [Code(0.0, False)] if apart and _SEVERAL <= count < _MOST_ZEROS * len(known) else []
