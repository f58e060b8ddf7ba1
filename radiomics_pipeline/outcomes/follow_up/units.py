"""Units of time: in a header, in a cell, and from one to another."""

import re
import unicodedata
from typing import Literal

from radiomics_pipeline.tables.headers.vocabulary import is_chinese, words

TimeUnit = Literal["days", "weeks", "months", "years"]
DAYS: dict[TimeUnit, float] = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}

_SPELLINGS: dict[TimeUnit, str] = {
    "days": "d day days 天 日",
    "weeks": "w wk wks week weeks 周 週",
    "months": "m mo mos mon mons mth mths month months 月 个月 個月",
    "years": "y yr yrs year years 年",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_BRACKETED = re.compile(r"[(\[/]\s*(?:in |单位:?)?(\w+)\.?\s*(?:[)\]]|$)")
_RUN_TOGETHER = re.compile(r"(?:os|[dpr]fs|dss|css|fu|surv|survival|time|followup)(?:in)?(day|week|month|year)s?")
_CHINESE = re.compile(r"^个?([天周月年])$|([天周月年])数|(?:时间|生存期?|随访)([天周月年])$")
_AMOUNT = re.compile(r"([-+]?[\d.,]+)\s*([^\W\d]+)\.?[\s,]*")


def unit_of_header(header: str) -> TimeUnit | None:
    """Return the one unit that a header names, or None.

    >>> [unit_of_header(name) for name in ("OS (months)", "os_days", "生存时间(月)", "5-year OS time", "time")]
    ['months', 'days', 'months', None, None]
    """
    text = unicodedata.normalize("NFKC", header)
    found = {_UNITS[unit] for unit in _BRACKETED.findall(text.casefold()) if unit in _UNITS}
    if not found:
        spelt = words(text)
        # After a number, a unit names a horizon or a limit, and says nothing of the cells.
        named = [_unit_word(word) for before, word in zip(("", *spelt), spelt, strict=False) if not before.isdigit()]
        found = {_UNITS[word] for word in named if word in _UNITS}
    return found.pop() if len(found) == 1 else None


def _unit_word(word: str) -> str | None:
    if is_chinese(word):
        return match[match.lastindex or 0] if (match := _CHINESE.search(word)) else None
    if match := _RUN_TOGETHER.fullmatch(word):
        return match[1]
    return word if len(word) > 1 else None  # A lone letter may stand for anything.


def amounts_in(cell: str) -> list[tuple[str, TimeUnit | None]]:
    """Split a cell into numbers and their units. A cell that is not made of those is returned whole, with no unit.

    >>> amounts_in("1y 3m"), amounts_in("14")
    ([('1', 'years'), ('3', 'months')], [('14', None)])
    """
    text = unicodedata.normalize("NFKC", cell).casefold().replace("−", "-")
    found = _AMOUNT.findall(text)
    if found and not _AMOUNT.sub("", text) and all(unit in _UNITS for _, unit in found):
        return [(number, _UNITS[unit]) for number, unit in found]
    return [(cell, None)]


def conversion(source: TimeUnit | None, target: TimeUnit | None) -> float:
    """Return what a time is multiplied by to go from one unit to another. It is 1 if either is unknown."""
    return DAYS[source] / DAYS[target] if source and target else 1.0
