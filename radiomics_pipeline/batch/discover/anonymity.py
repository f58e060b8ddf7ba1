"""Taking patients' names out of the IDs that are made from an export's folders."""

import re
import unicodedata
from collections import Counter, defaultdict

from radiomics_pipeline.tables.headers.privacy import code_for, is_full_name, is_plain, private_words
from radiomics_pipeline.tables.headers.vocabulary import is_chinese, mentions, phrases, words
from segmentation_io import Identity

_WORD = re.compile(r"[^\W\d_]+")
# What anonymisers and test scans put in place of a name.
_PLACEHOLDER = re.compile(r"anon\w*|case|patient|phantom|subject|test", re.IGNORECASE)
_LONGEST_CODE = 3
_FEWEST_TO_COMPARE = 3


def without_names(ids: list[str], identities: list[Identity | None], dates: list[list[str]]) -> list[str]:
    """An ID loses its DICOM patient's name and dates. If no number of its own is left, a code takes their place."""
    records = defaultdict(set)
    for who in filter(None, identities):
        records[who.name].add(who.record)
    # Folders with different numbers, or scans with different names, are of several patients.
    several = len(records) > 1 or len({re.sub(r"\D", "", case) for case in ids}) > 1
    names = [
        _name_in(case, who, ids if several else []) if who and not _is_alias(who, case, records[who.name]) else None
        for case, who in zip(ids, identities, strict=True)
    ]
    rests = [name.sub("", case).strip(" _.-^,()") if name else case for case, name in zip(ids, names, strict=True)]
    rests = [_without_dates(rest, own) for rest, own in zip(rests, dates, strict=True)]
    counts = Counter(rests)
    return [
        "_".join(filter(None, [code_for(case, who.study), rest]))
        if rest != case and who and (counts[rest] > 1 or not any(map(str.isdigit, rest)))
        else rest
        for case, who, rest in zip(ids, identities, rests, strict=True)
    ]


def _without_dates(case: str, dates: list[str]) -> str:
    """A date may be in any usual order, with separators, and followed by a time."""
    for date in dates:
        year, month, day = date[:4], date[4:6], date[6:]
        orders = [(year, month, day), (day, month, year), (month, day, year), (year[2:], month, day)]
        spellings = ["[-_. 年月]?".join(order) for order in orders]
        spellings.append(f"{year}[-_.年]{month.lstrip('0')}[-_.月]{day.lstrip('0')}")
        rest, count = re.subn(rf"[ _.-]*(?<!\d)(?:{'|'.join(spellings)})(?:日|\d{{6}})?(?!\d)", "", case)
        if count:
            case = rest.strip(" _.-^,()")
    return case


def without_typed_names(ids: list[str]) -> list[str]:
    """Where no header tells the name, IDs lose the words that look like one, if their numbers tell them apart.

    A word looks like a name if its ID holds a surname, or if most IDs have a word that no other has.
    """
    private = private_words(ids, [str(row) for row in range(len(ids))])
    counts = Counter(word for own in private for word in own)
    names = [{word for word in own if not word.isdigit() and not 1 < counts[word] == len(ids)} for own in private]
    unique = sum(any(counts[word] == 1 and len(word) > _LONGEST_CODE for word in own) for own in names)
    if len(ids) < _FEWEST_TO_COMPARE or 2 * unique <= len(ids):
        names = [own if any(map(_is_surname, own)) else set() for own in names]
    rests = [_without(case, own) if own else case for case, own in zip(ids, names, strict=True)]
    left = Counter(rests)
    return [rest if left[rest] == 1 and re.search(r"\d", rest) else case for case, rest in zip(ids, rests, strict=True)]


def without_bare_names(ids: list[str]) -> list[str]:
    """IDs that still hold a name, since no number tells them apart, become codes.

    Where most IDs are names, any other without a number is taken for one too.
    """
    counts = Counter(word for case in ids for word in set(words(case)))
    named = [_holds_a_name(case, counts) for case in ids]
    most = 2 * sum(named) > len(ids)
    return [
        code_for(case) if is_name or (most and not re.search(r"\d", case)) else case
        for case, is_name in zip(ids, named, strict=True)
    ]


def _holds_a_name(case: str, counts: Counter[str]) -> bool:
    """Beside a number, a short word or one that several IDs share is a study's code, as in LI_01 and Park_02."""
    spelt = [word for word in words(case) if not (is_plain(word) or _PLACEHOLDER.fullmatch(word))]
    if re.search(r"\d", case):
        own = [word for word in spelt if counts[word] == 1 and (len(word) > _LONGEST_CODE or is_chinese(word))]
        return any(map(_is_surname, own))
    is_full = len(spelt) > 1 and is_full_name(" ".join(words(case)).title())
    return is_full or any(map(_begins_with_surname, spelt))


def _is_surname(word: str) -> bool:
    if is_chinese(word):
        return 2 <= len(word) <= 3 and word[0] in phrases("chinese surname")
    return mentions(word, "surname")


def _without(case: str, names: set[str]) -> str:
    """Short capitals before a number, as in GC001, are a study's code and stay."""

    def kept(run: re.Match[str]) -> str:
        text = run[1]
        is_code = len(text) <= _LONGEST_CODE and text.isascii() and case[run.end() : run.end() + 1].isdigit()
        return "" if names.intersection(words(text)) and not is_code else run[0]

    return re.sub(rf"[ _.^,'-]*({_WORD.pattern})", kept, case).strip(" _.-^,()")


def _is_alias(who: Identity, case: str, records: set[str]) -> bool:
    """A name such as STS_001, or one word that stands for a whole group of patients."""
    numbered = any(number in case for number in re.findall(r"\d+", who.name))
    grouping = len(records) > 1 and who.name.isascii() and len(_WORD.findall(who.name)) == 1
    return numbered or (grouping and not _begins_with_surname(who.name)) or who.name == who.record


def _begins_with_surname(name: str) -> bool:
    """As ZHANGSAN does. Shorter surnames begin too many ordinary words, so they count only alone."""
    starts = [name[:end] for end in range(_LONGEST_CODE + 1, len(name))]
    return any(_is_surname(start.casefold()) for start in [*starts, name])


def _name_in(case: str, who: Identity, common: list[str]) -> re.Pattern[str] | None:
    """A word that all the `common` IDs hold is no one's name, unless they are namesakes with their names in full."""
    spelt = _WORD.findall(who.name.casefold())
    is_personal = len(spelt) > 1 or not who.name.isascii() or _begins_with_surname(who.name)
    if is_personal and all(word in case.casefold() for word in spelt):
        common = []
    parts = [
        word
        for word in _WORD.findall(who.name.replace("'", ""))
        if (len(word) > 1 or not word.isascii())
        and not _PLACEHOLDER.fullmatch(word)
        and not (common and all(word.casefold() in other.casefold() for other in common))
    ]
    if not parts:
        return None
    any_word = "|".join("[ _'-]?".join(map(_spellings, word)) for word in sorted(parts, key=len, reverse=True))
    initials = "".join(word[0] for word in parts)
    name = re.compile(rf"[ _.^,-]*(?<![a-z])[{initials}]?(?:{any_word})+[{initials}]?(?![a-z])", re.IGNORECASE)
    return name if name.search(case) else None


def _spellings(letter: str) -> str:
    """An export writes ü as ü, u or ue."""
    base = unicodedata.normalize("NFKD", letter)[0]
    return letter if base == letter else f"(?:{letter}|{base}[e\u0300-\u036f]?)"
