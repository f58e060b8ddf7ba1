"""One cell to a number, as laboratories print and people type them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from radiomics_pipeline.tables.headers.names import spelling_key
from radiomics_pipeline.tables.headers.units import parse_unit
from radiomics_pipeline.tables.headers.vocabulary import phrases

_SIGNS_FOR_UNKNOWN = frozenset({"", "/", "\\", "-", "--", "---", "–", "—", "——", ".", "?"})
# The plain spellings. `means_unknown` also sees through brackets and punctuation.
MISSING = _SIGNS_FOR_UNKNOWN | frozenset(map(spelling_key, phrases("unknown")))
_WRAPPING = "[](){}<>【】〔〕「」『』\"'“”‘’*"
# Statistics programs write a value's label beside its number, as in "9 = unknown".
_NUMBERED = re.compile(r"-?\d+[-=:.,(\[]*(\D{5,}|[^\x00-\x7f]{2,})|(\D{5,}?|[^\x00-\x7f]{2,})[=:(\[]+-?\d+")

_CELL = re.compile(
    r"[↑↓]*\s*(?P<limit>[<>]=?|[≤≥≦≥≧]|[小大]于(?:等于)?)?\s*(?P<sign>[-+]?)"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[.,]?\d(?:[\d.,]*\d)?\.?)(?P<exponent>[eE][-+]?\d{1,3}(?![\d/]))?"
    r"\s*(?P<rest>.*)",
    re.ASCII,
)
_FLAG_WORD = r"(?:HH?|LL?|(?i:high|low))"
_FLAG = rf"(?:[↑↓*!▲▼]+|偏?[高低]|\((?:{_FLAG_WORD}|[↑↓]|偏?[高低])\)|(?<![\w/^]){_FLAG_WORD}(?![\w/]))"
_FLAGS = re.compile(rf"^{_FLAG}\s*|\s*{_FLAG}$")
# Three digits after the only mark: 1,234 may be a thousand, or one and a bit.
_AMBIGUOUS = r"[1-9]\d{0,2}[.,]\d{3}"
_OTHER = {".": ",", ",": "."}


@dataclass(frozen=True)
class ParsedNumber:
    """A cell that holds a number."""

    sign: str
    digits: str
    exponent: str
    unit: str | None
    side: int  # -1 for a limit such as <0.5, 1 for one such as >1000, and otherwise 0

    @cached_property
    def ambiguous(self) -> bool:
        """Whether the only mark could separate either thousands or decimals, as in 1,234."""
        return not self.exponent and bool(re.fullmatch(_AMBIGUOUS, self.digits))

    @cached_property
    def decimal_mark(self) -> str | None:
        """The one that the digits show or imply beyond doubt."""
        marks = re.findall("[.,]", self.digits)
        if not marks or self.ambiguous:
            return None
        return _OTHER[marks[-1]] if marks.count(marks[-1]) > 1 else marks[-1]

    def number(self, decimal_mark: str = ".") -> float | None:
        """Return the number that the digits stand for.

        `decimal_mark` counts only if the digits are ambiguous. The result is None if they are not grouped in threes.
        """
        return self._with_mark(decimal_mark) if self.ambiguous else self._sole_number

    @cached_property
    def _sole_number(self) -> float | None:
        return self._with_mark(self.decimal_mark or ".")

    def _with_mark(self, mark: str) -> float | None:
        whole, _, fraction = self.digits.partition(mark)
        if not re.fullmatch(r"\d*|[1-9]\d{0,2}(?:[., ']\d{3})+", whole) or not re.fullmatch(r"\d*", fraction):
            return None
        value = float(f"{self.sign}{re.sub(r'[^0-9]', '', whole)}.{fraction}{self.exponent}")
        return value if math.isfinite(value) else None


@lru_cache(maxsize=2**16)
def means_unknown(cell: str) -> bool:
    """Tell whether the cell is empty, or a sign or a word for unknown, however that is bracketed or spelt.

    >>> [means_unknown(cell) for cell in ("[Not Available]", "not_reported", "(-)", "none")]
    [True, True, False, False]
    """
    key = spelling_key(cell)
    if key in MISSING:
        return True
    bare = key.strip(_WRAPPING)
    if re.fullmatch(r"[-–—_]{2,}|[?.]+", bare):
        return True
    numbered = _NUMBERED.fullmatch(bare)
    text = (numbered[1] or numbered[2]) if numbered else bare
    # Two such words may stand together, as in "Unknown/not reported".
    parts = [_letters(part) for part in re.split(r"[/|,;(\[]", text)]
    return _letters(text) in _words_for_unknown() or _words_for_unknown().issuperset(parts)


@cache
def _words_for_unknown() -> frozenset[str]:
    return frozenset(_letters(spelling_key(word)) for word in phrases("unknown"))


def _letters(key: str) -> str:
    """Without punctuation, but with the signs that make a result of a word, as in Na+."""
    return re.sub(r"[^\w+]|_", "", key)


def exact_number(cell: str, decimal_mark: str = ".") -> float | None:
    """Return the cell's number, or None for text or a limit such as >999."""
    typed = parse_cell(cell)
    return None if typed is None or typed.side else typed.number(decimal_mark)


def typed_counts(cells: Iterable[str]) -> Counter[str]:
    """Return how often each cell occurs that would not be missing among numbers."""
    return Counter({cell: n for cell, n in Counter(cells).items() if not _is_missing_among_numbers(cell)})


def _is_missing_among_numbers(cell: str) -> bool:
    if cell[:1].isdigit() and cell[-1].isdigit():  # most cells, which need no closer look
        return False
    return means_unknown(cell) or spelling_key(cell).strip(_WRAPPING) in phrases("unknown among numbers")


@lru_cache(maxsize=2**16)
def parse_cell(cell: str) -> ParsedNumber | None:
    """Parse a cell.

    The result is None unless the whole cell is a number, with at most a limit sign, a unit and a high or low flag.
    """
    text = unicodedata.normalize("NFKC", re.sub("(?<=[0-9])(?=[⁰¹²³⁴-⁹])(?<![⁰¹²³⁴-⁹])", "^", cell))
    match = _CELL.fullmatch(text.replace("−", "-").replace("’", "'").strip())
    if not match:
        return None
    unit = _FLAGS.sub("", match["rest"])
    if unit and parse_unit(unit) is None:
        return None
    side = 0 if not match["limit"] else -1 if match["limit"][0] in "<≤≦小" else 1
    typed = ParsedNumber(match["sign"], match["digits"], match["exponent"] or "", unit or None, side)
    return None if typed.number() is None else typed


def decimal_marks(cells: pa.ChunkedArray) -> frozenset[str]:
    """Return the marks that some plain number among these cells uses beyond doubt."""
    patterns = {
        mark: rf"^\s*[-+]?(0\{mark}\d+|[\d\{other} ]+\{mark}(\d\d?|\d{{4,}}))\s*$" for mark, other in _OTHER.items()
    }
    return frozenset(mark for mark, form in patterns.items() if pc.any(pc.match_substring_regex(cells, form)).as_py())
