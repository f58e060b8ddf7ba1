"""A status and a time for each patient."""

from collections.abc import Sequence

from radiomics_pipeline.outcomes.follow_up.dates import holds_dates, is_written_date
from radiomics_pipeline.outcomes.follow_up.status import read_status
from radiomics_pipeline.outcomes.follow_up.times import read_times
from radiomics_pipeline.outcomes.follow_up.units import amounts_in, unit_of_header
from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.values import parse_cell, typed_counts
from radiomics_pipeline.tables.headers.analytes import is_age
from radiomics_pipeline.tables.headers.vocabulary import mentions
from radiomics_pipeline.tables.join.joined import Joined

_MOST_STATUSES = 6
_FEWEST_FOR_A_PATTERN = 5


def read_follow_up(
    joined: Joined, status: str, time: Sequence[str], *, positive: Sequence[str] = (), negative: Sequence[str] = ()
) -> tuple[Floats, Floats, OutcomeLabels]:
    """Return each patient's time and event, which are NaN if unknown, and their labels, as yet without horizons.

    `status` is one of the tables' columns. `time` names a column of times, or two of dates in either order.
    """
    columns = [joined.require(name, "Give --time the name of a column.", option="time") for name in time]
    _check_columns(joined, status, columns)
    labels, event = read_status(joined, status, positive=positive, negative=negative)
    follow_up, times = read_times(joined, columns)
    _refuse_one_sided(joined, follow_up.columns[-1], times, event)
    return times, event, labels.model_copy(update={"follow_up": follow_up})


def describe_columns(labels: OutcomeLabels) -> dict[str, str]:
    """Return the status and the time, or its two dates, each with a sentence on how it was read."""
    assert labels.follow_up
    columns, unit = labels.follow_up.columns, labels.follow_up.unit
    sentences = [f"It is the time to the event or the last contact, in {unit or 'a unit that is not stated'}."]
    if len(columns) == 2:
        sentences = [f"Follow-up {verb} on this date, and is counted in {unit}." for verb in ("begins", "ends")]
    status = f'The event is "{labels.positive}", and "{labels.negative}" is censored.'
    return {labels.name: status, **dict(zip(columns, sentences, strict=True))}


def holds_times(joined: Joined, column: str) -> bool:
    """Tell whether the column's header and cells are those of a time of follow-up, or of its dates."""
    if holds_dates(joined, column):
        return True
    named = unit_of_header(column) or mentions(column, "death or recurrence", "follow up", "bare follow up")
    return bool(named) and not is_age(column) and _holds_amounts(joined, column)


def _holds_amounts(joined: Joined, column: str) -> bool:
    return sum(bool(parse_cell(amounts_in(cell)[0][0])) for cell in set(joined.typed(column))) > _MOST_STATUSES


def _check_columns(joined: Joined, status: str, columns: Sequence[str]) -> None:
    if len(columns) not in (1, 2):
        raise InputError(
            f"--time names {len(columns)} columns. Give one column of times, or two: the first date, and that of the "
            "event or the last contact.",
            option="time",
        )
    if len({status, *columns}) <= len(columns):
        raise InputError(
            f"{status if status in columns else columns[0]} is named twice. Give --outcome the status, such as dead "
            "or alive, and --time the time, or the first and the last date.",
            option="time",
        )
    few = [column for column in columns if 0 < len(typed_counts(joined.typed(column))) <= 2]
    if _holds_amounts(joined, status) or any(map(is_written_date, set(joined.typed(status)))):
        remedy = "Give --outcome a column that says who had the event, such as 1 or 0, or dead or alive."
        if few:
            remedy = f'The two seem swapped: give --outcome "{few[0]}" --time "{status}".'
        raise InputError(f"{joined.name}: {status} holds times or dates, and no status. {remedy}", option="outcome")
    if len(columns) == 1 and few and set(typed_counts(joined.typed(few[0]))) <= {"0", "1", "0.0", "1.0"}:
        raise InputError(
            f"{joined.name}: {few[0]} holds only 0 and 1, as a status does. Give --time the time to the event or the "
            "last contact.",
            option="time",
        )


def _refuse_one_sided(joined: Joined, column: str, times: Floats, event: Floats) -> None:
    """A time that is kept for the dead alone would leave a study in which everybody dies."""
    # A formula on an empty date of death often gives zero.
    empty = {side: ~(times[event == side] > 0) for side in (0, 1)}
    for side, who in enumerate(("without the event", "with the event")):
        own, other = empty[side], empty[1 - side]
        if own.sum() >= _FEWEST_FOR_A_PATTERN and len(other) and own.mean() - other.mean() > 0.5:
            raise InputError(
                f"{joined.name}: {column} is empty for {own.sum()} of the {len(own)} patients {who}, or gives them no "
                "time, which would distort every risk. Give one column that holds the event's time or date for those "
                "who had it, and the last contact's for the others.",
                option="time",
            )
