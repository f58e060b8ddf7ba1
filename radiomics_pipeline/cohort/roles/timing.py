"""When a column's values became known, as its header and its cells mark it."""

import re
from collections.abc import Sequence
from enum import Enum

import numpy as np

from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.cells.categories import level_key
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only, words

_HIGHEST_CATEGORY = 4
_P_STAGE = re.compile(
    r"(?<![A-Za-z])(?:p[TNM](?i:stage|category)?|pCR|(?i:y?p[ _-]?(?:tnm|stage)|yp[ _-]?[tnm]))(?![A-Za-z])"
)
_P_LEVEL = re.compile(r"y?p(?:t(?:is|[0-4])|n[0-3+]|m[01]|stage|[iv]+[a-c]?$).*")
_C_LEVEL = re.compile(r"y?[cu](?:t[0-4]|n[0-3+]|m[01]|stage|[iv]+[a-c]?$).*")
_C_STAGE = re.compile(r"(?<!\S)y?[cu] ?(?:[tnm]|tnm|stage)(?!\S)")


class Timing(Enum):
    """When a column's values become known, as far as its header tells."""

    BEFORE = "before surgery"
    UNMARKED = "unmarked"
    PATHOLOGY = "pathology"
    LATER_CARE = "postoperative"
    FOLLOW_UP = "follow-up"


def timing_of(header: str, levels: Sequence[str], values: Floats | None) -> Timing:
    """Return when a column's values become known.

    `header` includes any title above it. `levels` are the column's categories, and `values` its bare numbers.
    """
    keys = [level_key(level) for level in levels]
    if _P_STAGE.search(header) or _most(keys, _P_LEVEL) or _is_p_stage_in_any_case(header, keys, values):
        return Timing.PATHOLOGY
    after = mentions(header, "after surgery") or (mentions(header, "post") and not mentions(header, "other post"))
    before = mentions(header, "before surgery") or _C_STAGE.search(" ".join(words(header))) or _most(keys, _C_LEVEL)
    # In "clinical follow-up" and "CT at recurrence", the later word decides.
    earlier = mentions(header, "earlier") and not after
    if not earlier and (_is_follow_up(header) or _tell_of(levels, "death or recurrence")):
        return Timing.FOLLOW_UP
    if not earlier and (mentions(header, "later care") or _tell_of(levels, "later care", "after surgery")):
        return Timing.LATER_CARE
    if after:
        specimen = mentions(header, "pathology", "stage", "histology", "node")
        return Timing.PATHOLOGY if specimen else Timing.LATER_CARE
    if before or earlier:
        return Timing.BEFORE
    counts_nodes = mentions(header, "node") and mentions(header, "counted")
    # The pathological type or grade is often the biopsy's.
    if counts_nodes or (mentions(header, "pathology") and not _is_histology(header)):
        return Timing.PATHOLOGY
    return Timing.UNMARKED


def _most(keys: Sequence[str], pattern: re.Pattern[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(key)) for key in keys) > len(keys)


def _is_p_stage_in_any_case(header: str, keys: Sequence[str], values: Floats | None) -> bool:
    """PT is also the prothrombin time, and pt the patient, so here the values must be those of a stage."""
    match = re.fullmatch(r"p ?([tnm])(?: (.+))?", " ".join(words(header)))
    if not match or (match[2] and not says_only(match[2], "stage", "event")):
        return False
    if match[2] or values is None:
        return bool(match[2]) or _most(keys, re.compile(rf"{match[1]}?(?:is|[0-4][a-d]?)"))
    return match[1] != "m" and bool(np.isin(values[~np.isnan(values)], range(_HIGHEST_CATEGORY + 1)).all())


def _is_follow_up(header: str) -> bool:
    return mentions(header, "death or recurrence", "follow up") or _is_bare_follow_up(header)


def _is_bare_follow_up(header: str) -> bool:
    """Tell whether the header is one such as time, survtime or OSmonths."""
    return says_only(header, "bare follow up", "death or recurrence", "time unit") and not says_only(
        header, "time unit"
    )


def _tell_of(levels: Sequence[str], *topics: str) -> bool:
    """Whether any category gives the time away, as "Alive" or "Adjuvant" does under any header."""
    return any(mentions(level, *topics) and not mentions(level, "earlier") for level in levels)


def may_be_follow_up(header: str) -> bool:
    """Tell whether the column would be the time to an outcome of death or recurrence, as TTP and Months would."""
    return says_only(header, "maybe follow up", "time unit") and mentions(header, "maybe follow up")


def _is_histology(header: str) -> bool:
    return mentions(header, "histology") and not mentions(header, "regression")


def is_prognosis(outcome: OutcomeLabels, headers: Sequence[str]) -> bool:
    """Tell whether the outcome is death or recurrence, which come after the pathologist's report.

    A bare `status` is one where a time stands among the table's `headers`.
    """
    if outcome.kind == "survival":
        return True
    if says_only(outcome.name, "event") and any(map(_is_follow_up, headers)):
        return True
    spelt = (outcome.name, outcome.positive, outcome.negative)
    return any(mentions(text, "death or recurrence") for text in spelt) or _is_bare_follow_up(outcome.name)


def is_stage(header: str, levels: Sequence[str]) -> bool:
    """Tell whether the column is a T, N or M category or an overall stage."""
    lettered = _most([level_key(level) for level in levels], re.compile(r"[tnm](?:is|[0-4][a-d]?)"))
    return lettered or words(header) in [("t",), ("n",), ("m",)] or mentions(header, "stage")


def holds_spread(header: str, levels: Sequence[str]) -> bool:
    """Tell whether such a stage is made from the nodes or the metastases, as the T category is not."""
    only_t = "t" in words(header) or _most([level_key(level) for level in levels], re.compile(r"t(?:is|[0-4][a-d]?)"))
    return is_stage(header, levels) and not only_t


def share_a_stage(header: str, levels: Sequence[str], outcome: OutcomeLabels) -> bool:
    """Tell whether a column and an ordered outcome are the same category, or one is the stage made from the other."""
    theirs = outcome.levels or ()
    if not (is_stage(header, levels) and is_stage(outcome.name, theirs)) or mentions(header, "edition"):
        return False
    letters = _category(header, levels), _category(outcome.name, theirs)
    return None in letters or letters[0] == letters[1]


def _category(header: str, levels: Sequence[str]) -> str | None:
    """Return t, n or m, or None for an overall stage."""
    keys, spelt = [level_key(level) for level in levels], " ".join(words(header))
    for letter in "tnm":
        if _most(keys, re.compile(rf"y?[cp]?{letter}(?:is|[0-4][a-d]?)")) or re.search(rf"\by?p?{letter}\b", spelt):
            return letter
    return "n" if mentions(header, "node") else None
