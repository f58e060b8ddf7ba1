"""The outcome column to each patient's place among its ordered levels."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from radiomics_pipeline.outcomes.binary_column import code_hint
from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.tables.cells.categories import (
    find_levels,
    level_key,
    level_meaning,
    level_position,
    level_ranks,
    missing_levels,
)
from radiomics_pipeline.tables.cells.missing_codes import real_numbers
from radiomics_pipeline.tables.cells.values import exact_number
from radiomics_pipeline.tables.join.joined import Joined

FEWEST_LEVELS, MOST_LEVELS = 3, 12
# The letter, and any digit after it, that divides a stage: the a of N3a, or the A1 of IA1.
_SUBSTAGE = re.compile(r"(?<=[\div])[a-d]\d?(?=[期级型]?$)")
# Beside stages, X is one that could not be assessed, and not the tenth.
_NOT_STAGED = re.compile(r"(?:stage|grade)?x[期级]?")
# What registries write for unknown.
_CODE = re.compile(r"-1|-?(?:9+|8+|77+|9+[78])")


def read_ordered_column(joined: Joined, column: str, levels: Sequence[str] = ()) -> tuple[OutcomeLabels, Floats]:
    """Return the levels from the lowest, and each row's place among them, which is NaN if it is unknown.

    `levels` are those of a recipe or a model. Without them, the order must be plain from the cells.
    """
    cells = joined.text(column)
    keys = {level_key(cell) for cell in (*cells, *levels)}
    missing = missing_levels(keys) | {key for key in keys if _NOT_STAGED.fullmatch(key) and "ix" not in keys}
    missing -= {level_key(level) for level in levels}
    # Sorted, so that the order of the rows does not decide between two spellings.
    counts = Counter(sorted(cell for cell in cells if level_key(cell) not in missing))
    listed = abridged((f'"{cell}" ({count})' for cell, count in counts.items()), 8) or "nothing"
    holds = f"{joined.name}: the outcome {column} holds {listed}"
    levels = tuple(levels) or _levels_in_order(joined, column, counts, holds)
    if len(levels) < FEWEST_LEVELS:
        raise InputError(
            f"{holds}. An ordered outcome needs {FEWEST_LEVELS} levels or more. For two, leave out --ordered.",
            option="ordered",
        )
    places = {cell: _place(cell, levels) for cell in counts}
    for cell in (cell for cell, place in places.items() if place is None):
        raise InputError(
            f'{joined.ids[cells.index(cell)]}: the outcome {column} is "{cell}", which is none of {", ".join(levels)}. '
            f'Correct the cell or, if it means unknown, give --missing "{column}={cell}".',
            option="outcome",
        )
    labels = OutcomeLabels(name=column, positive=levels[-1], negative=levels[0], levels=levels)
    return labels, np.array([places.get(cell, np.nan) for cell in cells], dtype=float)


def _place(cell: str, levels: Sequence[str]) -> int | None:
    """N3a is N3, where the levels do not divide that stage."""
    place = level_position(cell, levels)
    return level_position(_SUBSTAGE.sub("", level_key(cell)), levels) if place is None else place


def _levels_in_order(joined: Joined, column: str, counts: Counter[str], holds: str) -> tuple[str, ...]:
    levels, ordered = find_levels(counts.elements())
    if len(levels) < FEWEST_LEVELS:
        return levels
    numbers = {level: number for level in levels if (number := exact_number(level)) is not None}
    as_listed = f'`tables: {{types: {{"{column}": [LOWEST, ..., HIGHEST]}}}}` in a recipe'
    measured = any(number % 1 for number in numbers.values()) and 2 * len(levels) > counts.total()
    if len(levels) > MOST_LEVELS or measured:
        raise InputError(
            f"{holds}: {len(levels):,} different values. An ordered outcome has a few levels, at most {MOST_LEVELS}, "
            "and is not a measurement or a count. Group the values into levels in a new column.",
            option="ordered",
        )
    if len(set(numbers.values())) == len(levels):
        _refuse_codes(joined, column, sorted(numbers.values()), holds)
        return tuple(sorted(levels, key=numbers.__getitem__))
    source = joined.cells[column][0]
    if not ordered and set(levels) <= set(stated := source.table.orders.get(source.column, ())):
        return tuple(level for level in stated if level in levels)
    if not ordered:
        raise InputError(
            f"{holds}, whose order is not known. List the levels with {as_listed}.{code_hint(column, levels)}",
            option="ordered",
        )
    keys = list(map(level_meaning(levels), levels))
    ranks = level_ranks(keys) or {}
    for (lower, key), (higher, next_key) in pairwise(zip(levels, keys, strict=True)):
        (stage, part), (next_stage, next_part) = ranks[key], ranks[next_key]
        if stage == next_stage and next_part.startswith(part):
            raise InputError(
                f'{holds}. "{lower}" and "{higher}" overlap, so they have no order. Spell them alike, or list the '
                f"levels with {as_listed}. A listed stage, such as N3, takes in its parts, such as N3a.",
                option="ordered",
            )
    return levels


def _refuse_codes(joined: Joined, column: str, numbers: Sequence[float], holds: str) -> None:
    """A 9 after 0 to 3 would pass for the highest level, and a -1 before them for the lowest."""
    real = {number for source in joined.cells[column] for number in real_numbers(source.table, source.column)}
    for at, number in enumerate(numbers):
        after_gap = at > 0 and number - numbers[at - 1] > 1
        lone_negative = number < -1 or (number < 0 and at == 0 and numbers[-1] > 1)
        if (after_gap or lone_negative) and number not in real and _CODE.fullmatch(f"{number:g}"):
            raise InputError(
                f'{holds}, and {number:g} may be a code for unknown. If so, give --missing "{column}={number:g}". '
                f'If it is a level, give --missing "{column}!={number:g}".',
                option="missing",
            )
