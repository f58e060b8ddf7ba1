"""The cells that a workbook shows as percentages. It stores 84% as 0.84, and calamine does not give formats."""

import io
import posixpath
import re
import string
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

_BUILT_IN: dict[str | None, str] = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a per cent sign among these scales nothing

Place = tuple[int, int]  # row and column, from 0


def percentage_cells(path: Path, sheet: str) -> Iterator[Place]:
    """Yield the row and column, from 0, of each cell that the sheet displays as a percentage."""
    formats = _xlsx_formats(path, sheet) if zipfile.is_zipfile(path) else _xls_formats(path, sheet)
    return (place for place, code in formats if "%" in code and "%" in _LITERAL.sub("", code))


def _xlsx_formats(path: Path, sheet: str) -> Iterator[tuple[Place, str]]:
    """Read the formats from the XML itself, since openpyxl refuses the styles of many laboratory systems."""
    with zipfile.ZipFile(path) as archive:
        if "xl/styles.xml" not in archive.namelist():
            return
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
        codes = _BUILT_IN | {one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")}
        by_style = [codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*")]
        if not any("%" in code for code in by_style):
            return  # as most do, which spares a slow second reading
        cells, row = ElementTree.fromstring(archive.read(_member(archive, sheet))), 0
    for line in cells.iterfind("{*}sheetData/{*}row"):
        row, column = int(line.get("r", row + 1)), 0
        for cell in line.iterfind("{*}c"):
            column = column_number(cell.get("r", "").rstrip(string.digits)) or column + 1
            yield (row - 1, column - 1), by_style[int(cell.get("s", 0))]


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    book, links = (ElementTree.fromstring(archive.read(f"xl/{n}")) for n in ("workbook.xml", "_rels/workbook.xml.rels"))
    entry = next(one for one in book.iterfind("{*}sheets/*") if one.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    return next(posixpath.join("/xl", one.attrib["Target"]) for one in links if one.get("Id") == link).lstrip("/")


def column_number(letters: str) -> int:
    """Return the number of a spreadsheet's column from its letters. A is 1."""
    return sum(26**place * (ord(letter) - ord("A") + 1) for place, letter in enumerate(letters.upper()[::-1][:10]))


def _xls_formats(path: Path, sheet: str) -> Iterator[tuple[Place, str]]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=path.read_bytes(), formatting_info=True, logfile=io.StringIO(), ignore_workbook_corruption=True
    )
    cells = book.sheet_by_name(sheet)
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for row in range(cells.nrows):
        yield from (((row, column), codes[cells.cell_xf_index(row, column)]) for column in range(cells.ncols))
