"""CSV, TSV and other separated text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.tables.files.layout import HEAD_ROWS, find_header, from_columns, from_rows
from radiomics_pipeline.tables.table import Table

_SEPARATORS = "\t;|, "  # of two that fit equally well, the earlier is the less likely to occur within cells
_BLOCK_BYTES = 2**25  # with Arrow's default, a wide table falls into thousands of slivers
_HEAD_CHARACTERS = 2**18
# Nobody types so many digits: such a column is a program's output, and can skip being held as text.
_COMPUTED = re.compile(r"-?\d+\.\d{7,}(?:e[-+]?\d+)?")


def read_delimited(name: str, content: bytes, encoding: str | None) -> Table:
    if encoding or not content:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    else:
        text = UnicodeDammit(content, user_encodings=["utf-8", "gb2312", "cp1252"]).unicode_markup or ""
    lines = io.StringIO(text[:_HEAD_CHARACTERS], newline="").readlines()
    lines = lines[: -1 if len(text) > _HEAD_CHARACTERS and len(lines) > 1 else None][:HEAD_ROWS]
    separator = max(_SEPARATORS, key=lambda candidate: _fit(lines, candidate))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head = [(row, reader.line_num) for row in reader]
    # Arrow is many times faster, but takes only regular files: the csv module reads, or explains, the others.
    quotes = text.count('"') if '"' in text else 0
    if len(head) > 1 and separator != " " and f'{separator} "' not in "".join(lines) and quotes % 2 == 0:
        at = find_header([row for row, _ in head])
        header, end = head[at]
        utf8 = content if text.isascii() and len(text) == len(content) else text.encode()
        body = memoryview(utf8)[len("".join(lines[:end]).encode()) :]
        first = next((row for row, _ in head[at + 1 :] if len(row) == len(header)), header)
        computed = [bool(_COMPUTED.fullmatch(cell)) for cell in first]
        for numeric in dict.fromkeys([tuple(computed), (False,) * len(header)]):
            if columns := _regular_columns(body, separator, numeric, quoted=quotes > 0):
                table = from_columns(name, header, columns, first_row=at + 2)
                return _with_every_row(table, separator) if quotes else table
    rows = list(_rows(name, text, separator))
    _check_lengths(name, rows)
    return _with_every_row(from_rows(name, rows), separator)


def _with_every_row(table: Table, separator: str) -> Table:
    """Two stray quotation marks make one cell of all the rows between them."""
    for before, (column, cells) in enumerate(table.cells.items()):
        broken = pc.indices_nonzero(pc.match_substring_regex(cells, "[\\r\\n]")) if cells.type == pa.string() else []
        for row in (index.as_py() for index in broken):
            # Such a cell ends one row and begins another. In prose, a space follows a comma.
            lines = re.split("[\\r\\n]+", cells[row].as_py().replace(f"{separator} ", " "))
            if lines[0].count(separator) >= len(table.cells) - 1 - before and lines[-1].count(separator) >= before:
                raise InputError(
                    f"{table.where(row, column)}: a quotation mark draws the next rows into this cell. Remove it."
                )
    return table


def _fit(lines: list[str], separator: str) -> float:
    """The share of the lines that the separator cuts into the same number of cells."""
    if not any(separator in line for line in lines):
        return 0
    rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if "".join(row).strip()]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    fit = max(widths.values(), default=0) / max(len(rows), 1)
    # Spaces occur in any table; they separate only where nothing else does.
    return fit / 4 if separator == " " else fit


def _regular_columns(body: memoryview, separator: str, numeric: Sequence[bool], *, quoted: bool) -> list[pa.Array]:
    """None at all if a row has another length, or a numeric column holds text."""
    types = {str(slot): pa.float64() if is_numeric else pa.string() for slot, is_numeric in enumerate(numeric)}
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
    except pa.ArrowInvalid:
        return []
    return [column.combine_chunks() for column in cells]


def _rows(name: str, text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            line = reader.line_num + 1
            yield row
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: a quotation mark is out of place ({error}). Correct it.") from None


def _check_lengths(name: str, rows: list[list[str]]) -> None:
    """In a row with a cell too many or too few, values stand under the wrong names."""
    at = find_header(rows)
    header = rows[at] if rows else []
    named = max((slot + 1 for slot, title in enumerate(header) if title.strip()), default=0)
    for number, row in islice(enumerate(rows, start=1), at + 1, None):
        filled = [slot for slot, cell in enumerate(row) if cell.strip()]
        if filled and (filled[-1] >= len(header) or (len(filled) > 1 and len(row) < named)):
            raise InputError(
                f"{name}, row {number} has {len(row)} cells, and the header has {len(header)}. Check the row for a "
                "missing cell, or for a separator within a cell, which needs quotation marks around the cell."
            )
