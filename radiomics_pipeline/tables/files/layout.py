"""Finding the table within a sheet: under its titles, above its totals, between its empty rows and columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.tables.names import header_key, split_header
from radiomics_pipeline.tables.table import Table, as_text
from radiomics_pipeline.tables.units import parse_unit, same_unit
from radiomics_pipeline.tables.values import parse_cell

Row = Sequence[str | float | None]

HEAD_ROWS = 50  # the header is among these
_CELLS_INSPECTED = 40
_SUMMARY = re.compile(
    r"(?:(?:grand ?)?totals?|sum|mean|average|avg|median|sd|st\.? ?dev|std|count|min(?:imum)?|max(?:imum)?"
    r"|[合总]计|平均值?|均值|中位数|标准差|最[大小]值)(?: ?\(.*\))?",
    re.IGNORECASE,
)
_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.\d+")


def find_header(rows: Sequence[Row]) -> int:
    """The first row that names an ID column or, failing that, holds mostly names and spans the table."""
    head = [[as_text(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    filled = [[cell for cell in row if cell] for row in head]
    width = max(map(len, filled), default=0)
    spanning = [at for at, cells in enumerate(filled) if 2 * len(set(cells)) > width and len(cells) >= min(width, 2)]
    named = [at for at in spanning if _are_names(filled[at])]
    with_id = [at for at in named if "id" in map(header_key, filled[at][:_CELLS_INSPECTED])]
    at = [*with_id, *named, *spanning, 0][0]
    # An ID cell that is merged down two header rows is in both; the lower row names the columns.
    return at + (at + 1 in with_id)


def _are_names(cells: Sequence[str]) -> bool:
    sample = cells[:_CELLS_INSPECTED]
    return 4 * sum(parse_cell(cell) is not None for cell in sample) <= len(sample)


def from_rows(name: str, rows: Sequence[Row]) -> Table:
    at = find_header(rows)
    header, body = [as_text(cell) for cell in rows[at]] if rows else [], rows[at + 1 :]
    columns = [_column([row[slot] if slot < len(row) else None for row in body]) for slot in range(len(header))]
    return from_columns(name, header, columns, first_row=at + 2)


def _column(cells: list[str | float | None]) -> pa.Array:
    cells = [None if cell == "" else cell for cell in cells]
    if any(isinstance(cell, str) for cell in cells):
        return pa.array([cell if isinstance(cell, str | None) else as_text(cell) for cell in cells], pa.string())
    return pa.array(cells, pa.float64())


def from_columns(name: str, header: Sequence[str], columns: Sequence[pa.Array], *, first_row: int) -> Table:
    cells, notes = {}, []
    for slot, (title, column) in enumerate(zip(header, columns, strict=True)):
        title = " ".join(title.split())
        if title in cells:
            raise InputError(f'{name} has two columns named "{title}". Rename or remove one.')
        if not _UNNAMED.fullmatch(title):
            cells[title] = column
        elif any(map(as_text, column.drop_null().to_pylist())):
            notes.append(f"Column {slot + 1} of {name} has no name, and was passed over.")
    count = len(columns[0]) if cells else 0
    table = _without_empty_rows(Table(name, cells, first_row + np.arange(count), notes=tuple(notes)))
    table = _without_footer(_with_units_row(_without_repeated_headers(table)))
    if not len(table):
        raise InputError(f"{name} holds no rows. It needs a header and one row for each patient.")
    return table


def _row(table: Table, row: int) -> list[str]:
    return [as_text(cells[row].as_py()) for cells in table.cells.values()]


def _without(table: Table, rows: Sequence[int]) -> Table:
    return table.take(np.delete(np.arange(len(table)), rows)) if len(rows) else table


def _without_empty_rows(table: Table) -> Table:
    empty = list(range(len(table)))
    for cells in table.cells.values():
        if empty:
            empty = [row for row, cell in zip(empty, cells.take(empty).to_pylist(), strict=True) if not as_text(cell)]
    return _without(table, empty)


def _without_repeated_headers(table: Table) -> Table:
    """As left by pasting exports one under another."""
    if not len(table) or not pa.types.is_string((first := table.cells[table.columns[0]]).type):
        return table
    suspects = pc.indices_nonzero(pc.equal(first, table.columns[0])).to_pylist()
    return _without(table, [row for row in suspects if _row(table, row) == table.columns])


def _with_units_row(table: Table) -> Table:
    """A row of units under the header joins the header."""
    units = [cell.strip("()[]（）-") for cell in _row(table, 0)] if len(table) > 1 else []
    known = [unit for unit in units if parse_unit(unit)]
    # In a row of data, a lone M or L is a sex or a side, and a dash is a result.
    telling = any(len(unit) > 1 or unit == "%" for unit in known)
    only_dashes = units and not any(units) and table.id_column()
    if not (telling or only_dashes) or any(map(parse_cell, units)) or 2 * len(known) < len(list(filter(None, units))):
        return table
    named = zip(table.cells.items(), units, strict=True)
    cells = {_with_unit(title, unit): column for (title, column), unit in named}
    return _without(replace(table, cells=cells), [0])


def _with_unit(title: str, unit: str) -> str:
    own = split_header(title)[1]
    return f"{title} ({unit})" if parse_unit(unit) and not (own and same_unit(own, unit)) else title


def _without_footer(table: Table) -> Table:
    """Totals, and remarks that fill one cell."""
    end = len(table)
    while end > 1 and len(table.cells) > 1:
        first, *others = filter(None, _row(table, end - 1))
        remark = not others and _row(table, end - 1)[0] and re.search(r"^[`*#注]|[:：]|(?:\S+ ){2}", first)
        if not (remark or _SUMMARY.fullmatch(first.strip(":："))) or first in _row(table, 0):
            break
        end -= 1
    if end == len(table) - 1 and _row(table, end)[0].casefold() in ("min", "max"):  # alone, it is as likely a name
        return table
    notes = [f"{table.where(row)} is a total or a remark, and was passed over." for row in range(end, len(table))]
    return _without(replace(table, notes=(*table.notes, *notes)), range(end, len(table)))
