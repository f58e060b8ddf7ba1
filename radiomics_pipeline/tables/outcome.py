"""The outcome column to 1, 0 or missing."""

from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor import Outcome
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.columns import MISSING
from radiomics_pipeline.tables.names import spelling_key
from radiomics_pipeline.tables.table import Table

_YES = frozenset({"1", "true", "yes", "+"})
_NO = frozenset({"0", "false", "no", "-"})


def read_outcome(
    table: Table, column: str, *, positive: Sequence[str] = (), negative: Sequence[str] = ()
) -> tuple[Outcome, Floats]:
    cells = table.text(column)
    keys = [_key(cell) for cell in cells]
    found = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in MISSING}
    listed = ", ".join(f'"{found[key]}" ({keys.count(key)})' for key in sorted(found)[:8]) or "nothing"
    holds = f"{table.name}: the outcome {column} holds {listed}{' and more' if len(found) > 8 else ''}"
    for value in (*positive, *negative):
        if _key(value) not in found:
            raise InputError(f'{holds}, but not "{value}". Name one of its values.')
    events, others = {_key(value) for value in positive}, {_key(value) for value in negative}
    if not events:
        if not set(found) <= _YES | _NO:
            raise InputError(f"{holds}. Say with --positive which value is the event.")
        events = set(found) & _YES
    # Where the named event is one spelling of yes or of no, the other spellings mean the same.
    for same, opposite in [(_YES, _NO), (_NO, _YES)]:
        if events <= same and set(found) <= same | opposite:
            events, others = set(found) & same, set(found) & opposite
    rest = set(found) - events
    if not events or not rest or events & others:
        raise InputError(f"{holds}. A model needs patients with the event and patients without it.")
    if len(rest) > 1 and rest != others:
        raise InputError(
            f"{holds}. With more than two values, name each: repeat --positive for the events and --negative for "
            "the others, and leave unknown outcomes empty."
        )
    yes, no = (", ".join(found[key] for key in sorted(side)) for side in (events, rest))
    outcomes = np.array([float(key in events) if key in found else np.nan for key in keys])
    return Outcome(name=column, positive=yes, negative=no), outcomes


def _key(cell: str) -> str:
    return spelling_key(cell).removesuffix(".0")
