"""Codes for unknown, found from a column's numbers alone: a code is a spike that the other values do not lead up to."""

import math
import re
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.screening.strays import bulk_of, is_spike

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
# Every number that can be taken for a code without the rest of its column.
LONE_CODES = tuple(sorted({0.0, -1.0, *(sign * value for value in _NINES | _NEAR_NINES for sign in (-1, 1))}))
# Registries number their reasons for having no value, as in SEER's 989 to 999 for a size.
_FAMILY = re.compile(r"9[5-9]|9+[89]\d")
_FEWEST_OTHERS = 5
# With fewer distinct values than this, a column is a score, and any of its values may be a heap.
_FEWEST_STEPS = 10
# So many cells at an end of a column may be typing errors, and must not hide a code.
_SLIPS = 2
# Fewer equal values than this can be chance.
_SEVERAL = 3
# How rarely a true ceiling may lie as far from the values under it, before it is doubted.
_UNLIKELY = 0.002
_LARGE_HEAP = 5
# A heap nearer than this to the end of the bulk belongs to it.
_LEAST_RATIO = 1.15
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
    """Tell whether the number is 9, 99, 999.9 or the like, with either sign."""
    return abs(value) in _NINES


def looks_like_code(value: float) -> bool:
    """Tell whether people write this number for unknown."""
    small_negative = -9 <= value <= -1 and value % 1 == 0
    return small_negative or is_nines(value) or abs(value) in _NEAR_NINES


def find_codes(values: Floats, *, never_zero: bool = False, marker: bool = False) -> list[Code]:
    """Return the codes among a column's numbers.

    `never_zero` says that nobody has none of the quantity, and `marker` that any high number may be its ceiling.

    >>> find_codes(np.r_[np.arange(20.0, 80), 999, 999])
    [Code(value=999.0, sure=True)]
    """
    known = np.sort(values[~np.isnan(values)])
    negative = _negative_codes(known)
    known = known[~np.isin(known, [code.value for code in negative])]
    high = _scale_codes(known) or _merged(_high_codes(known), _high_heaps(known, marker=marker))
    known = known[~np.isin(known, [code.value for code in high])]
    low = _low_heaps(known)
    known = known[~np.isin(known, [code.value for code in low])]
    return [*negative, *low, *_zero_code(known, never_zero=never_zero), *_merged(high, _scale_codes(known))]


def _merged(first: list[Code], second: list[Code]) -> list[Code]:
    """Each value once, and sure if either list is sure of it."""
    codes = first + second
    return [Code(value, Code(value, True) in codes) for value in sorted({code.value for code in codes})]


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


def _low_heaps(known: Floats) -> list[Code]:
    """Any repeated number far under the bulk, such as -50 for a size. Zero is judged by `_zero_code`."""
    distinct, counts = np.unique(known, return_counts=True)
    found, loose = [], 0
    for value, count in zip(distinct[:-_FEWEST_STEPS].tolist(), counts.tolist(), strict=False):
        if count < _SEVERAL:
            loose += count
            if loose > 2 * _SLIPS:
                break
        elif value != 0:
            rest = known[(known > value) & (known != 0)][_SLIPS:]
            if len(rest) < len(known) / 2:
                break
            bulk = bulk_of(rest[:, None])
            width = (bulk.upper - bulk.lower)[0]
            wrong_sign = value < 0 < rest[0] and rest[0] > width / 4 and rest[0] - value > 5
            if width > 0 and (wrong_sign or value < bulk.reach_below(rest[:1])[0]):
                # The heaps under this one are farther still.
                found = distinct[(distinct <= value) & (distinct != 0) & (counts >= _SEVERAL)].tolist()
            elif np.count_nonzero(distinct < value) > _FEWEST_STEPS:
                break
    return [Code(value, False) for value in found]


def _scale_codes(known: Floats) -> list[Code]:
    """A 9, or a heap of 6, 7 or 8, after a short scale such as 0/1 or 1 to 4."""
    distinct, counts = np.unique(known, return_counts=True)
    if not len(known) or distinct[0] > 1 or distinct[0] % 1:
        return []
    steps = np.count_nonzero(distinct == distinct[0] + np.arange(len(distinct)))
    top, at_top = distinct[steps - 1], counts[steps - 1]
    after = dict(zip(distinct[steps:].tolist(), counts[steps:].tolist(), strict=True))
    found = [value for value in (6.0, 7.0, 8.0, 9.0) if value in after and value >= top + 3 and (value, top) != (6, 3)]
    if not found or counts[:steps].sum() < _FEWEST_OTHERS:
        return []
    beyond = [value for value in after if value > 9 and looks_like_code(value)]
    times, heap = sum(after[value] for value in found), max(after[value] for value in found)
    others = [value for value in after if value not in found + beyond]
    slips = sum(after[value] for value in others)
    # A value just after the scale carries it on, as 6 does in a product of two scores.
    if others and (others[0] <= max(top + 2, 6) or slips > _SLIPS or heap < _LARGE_HEAP):
        return []
    # A count thins out towards its top, and then one large count is no surprise.
    thinning = top >= 3 and at_top < max(counts[:steps].max() / 8, 2)
    sure_beyond = [Code(value, True) for value in beyond]
    if top <= _TOP_OF_SHORT_SCALE and 9 in found and (not thinning or times >= max(_SEVERAL, at_top)):
        return [Code(value, bool(steps > 1) and value != 6) for value in found] + sure_beyond
    if top <= _TOP_OF_SHORT_SCALE and steps > 1 and not thinning and heap >= _SEVERAL:
        return [Code(value, False) for value in found] + sure_beyond
    if steps > 1 and heap >= _LARGE_HEAP and (heap > at_top or not thinning):
        return [Code(value, False) for value in found] + sure_beyond
    return []


