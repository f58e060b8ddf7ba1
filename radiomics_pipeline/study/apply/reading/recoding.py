"""A new cohort's column of events or statuses, read in the sense that a saved model has."""

from collections.abc import Sequence

from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.binary_column import code_hint
from radiomics_pipeline.outcomes.follow_up.status import read_status
from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.tables.cells.categories import NO, YES, level_key, level_ranks, missing_levels
from radiomics_pipeline.tables.join.joined import Joined

_VALUES_SHOWN = 8


def read_new_binary(joined: Joined, column: str, roles: ColumnOptions, trained: OutcomeLabels) -> Binary:
    """Read the outcome so that the event means what it did in training. Refuse a coding that may be reversed."""
    cells = {level_key(cell): cell for cell in joined.text(column)}
    events, others = _keys(trained.positive), _keys(trained.negative)
    missing = missing_levels(cells) - events - others - set(map(level_key, [*roles.positive, *roles.negative]))
    found = {key: cells[key] for key in sorted(cells) if key not in missing}
    listed = abridged((f'"{cell}"' for cell in found.values()), _VALUES_SHOWN)
    holds = f"{joined.name}: the outcome {column} holds {listed}"
    if len(found) < 2:
        finding = f"{holds} only" if found else f"{holds}nothing"
        raise InputError(
            f"{finding}. Validation needs patients with the event and without it; `predict` needs neither.",
            option="outcome",
        )
    positive: Sequence[str] = roles.positive
    negative: Sequence[str] = roles.negative
    if not positive:
        named = set(map(level_key, negative))
        if (keys := _event_keys(set(found), events, others, named)) is None:
            raise InputError(
                f'{holds}, but in training the event was "{trained.positive}" and its absence "{trained.negative}". '
                f"Say with --positive which value is that event here.{code_hint(column, found.values())}",
                option="positive",
            )
        if keys & named:  # the user reverses the sense
            return Binary.read(joined, column, negative=negative)
        positive = [found[key] for key in keys]
        negative = [*negative, *(cell for key, cell in found.items() if key in others - keys)]
    return Binary.read(joined, column, positive=positive, negative=negative)


def status_coding(
    joined: Joined, column: str, roles: ColumnOptions, trained: OutcomeLabels
) -> tuple[Sequence[str], Sequence[str]]:
    """Return the values to name as the event and as censored. Refuse a coding that may be reversed."""
    if roles.positive or roles.negative:
        return roles.positive, roles.negative
    cells = {level_key(cell): cell for cell in joined.text(column)}
    events, others = _keys(trained.positive), _keys(trained.negative)
    found = set(cells) - (missing_levels(cells) - events - others)
    # Under another header, such as Alive for Dead, the same 1 or yes may mean the opposite.
    same_question = joined.find(trained.name) == column or not found <= YES | NO
    if same_question and found & events and found <= events | others:
        return [cells[key] for key in sorted(found & events)], [cells[key] for key in sorted(found & others)]
    labels, _ = read_status(joined, column)
    evident = _keys(labels.positive)
    if evident & others or _keys(labels.negative) & events or (evident <= YES and events & NO):
        raise InputError(
            f'{joined.name}: the status {column} holds "{labels.positive}" and "{labels.negative}", but in training '
            f'the event was "{trained.positive}", and "{trained.negative}" was censored. Say with --positive which '
            "value is that event here.",
            option="positive",
        )
    return (), ()


def _keys(stored: str) -> set[str]:
    """A model lists several values with commas, which one value may hold too."""
    return set(map(level_key, [stored, *stored.split(", ")]))


def _event_keys(found: set[str], events: set[str], others: set[str], named: set[str]) -> set[str] | None:
    """None if the coding could be the other way round. `named` are the values given to --negative."""
    held = found & events
    if held and found <= events | others | named:
        return held
    if found <= YES | NO:
        return None if events & NO or others & YES else found & YES
    # A word keeps its meaning beside a new word. A code does not: 1 is the event beside 0, and often not beside 2.
    coded = level_ranks(found) is not None or any(key.lstrip("-").isdigit() for key in held)
    return held if held and len(found - held) == 1 and not coded else None
