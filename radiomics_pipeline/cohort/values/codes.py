"""Which numbers of a column mean unknown, in a study's tables and in those of new patients."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.cohort.values.spikes import LONE_CODES, Code, find_codes, is_nines, looks_like_code
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.cells.categories import find_levels, level_key
from radiomics_pipeline.tables.cells.missing_codes import emptied_numbers, real_numbers
from radiomics_pipeline.tables.cells.numbers import exact_numbers
from radiomics_pipeline.tables.cells.values import exact_number, parse_cell, typed_counts
from radiomics_pipeline.tables.headers.analytes import analyte_of
from radiomics_pipeline.tables.headers.names import split_header
from radiomics_pipeline.tables.headers.vocabulary import says_only
from radiomics_pipeline.tables.join.joined import Joined

# With fewer values than this, new patients are judged by the training range alone.
_FEWEST_TO_SPEAK = 30
_FEWEST_IN_A_HEAP = 5


@dataclass(frozen=True)
class Cells:
    """One column in every row of every table, before a patient's rows are averaged."""

    numbers: Floats  # NaN where a cell is empty or text
    patients: NDArray[np.intp]
    texts: frozenset[str]  # the cells that are neither numbers nor words for unknown
    ceilings: frozenset[float]  # limits, as in >999
    emptied: frozenset[float]  # by --missing
    real: frozenset[float]  # by --missing

    @property
    def numeric(self) -> bool:
        """Whether every cell is a number, empty, or a word for unknown."""
        return not self.texts


def cells_of(joined: Joined, column: str) -> Cells:
    """Return the column as it was typed."""
    holders = joined.cells[column]
    numbers = np.concatenate([exact_numbers(holder.table, holder.column) for holder in holders])
    gaps = np.flatnonzero(np.isnan(numbers))
    empty = sum(holder.table.cells[holder.column].null_count for holder in holders)
    typed = joined.typed(column) if len(gaps) > empty else []
    others = {cell: parse_cell(cell) for cell in typed_counts(typed[row] for row in gaps)} if typed else {}
    return Cells(
        numbers,
        np.concatenate([holder.patients for holder in holders]),
        frozenset(cell for cell, one in others.items() if one is None),
        frozenset(limit for one in others.values() if one and one.side and (limit := one.number()) is not None),
        frozenset().union(*(emptied_numbers(holder.table, holder.column) for holder in holders)),
        frozenset().union(*(real_numbers(holder.table, holder.column) for holder in holders)),
    )


def codes_in_training(item: Input, cells: Cells) -> list[Code]:
    """Return the codes in a clinical column that no model has seen yet."""
    found = _among_numbers(item, cells) if cells.numeric else _among_words(cells)
    return [code for code in found if code.value not in cells.real | cells.ceilings]


def codes_of_lone_patients(item: Input, cells: Cells) -> list[Code]:
    """Return the codes that `codes_new_to_model` would find if each patient came alone."""
    return codes_new_to_model(item, replace(cells, ceilings=frozenset()), heaps=False)


def codes_new_to_model(item: Input, cells: Cells, *, heaps: bool = True) -> list[Code]:
    """Return the codes in new patients' column that the model does not know of. `heaps` are evidence, too."""
    settled = {*item.codes, *item.real, *cells.real, *cells.ceilings, item.low, item.high}
    settled |= set(map(exact_number, item.levels))
    distinct = [value for value in np.unique(cells.numbers).tolist() if value not in settled]
    if item.levels:
        return [Code(value, True) for value in distinct if _stands_for_unknown_level(value)]
    if item.low is None or item.high is None:
        return []
    found = {}
    if heaps and np.count_nonzero(~np.isnan(cells.numbers)) >= _FEWEST_TO_SPEAK:
        for code in _among_numbers(item, cells):
            heaped = np.count_nonzero(cells.numbers == code.value) >= _FEWEST_IN_A_HEAP
            if not item.low <= code.value <= item.high:
                found[code.value] = code
            elif heaped and code.value > 9:
                found[code.value] = Code(code.value, False)
    for value in distinct:
        if (value < item.low or value > item.high) and (alone := _beyond_range(item, item.low, item.high, value)):
            found[value] = alone if alone.sure else found.get(value, alone)
    return [code for value, code in found.items() if value not in settled]


def codes_beyond_range(item: Input) -> list[Code]:
    """Return every number that `codes_new_to_model` would call a code, if it were the only patient's."""
    if item.low is None or item.high is None:
        return []
    outside = (value for value in LONE_CODES if not item.low <= value <= item.high and value not in item.real)
    return [code for value in outside if (code := _beyond_range(item, item.low, item.high, value))]


def remedy(name: str, value: float) -> str:
    """Return the advice on how to settle whether a number is a code."""
    return (
        f'If it means unknown, give --missing "{name}={value:.10g}". '
        f'If it is a true value, give --missing "{name}!={value:.10g}".'
    )


def _among_numbers(item: Input, cells: Cells) -> list[Code]:
    return find_codes(
        cells.numbers, never_zero=_is_named(item.name, "never zero"), marker=_is_named(item.name, "tumour marker")
    )


def _among_words(cells: Cells) -> list[Code]:
    """Beside T1 to T4, 9 is no stage. Beside other numbers, it may be one more of them."""
    numbers = np.unique(cells.numbers[~np.isnan(cells.numbers)]).tolist()
    codes = [value for value in numbers if _stands_for_unknown_level(value)]
    levels, _ = find_levels(cells.texts)
    if len(levels) < 2 or any(value not in codes and not 0 <= value <= 4 for value in numbers):
        return []
    # IX is a class like any other.
    return [Code(value, True) for value in codes if not (value == 9 and "viii" in map(level_key, levels))]


def _stands_for_unknown_level(value: float) -> bool:
    return bool(np.isfinite(value)) and looks_like_code(value)


def _is_named(name: str, kind: str) -> bool:
    return any(says_only(text, kind) for text in (split_header(name)[0], analyte_of(name)) if text)


def _beyond_range(item: Input, low: float, high: float, value: float) -> Code | None:
    """The verdict on one number outside the training range, which needs no other new patient."""
    if value == 0:
        return Code(value, True) if _is_named(item.name, "never zero") and low > high / 20 else None
    if not (value == -1 or is_nines(value) or (abs(value) > 100 and looks_like_code(value))):
        return None
    if value < 0:
        return Code(value, True) if low >= 0 or value < low - 2 * (high - low) else None
    if value < low:
        return None
    if value < 10:
        short_scale = value == 9 and high <= 5 and not low % 1 and not high % 1
        return Code(value, item.zero_or_one or low == 1) if short_scale else None
    summary = item.summary
    long_tailed = not summary or summary.mean is None or high - summary.mean > 2.5 * (summary.mean - low)
    doubtful, sure = (3, 30) if long_tailed else (1.5, 2)
    return Code(value, value > sure * high) if value > doubtful * high else None
