"""Whether text could identify somebody: a patient, a relative or a member of staff."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Sequence

from radiomics_pipeline.tables.headers.vocabulary import is_chinese, mentions, phrases, says_only, words

# Among fewer rows than this, a word that all share may still be a name.
_FEWEST_TO_SHARE = 3
_FEWEST_BARE_NAMES = 3
_LONGEST_PLAIN_NUMBER = 5
_ADDRESS = re.compile(r"\S@\S+\.\w|\w\^[^\W\d]")
_SPECIALIST = re.compile(r"ologists?(?![a-z])", re.IGNORECASE)
_CAPITALS_AND_INITIALS = re.compile(r"[A-Z]{4,},? (?![IVX]+$)(?:[A-Z]\.?){1,2}|(?:[A-Z]\. ?){1,2}[A-Z]{4,}")
_ROMAN = re.compile(r"[IVX]+")
# Surnames seldom end as the names of diseases, drugs and their adjectives do.
_TERM = re.compile(r"(?:oma|itis|osis|emia|pathy|tomy|scopy|tion|ous|ive|ical|ular|ated|oid|mab|nib|platin|cin)$")


def looks_like_names(header: str, levels: Sequence[str]) -> bool:
    """Tell whether a column's categories could be people. `levels` are its different texts."""
    if any(_ADDRESS.search(level) for level in levels):
        return True
    # In Chinese, a doctor's team is their name and the word for a group.
    unknown = [level for level in levels if not is_plain(level.removesuffix("组") or level)]
    if not unknown:
        return False
    if mentions(header, "person") or says_only(header, "patient") or _SPECIALIST.search(header):
        return True
    if any(mentions(level, "title") and not says_only(level, "title") for level in unknown):
        return True
    if 2 * sum(map(_has_surname, unknown)) > len(levels):
        return True
    if mentions(header, "clinical"):
        return False
    # Nothing says what these texts are, so their form decides.
    bare = len(unknown) >= max(_FEWEST_BARE_NAMES, 0.75 * len(levels)) and all(level.istitle() for level in levels)
    return bare or len(levels) == 1 or any(map(is_full_name, unknown))


def is_plain(text: str) -> bool:
    """Tell whether the text is a code or a clinical term, and so nobody's name."""
    if any(character.isdigit() for character in text) and not re.search(r"[^\W\d_]{4}", text) and not is_chinese(text):
        return True
    if len(text) == 1 or not any(character.isalpha() for character in text):
        return True
    return mentions(text, "clinical", "set") or any(map(_TERM.search, words(text)))


def _has_surname(text: str) -> bool:
    if is_chinese(text):
        return 2 <= len(text.removesuffix("组")) <= 3 and text[0] in phrases("chinese surname")
    return mentions(text, "surname")


def is_full_name(text: str) -> bool:
    """Tell whether the text is shaped like "Jane Doe", "DOE, Jane" or "J. Doe"."""
    if _CAPITALS_AND_INITIALS.fullmatch(text):
        return True
    parts = re.split(r"[\s,.]+", text.strip(" ,."))
    capitals = all(part[:1].isupper() and not _ROMAN.fullmatch(part) and not re.search(r"\d", part) for part in parts)
    return 2 <= len(parts) <= 4 and capitals and any(part.istitle() and len(part) > 2 for part in parts)


def codes_hold_names(codes: Sequence[str]) -> bool:
    """Tell whether IDs are made of names, as Doe_Jane and doe-001 are. A word that many share is the study's own."""
    spelt = [{word for word in words(code) if _could_be_a_name(word)} for code in dict.fromkeys(codes)]
    counts = Counter(word for own in spelt for word in own)
    if len(spelt) < _FEWEST_TO_SHARE:
        return any(counts) and not all(re.search(r"\d", code) for code in codes)
    return 2 * sum(any(counts[word] < _FEWEST_TO_SHARE for word in own) for own in spelt) > len(spelt)


def _could_be_a_name(word: str) -> bool:
    if says_only(word, "patient", "entry") or is_plain(word):
        return False
    # The letters of a hexadecimal code spell nothing.
    return is_chinese(word) or mentions(word, "surname") or (len(word) > 3 and not re.fullmatch("[a-f]+", word))


def private_words(paths: Sequence[str], ids: Sequence[str]) -> list[set[str]]:
    """Return, for each path, the words and long numbers that could identify somebody. `ids` are those of the same rows.

    A word is harmless if the row's ID holds it, if it is a usual word for a file, or if most patients' paths have it.
    """
    spelt = [set(words(path)) for path in paths]
    owners = Counter(word for word, _ in {(word, case) for own, case in zip(spelt, ids, strict=True) for word in own})
    shared = max(_FEWEST_TO_SHARE, len(set(ids)) // 2 + 1)
    return [
        {word for word in own - set(words(case)) if owners[word] < shared and _tells(word)}
        for own, case in zip(spelt, ids, strict=True)
    ]


def _tells(word: str) -> bool:
    if word.isdigit():
        return len(word) > _LONGEST_PLAIN_NUMBER
    return not (is_plain(word) or says_only(word, "file", "patient", "entry"))


def without_words(text: str, path: str, private: Collection[str]) -> str:
    """Return the text with these words of a path blanked wherever it quotes that part of the path."""
    for part in re.split(r"[\\/]", path):
        if hidden := sorted(set(words(part)).intersection(private), key=len, reverse=True):
            blanked = re.sub("|".join(map(re.escape, hidden)), "…", part, flags=re.IGNORECASE)
            text = blanked.join(re.split(rf"(?<!\w){re.escape(part)}(?!\w)", text))
    return text


def code_for(case: str, study: str = "") -> str:
    """Return an ID to stand for a name. Unlike a running number, it stays the same when patients are added."""
    return "case-" + hashlib.sha256(f"{study} {case}".encode()).hexdigest()[:8]
