"""Cells to categories, in their natural order where they have one."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.cells.values import exact_number, means_unknown
from radiomics_pipeline.tables.headers.names import spelling_key

YES = frozenset({"1", "true", "yes", "y", "+", "positive", "pos", "是", "有", "阳性"})
NO = frozenset({"0", "false", "no", "n", "-", "negative", "neg", "否", "无", "阴性"})
_PAIRS = [(NO, YES), (frozenset({"female", "f", "女", "女性"}), frozenset({"male", "m", "男", "男性"}))]

_ROMAN = ["0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_TNM = re.compile(r"(?:y?[cpru]|y)?([tnmg])(is|[0-4])([a-d]?)")
_STAGE = re.compile(rf"(?:y?[cp])?(?:stage|grade|type|class)?({'|'.join(_ROMAN[::-1])}|\d)((?:[a-d]\d?)?)[期级型]?")
_EDGE = r"\d+(?:\.\d+|,\d\d?)?"
_BAND = re.compile(
    rf"(?:(?P<below>[<≤])|(?P<above>[>≥]))?(?P<edge>{_EDGE})(?P<unit>[^\d~-]*)(?:[-~](?P<to>{_EDGE})(?P<last>[^\d-]*))?"
)
_SIGNS = {"小于等于": "≤", "大于等于": "≥", "小于": "<", "大于": ">", "<=": "≤", ">=": "≥", "≦": "≤", "≧": "≥"}
_SPELT_SIGN = re.compile(f"^(?:{'|'.join(_SIGNS)})")
_UNASSESSED = re.compile(r"(?:y?[cpru]|y)?[tnmg]x")
_SCALES = [
    ["- 0 negative 阴性", "± +- +/- trace 弱阳性", "+ 1+", "++ 2+", "+++ 3+", "++++ 4+"],
    ["none absent 无", "low mild 低 轻 轻度", "medium intermediate moderate 中 中度", "high severe 高 重 重度"],
    [
        "well 高分化 welldifferentiated well-differentiated",
        "well-moderate welltomoderate welltomoderatelydifferentiated 高中分化 高-中分化 中高分化 中-高分化",
        "moderate moderately 中分化 moderatelydifferentiated moderately-differentiated",
        "moderate-poor moderatetopoor moderatelytopoorlydifferentiated 中低分化 中-低分化 低-中分化",
        "poor poorly 低分化 poorlydifferentiated poorly-differentiated",
        "undifferentiated 未分化",
    ],
]


@lru_cache(maxsize=2**16)
def level_key(cell: str) -> str:
    """Return a key that the spellings of one category share, such as "2.0" and "2", or "(+)" and "+"."""
    key = re.sub("[−–—]", "-", spelling_key(cell))
    key = _SPELT_SIGN.sub(lambda sign: _SIGNS[sign[0]], key)
    return re.sub(r"(?<=\d)[.,]00?$|(?<=\w)\.$|^\(([-+±]+)\)$", r"\1", key)


def missing_levels(keys: Collection[str]) -> set[str]:
    """Return which of these spell a missing value. Beside a plus, a minus is a result."""
    signed = any(re.fullmatch(r"\d?\++|±", key) for key in keys)
    missing = {k for k in keys if (means_unknown(k) and not (signed and k == "-")) or _UNASSESSED.fullmatch(k)}
    # Beside yes and no, or beside stages, these can be nothing but HL7's words for unknown.
    if flavours := {"ni", "nav", "msk"}.intersection(keys):
        others = set(keys) - missing - flavours
        if len(others) > 1 and (others <= YES | NO or level_ranks(others)):
            return missing | flavours
    return missing


def find_levels(cells: Iterable[str]) -> tuple[tuple[str, ...], bool]:
    """Return each level as it is most often spelt, and whether their order means something."""
    counts = Counter(cells)
    missing = missing_levels({level_key(cell) for cell in counts})
    spelt = [cell for cell, _ in counts.most_common() if level_key(cell) not in missing]
    meaning = level_meaning(spelt)
    by_key = {meaning(cell): cell for cell in reversed(spelt)}
    ranks = level_ranks(by_key)
    order = sorted(by_key, key=lambda key: (ranks[key] if ranks else (), natural_key(key)))
    return tuple(by_key[key] for key in order), ranks is not None


def read_levels(table: Table, column: str, levels: Sequence[str], unknown: Collection[float] = ()) -> Floats:
    """Return each cell's position among the levels. `unknown` are the numbers that stand for none of them."""
    cells = table.text(column)
    missing = missing_levels({level_key(cell) for cell in (*cells, *levels)})
    codes = {}
    for cell in dict.fromkeys(cells):
        if (level_key(cell) in missing or (unknown and exact_number(cell) in unknown)) and cell not in levels:
            codes[cell] = np.nan
        elif (position := level_position(cell, levels)) is not None:
            codes[cell] = float(position)
        else:
            raise InputError(
                f'{table.where(cells.index(cell), column)}: "{cell}" is a category that the model never saw. '
                f"Use one of {', '.join(levels)}, or leave the cell empty. If it means unknown, name it with --missing."
            )
    return np.array([codes[cell] for cell in cells])


def level_position(cell: str, levels: Sequence[str]) -> int | None:
    """Return the cell's position among the levels, or None if it is none of them."""
    # Its own spelling comes first, since a recipe may keep apart what would otherwise be one level.
    for meaning in (level_key, level_meaning(levels), level_meaning([*levels, cell])):
        if meaning(cell) in (meanings := list(map(meaning, levels))):
            return meanings.index(meaning(cell))
    return None


