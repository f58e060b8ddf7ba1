"""The columns of --follow-up, which describe the predicted groups and take no part in any model."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from radiomics_pipeline.cohort.roles.options import follow_up_named
from radiomics_pipeline.outcomes.follow_up.horizons import choose_horizons
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.join.joined import Joined

# The reader's remedies name the options of a survival study, which here mean something else.
_OTHER_REMEDY = re.compile(r"(?<=\. )(?:Give|Say|The two seem swapped)\b.*--(?:time|outcome|positive)\b.*", re.DOTALL)
_REMEDY = "Give --follow-up a column of times to the event or the last contact, and then a status of two values."


def read_follow_up_option(joined: Joined, names: Sequence[str]) -> Survival | None:
    """Return every row's follow-up, with the horizons that it supports, or None if none was asked for."""
    if not names:
        return None
    (time, status), event = follow_up_named(joined, names)
    try:
        outcome = Survival.read(joined, status, time=[time], positive=event)
        known = outcome.take(outcome.known())
        assert outcome.labels.follow_up
        return outcome.with_horizons(choose_horizons(outcome.labels.follow_up, known.time, known.event))
    except InputError as error:
        remedy = _REMEDY
        if error.option == "positive":
            remedy += f' Name the value that is the event: --follow-up "{time}" "{status}=VALUE".'
        raise InputError(_OTHER_REMEDY.sub(lambda _: remedy, str(error)), option="follow_up") from None


def keeping_unfollowed(joined: Joined, names: Sequence[str], used: Collection[str | None]) -> Joined:
    """Count a patient as matched who lacks a row only in a table of follow-up, which has none of the `used` columns."""
    holders = [holder for column in follow_up_named(joined, names)[0] for holder in joined.cells[column]]
    needed = {id(holder.table) for column in used if column for holder in joined.cells[column]}
    optional = {id(holder.table) for holder in holders} - needed
    if not optional:
        return joined
    complete = set(range(len(joined.ids)))
    for sources in joined.cells.values():
        if others := [holder for holder in sources if id(holder.table) not in optional]:
            complete &= {patient for holder in others for patient in holder.patients.tolist()}
    matched = {joined.ids[row] for row in complete}
    return replace(joined, unmatched={case: why for case, why in joined.unmatched.items() if case not in matched})
