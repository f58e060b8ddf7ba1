"""Units of measurement: enough to recognise one, and to tell whether two are the same. Nothing is converted."""

import re
import unicodedata
from functools import lru_cache

Unit = tuple[int, tuple[str, ...]]  # a power of ten, and the base units above and below the line

_PREFIXES = {"": 0, "k": 3, "d": -1, "c": -2, "m": -3, "u": -6, "μ": -6, "mc": -6, "n": -9, "p": -12, "f": -15}
_BASES = {base: base for base in ("g", "l", "mol", "u", "eq", "m", "s", "kat", "osm")} | {"iu": "u"}
_SYNONYMS = {
    (0, ""): ["", "cells", "个"],
    (0, "%"): ["%"],
    (0, "s"): ["sec", "seconds", "秒"],
    (0, "min"): ["min", "minutes"],
    (0, "h"): ["h", "hr", "hours"],
    (0, "day"): ["d", "day", "days", "天"],
    (0, "week"): ["wk", "week", "weeks", "周"],
    (0, "month"): ["mo", "month", "months", "月", "个月"],
    (0, "year"): ["y", "yr", "yrs", "year", "years", "岁", "年"],
    (0, "m2"): ["m2"],
    (-4, "m2"): ["cm2"],
    (-6, "m2"): ["mm2"],
    (-3, "l"): ["cm3", "cc"],
    (-6, "l"): ["mm3"],
    (0, "lb"): ["lb", "lbs"],
    (0, "inch"): ["inch", "inches"],
    **{(0, name): [name] for name in ("mmhg", "kpa", "hu", "bpm", "°c", "°f", "1.73m2")},
}
_ATOMS = {prefix + text: (power, base) for prefix, power in _PREFIXES.items() for text, base in _BASES.items()}
_ATOMS |= {text: atom for atom, texts in _SYNONYMS.items() for text in texts}
_POWER = re.compile(r"[x×*]?10(?:[\^*e]|\*\*)?(\d{1,2})(?=/|cells|个)")


@lru_cache(maxsize=4096)
def parse_unit(text: str) -> Unit | None:
    """Return the unit, or None if the text is none. Units of equal size, such as ng/mL and µg/L, parse alike."""
    plain = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    power = 0
    if scaled := _POWER.match(plain):
        power, plain = int(scaled[1]), plain[scaled.end() :]
    parts = plain.replace("^", "").removesuffix("feu").split("/")
    if not all(part in _ATOMS for part in parts) or not parts[-1]:
        return None
    (above, *below), bases = zip(*(_ATOMS[part] for part in parts), strict=True)
    return power + above - sum(below), bases + ("feu",) * plain.endswith("feu")


def same_unit(one: str, other: str) -> bool:
    """Tell whether two spellings are read as the same unit."""
    return parse_unit(one) == parse_unit(other)


def counts_cells(text: str) -> bool:
    """Tell whether a unit is a count per volume, such as 10^9/L."""
    unit = parse_unit(text)
    return unit is not None and unit[1] == ("", "l")
