"""A column of cells to numbers in one unit. No cell is dropped: each is a number, missing, or refused."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.cells.values import ParsedNumber, exact_number, parse_cell, typed_counts
from radiomics_pipeline.tables.headers.names import split_header
from radiomics_pipeline.tables.headers.units import same_unit

EITHER_MARK = "may hold a decimal mark or a thousands separator. Use one decimal mark, and no other."
_NOT_A_NUMBER = "is not a number. Correct the cell or leave it empty. If it means unknown, name it with --missing."
_USUAL_MISSING = pa.array(["", "NA", "N/A", "#N/A"])


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers in one unit. A missing value is NaN."""

    values: Floats
    unit: str | None = None
    at_limit: int = 0  # cells such as <0.5, which are read as the limit
    signed: bool = False  # the cells themselves say %


def read_numbers(table: Table, column: str, unit: str | None = None, edges: Collection[float] = ()) -> Numbers:
    """Read a column as numbers, one for each row.

    `unit` is the one that the values must be in, if any is known. If 5 is among `edges`, >5 is just over it.
    """
    refuse_other_unit(table, column, unit)
    unit = unit or split_header(column)[1]
    faults: dict[str, str] = {}
    if (plain := plain_numbers(table, column)) is None:
        numbers, faults = judge_numbers(table.text(column), unit, edges, table.decimal_marks)
    else:
        numbers = Numbers(plain, unit)
    if faults := faults or dict.fromkeys(points_that_may_group(table, column), EITHER_MARK):
        cell, finding = next(iter(faults.items()))
        raise InputError(f'{table.where(table.text(column).index(cell), column)}: "{cell}" {finding}')
    return numbers


def refuse_other_unit(table: Table, column: str, unit: str | None) -> None:
    """Refuse a column whose header names another unit than this."""
    own = split_header(column)[1]
    if unit and own and not same_unit(unit, own):
        raise InputError(
            f"{table.name}, column {column}: the values are in {own}, where {unit} is expected. "
            f"Convert them to {unit}, and say so in the header."
        )


def points_that_may_group(table: Table, column: str) -> list[str]:
    """Return the cells whose point may group thousands, as in 7.500 beside 917 where no decimal mark shows."""
    if not pa.types.is_string(table.cells[column].type) or table.decimal_marks:
        return []
    # Whole numbers need no parsing. A wide character may be a point.
    if not pc.any(pc.match_substring_regex(table.cells[column], r"[.[:^ascii:]]")).as_py():
        return []
    cells = table.text(column)
    typed = {cell: one for cell in typed_counts(cells) if (one := parse_cell(cell))}
    pointed = [cell for cell, one in typed.items() if "." in one.digits]
    bare = [one.digits for one in typed.values() if one.digits.isdigit() and int(one.digits) and not one.side]
    # Three decimals by chance are not padded with zeros, and do not stand beside far larger whole numbers.
    telling = any(typed[cell].digits.endswith("0") for cell in pointed) or any(len(digits) > 2 for digits in bare)
    return pointed if bare and telling and all(typed[cell].ambiguous for cell in pointed) else []


def plain_numbers(table: Table, column: str) -> Floats | None:
    """Read a column of nothing but bare numbers and gaps quickly. Any other column gives None."""
    if not pa.types.is_string(table.cells[column].type):
        return _plain_numbers(table, column)
    if column not in table.parsed:
        table.parsed[column] = _plain_numbers(table, column)
    return table.parsed[column]


def _plain_numbers(table: Table, column: str) -> Floats | None:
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
    values.flags.writeable = False  # every caller gets the same array
    return None if np.isinf(values).any() else values


def exact_numbers(table: Table, column: str) -> Floats:
    """Return the number in each cell, and NaN for text or a limit such as >999. Nothing is refused."""
    if (plain := plain_numbers(table, column)) is not None:
        return plain
    cells, mark = table.text(column), "," if table.decimal_marks == {","} else "."
    numbers = {cell: exact_number(cell, mark) for cell in set(cells)}
    return np.array([numbers[cell] for cell in cells], dtype=float)


def judge_numbers(
    cells: list[str], unit: str | None, edges: Collection[float], table_marks: frozenset[str]
) -> tuple[Numbers, dict[str, str]]:
    """Read cells one by one. Return their numbers, and by cell what is wrong with those that give none."""
    counts = typed_counts(cells)
    typed = {cell: parsed for cell in counts if (parsed := parse_cell(cell))}
    faults = {cell: _NOT_A_NUMBER for cell in counts if cell not in typed}
    counts = Counter({cell: counts[cell] for cell in typed})

    units = Counter(one.unit for cell, one in typed.items() if one.unit for _ in range(counts[cell]))
    if not unit and 2 * units.total() >= counts.total() > 0:
        unit = units.most_common(1)[0][0]
    marks = {mark for one in typed.values() if (mark := one.decimal_mark)} or table_marks
    grouped_by_points = any("." in one.digits and one.decimal_mark == "," for one in typed.values())
    mostly_percentages = 2 * units["%"] >= counts.total()
    numbers = {}
    for cell, one in typed.items():
        mark = _mark_for(one, marks, grouped_by_points=grouped_by_points)
        number = None if mark is None else one.number(mark)
        if one.unit and not unit:
            faults[cell] = "has a unit, and most of its column has none. Put the column's unit in the header."
        elif one.unit and unit and not same_unit(one.unit, unit):
            faults[cell] = f"is in {one.unit}, where {unit} is expected. Convert the value to {unit}."
        elif number is None:
            faults[cell] = EITHER_MARK
        elif mostly_percentages and not one.unit and 0 < number <= 1:
            faults[cell] = f"could be {number:g}% or {100 * number:g}%. Write it with its per cent sign."
        else:
            numbers[cell] = math.nextafter(number, one.side * math.inf) if one.side and number in edges else number
    at_limit = sum(count for cell, count in counts.items() if typed[cell].side)
    values = np.array([numbers.get(cell, np.nan) for cell in cells], dtype=float)
    return Numbers(values, unit, at_limit, "%" in units), faults


def _mark_for(typed: ParsedNumber, marks: set[str] | frozenset[str], *, grouped_by_points: bool) -> str | None:
    """The decimal mark to read a cell with, given those that its neighbours use. None if that stays open."""
    if not typed.ambiguous or ("." in typed.digits and "," not in marks):
        return "."
    if len(marks) != 1 or ("." in typed.digits and not grouped_by_points):
        return None
    return next(iter(marks))
