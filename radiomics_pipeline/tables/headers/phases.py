"""The contrast phase that a name gives, and the phases that a cohort is measured in."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from radiomics_pipeline.tables.headers.vocabulary import phrases

PHASES = ("plain", "arterial", "venous", "delayed")
ENHANCED = "enhanced"  # with contrast, in a phase that is not stated
_LETTERS = {"n": "plain", "a": "arterial", "v": "venous", "p": "venous", "d": "delayed"}
_LONGEST_ABBREVIATION = 4
_SUFFIX = r"(?:[ _-]?phase|期)?"
# P, N and D begin many IDs, so they count only where no number follows.
_LETTER = rf"(?<![a-z])(?:[av]|[npd](?![ _-]\d)){_SUFFIX}(?![a-z\d])"
_LONE_LETTER = re.compile(r"(?<![a-z])([a-z])(?![a-z\d])(?!.*(?<![a-z])[a-z](?![a-z\d]))")


def _spelling(phrase: str) -> str:
    if not phrase.isascii():
        return phrase
    # With a number joined to it, as in AP001, an abbreviation is part of a patient's code.
    ending = r"(?![a-z\d])" if len(phrase) <= _LONGEST_ABBREVIATION else "(?![a-z])"
    return rf"(?<![a-z]){'[ _-]?'.join(phrase.split())}{_SUFFIX}{ending}"


@cache
def _pattern(letters: bool) -> re.Pattern[str]:
    groups = [f"(?P<{phase}>{'|'.join(map(_spelling, phrases(f'{phase} phase')))})" for phase in PHASES]
    if letters:
        groups.append(f"(?P<letter>{_LETTER})")
    return re.compile("|".join(groups), re.IGNORECASE)


def _phase(match: re.Match[str]) -> str:
    return _LETTERS[match[0][0].lower()] if match.lastgroup == "letter" else str(match.lastgroup)


def _is_ap(match: re.Match[str]) -> bool:
    return match[0].casefold() == "ap"


def _mentions(name: str, *, letters: bool = False) -> list[re.Match[str]]:
    """Beside a phase that is spelt out, AP means abdomen and pelvis."""
    found = list(_pattern(letters).finditer(name))
    spelt_out = [match for match in found if len(match[0]) >= _LONGEST_ABBREVIATION or not match[0].isascii()]
    parts = {name.count("/", 0, match.start()) for match in spelt_out}
    return [match for match in found if not (_is_ap(match) and name.count("/", 0, match.start()) in parts)]


@cache
def _lookalikes() -> re.Pattern[str]:
    spelt = "|".join("[ _-]?".join(phrase.split()) for phrase in phrases("no phase"))
    return re.compile(f"(?:{spelt})(?![ _-]?phase|[早晚]?期)", re.IGNORECASE)


def without_lookalikes(name: str) -> str:
    """The name without the diseases and vessels that hold a phase's word, as "venous invasion" does."""
    return _lookalikes().sub("_", name)


def split_enhanced(name: str) -> tuple[str, str]:
    """`ENHANCED` if the name says only that contrast was given, or "", and the rest."""
    rest, count = re.subn("|".join(map(_spelling, phrases("enhanced phase"))), "", name, flags=re.IGNORECASE)
    return (ENHANCED, rest) if count and not _mentions(name) else ("", name)


def split_phase(name: str, *, letters: bool = False) -> tuple[str, str]:
    """The last phase that a name or path gives, or "", and the rest. With `letters`, A and V are phases too.

    >>> split_phase("P1_PVP_seg")
    ('venous', 'P1__seg')
    """
    found = _mentions(name, letters=letters)
    if not found:
        return "", name
    spelt = [match for match in found if match.lastgroup != "letter"]
    phase = _phase((spelt or found)[-1])
    return phase, _pattern(letters).sub(lambda match: "" if _phase(match) == phase else match[0], name)


def sole_phase(description: str) -> str:
    """The phase of a series' description, or "" if it names none or several."""
    named = set(map(_phase, _mentions(description.replace("/", " "))))
    return named.pop() if len(named) == 1 else ""


def spelt_out_phase(description: str) -> str:
    """The same, but AP alone does not count, since it may mean abdomen and pelvis."""
    return "" if all(map(_is_ap, _mentions(description))) else sole_phase(description)


def letters_are_phases(scans: Iterable[str]) -> bool:
    """Whether most scans that differ in one lone letter come as A with V or P, and none as B, C and so on."""
    siblings = defaultdict(set)
    for scan in map(str.lower, scans):
        if match := _LONE_LETTER.search(scan):
            siblings[re.sub(rf"(?<![a-z]){match[1]}(?![a-z\d])", "", scan)].add(match[1])
    if any(len(own) > 1 and own - _LETTERS.keys() for own in siblings.values()):
        return False
    return 2 * sum("a" in own and bool(own & {"v", "p"}) for own in siblings.values()) >= len(siblings) > 0


def common_phases(outlined: Sequence[Collection[str]]) -> list[str]:
    """The commonest of the patients' phases, and each further one that most of the patients so far have.

    A patient needs every phase that is measured, so a phase that few have would cost the cohort. The list is [""]
    where most scans name no phase.
    """
    counts = Counter(phase for own in outlined for phase in own)
    first, *others = sorted(counts, key=lambda phase: (-counts[phase], phase != "venous", not phase, phase))
    if not first:
        return [first]
    chosen, complete = {first}, [own for own in outlined if first in own]
    for phase in filter(None, others):
        having = [own for own in complete if phase in own]
        if 2 * len(having) > len(complete):
            chosen.add(phase)
            complete = having
    return [phase for phase in PHASES if phase in chosen] + sorted(chosen.difference(PHASES))
