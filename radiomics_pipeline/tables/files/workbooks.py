"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.tables.files.layout import HEAD_ROWS, Row, find_header, from_rows
from radiomics_pipeline.tables.files.limits import check_unpacked_size
from radiomics_pipeline.tables.files.percentages import column_number, percentage_cells
from radiomics_pipeline.tables.names import header_key, spelling_key
from radiomics_pipeline.tables.table import Table, as_text

MAX_SPARSE_CELLS = 25_000_000  # in the rectangle around a sheet's cells, if under a tenth are filled
_BLOCK_BYTES, _LONGEST_TAG = 2**20, 256
_FILLED_CELL = re.compile(rb' r="([A-Za-z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(path: Path, sheet: str | None) -> Table:
    with path.open("rb") as file, _refusing_damage(path):
        if zipfile.is_zipfile(path):
            _check_archive(path)
        book = CalamineWorkbook.from_filelike(file)
    return _named_sheet(book, path, sheet) if sheet else _sole_table(book, path)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # calamine's panics are no Exception, and their class cannot be imported
        raise InputError(
            f"{path.name} cannot be read as a workbook ({error}). Remove any password, and save it again as .xlsx."
        ) from None


def _check_archive(path: Path) -> None:
    """Calamine stops short of a sheet's checksum, and ends the process if the sheet's rectangle outgrows memory."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked_size(path.name, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as file:
                content = file.read(member.file_size + 1)  # to the checksum, and no further than it claims
            if "worksheets" in member.filename:
                _check_extent(path, content)


def _check_extent(path: Path, sheet: bytes) -> None:
    filled, letters, numbers = 0, {b"A"}, {b"1"}
    for start in range(0, len(sheet), _BLOCK_BYTES):
        cells = _FILLED_CELL.findall(sheet, start, start + _BLOCK_BYTES + _LONGEST_TAG)
        filled += len(cells)
        letters.update(map(itemgetter(0), cells))
        numbers.update(map(itemgetter(1), cells))
    column, height = max(letters, key=lambda name: (len(name), name)).upper(), max(map(int, numbers))
    width = column_number(column.decode())
    if width * height > max(MAX_SPARSE_CELLS, 10 * filled):
        raise InputError(
            f"{path.name} has a nearly empty sheet that reaches to {column.decode()}{height}. "
            "Delete the stray cells beyond the table, and save it again."
        )


def _named_sheet(book: CalamineWorkbook, path: Path, sheet: str) -> Table:
    for name in book.sheet_names:
        if spelling_key(name) == spelling_key(sheet):
            return from_rows(f"{path.name}:{name}", _rows(book, path, name))
    raise InputError(f'{path.name} has no sheet "{sheet}". Choose one of {", ".join(book.sheet_names)}.')


def _sole_table(book: CalamineWorkbook, path: Path) -> Table:
    """Sheets of notes or code lists are passed over. Of two sheets of patients, taking the first would lose some."""
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    sheets = {s.name: _rows(book, path, s.name) for s in book.sheets_metadata if (s.typ, s.visible) == shown}
    tables = [name for name, rows in sheets.items() if _holds_table(rows)]
    with_id = [n for n in tables if "id" in (header_key(as_text(c)) for c in sheets[n][find_header(sheets[n])])]
    chosen = with_id or tables or [name for name, rows in sheets.items() if rows][:1]
    if len(chosen) > 1:
        raise InputError(
            f"{path.name} has tables on the sheets {', '.join(chosen)}. Choose one, as in {path.name}:{chosen[0]}."
        )
    return from_rows(path.name, sheets[chosen[0]] if chosen else [])


def _holds_table(rows: list[Row]) -> bool:
    return sum(sum(cell != "" for cell in row) > 1 for row in rows[:HEAD_ROWS]) > 1


def _rows(book: CalamineWorkbook, path: Path, name: str) -> list[Row]:
    with _refusing_damage(path):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        rows: list[list[Any]] = [
            [cell if type(cell) in (str, float) else _plain(cell) for cell in row] for row in sheet.to_python(False)
        ]
        for row, column in percentage_cells(path, name):
            if row < len(rows) and column < len(rows[row]) and isinstance(share := rows[row][column], float):
                rows[row][column] = f"{100 * share:.14g}%"
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for cells in rows[top + 1 : bottom + 1]:
            if left < len(cells):
                cells[left] = rows[top][left]
    return list(rows)


def _plain(cell: Any) -> Any:
    return float(cell) if type(cell) is int else str(cell)
