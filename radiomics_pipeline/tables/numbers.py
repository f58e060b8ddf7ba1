"""A column of cells to numbers in one unit. No cell is dropped: each is a number, missing, or refused."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.names import split_header
from radiomics_pipeline.tables.table import Table
from radiomics_pipeline.tables.units import same_unit
from radiomics_pipeline.tables.values import Typed, parse_cell, typed_counts

_USUAL_MISSING = pa.array(["", "NA", "N/A", "#N/A"])


@dataclass(frozen=True)
class Numbers:
    values: Floats
    unit: str | None = None
    at_limit: int = 0  # cells such as <0.5, which are read as the limit


def read_numbers(table: Table, column: str, unit: str | None = None) -> Numbers:
    """`unit` is the one that the values must be in, if any is known."""
    own = split_header(column)[1]
    if unit and own and not same_unit(unit, own):
        raise InputError(
            f"{table.name}, column {column}: the values are in {own}, where {unit} is expected. "
            f"Convert them to {unit}, and say so in the header."
        )
    plain = plain_numbers(table, column)
    return _read_cell_by_cell(table, column, unit or own) if plain is None else Numbers(plain, unit or own)


def plain_numbers(table: Table, column: str) -> Floats | None:
    """The quick way, for a column of nothing but bare numbers and gaps."""
    cells = table.cells[column]
    if pa.types.is_string(cells.type) and table.decimal_marks == {","}:
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        floats = cells if pa.types.is_floating(cells.type) else cells.cast(pa.float64())
    except pa.ArrowInvalid:
        cells = pc.utf8_trim_whitespace(cells)
        try:
            floats = pc.if_else(pc.is_in(cells, _USUAL_MISSING), None, cells).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
    values: Floats = floats.to_numpy(zero_copy_only=False)
    return None if np.isinf(values).any() else values


def _read_cell_by_cell(table: Table, column: str, unit: str | None) -> Numbers:
    cells = table.text(column)
    counts = typed_counts(cells)

    def refusal(cell: str, finding: str) -> InputError:
        return InputError(f'{table.where(cells.index(cell), column)}: "{cell}" {finding}')

    typed: dict[str, Typed] = {}
    for cell in counts:
        if (parsed := parse_cell(cell)) is None:
            raise refusal(cell, "is not a number. Correct the cell or leave it empty.")
        typed[cell] = parsed

    units = Counter(one.unit for cell, one in typed.items() if one.unit for _ in range(counts[cell]))
    if not unit and 2 * units.total() >= counts.total() > 0:
        unit = units.most_common(1)[0][0]
    marks = {mark for one in typed.values() if (mark := one.decimal_mark)} or table.decimal_marks
    grouped_by_points = any("." in one.digits and one.decimal_mark == "," for one in typed.values())
    numbers = {}
    for cell, one in typed.items():
        if one.unit and not unit:
            raise refusal(cell, "has a unit, and most of its column has none. Put the column's unit in the header.")
        if one.unit and unit and not same_unit(one.unit, unit):
            raise refusal(cell, f"is in {one.unit}, where {unit} is expected. Convert the value to {unit}.")
        mark = _mark_for(one, marks, grouped_by_points=grouped_by_points)
        if mark is None:
            raise refusal(cell, "may hold a decimal mark or a thousands separator. Use one decimal mark, and no other.")
        numbers[cell] = one.number(mark)
    at_limit = sum(count for cell, count in counts.items() if typed[cell].at_limit)
    return Numbers(np.array([numbers.get(cell, np.nan) for cell in cells], dtype=float), unit, at_limit)


def _mark_for(typed: Typed, marks: set[str] | frozenset[str], *, grouped_by_points: bool) -> str | None:
    """The decimal mark to read a cell with, given those that its neighbours use. None if that stays open."""
    if not typed.ambiguous or ("." in typed.digits and "," not in marks):
        return "."
    if len(marks) != 1 or ("." in typed.digits and not grouped_by_points):
        return None
    return next(iter(marks))
