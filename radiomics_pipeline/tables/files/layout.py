"""Finding the table within a sheet: under its titles, above its totals, between its empty rows and columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import Table, as_text
from radiomics_pipeline.tables.files.header_rows import UNNAMED, Header, Row, are_units, with_unit
from radiomics_pipeline.tables.files.slicer import has_features_in_rows, with_cases_in_rows

_SUMMARY = re.compile(
    r"(?:(?:grand ?)?totals?|sum|mean|average|avg|median|sd|st\.? ?dev|std|count|min(?:imum)?|max(?:imum)?"
    r"|[合总]计|平均值?|均值|中位数|标准差|最[大小]值)(?: ?\(.*\))?",
    re.IGNORECASE,
)


class NoRows(InputError):
    """A table has only a header. `table` holds that, for a caller to whom an empty list is no fault."""

    table: Table


def from_rows(name: str, header: Header, rows: Sequence[Row], *, skipped: int = 0) -> Table:
    """Return the table under the header of these rows, which follow `skipped` rows of comments."""
    # With the names on top, a column that no row reaches is there too.
    named = islice(zip_longest(header.names, *rows[header.end :]), len(header.names))
    columns = [_column(cells[1:]) for cells in named]
    return from_columns(name, header, columns, skipped=skipped)


def _column(cells: Sequence[str | float | None]) -> pa.Array:
    if str in set(map(type, cells)):
        cells = [None if cell == "" else cell for cell in cells]
        if str in set(map(type, cells)):
            return pa.array([cell if isinstance(cell, str | None) else as_text(cell) for cell in cells], pa.string())
    return pa.array(cells, pa.float64())


def from_columns(name: str, header: Header, columns: Sequence[pa.Array], *, skipped: int = 0) -> Table:
    """Return the table of the columns under a header, without the rows and columns that are no part of it."""
    titles = [" ".join(title.split()) for title in header.names]
    from_slicer = has_features_in_rows(titles)
    cells, notes = {}, []
    for slot, (title, column) in enumerate(zip(titles, columns, strict=True)):
        if title in cells:
            remedy = "Head each with its patient's ID." if from_slicer else "Rename or remove one."
            raise InputError(f'{name} has two columns named "{title}". {remedy}')
        if not UNNAMED.fullmatch(title):
            cells[title] = column
        elif any(map(as_text, column.drop_null().to_pylist())):
            notes.append(f"Column {slot + 1} of {name} has no name, and was passed over.")
    if header.descriptions:
        notes.append(f"{name} has two header rows, of codes and of labels. Its columns go by the codes.")
    rows = skipped + header.end + 1 + np.arange(len(columns[0]) if cells else 0)
    groups, descriptions = (
        {titles[slot]: text for slot, text in said.items() if slot < len(titles) and titles[slot] in cells}
        for said in (header.groups, header.descriptions)
    )
    table = _without_empty_rows(Table(name, cells, rows, notes=tuple(notes), groups=groups, descriptions=descriptions))
    table = checked_table(_without_footer(_with_units_row(_without_interjections(table))))
    return with_cases_in_rows(table) if from_slicer else table


def checked_table(table: Table) -> Table:
    """Return the table without its empty rows, if any others remain."""
    table = _without_empty_rows(table)
    if not len(table):
        error = NoRows(f"{table.name} holds no rows. It needs a header and one row for each patient.")
        error.table = table
        raise error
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


def _without_interjections(table: Table) -> Table:
    """Rows of nothing but a `#` comment, and headers as left by pasting exports one under another."""
    if not len(table) or not pa.types.is_string((first := table.cells[table.columns[0]]).type):
        return table
    comments = pc.indices_nonzero(pc.starts_with(first, "# ")).to_pylist()
    headers = pc.indices_nonzero(pc.equal(first, table.columns[0])).to_pylist()
    comments = [row for row in comments if len(table.cells) > 1 and not any(_row(table, row)[1:])]
    return _without(table, comments + [row for row in headers if _row(table, row) == table.columns])


def _with_units_row(table: Table) -> Table:
    """A row of units under the header joins the header."""
    units = _row(table, 0) if len(table) > 1 else []
    # In a table without IDs, a row of dashes may be a patient's results.
    only_dashes = units and not any(unit.strip("()[]（）-") for unit in units) and table.id_column()
    if not (are_units(units) or only_dashes):
        return table
    titles = {title: with_unit(title, unit) for title, unit in zip(table.cells, units, strict=True)}
    cells = {titles[title]: column for title, column in table.cells.items()}
    groups, descriptions = (
        {titles[t]: text for t, text in said.items()} for said in (table.groups, table.descriptions)
    )
    return _without(replace(table, cells=cells, groups=groups, descriptions=descriptions), [0])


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
