"""Whether the names of a scan and its masks give different patients."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from radiomics_pipeline.batch.discover.names import FolderNames
from radiomics_pipeline.batch.discover.roles import Named, key_of, stem
from radiomics_pipeline.tables.headers.vocabulary import phrases, says_only

_THICKNESS = r"\d+(?:[._p]\d+)?[ _]?(?:mm|kvp?|kev)(?![a-z])"
_DETAIL = re.compile(rf"{_THICKNESS}|(?<![a-z])(?:v\d(?!\d)|(?:final|thin|thick)(?![a-z]))")
_NO_CODE = re.compile(
    r"\d+(?:\.\d+){3,}"  # a DICOM UID
    r"|(?<![a-z\d])(?:19|20)\d\d([-_.]?)(?:0\d|1[012])\1[0-3]\d(?:\d{6})?(?!\d)"  # a date
    rf"|{_THICKNESS}"
    r"|(?<![a-z])[a-z]{1,2}\d\d[dfs](?![a-z\d])"  # a kernel, such as B30f
    r"|\d+\.\d+|\(\d\)"
)
_CODE = re.compile(r"([^\W\d_]*)[ _-]?(\d+)")
_COUNTED_FILE = re.compile(r"[a-z][ _-]?0?[012]$", re.IGNORECASE)  # as in seg1
# 3D Slicer numbers its segmentations and their segments.
_SLICER_NAME = re.compile(
    r"segmentation(?:_\d\d?)?(?:-[^\W\d_]+(?:_\d\d?)?)?(?:-label|\.seg)|segment_\d\d?", re.IGNORECASE
)
_YEAR = re.compile(r"20\d\d")
_LONGEST_UNPADDED = 3


class _Code(NamedTuple):
    letters: str
    digits: str


def _codes(name: str) -> list[_Code]:
    found = map(_Code._make, _CODE.findall(_NO_CODE.sub("/", name.casefold())))
    return [code for code in found if not _counts_something_else(code)]


def _counts_something_else(code: _Code) -> bool:
    """As v2 and series3 do. V12 is a patient."""
    return code.letters in phrases("numbered thing") and (len(code.letters) > 1 or len(code.digits) == 1)


def has_code(name: str) -> bool:
    """Whether a name holds a number that could be a patient's, unlike v2, 5mm or a date."""
    return bool(_codes(name))


def names_nobody_else(item: Named, home: tuple[str, ...]) -> bool:
    """Whether a file in the folder `home` adds to its name at most a version or a slice thickness."""
    if _SLICER_NAME.fullmatch(stem(item.path)) and len(item.key) <= len(home) + 1:
        return True
    rests = {_DETAIL.sub("", part).strip(" _.-") for part in item.key[len(home) :]}
    return rests <= {"", *key_of(home)}


def _from_one_list(one: _Code, other: _Code) -> bool:
    """Whether two codes could come from one list, as P9 and P10 could, and GC2020 and GC001 could not."""
    short, long = sorted((one.digits, other.digits), key=len)
    if short.startswith("00") != long.startswith("00") and any(map(_YEAR.fullmatch, (short, long))):
        return False
    next_width = len(long) == len(short) + 1 <= _LONGEST_UNPADDED and not long.startswith("0")
    return one.letters == other.letters and (len(short) == len(long) or next_width)


def codes_differ(members: Iterable[Named]) -> bool:
    """Whether these paths hold two codes such as P2 and P3."""
    codes = set()
    for item in members:
        own = [(part, code) for part in item.key for code in _codes(part) if code.letters]
        # Below the patient's folder, an export numbers its studies, series and files in ways of its own.
        outermost = {code.letters for part, code in own if part == item.key[0]}
        codes |= {(part, code) for part, code in own if not item.dicom or code.letters in outermost}
    return any(
        here != there and _from_one_list(one, other) and int(one.digits) != int(other.digits)
        for (here, one), (there, other) in combinations(codes, 2)
    )


def _is_a_count(part: str) -> bool:
    return part.isdigit() and len(part) <= _LONGEST_UNPADDED


class Neighbours:
    """The names of the folders in which a cohort's files lie."""

    def __init__(self, items: Sequence[Named]) -> None:
        self._people = FolderNames(items)
        self._names: dict[tuple[str, ...], set[str]] = {}
        for item in items:
            for depth, part in enumerate(item.key):
                self._names.setdefault(item.key[:depth], set()).add(part)
        self._numbers = {
            parent: {int(code.digits) for name in names for code in _codes(name)[-1:]}
            for parent, names in self._names.items()
        }

    def is_stranger(self, item: Named, home: tuple[str, ...]) -> bool:
        """Whether a file in the patient's folder `home` is named after somebody else."""
        home = key_of(home)
        if not home:
            return False
        if self._people.is_anothers(item, home):
            return True
        own = [_Code._make(found) for part in home for found in _CODE.findall(part)]
        for part in item.key[len(home) :]:
            is_neighbour = part != home[-1] and part in self._names.get(home[:-1], ()) and not _is_a_count(part)
            if is_neighbour and (has_code(part) or not self._people.is_usual(part, home[:-1])):
                return True
            codes = _codes(part)
            if any(int(code.digits) == int(mine.digits) for code in codes for mine in own):
                continue
            if own and any(self._is_foreign(code, part, item, own[-1], home[:-1]) for code in codes):
                return True
        return False

    def _is_foreign(self, code: _Code, part: str, item: Named, own: _Code, parent: tuple[str, ...]) -> bool:
        if code.letters:
            return code.letters == own.letters or says_only(code.letters, "patient")
        # An export numbers its series, and a viewer its outlines.
        if item.dicom or _COUNTED_FILE.search(stem(item.path)) or _SLICER_NAME.fullmatch(stem(item.path)):
            return False
        as_wide = len(code.digits) == len(own.digits) > 1
        if as_wide and code.digits.startswith("0"):
            return True
        if not part.isdigit() or item.phase:
            return False
        return as_wide or (self._is_taken(code, parent) and (item.role != "scan" or not own.letters))

    def _is_taken(self, code: _Code, parent: tuple[str, ...]) -> bool:
        return int(code.digits) in self._numbers.get(parent, ())
