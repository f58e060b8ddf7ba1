"""Several tables to one, by exact ID."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.tables.names import spelling_key
from radiomics_pipeline.tables.table import Table


@dataclass(frozen=True)
class Joined:
    """Every ID of every table, in the order first met."""

    ids: list[str]
    table: Table  # without the ID column
    unmatched: dict[str, str]  # for an ID that some table lacks, which


def join(tables: Sequence[Table], id_column: str | None = None) -> Joined:
    rows_by_id = [_rows_by_id(table, id_column, needed=len(tables) > 1) for table in tables]
    ids = list(dict.fromkeys(case for rows in rows_by_id for case in rows))
    cells, places, owners = {}, {}, dict[str, Table]()
    for table, rows in zip(tables, rows_by_id, strict=True):
        aligned = table.take(np.array([rows.get(case, -1) for case in ids]))
        for column in aligned.columns:
            if column == table.id_column(id_column):
                continue
            owner = owners.setdefault(spelling_key(column), aligned)
            if owner is aligned:
                cells[column], places[column] = aligned.cells[column], aligned.places[column]
            else:
                _check_agreement(owner, aligned, column, ids)
    lacking = {case: [t.name for t, rows in zip(tables, rows_by_id, strict=True) if case not in rows] for case in ids}
    unmatched = {case: f"not in {', '.join(names)}" for case, names in lacking.items() if names}
    if len(unmatched) == len(ids):
        examples = "; ".join(f'{t.name} has "{next(iter(rows))}"' for t, rows in zip(tables, rows_by_id, strict=True))
        raise InputError(f"No ID is in every table: {examples}. IDs must match exactly, as text.")
    name = " + ".join(table.name for table in tables)
    return Joined(ids, replace(tables[0], name=name, cells=cells, places=places), unmatched)


def _rows_by_id(table: Table, id_column: str | None, *, needed: bool) -> dict[str, int]:
    if needed:
        column = table.require(id_column or "ID", "Several tables join on their ID column: name it with --id.")
        typed = table.text(column)
        if "" in typed:
            raise InputError(f"{table.where(typed.index(''), column)}: the ID is empty. A join needs one in every row.")
    return {case: row for row, case in enumerate(table.ids(id_column))}


def _check_agreement(first: Table, second: Table, column: str, ids: Sequence[str]) -> None:
    first_column = first.require(column, "")
    for row, (one, other) in enumerate(zip(first.text(first_column), second.text(column), strict=True)):
        if one and other and spelling_key(one).removesuffix(".0") != spelling_key(other).removesuffix(".0"):
            raise InputError(
                f'{ids[row]}: {first.where(row, first_column)} says "{one}", but {second.where(row, column)} '
                f'says "{other}". Correct one, or rename one of the columns.'
            )
