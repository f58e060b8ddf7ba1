"""Two columns of dates to the days between them. No date leaves this module, not even in a message."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

import numpy as np

from radiomics_pipeline.outcomes.follow_up.cells import by_patient, refusal
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.values import typed_counts
from radiomics_pipeline.tables.join.joined import ColumnSource, Joined

_ORDERS = ("dmy", "mdy", "ymd")
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES, start=1)}
_CLOCK = re.compile(r"[ t,:]+\d\d?:\d\d.*")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)[日号.]?|(\d{4})(\d\d)(\d\d)")
_NUMBERED = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)")
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3})[a-z]*", r"(?P<y>\d{4}|\d\d)"
_NAMED = (re.compile(rf"{_DAY}[-/. ]*{_MONTH}[-/., ]*{_YEAR}"), re.compile(rf"{_MONTH}[-/. ]*{_DAY}[-/., ]+{_YEAR}"))
# A spreadsheet counts days from its epoch. These counts run from 1954 to 2091.
_SERIAL, _EPOCH = re.compile(r"([2-6]\d{4})(?:[.,]\d+)?"), date(1899, 12, 30).toordinal()
_PLACEHOLDER = re.compile(r"-?9{2,}|[-/.0]+|(?:1899|1900|9999)[-/.\d]{4,6}|\d\d?[-/.]\d\d?[-/.](?:1899|1900|9999)")
_LAST_SHORT_YEAR = 68  # As in POSIX, 68 is 2068 and 69 is 1969.
_FEWEST_FOR_A_PATTERN = 8
_SPAN_OF_DAYS, _SPAN_OF_YEARS = 24, 15
_STRAY_DAYS = 25 * 365


def is_written_date(cell: str) -> bool:
    """Tell whether the cell is a date, other than a spreadsheet's count of days."""
    text = _plain(cell)
    return not _SERIAL.fullmatch(text) and any(_day(text, order) for order in _ORDERS)


def holds_dates(joined: Joined, column: str) -> bool:
    """Tell whether most of the column's filled cells are dates, in any form."""
    counts = typed_counts(joined.typed(column))
    dates = sum(count for cell, count in counts.items() if any(_day(_plain(cell), order) for order in _ORDERS))
    return 2 * dates > counts.total()


def days_between(joined: Joined, first: str, last: str) -> Floats:
    """Return the days from each patient's date in one column to that in the other, or NaN without both."""
    start, end = (
        by_patient(joined, column, [_days(joined, source, other) for source in joined.cells[column]])
        for column, other in ((first, last), (last, first))
    )
    return end - start


def _days(joined: Joined, source: ColumnSource, other: str) -> Floats:
    """Return each row's date as the days since the spreadsheets' epoch."""
    cells = _filled(source)
    for row, cell in cells.items():
        if not any(_day(cell, order) for order in _ORDERS):
            remedy = "Write its year, month and day as YYYY-MM-DD, or leave it empty."
            raise refusal(joined, source, row, f"the cell is not a whole date. {remedy}")
    _refuse_half_converted(source, list(cells.values()))
    orders = _possible_orders(source)
    # One table writes both of its dates in one way, unless their cells show otherwise.
    for beside in (beside for beside in joined.cells[other] if beside.table is source.table):
        orders = [order for order in orders if order in _possible_orders(beside)] or orders
    readings = {tuple(_day(cell, order) for cell in cells.values()) for order in orders}
    if len(readings) != 1:
        finding = (
            "could have the day, the month or the year first"
            if readings
            else "have now the day and now the month first"
        )
        raise InputError(
            f"{source.table.name}, column {source.column}: the dates {finding}. Write them as YYYY-MM-DD.",
            option="time",
        )
    days = np.full(len(source.table), np.nan)
    days[list(cells)] = readings.pop()
    _refuse_strays(joined, source, days)
    return days - _EPOCH


def _refuse_strays(joined: Joined, source: ColumnSource, days: Floats) -> None:
    """A date decades from all the others is a slip, or stands for none, as 1970-01-01 and 2099-12-31 do."""
    distinct = np.unique(days[~np.isnan(days)])
    if len(distinct) < _FEWEST_FOR_A_PATTERN:
        return
    gaps = np.diff(distinct)
    widest = int(gaps.argmax())
    others, stray = (
        (distinct[: widest + 1], widest + 1) if 2 * widest >= len(gaps) else (distinct[widest + 1 :], widest)
    )
    if gaps[widest] > max(_STRAY_DAYS, np.ptp(others)):
        finding = "the date is decades from the column's others. Correct it, or leave it empty if it stands for none."
        raise refusal(joined, source, int(np.argmax(days == distinct[stray])), finding)


def _filled(source: ColumnSource) -> dict[int, str]:
    cells = source.table.text(source.column)
    plain = {cell: text for cell in typed_counts(cells) if not _PLACEHOLDER.fullmatch(text := _plain(cell))}
    return {row: plain[cell] for row, cell in enumerate(cells) if cell in plain}


def _possible_orders(source: ColumnSource) -> list[str]:
    numbered = set(filter(_NUMBERED.fullmatch, _filled(source).values()))
    orders = [order for order in _ORDERS if all(_day(cell, order) for cell in numbered)]
    if numbered and {"dmy", "ymd"} <= set(orders):
        # In 25/03/19, either end may be the year. Days fill a month, and a cohort's years lie closer together.
        first, _, last = np.ptp([list(map(int, re.findall(r"\d+", cell))) for cell in numbered], axis=0)
        if max(first, last) >= _SPAN_OF_DAYS and min(first, last) <= _SPAN_OF_YEARS:
            orders.remove("ymd" if first > last else "dmy")
    return orders


def _refuse_half_converted(source: ColumnSource, cells: list[str]) -> None:
    """A spreadsheet that expects the other order swaps day and month where it can, and leaves the rest as text."""
    left = [match for cell in cells if (match := _NUMBERED.fullmatch(cell))]
    made = [day for cell in cells if not _NUMBERED.fullmatch(cell) and (day := _day(cell, "ymd"))]
    unconvertible = bool(left) and all(max(int(match[1]), int(match[2])) > 12 for match in left)
    if unconvertible and len(made) >= _FEWEST_FOR_A_PATTERN and all(date.fromordinal(day).day <= 12 for day in made):
        raise InputError(
            f"{source.table.name}, column {source.column}: a spreadsheet seems to have swapped the day and the month "
            "of some dates, and left the others as text. Export the dates again, as YYYY-MM-DD.",
            option="time",
        )


def _plain(cell: str) -> str:
    return _CLOCK.sub("", unicodedata.normalize("NFKC", cell).casefold().strip()).removesuffix(".0")


def _day(text: str, order: str) -> int | None:
    """Return the day's ordinal, or None if there is no such day. `order` counts only where the text leaves it open."""
    if match := _SERIAL.fullmatch(text):
        return _EPOCH + int(match[1])
    if match := _YEAR_FIRST.fullmatch(text):
        parts = dict(zip("ymd", filter(None, match.groups()), strict=True))
    elif match := _NUMBERED.fullmatch(text):
        parts = dict(zip(order, match.groups(), strict=True))
    elif match := _NAMED[0].fullmatch(text) or _NAMED[1].fullmatch(text):
        parts = match.groupdict() | {"m": str(_MONTHS.get(match["m"], 0))}
    else:
        return None
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    with suppress(ValueError):
        return date(year, int(parts["m"]), int(parts["d"])).toordinal() if 1900 <= year < 2300 else None
    return None
