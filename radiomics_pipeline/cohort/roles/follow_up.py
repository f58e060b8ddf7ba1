"""In a study of survival, the other columns that follow-up filled in."""

import re
from collections.abc import Iterable
from string import digits

import numpy as np

from radiomics_pipeline.cohort.roles.restating import follows_the_time, is_cut_from
from radiomics_pipeline.cohort.roles.timing import Timing, may_be_follow_up, timing_of
from radiomics_pipeline.outcomes.follow_up.units import unit_of_header
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.columns.kinds import describe, full_header, numbers_in
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only, words
from radiomics_pipeline.tables.join.joined import Joined

_PARTS = ("event", "bare follow up", "time unit")
# A finding at a visit, as in "CEA at 6 months", is there only for those who lived until then.
_VISIT = re.compile(
    r"\bat \d+ (?:mo|month|yr|year)s?\b(?! before)|\b\d+ (?:mo|month|yr|year)s? (?:after|post)"
    r"|\b(?:postop\w*|post op\w*) \d+ (?:mo|month|yr|year)|术后 \d+ 个?[月年]|^\d+ (?:y|yr|year)s?$"
)


def follow_up_columns(joined: Joined, columns: Iterable[str], outcome: Survival) -> dict[str, str]:
    """Return, with the finding, those of the columns that are another time or status, whatever the event is called."""
    columns, found = list(columns), dict[str, str]()
    for column in columns:
        header = full_header(joined, column)
        if _names_an_endpoint(header):
            found[column] = "It comes from follow-up."
        elif _holds_the_time(joined, column, outcome):
            found[column] = "It follows the time of follow-up so closely that it must come from it."
    # A time such as dm_months has its status beside it, in dm or dm_status.
    times = {_stem(column): column for column in found if unit_of_header(column) or mentions(column, "bare follow up")}
    for column in columns:
        if column not in found and (stem := _stem(column)) and stem in times:
            found[column] = f"It belongs with {times[stem]}, which comes from follow-up."
    return found


def _names_an_endpoint(header: str) -> bool:
    if timing_of(header, (), None) is Timing.FOLLOW_UP or may_be_follow_up(header):
        return True
    if _VISIT.search(" ".join(words(header))) and not mentions(header, "earlier"):
        return True
    if mentions(header, "earlier", "start of follow up"):
        return False
    bare = says_only(header.rstrip(digits), *_PARTS) and mentions(header, "event", "bare follow up")
    return bare or mentions(header, "endpoint") or says_only(header, "lone endpoint")


def _holds_the_time(joined: Joined, column: str, outcome: Survival) -> bool:
    try:
        item = Input(name=column) if numbers_in(joined, column) is not None else describe(joined, column, None)
        if isinstance(item, str):
            return False
        values = joined.read(column, item).values
    except InputError:  # It is refused later, if it is to be a predictor.
        return False
    known = ~np.isnan(values) & outcome.known()
    values, time, event = values[known], outcome.time[known], outcome.event[known] == 1
    # "Dead within three years" is cut from the times of the dead alone.
    return follows_the_time(values, time) or is_cut_from(values, time) or is_cut_from(values[event], time[event])


def _stem(column: str) -> tuple[str, ...]:
    return tuple(word for word in words(column) if word != "to" and not says_only(word, *_PARTS))
