"""Taking patients' names out of the IDs that are made from an export's folders."""

import hashlib
import re
from collections import Counter

from segmentation_io import Identity

_WORD = re.compile(r"[^\W\d_]+")
# What anonymisers and test scans put in place of a name.
_PLACEHOLDER = re.compile(r"anon\w*|case|patient|phantom|subject|test", re.IGNORECASE)


def without_names(ids: list[str], identities: list[Identity | None]) -> list[str]:
    """An ID loses its DICOM patient's name. If no number of its own is left, a code takes the name's place."""
    several = len({(who.name, who.record) for who in identities if who}) > 1
    common = ids if several else []
    names = [_name_in(case, who, common) if who else None for case, who in zip(ids, identities, strict=True)]
    rests = [name.sub("", case).strip(" _.-^,()") if name else case for case, name in zip(ids, names, strict=True)]
    counts = Counter(rests)
    return [
        "_".join(filter(None, [_code(case, who), rest]))
        if name and who and (counts[rest] > 1 or not any(map(str.isdigit, rest)))
        else rest
        for case, who, name, rest in zip(ids, identities, names, rests, strict=True)
    ]


def _name_in(case: str, who: Identity, common: list[str]) -> re.Pattern[str] | None:
    """A name with digits is a pseudonym already, and a word that all the `common` IDs hold is no one's name."""
    if any(map(str.isdigit, who.name)) or who.name == who.record:
        return None
    words = [
        word
        for word in _WORD.findall(who.name)
        if (len(word) > 1 or not word.isascii())
        and not _PLACEHOLDER.fullmatch(word)
        and not (common and all(word.casefold() in other.casefold() for other in common))
    ]
    any_word = "|".join(sorted(words, key=len, reverse=True))
    name = re.compile(rf"[ _.^,-]*(?<![a-z])(?:{any_word})+(?![a-z])", re.IGNORECASE)
    return name if words and name.search(case) else None


def _code(case: str, who: Identity) -> str:
    """Unlike a running number, it stays the same when patients are added, so it cannot join the wrong row later."""
    return "case-" + hashlib.sha256(f"{who.study} {case}".encode()).hexdigest()[:8]