def level_meaning(levels: Iterable[str]) -> Callable[[str], str]:
    """Return a function that gives a cell's meaning among these levels.

    In a column of yes and no, Y means yes. In another it may be anything.
    """
    keys = {level_key(level) for level in levels}
    pair = next((pair for pair in _PAIRS if keys <= pair[0] | pair[1]), ())
    sides = {key: str(side) for side, spellings in enumerate(pair) for key in spellings}
    if sides:  # they are numbered, which a cell's own 0 or 1 must not be taken for
        return lambda cell: f"side {sides[key]}" if (key := level_key(cell)) in sides else key
    for scale in _SCALES:
        first = {key: spellings.split()[0] for spellings in scale for key in spellings.split()}
        if keys <= first.keys():
            return lambda cell: first.get(key := level_key(cell), key)
    if band_ranks(keys):
        units = _band_units(keys)
        return lambda cell: re.sub("|".join(map(re.escape, units)), "", level_key(cell)).replace(",", ".")
    staged = all(map(_STAGE.fullmatch, keys))
    if not staged and not all(map(_TNM.fullmatch, keys)):
        return level_key
    # cT2 is T2, unless a pT2 stands beside it. After treatment, ypT2 is neither.
    prefixes = {_prefix(key) for key in keys} - {""}
    implied = prefixes.pop() if prefixes in ({"c"}, {"p"}) else ""
    return lambda cell: (_as_roman if staged else str)(_without(implied, level_key(cell)))


def _prefix(key: str) -> str:
    match = re.match(r"y?[cpru](?!lass)|y", key)
    return match[0] if match else ""


def _without(prefix: str, key: str) -> str:
    return key.removeprefix(prefix) if _prefix(key) == prefix else key


def _as_roman(key: str) -> str:
    """II for Stage II, II期 and 2."""
    if not (match := _STAGE.fullmatch(key)):
        return key
    return _prefix(key) + (_ROMAN[int(match[1])] if match[1].isdigit() else match[1]) + match[2]


def level_ranks(keys: Collection[str]) -> dict[str, tuple[float, str]] | None:
    """Return a rank to sort each level's key by, if they form a known scale, stages or bands, and otherwise None."""
    for scale in _SCALES:
        steps = {key: (float(step), "") for step, spellings in enumerate(scale) for key in spellings.split()}
        if all(key in steps for key in keys):
            return steps
    tnm = {key: match for key in keys if (match := _TNM.fullmatch(key))}
    if len(tnm) == len(keys) and len({match[1] for match in tnm.values()}) == 1:
        return {key: (0.5 if match[2] == "is" else int(match[2]), match[3]) for key, match in tnm.items()}
    stages = {key: match for key in keys if (match := _STAGE.fullmatch(key))}
    if len(stages) == len(keys):
        return {key: (int(m[1]) if m[1].isdigit() else _ROMAN.index(m[1]), m[2]) for key, m in stages.items()}
    return band_ranks(keys) or _joined_ranks(keys)


def _joined_ranks(keys: Collection[str]) -> dict[str, tuple[float, str]] | None:
    """Rank levels such as T1-2, T3 and T4a, or ECOG 0 and ECOG 1, by their first stage, unless two of them overlap."""
    ends = {key: re.split("[-/~]", re.sub("^(?:ecog(?:ps)?|ps|asa|trg)-?", "", key)) for key in keys}
    if all(parts == [key] for key, parts in ends.items()):
        return None
    for parts in ends.values():
        if first := _TNM.fullmatch(parts[0]):  # the 2 of T1-2 is T2
            parts[1:] = [first[1] + part if part[:1].isdigit() else part for part in parts[1:]]
    single = {part for parts in ends.values() for part in parts}
    # Bare numbers with dashes may be dates or codes.
    if all(key[:1].isdigit() for key in keys) or not (ranks := level_ranks(single)):
        return None
    spans = sorted(sorted(ranks[part] for part in parts) for parts in ends.values())
    apart = all(lower[-1] < higher[0] for lower, higher in pairwise(spans))
    return {key: ranks[parts[0]] for key, parts in ends.items()} if apart else None


def band_ranks(keys: Iterable[str]) -> dict[str, tuple[float, str]] | None:
    """Rank levels such as <50, 50-70 and >70, in one unit. Limits of one kind alone are results, not bands."""
    ranks = {}
    for key in (key for key in keys if key != "0"):
        match = _BAND.fullmatch(key)
        if not match or not (match["below"] or match["above"] or match["to"]):
            return None
        # At one edge, the letters sort "<50" before "50-70", and that before ">50".
        kind = "a" if match["below"] else "c" if match["above"] else "b"
        ranks[key] = (float(match["edge"].replace(",", ".")), kind)
    banded = len({kind for _, kind in ranks.values()}) > 1 and len(_band_units(ranks)) <= 1
    return ranks | {"0": (0, "")} if banded else None


def _band_units(keys: Collection[str]) -> set[str]:
    return {unit for key in keys if (match := _BAND.fullmatch(key)) for unit in match.group("unit", "last") if unit}


def natural_key(key: str) -> list[str]:
    """Return a sort key by which 2 comes before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", key)]
