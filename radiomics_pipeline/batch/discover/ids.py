"""Patients' IDs, made from the names of their folders and files."""

import re
from collections.abc import Callable

from radiomics_pipeline.batch.discover.codes import has_code
from radiomics_pipeline.tables.headers.privacy import code_for

Case = tuple[str, ...]


def choose_ids(paired: list[Case], images: list[str], unpaired: list[Case]) -> tuple[list[str], list[str]]:
    """The part of the path that tells the paired cases apart, preferring one with numbers, and that part of the others.

    Only the paired cases decide, so that a stray file changes nobody's ID.
    """
    if not paired:
        return [], _first_that_differs(unpaired)
    while len(paired) > 1 and all(len(case) > 1 for case in paired) and len({case[0] for case in paired}) == 1:
        unpaired = [case[1:] if len(case) > 1 and case[0] == paired[0][0] else case for case in unpaired]
        paired = [case[1:] for case in paired]
    depth = max(map(len, paired))
    rules: list[Callable[[Case], str]] = [lambda case: case[0], lambda case: case[:depth][-1]]
    rules.sort(key=lambda rule: not all(_is_numbered(rule(case)) for case in paired))
    for rule in [*rules, "_".join]:
        ids = list(map(rule, paired))
        if len(set(ids)) == len(ids):
            known = set(ids)
            return ids, [_owner(rule(case), known) if case else code_for("") for case in unpaired]
    return images, ["_".join(case) or code_for("") for case in unpaired]


def _first_that_differs(cases: list[Case]) -> list[str]:
    """Without a pair to go by, a patient is the first folder or file that the cases do not all share."""
    while all(len(case) > 1 for case in cases) and len({case[0] for case in cases}) == 1:
        cases = [case[1:] for case in cases]
    return [case[0] if case else code_for("") for case in cases]


def unless_a_name(case: str, paired: list[str]) -> str:
    """Among numbered patients, an unpaired file's name that has no number is no ID, and may be a person's."""
    return case if _is_numbered(case) or not all(map(_is_numbered, paired)) else code_for(case)


def _is_numbered(case: str) -> bool:
    return any(map(str.isdigit, case))


def _owner(case: str, known: set[str]) -> str:
    """P1_v2 and P1_thin are further files of P1, whereas P1_2 may be somebody else."""
    ends = [match.start() for match in re.finditer("[ _.-]", case)]
    owners = [case[:end] for end in ends if case[:end] in known and not has_code(case[end:])]
    return case if case in known or not owners else owners[-1]
