"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.files.header_rows import HEAD_ROWS, Header, Row, count_comments, names_id, read_header
from radiomics_pipeline.tables.files.layout import from_rows
from radiomics_pipeline.tables.files.limits import check_unpacked_size
from radiomics_pipeline.tables.files.percentages import column_number, percentage_cells
from radiomics_pipeline.tables.files.slicer import has_features_in_rows
from radiomics_pipeline.tables.headers.names import spelling_key

MAX_SPARSE_CELLS = 25_000_000  # in the rectangle around a sheet's cells, if under a tenth are filled
_FEWEST_PATIENTS = 20
_BLOCK_BYTES, _LONGEST_TAG = 2**20, 256
_FILLED_CELL = re.compile(rb' r="([A-Za-z]+)(\d+)"[^>]*(?<!/)>(?!</)')

# Each finds any cell beyond a rectangle that is small enough: BZZ9999, ZZZ999, HZ99999 and Y999999.
_BEYOND = [
    re.compile(rb' r="(?!%b")' % within)
    for within in (rb"[AB]?[A-Z]{0,2}\d{1,4}", rb"[A-Z]{0,3}\d{1,3}", rb"[A-H]?[A-Z]?\d{1,5}", rb"[A-Y]?\d{1,6}")
]


@dataclass(frozen=True)
class _Sheet:
    header: Header
    rows: list[Row]  # from the end of any comments
    skipped: int

    def table(self, name: str) -> Table:
        return from_rows(name, self.header, self.rows, skipped=self.skipped)

    def holds_table(self) -> bool:
        return sum(sum(cell != "" for cell in row) > 1 for row in self.rows[:HEAD_ROWS]) > 1

    def holds_patients(self) -> bool:
        return any(map(names_id, self.header.names)) or has_features_in_rows(self.header.names)

    def measures_much(self) -> bool:
        """Tell whether it has too many rows of numbers to be a code list or a summary."""
        return sum(sum(isinstance(cell, float) for cell in row) > 1 for row in self.rows) >= _FEWEST_PATIENTS


def read_workbook(path: Path, sheet: str | None) -> Table:
    """Return the table on the named sheet, or on the only sheet of patients."""
    book = _opened(path)
    return _named_sheet(book, path, sheet) if sheet else _sole_table(book, path)


def sheet_names(path: Path) -> list[str]:
    """List the workbook's sheets of cells."""
    return [sheet.name for sheet in _opened(path).sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _opened(path: Path) -> CalamineWorkbook:
    with path.open("rb") as file, _refusing_damage(path):
        if zipfile.is_zipfile(path):
            _check_archive(path)
        return CalamineWorkbook.from_filelike(file)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError, KeyboardInterrupt, SystemExit:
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
    if not all(beyond.search(sheet) for beyond in _BEYOND):
        return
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
            return _sheet(book, path, name).table(f"{path.name}:{name}")
    raise InputError(f'{path.name} has no sheet "{sheet}". Choose one of {", ".join(book.sheet_names)}.')


def _sole_table(book: CalamineWorkbook, path: Path) -> Table:
    """Sheets of notes or code lists are passed over. Of two sheets of patients, taking the first would lose some."""
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    sheets = {s.name: _sheet(book, path, s.name) for s in book.sheets_metadata if (s.typ, s.visible) == shown}
    tables = [name for name, sheet in sheets.items() if sheet.holds_table()]
    with_id = [name for name in tables if sheets[name].holds_patients()]
    # An ID that goes by an unusual name must not lose its sheet to a shorter one, or to one with the same columns.
    rivals = [
        name
        for name in tables
        if name in with_id or (with_id and all(_rivals(sheets[name], sheets[other]) for other in with_id))
    ]
    chosen = rivals or tables or [name for name, sheet in sheets.items() if sheet.rows][:1]
    if len(chosen) > 1:
        raise InputError(
            f"{path.name} has tables on the sheets {', '.join(chosen)}. Choose one, as in {path.name}:{chosen[0]}."
        )
    return (sheets[chosen[0]] if chosen else _Sheet(Header([]), [], 0)).table(path.name)


def _rivals(sheet: _Sheet, with_id: _Sheet) -> bool:
    shared = set(sheet.header.names) & set(with_id.header.names) - {""}
    return 2 * len(shared) > len(with_id.header.names) or (sheet.measures_much() and not with_id.measures_much())


def _sheet(book: CalamineWorkbook, path: Path, name: str) -> _Sheet:
    with _refusing_damage(path):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        rows: list[list[Any]] = [_plain(row) for row in sheet.to_python(False)]
        for row, column in percentage_cells(path, name):
            if row < len(rows) and column < len(rows[row]) and isinstance(share := rows[row][column], float):
                rows[row][column] = f"{100 * share:.14g}%"
    skipped = count_comments(rows)
    merges: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        if right > left:
            merges.setdefault(top - skipped, {})[left] = right
        for cells in rows[top + 1 : bottom + 1]:
            if left < len(cells):
                cells[left] = rows[top][left]
    return _Sheet(read_header(rows[skipped:], merges), list(rows[skipped:]), skipped)


def _plain(row: list[Any]) -> list[Any]:
    """The row with every cell as text or a float."""
    if set(map(type, row)) <= {str, float}:
        return row
    return [float(cell) if type(cell) in (int, float) else str(cell) for cell in row]
