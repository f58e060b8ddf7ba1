"""New patients' numbers, each read as it would be if its row stood alone.

A cell is read by these rules, which the calculator's script mirrors:

- An empty cell, or a word for unknown such as "not done", is missing, and is imputed.
- A limit such as <0.5 or >1000 is its number, as in training. It is a measurement, and never a code for unknown.
- If that number is an edge of a band or a threshold, the value lies just beyond the edge, on the side of the sign.
- A bare number is that number, unless it is a code for unknown: see `new_inputs.py`.

The column's other rows can show that a cell is doubtful. They never change its number.
"""

import pyarrow as pa

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.tables.cells.numbers import EITHER_MARK, judge_numbers, points_that_may_group
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.cells.values import ParsedNumber, parse_cell
from radiomics_pipeline.tables.headers.names import split_header
from radiomics_pipeline.tables.join.joined import USUAL_PERCENTAGE

_SIGNS = {-1: "<", 0: "", 1: ">"}


class RowMarks:
    """The decimal marks that each row of a table shows beyond doubt, found when they are first needed."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._found: dict[int, frozenset[str]] = {}

    def of(self, row: int) -> frozenset[str]:
        """Return the marks of this row, counted from 0."""
        if row not in self._found:
            typed = (cells[row].as_py() for cells in self._table.cells.values() if pa.types.is_string(cells.type))
            parsed = (parse_cell(cell.strip()) for cell in typed if cell)
            self._found[row] = frozenset(one.decimal_mark for one in parsed if one and one.decimal_mark)
        return self._found[row]


def settle_numbers(
    table: Table, column: str, cells: list[str], item: Input, marks: RowMarks
) -> tuple[list[str], dict[int, str]]:
    """Return the cells spelt so that each can mean one number only, and by row what is wrong with the others."""
    settled, faults = list(cells), {}
    typed = pa.types.is_string(table.cells[column].type)  # Otherwise the source held numbers, and a point is a point.
    grouping = set(points_that_may_group(table, column))
    for row, cell in enumerate(cells):
        if (one := parse_cell(cell)) and one.ambiguous:
            mark = _mark_for(one, marks.of(row), table.decimal_marks) if typed else "."
            if mark is None or cell in grouping:
                settled[row], faults[row] = "", EITHER_MARK
            else:
                # An exponent leaves no doubt about the mark before it.
                settled[row] = f"{_SIGNS[one.side]}{one.number(mark):.8e} {one.unit or ''}".strip()
    unit = item.unit or split_header(column)[1]
    _, wrong = judge_numbers(settled, unit, (), frozenset())
    if unit == "%":
        wrong = _fractions(settled, item) | wrong
    return settled, faults | {row: wrong[cell] for row, cell in enumerate(settled) if cell in wrong}


def _mark_for(one: ParsedNumber, own: frozenset[str], table: frozenset[str]) -> str | None:
    """The decimal mark of a cell such as 1,234, given those of its row and its table. None if that stays open."""
    if "," in one.digits:
        return next(iter(own)) if len(own) == 1 else None
    return "." if "." in own or not (own or table == {","}) else None


def _fractions(cells: list[str], item: Input) -> dict[str, str]:
    """A workbook's 84% is 0.84 once it has lost its format."""
    if not item.summary or (item.summary.mean or 0) < USUAL_PERCENTAGE:
        return {}
    bare = {cell: one.number() or 0 for cell in set(cells) if (one := parse_cell(cell)) and not one.unit}
    finding = "is among the values that look like fractions of 1, where % is expected. Write it with its per cent sign."
    return {cell: finding for cell, value in bare.items() if value % 1 and 0 < value < min(item.low or 0, 1)}
