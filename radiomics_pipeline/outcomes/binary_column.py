"""The outcome column to 1, 0 or missing."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.tables.cells.categories import NO, YES, level_key, level_ranks, missing_levels
from radiomics_pipeline.tables.join.joined import Joined


def read_binary_column(
    joined: Joined, column: str, *, positive: Sequence[str] = (), negative: Sequence[str] = ()
) -> tuple[OutcomeLabels, Floats]:
    """Return what the column's values mean, and each row's: 1 for the event, 0 for its absence, NaN if unknown."""
    cells = joined.text(column)
    keys = [level_key(cell) for cell in cells]
    events, others = {level_key(value) for value in positive}, {level_key(value) for value in negative}
    missing = missing_levels(set(keys)) - events - others
    found = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in missing}
    counts = Counter(keys)
    listed = abridged((f'"{found[key]}" ({counts[key]})' for key in sorted(found)), 8) or "nothing"
    holds = f"{joined.name}: the outcome {column} holds {listed}"
    for value in (*positive, *negative):
        if level_key(value) not in found:
            option = "positive" if value in positive else "negative"
            raise InputError(f'{holds}, but not "{value}". Name one of its values.', option=option)
    if events & others:
        raise InputError(
            f"{holds}. One value is named by both --positive and --negative. Name it once.", option="negative"
        )
    if others and not events and len(set(found) - others) == 1:
        events = set(found) - others
    if not events:
        if not set(found) <= YES | NO:
            ordered = len(found) > 2 and level_ranks(found) is not None
            levels = ", or give --ordered to predict all of its levels" if ordered else ""
            raise InputError(
                f"{holds}. Say with --positive which value is the event{levels}.{code_hint(column, found.values())}",
                option="positive",
            )
        events = set(found) & (NO if others & YES else YES)
    # Where the named event is one spelling of yes or of no, the other spellings mean the same.
    for same, opposite in [(YES, NO), (NO, YES)]:
        if events <= same and set(found) <= same | opposite:
            events, others = set(found) & same, set(found) & opposite
    rest = set(found) - events
    if not events or not rest:
        raise InputError(f"{holds}. A model needs patients with the event and patients without it.", option="outcome")
    if len(rest) > 1 and rest != others:
        raise InputError(
            f"{holds}. With more than two values, name each: repeat --positive for the events and --negative for "
            "the others, and leave unknown outcomes empty or name their code with --missing.",
            option="positive",
        )
    yes, no = (", ".join(found[key] for key in sorted(side)) for side in (events, rest))
    outcomes = np.array([float(key in events) if key in found else np.nan for key in keys])
    return OutcomeLabels(name=column, positive=yes, negative=no), outcomes


def code_hint(column: str, values: Collection[str]) -> str:
    """Return a sentence for an outcome with more than two values, one of which may mean unknown."""
    return f' If one of them means unknown, give --missing "{column}=VALUE".' if len(values) > 2 else ""
