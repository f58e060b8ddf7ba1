"""The recipe's subgroups and comparators, tied to the columns of the tables at hand."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.design import Evaluation, Subgroup
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.categories import NO, YES, level_key, level_meaning, level_ranks, missing_levels
from radiomics_pipeline.tables.cells.table import as_text
from radiomics_pipeline.tables.columns.deriving import Columns
from radiomics_pipeline.tables.columns.kinds import describe
from radiomics_pipeline.tables.join.joined import Joined


@dataclass
class Strata:
    """The subgroups' members and the comparators' values, for each analysed row."""

    members: dict[str, Mask] = field(default_factory=dict)  # by subgroup
    enriched: set[str] = field(default_factory=set)  # subgroups of some cases and all controls
    comparators: dict[str, Floats] = field(default_factory=dict)  # higher means the event; NaN is missing
    skipped: list[tuple[str, str]] = field(default_factory=list)  # a column, and why it could not serve


def read_strata(joined: Joined, columns: Columns, settings: Evaluation, outcome: Outcome, rows: Rows) -> Strata:
    """Read the recipe's subgroups and comparators for these `rows` of the tables. `outcome` holds every row."""
    strata = Strata()
    everything = Columns(joined.name, dict.fromkeys([*joined.columns, *columns.cells], np.empty(0)))

    def find(name: str) -> str:
        if (column := everything.find(name)) is None:
            raise InputError("there is no such column")
        return column

    for name, subgroup in settings.subgroups.items():
        with _skipping(strata, subgroup.column, f'the subgroup "{name}"'):
            members = _members(joined, columns, find(subgroup.column), subgroup)
            strata.members[name] = members[rows]
            if subgroup.against_all_controls:
                strata.members[name] |= ~outcome.take(rows).events()
                strata.enriched.add(name)
    for name in settings.comparators:
        with _skipping(strata, name, "a comparator"):
            strata.comparators[name] = _ranking(joined, columns, find(name))[rows]
    return strata


@contextmanager
def _skipping(strata: Strata, column: str, purpose: str) -> Iterator[None]:
    """One recipe serves many tables, so what a table lacks is no error."""
    try:
        yield
    except InputError as error:
        strata.skipped.append((column, f"wanted for {purpose}, but {str(error).rstrip('.')}"))


def _members(joined: Joined, columns: Columns, column: str, subgroup: Subgroup) -> Mask:
    cells = _cells(columns, column) if column in columns.cells else joined.text(column)
    missing = missing_levels(set(map(level_key, cells)))
    levels = {cell for cell in cells if cell and level_key(cell) not in missing}
    taken = {level for level in levels for value in subgroup.values if _falls_under(level, value, levels)}
    if any(derived.name == column and derived.operation == "threshold" for derived in columns.derived):
        sides = zip(columns.inputs[column].levels, (NO, YES), strict=True)
        taken |= {level for level, spellings in sides if spellings & set(map(level_key, subgroup.values))}
    if not taken:
        raise InputError(f"nobody there has {' or '.join(subgroup.values)}")
    return np.array([cell in taken for cell in cells])


def _cells(columns: Columns, column: str) -> list[str]:
    levels, values = columns.inputs[column].levels, columns.cells[column].tolist()
    return ["" if np.isnan(value) else levels[int(value)] if levels else as_text(value) for value in values]


def _falls_under(level: str, value: str, levels: Collection[str]) -> bool:
    """Whether they mean the same, or the level is part of the value, as IA is of I and T1b of T1."""
    meaning = level_meaning(levels)
    if meaning(level) == meaning(value):
        return True
    if (ranks := level_ranks({level_key(level), level_key(value)})) is None:
        return False
    (step, part), (wanted_step, wanted_part) = ranks[level_key(level)], ranks[level_key(value)]
    return step == wanted_step and part.startswith(wanted_part) and not part[:1].isdigit()


def _ranking(joined: Joined, columns: Columns, column: str) -> Floats:
    item = columns.inputs.get(column) or describe(joined, column)
    if not isinstance(item, Input):
        raise InputError(f"it is no measurement ({item})")
    keys = [level_key(level) for level in item.levels]
    if item.kind == "categorical" and not (len(keys) == 2 and keys[0] in NO and keys[1] in YES):
        raise InputError("its categories have no order")
    return columns.cells[column] if column in columns.cells else joined.read(column, item).values
