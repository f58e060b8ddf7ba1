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

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.files.decoding import decode
from radiomics_pipeline.tables.files.header_rows import HEAD_ROWS, Header, count_comments, read_header
from radiomics_pipeline.tables.files.layout import from_columns, from_rows

_SEPARATORS = "\t;|, "  # of two that fit equally well, the earlier is the less likely to occur within cells
_BLOCK_BYTES = 2**25  # with Arrow's default, a wide table falls into thousands of slivers
_HEAD_CHARACTERS = 2**18
# Nobody types so many digits: such a column is a program's output, and can skip being held as text.
_COMPUTED = re.compile(r"-?\d+\.\d{7,}(?:e[-+]?\d+)?")
_MARKED_LINE = re.compile(r'(?:[ \t]*|"?#[^\r\n]*)(?:\r\n?|\n)')


def read_delimited(name: str, content: bytes, encoding: str | None) -> Table:
    """Return the table in a file's bytes, whichever separator it has."""
    text, skipped = _without_comments(decode(name, content, encoding))
    lines = _first_lines(text)
    separator = _separator(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head = [(row, reader.line_num) for row in reader]
    # Arrow is many times faster, but takes only regular files: the csv module reads, or explains, the others.
    quotes = text.count('"') if '"' in text else 0
    if len(head) > 1 and separator != " " and f'{separator} "' not in "".join(lines) and quotes % 2 == 0:
        header = read_header([row for row, _ in head])
        _, end = head[header.end - 1]
        utf8 = content if text.isascii() and len(text) == len(content) else text.encode()
        body = _in_arrow_memory(memoryview(utf8)[len("".join(lines[:end]).encode()) :])
        first = next((row for row, _ in head[header.end :] if len(row) == len(header.names)), header.names)
        computed = [bool(_COMPUTED.fullmatch(cell)) for cell in first]
        for numeric in dict.fromkeys([tuple(computed), (False,) * len(first)]):
            if columns := _regular_columns(body, separator, numeric, quoted=quotes > 0):
                table = from_columns(name, header, columns, skipped=skipped)
                return _with_every_row(table, separator) if quotes else table
    rows = list(_rows(name, text, separator, skipped))
    header = read_header(rows)
    _check_lengths(name, header, rows, skipped)
    return _with_every_row(from_rows(name, header, rows, skipped=skipped), separator)


def _first_lines(text: str) -> list[str]:
    lines = io.StringIO(text[:_HEAD_CHARACTERS], newline="").readlines()
    return lines[: -1 if len(text) > _HEAD_CHARACTERS and len(lines) > 1 else None][:HEAD_ROWS]


def _separator(lines: list[str]) -> str:
    return max(_SEPARATORS, key=lambda candidate: _fit(lines, candidate))


def _without_comments(text: str) -> tuple[str, int]:
    """The text after its opening `#` comments, and how many lines those take."""
    marked, end = [], 0
    while match := _MARKED_LINE.match(text, end):
        marked.append(match[0])
        end = match.end()
    if not marked:
        return text, 0
    lines = _first_lines(text[end:])
    separator = _separator(lines if len(lines) > 1 else marked[-HEAD_ROWS:] + lines)
    # Each comment is split by itself, since its quotation marks need not pair up.
    parts = [*([line] for line in marked), lines]
    count = count_comments([row for part in parts for row in csv.reader(part, delimiter=separator)])
    count = min(count, len(marked))
    return text[sum(map(len, marked[:count])) :], count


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


def _in_arrow_memory(content: memoryview) -> pa.Buffer:
    """Arrow's threads let go of their input late. If it is Python's, and Python is exiting, the process aborts."""
    if len(content) > _BLOCK_BYTES:  # the threads are long done before so large a table has been used
        return pa.py_buffer(content)
    copy = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(copy).write(content)
    return copy


def _regular_columns(body: pa.Buffer, separator: str, numeric: Sequence[bool], *, quoted: bool) -> list[pa.Array]:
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


def _rows(name: str, text: str, separator: str, skipped: int) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for row in reader:
            line = skipped + reader.line_num + 1
            yield row
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: a quotation mark is out of place ({error}). Correct it.") from None


def _check_lengths(name: str, header: Header, rows: list[list[str]], skipped: int) -> None:
    """In a row with a cell too many or too few, values stand under the wrong names."""
    width = len(header.names)
    named = max((slot + 1 for slot, title in enumerate(header.names) if title.strip()), default=0)
    for number, row in islice(enumerate(rows, start=skipped + 1), header.end, None):
        filled = [slot for slot, cell in enumerate(row) if cell.strip()]
        if filled and (filled[-1] >= width or (len(filled) > 1 and len(row) < named)):
            raise InputError(
                f"{name}, row {number} has {len(row)} cells, and the header has {width}. Check the row for a "
                "missing cell, or for a separator within a cell, which needs quotation marks around the cell."
            )
