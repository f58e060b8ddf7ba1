"""Each patient's time of follow-up, from one column of times or two of dates."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.outcomes.follow_up.cells import by_patient, refusal
from radiomics_pipeline.outcomes.follow_up.dates import days_between, holds_dates, is_written_date
from radiomics_pipeline.outcomes.follow_up.units import DAYS, TimeUnit, amounts_in, conversion, unit_of_header
from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.stats.screening.strays import is_spike
from radiomics_pipeline.tables.cells.missing_codes import real_numbers
from radiomics_pipeline.tables.cells.numbers import EITHER_MARK, judge_numbers, points_that_may_group
from radiomics_pipeline.tables.cells.values import parse_cell, typed_counts
from radiomics_pipeline.tables.headers.vocabulary import mentions
from radiomics_pipeline.tables.join.joined import ColumnSource, Joined

_NEGATIVE_CODES = (-99, -999, -9999, -99999, -888, -8888)
_POSITIVE_CODES = (999999, 99999, 9999, 8888, 999.9, 999, 888, 99)
# A code stands at least this many times above the longest real time, unless it is far too frequent.
_CODE_GAP = 1.5
_LONGEST_YEARS = 100
_IDS_SHOWN = 5


def read_times(joined: Joined, columns: Sequence[str]) -> tuple[FollowUp, Floats]:
    """Return how the times were kept, and each patient's, which is NaN if unknown. Two dates give months."""
    follow_up, times = _from_dates(joined, *columns) if len(columns) == 2 else _from_numbers(joined, columns[0])
    name = " to ".join(follow_up.columns)
    if len(negative := np.flatnonzero(times < 0)):
        finding = f"{name} is negative" if len(columns) == 1 else " is after ".join(follow_up.columns)
        raise InputError(
            f"{abridged((joined.ids[row] for row in negative), _IDS_SHOWN)}: {finding}. Correct the cell or leave "
            "it empty. If it means unknown, name it with --missing.",
            option="time",
        )
    if not (times > 0).any():
        raise InputError(f"{joined.name}: {name} gives no time above zero. Name the follow-up's time.", option="time")
    if follow_up.unit and len(long := np.flatnonzero(times * conversion(follow_up.unit, "years") > _LONGEST_YEARS)):
        raise InputError(
            f"{abridged((joined.ids[row] for row in long), _IDS_SHOWN)}: {name}, read in {follow_up.unit}, is over "
            f"{_LONGEST_YEARS} years. Correct the cell or the unit. If it means unknown, name it with --missing.",
            option="time",
        )
    return follow_up, times


def _from_dates(joined: Joined, first: str, last: str) -> tuple[FollowUp, Floats]:
    for column in (first, last):
        if not holds_dates(joined, column):
            raise InputError(
                f"{joined.name}: {column} does not hold dates. Give --time one column of times, or give it twice, "
                "for the first and the last date.",
                option="time",
            )
        if mentions(column, "birth"):
            raise InputError(
                f"{joined.name}: {column} would count the years before the scan as follow-up, in which nobody here "
                "could have died. Give --time the date on which follow-up begins, such as the operation's.",
                option="time",
            )
    days = days_between(joined, first, last)
    if np.sum(days < 0) > np.sum(days > 0):
        first, last, days = last, first, 0 - days
    return FollowUp(columns=(first, last), unit="months"), days / DAYS["months"]


def _from_numbers(joined: Joined, column: str) -> tuple[FollowUp, Floats]:
    if holds_dates(joined, column):
        raise InputError(
            f"{joined.name}: {column} holds dates. Give --time twice: for the first date, such as the operation's, "
            "and for that of the event or the last contact.",
            option="time",
        )
    sources = joined.cells[column]
    stated = [_stated_unit(source) for source in sources]
    typed = Counter(unit for cell in joined.typed(column) for _, unit in amounts_in(cell)[-1:] if unit)
    unit = next(filter(None, stated), None) or max(sorted(typed), key=typed.__getitem__, default=None)
    parts = [_times(joined, source, own, unit) for source, own in zip(sources, stated, strict=True)]
    return FollowUp(columns=(column,), unit=unit), by_patient(joined, column, parts)


def _stated_unit(source: ColumnSource) -> TimeUnit | None:
    table, column = source.table, source.column
    headers = (column, table.descriptions.get(column), table.groups.get(column))
    return next(filter(None, (unit_of_header(header) for header in headers if header)), None)


def _times(joined: Joined, source: ColumnSource, stated: TimeUnit | None, unit: TimeUnit | None) -> Floats:
    """Return each row's time in `unit`. A bare number is in the unit that its own header has `stated`."""
    cells = source.table.text(source.column)
    amounts = {cell: amounts_in(cell) for cell in typed_counts(cells)}
    texts = [text for parts in amounts.values() for text, _ in parts]
    read, faults = judge_numbers(texts, None, (), source.table.decimal_marks)
    numbers = dict(zip(texts, read.values.tolist(), strict=True))
    faults |= dict.fromkeys(points_that_may_group(source.table, source.column), EITHER_MARK)
    for cell, parts in amounts.items():
        if is_written_date(cell):
            raise refusal(joined, source, cells.index(cell), "the cell is a date among times. Correct it.")
        if finding := next(filter(None, (_fault(text, faults) for text, _ in parts)), None):
            # A longer text may hold a date.
            shown = f'"{cell}"' if sum(map(str.isdigit, cell)) < 5 else "the cell"
            raise refusal(joined, source, cells.index(cell), f"{shown} {finding}")

    bare = np.array([numbers.get(cell, np.nan) if amounts.get(cell) == [(cell, None)] else np.nan for cell in cells])
    coded = np.isin(bare, _codes(bare, source, unitless=stated is None and unit is not None))
    if unit and not stated and len(doubtful := np.flatnonzero((bare > 0) & ~coded)):
        finding = f"the time has no unit, while others are in {unit}. Put its unit in the cell or in the header."
        raise refusal(joined, source, doubtful[0], finding)
    times = {
        cell: sum(numbers[text] * conversion(own or stated, unit) for text, own in parts)
        for cell, parts in amounts.items()
    }
    return np.where(coded, np.nan, [times.get(cell, np.nan) for cell in cells])


def _fault(text: str, faults: dict[str, str]) -> str | None:
    parsed = parse_cell(text)
    if parsed is None or parsed.side or parsed.unit:
        return (
            "is not a time in days, weeks, months or years. Correct the cell or leave it empty. If it means unknown, "
            "name it with --missing."
        )
    return faults.get(text)


def _codes(bare: Floats, source: ColumnSource, *, unitless: bool) -> list[float]:
    """Return the numbers that stand for unknown. 999 is one among months, and a time like any other among days."""
    codes: list[float] = list(_NEGATIVE_CODES)
    for code in (code for code in _POSITIVE_CODES if code in bare):
        others = bare[(bare >= 0) & ~np.isin(bare, [code, *codes])]
        longest = others[~np.isin(others, _POSITIVE_CODES)].max(initial=0)
        if code >= 999 or not unitless:
            beyond = code > longest * (1 if code >= 9999 else _CODE_GAP)
            codes += [code] if beyond or is_spike(code, bare[~np.isnan(bare)]) else []
    return [code for code in codes if code not in real_numbers(source.table, source.column)]
