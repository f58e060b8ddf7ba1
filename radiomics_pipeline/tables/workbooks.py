"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.tables.layout import HEAD_ROWS, Row, find_header, from_rows
from radiomics_pipeline.tables.names import header_key, spelling_key
from radiomics_pipeline.tables.table import Table, as_text


def read_workbook(path: Path, sheet: str | None) -> Table:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return _named_sheet(book, path, sheet) if sheet else _sole_table(book, path)
    except CalamineError as error:
        raise InputError(
            f"{path.name} cannot be read as a workbook ({error}). Remove any password, and save it again as .xlsx."
        ) from None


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
    sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    rows: list[list[Any]] = [
        [cell if type(cell) in (str, float) else _plain(cell) for cell in row] for row in sheet.to_python(False)
    ]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return list(rows)


def _plain(cell: Any) -> Any:
    return float(cell) if type(cell) is int else str(cell)
