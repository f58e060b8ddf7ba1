"""Regions that the layout shows: names, such as pre and post, that most patients each hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from radiomics_pipeline.batch.discover.codes import has_code
from radiomics_pipeline.batch.discover.ids import Case
from radiomics_pipeline.batch.discover.pairing import Pair
from radiomics_pipeline.batch.discover.roles import key_of
from radiomics_pipeline.tables.headers.phases import ENHANCED, split_enhanced
from radiomics_pipeline.tables.headers.vocabulary import mentions

_CODE_THEN_NAME = re.compile(r"(.*?\d)[ _.-]*([^\W\d_].*)")
_PATIENT = re.compile(r"(?:p|pt|pat|patient|case|subject)[ _-]?\d+|0\d\d+", re.IGNORECASE)

Split = tuple[Case, str]  # the patient, and the name that may be a region's


def region_key(name: str) -> str:
    """A name as the start of a column's header.

    >>> region_key("Phase 1")
    'phase_1'
    """
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def with_regions(pairs: list[Pair], wanted: Collection[str]) -> list[Pair]:
    """The pairs, with a region's name as the phase of those that have one. `wanted` are a model's regions."""
    pairs = _with_enhanced(pairs, wanted)
    depths = range(1, max((len(pair.spelt) for pair in pairs), default=0))
    splitters: list[Callable[[Case], Split]] = [partial(_at_folder, depth=depth) for depth in depths]
    for split in [*splitters, _after_code]:
        splits = _names(pairs, [split(pair.spelt) for pair in pairs])
        if regions := _shared_names(splits, wanted):
            homes = {key_of(home) for home, name in splits if name in regions}
            if any(name in regions and name != pair.phase for pair, (_, name) in zip(pairs, splits, strict=True)):
                return [
                    replace(pair, case=home, phase=name) if name and key_of(home) in homes else pair
                    for pair, (home, name) in zip(pairs, splits, strict=True)
                ]
            break
    return pairs


def _with_enhanced(pairs: list[Pair], wanted: Collection[str]) -> list[Pair]:
    """Whole cohorts are called enhanced too, so the word is a phase only beside another phase of the same patient."""
    phased = {key_of(pair.case) for pair in pairs if pair.phase}
    renamed = {}
    for index, pair in enumerate(pairs):
        phase, rest = split_enhanced("/".join(pair.case))
        if phase and not pair.phase:
            case = tuple(dict.fromkeys(filter(None, (part.strip(" _.-") for part in rest.split("/")))))
            renamed[index] = replace(pair, case=case, phase=phase)
    if ENHANCED in wanted or any(key_of(pair.case) in phased for pair in renamed.values()):
        return [renamed.get(index, pair) for index, pair in enumerate(pairs)]
    return pairs


def _at_folder(case: Case, depth: int) -> Split:
    if len(case) <= depth:
        return case, ""
    return case[:depth], re.sub(rf"^{re.escape(case[depth - 1])}(?!\d)", "", case[depth], flags=re.IGNORECASE)


def _after_code(case: Case) -> Split:
    match = _CODE_THEN_NAME.fullmatch(case[-1]) if case else None
    return ((*case[:-1], match[1]), match[2]) if match else (case, "")


def _names(pairs: list[Pair], splits: list[Split]) -> list[Split]:
    """A known phase keeps its name, unless the patient has it twice, as in pre_venous and post_venous."""
    times = Counter((key_of(home), pair.phase) for pair, (home, _) in zip(pairs, splits, strict=True))
    named = []
    for pair, (home, name) in zip(pairs, splits, strict=True):
        if mentions(name, "group of patients") or _could_be_a_patient(name, home):
            named.append((home, ""))
        elif name and pair.phase and times[key_of(home), pair.phase] == 1:
            named.append((home, pair.phase))
        else:
            named.append((home, region_key(name)))
    return named


def _could_be_a_patient(name: str, home: Case) -> bool:
    """As in hospitalA/GC1 and LN0/1, but not in P1/ce1."""
    if not has_code(name):
        return False
    return not _PATIENT.fullmatch(home[-1]) or name.isdigit() or bool(_PATIENT.search(name))


def _shared_names(splits: list[Split], wanted: Collection[str]) -> set[str]:
    held = defaultdict(list)
    for home, name in splits:
        held[key_of(home)].append(name)
    distinct = [set(names) - {""} for names in held.values() if len(set(names)) == len(names)]
    if wanted and any(own.issuperset(wanted) for own in distinct):
        return set(wanted)
    counts = Counter(name for own in distinct for name in own)
    shared = {name for name, count in counts.items() if 2 * count > len(held)}
    complete = sum(own >= shared for own in distinct)
    if len(shared) < 2 or complete < 2 or 2 * complete <= len(held):
        return set()
    # A missing phase is a gap in the data, whereas patients simply differ in their number of lesions.
    if any(mentions(name, "lesion word") for name in shared) and any(set(own) != shared for own in held.values()):
        return set()
    return shared
