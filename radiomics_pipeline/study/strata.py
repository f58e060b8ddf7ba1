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
from radiomics_pipeline.runtime.phrases import abridged, counted, listed
from radiomics_pipeline.tables.cells.categories import (
    NO,
    YES,
    find_levels,
    level_key,
    level_meaning,
    level_position,
    level_ranks,
    missing_levels,
)
from radiomics_pipeline.tables.cells.table import as_text
from radiomics_pipeline.tables.columns.deriving import Columns
from radiomics_pipeline.tables.columns.kinds import describe
from radiomics_pipeline.tables.columns.stages import find_grouping
from radiomics_pipeline.tables.join.joined import Joined

_MOST_NAMED = 5
_MOST_GROUPS = 6  # of a baseline table, which has a column for each


@dataclass
class Strata:
    """The subgroups' members and the comparators' values, for each analysed row."""

    members: dict[str, Mask] = field(default_factory=dict)  # by subgroup
    enriched: set[str] = field(default_factory=set)  # subgroups of some cases and all controls
    comparators: dict[str, Floats] = field(default_factory=dict)  # higher means the event; NaN is missing
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each comparator; a measurement has none
    groups: dict[str, Rows] = field(default_factory=dict)  # of the further baseline table
    skipped: list[tuple[str, str]] = field(default_factory=list)  # a column, and why it could not serve


def read_strata(
    joined: Joined, columns: Columns, settings: Evaluation, outcome: Outcome, rows: Rows, baseline_by: str | None = None
) -> Strata:
    """Read the recipe's subgroups and comparators for these `rows` of the tables. `outcome` holds every row."""
    strata = Strata()
    everything = Columns(joined.name, dict.fromkeys([*joined.columns, *columns.cells], np.empty(0)))

    def find(name: str) -> str:
        if (column := find_grouping(everything, name)) is None:
            raise InputError("there is no such column")
        return column

    for name, subgroup in settings.subgroups.items():
        with _skipping(strata, subgroup.column, f'the subgroup "{name}"'):
            column = find(subgroup.column)
            cells = _cells(joined, columns, column)
            strata.members[name] = _members(cells, columns, column, subgroup)[rows]
            if subgroup.against_all_controls:
                strata.members[name] |= ~outcome.take(rows).events()
                strata.enriched.add(name)
            if vague := _too_coarse([cells[row] for row in rows[~strata.members[name]]], subgroup):
                spelt = listed(f'"{cell}"' for cell in sorted(set(vague)))
                reason = f'{counted(len(vague), "row")} with {spelt} could lie in or outside the subgroup "{name}"'
                strata.skipped.append((column, f"{reason}, which therefore omits them. Give their substage"))
    of_cases = [group for name, group in settings.subgroups.items() if name in strata.enriched]
    for wanted in dict.fromkeys(group.column for group in of_cases):
        if (column := find(wanted)) in {derived.name for derived in columns.derived}:
            continue
        cells = _cells(joined, columns, column)
        cases = [cells[row] for row in rows[outcome.take(rows).events()]]
        if stray := _in_no_subgroup(cases, [group for group in of_cases if group.column == wanted]):
            spelt = abridged(sorted({cell or "an empty cell" for cell in stray}), _MOST_NAMED)
            strata.skipped.append((column, f"none of its subgroups takes {counted(len(stray), 'case')}, with {spelt}"))
    for name in settings.comparators:
        with _skipping(strata, name, "a comparator"):
            values, strata.levels[name] = _ranking(joined, columns, find(name))
            strata.comparators[name] = values[rows]
    if baseline_by:
        with _skipping(strata, baseline_by, "a baseline table"):
            column = find(baseline_by)
            cells = _cells(joined, columns, column)
            strata.groups = _groups(column, [cells[row] for row in rows])
    return strata


@contextmanager
def _skipping(strata: Strata, column: str, purpose: str) -> Iterator[None]:
    """One recipe serves many tables, so what a table lacks is no error."""
    try:
        yield
    except InputError as error:
        strata.skipped.append((column, f"wanted for {purpose}, but {str(error).rstrip('.')}"))


def _members(cells: list[str], columns: Columns, column: str, subgroup: Subgroup) -> Mask:
    missing = missing_levels(set(map(level_key, cells)))
    levels = {cell for cell in cells if cell and level_key(cell) not in missing}
    taken = {level for level in levels for value in subgroup.values if _falls_under(level, value, levels)}
    if any(derived.name == column and derived.operation == "threshold" for derived in columns.derived):
        sides = zip(columns.inputs[column].levels, (NO, YES), strict=True)
        taken |= {level for level, spellings in sides if spellings & set(map(level_key, subgroup.values))}
    if not taken:
        raise InputError(f"nobody there has {' or '.join(subgroup.values)}")
    return np.array([cell in taken for cell in cells])


def _too_coarse(others: list[str], subgroup: Subgroup) -> list[str]:
    """The cells, of those outside the subgroup, that hold one of its values and more, as I holds IA and IB."""
    levels = set(filter(None, others))
    coarse = {level for level in levels for value in subgroup.values if _falls_under(value, level, levels)}
    return [cell for cell in others if cell in coarse]


def _in_no_subgroup(cases: list[str], subgroups: list[Subgroup]) -> list[str]:
    """The cells that are unrelated to every value. One subgroup alone is not meant to take all cases."""
    if len(subgroups) < 2:
        return []
    levels, values = set(filter(None, cases)), [value for subgroup in subgroups for value in subgroup.values]
    related = {
        level
        for level in levels
        if any(_falls_under(level, value, levels) or _falls_under(value, level, levels) for value in values)
    }
    return [cell for cell in cases if cell not in related]


def _groups(column: str, cells: list[str]) -> dict[str, Rows]:
    levels, _ = find_levels(filter(None, cells))
    if not 2 <= len(levels) <= _MOST_GROUPS:
        raise InputError(f"it has {counted(len(levels), 'level')}, and the table takes 2 to {_MOST_GROUPS}")
    places = {cell: level_position(cell, levels) for cell in set(cells)}
    return {
        f"{column} {level}": np.flatnonzero([places[cell] == at for cell in cells]) for at, level in enumerate(levels)
    }


def _cells(joined: Joined, columns: Columns, column: str) -> list[str]:
    if column not in columns.cells:
        return list(joined.text(column))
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


def _ranking(joined: Joined, columns: Columns, column: str) -> tuple[Floats, tuple[str, ...]]:
    item = columns.inputs.get(column) or describe(joined, column)
    if not isinstance(item, Input):
        raise InputError(f"it is no measurement ({item})")
    keys = [level_key(level) for level in item.levels]
    if item.kind == "categorical" and not (len(keys) == 2 and keys[0] in NO and keys[1] in YES):
        raise InputError("its categories have no order")
    return columns.cells[column] if column in columns.cells else joined.read(column, item).values, item.levels