def _high_codes(known: Floats) -> list[Code]:
    distinct, counts = np.unique(known, return_counts=True)
    # A code is repeated, or else one of the few largest values.
    tried = (distinct > 0) & ((counts >= _SEVERAL) | (np.arange(len(distinct)) >= len(distinct) - 8))
    tried &= np.isin(distinct, LONE_CODES)
    suspects = [
        (value, count)
        for value, count in zip(distinct[tried].tolist(), counts[tried].tolist(), strict=True)
        if count >= _SEVERAL or is_nines(value) or value > 100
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
    return found


def _at_the_end(value: float, count: int, under: Floats) -> Code | None:
    """The verdict on a number that looks like a code, and has all of the column under it."""
    end, bulk = under[-1:], bulk_of(under[:, None])
    long_tailed, few_steps = bool(bulk.long_tailed(end)[0]), len(np.unique(under)) < _FEWEST_STEPS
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


def _chance_of_gap(value: float, count: int, under: Floats, between: int = 0) -> float:
    """How often an assay's ceiling, reached `count` times, would lie this far above the next value.

    The logarithms of a tail fall off about exponentially. Their spacings, each times its rank, are then exponential
    with one mean, so the gap under the ceiling is compared with the spacings that follow it. If `between` values were
    left out of `under`, the gap is the sum of that many more spacings.
    """
    tail = np.log(under[under > 0][::-1][: _TAIL_VALUES + 1])
    spacings = -np.diff(tail) * (count + between + 1 + np.arange(max(len(tail) - 1, 0)))
    if spacings.sum() <= 0:
        return 0.0
    ratio, size = count * (np.log(value) - tail[0]) / spacings.sum(), len(spacings)
    terms = (math.comb(size + more - 1, more) * (ratio / (1 + ratio)) ** more for more in range(between + 1))
    return float((1 + ratio) ** -size * sum(terms))


def _high_heaps(known: Floats, *, marker: bool) -> list[Code]:
    """Heaps and families of codes far above the bulk, whatever few cells lie between or beyond them.

    Any number may have been chosen for unknown, such as 200 for an age.
    """
    distinct, counts = np.unique(known[known > 9], return_counts=True)
    # Only the top of a column can be far above its bulk.
    cells = dict(zip(distinct[-40:].tolist(), counts[-40:].tolist(), strict=True))
    usual = [value for value in cells if looks_like_code(value) or _FAMILY.fullmatch(f"{value:.12g}")]
    suspects = [value for value in cells if value in usual or (cells[value] >= _SEVERAL and not marker)]
    for first in suspects:
        under = known[: np.searchsorted(known, first)]
        if len(under) < _FEWEST_OTHERS + _SLIPS or first <= _LEAST_RATIO * under[:-_SLIPS][-_SEVERAL - 1]:
            continue
        score = np.count_nonzero(np.diff(under)) + 1 < _FEWEST_STEPS
        heaps = [value for value in suspects if value >= first and (value in usual or not score)]
        count, odd = sum(cells[value] for value in heaps), sum(cells[value] for value in heaps if value not in usual)
        loose = len(known) - len(under) - count
        few_loose = loose <= max(_SLIPS, min(count, len(under) / 20))
        if first not in heaps or not few_loose or odd > 2 * len(under):
            continue
        verdict = _against_bulk(first, count, under, usual=first in usual)
        # One or two cells are a code only beyond doubt. Otherwise the model's limits deal with them.
        if verdict and (count >= _SEVERAL or (verdict.sure and is_nines(first) and not loose and not marker)):
            return [Code(value, verdict.sure and value in usual and not marker) for value in heaps]
    return []


def _against_bulk(value: float, count: int, under: Floats, *, usual: bool) -> Code | None:
    """The verdict on `count` cells from `value` upwards. `usual` says that people write this number for unknown."""
    rest = under[:-_SLIPS, None]
    top = rest[-_SEVERAL - 1 :, 0]
    if rest[0, 0] == top[0]:
        return None
    # A few more cells are left out if a gap parts them from the bulk.
    gaps = top[1:] > bulk_of(rest).reach_above(top[:-1])
    if gaps.any():
        rest = rest[rest[:, 0] <= top[gaps.argmax()]]
    end, bulk = rest[-1], bulk_of(rest)
    far = value > max(bulk.reach_above(end)[0], 1.5 * end[0])
    unlikely = _chance_of_gap(value, count, rest[:, 0], len(under) - len(rest)) < _UNLIKELY
    if bulk.long_tailed(end)[0]:
        if far and usual and len(np.unique(rest)) < _FEWEST_STEPS:
            return Code(value, True)
        return Code(value, False) if unlikely and value > (2 if usual else 4) * end[0] else None
    if far:
        return Code(value, value > 3 * end[0])
    heaped = is_spike(value, np.r_[under, [value] * count]) and count >= _LARGE_HEAP
    return Code(value, False) if heaped and unlikely and value > (_LEAST_RATIO if usual else 1.5) * end[0] else None


def _zero_code(known: Floats, *, never_zero: bool) -> list[Code]:
    count, rest = np.count_nonzero(known == 0), known[known > 0]
    if not count or np.count_nonzero(known < 0) > _SLIPS or len(np.unique(rest)) < _FEWEST_STEPS:
        return []
    small, median = np.quantile(rest, [0.05, 0.5])
    if never_zero:  # Among children an age of 0 is an age.
        return [Code(0.0, True)] if small > median / 5 and rest[0] != 1 else []
    apart = small > median / 2 and rest[_SLIPS] > median / 10
    return [Code(0.0, False)] if apart and _SEVERAL <= count < _MOST_ZEROS * len(known) else []
