"""The cells that a workbook shows as percentages. It stores 84% as 0.84, and calamine does not give formats."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

_PERCENT_STYLE = re.compile(rb'numFmtId="(?:9|10)"|formatCode="[^"]*%')
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a per cent sign among these scales nothing

Place = tuple[int, int]  # row and column, from 0


def percentage_cells(path: Path, sheet: str) -> Iterator[Place]:
    formats = _xlsx_formats(path, sheet) if zipfile.is_zipfile(path) else _xls_formats(path, sheet)
    return (place for place, code in formats if "%" in code and "%" in _LITERAL.sub("", code))


def _xlsx_formats(path: Path, sheet: str) -> Iterator[tuple[Place, str]]:
    with zipfile.ZipFile(path) as archive:
        if not any(_PERCENT_STYLE.search(archive.read(n)) for n in archive.namelist() if n.endswith("styles.xml")):
            return  # as most do, which spares a slow second reading
    import openpyxl

    with path.open("rb") as file:
        cells = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)[sheet]
        cells.reset_dimensions()
        for row in cells.iter_rows():
            yield from (((c.row - 1, c.column - 1), c.number_format) for c in row if c.value is not None)


def _xls_formats(path: Path, sheet: str) -> Iterator[tuple[Place, str]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=path.read_bytes(), formatting_info=True, logfile=io.StringIO())
    cells = book.sheet_by_name(sheet)
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for row in range(cells.nrows):
        yield from (((row, column), codes[cells.cell_xf_index(row, column)]) for column in range(cells.ncols))
