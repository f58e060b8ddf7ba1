"""Cells to numbers or categories."""

import math
from collections import Counter

import numpy as np
import pyarrow as pa

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.names import spelling_key
from radiomics_pipeline.tables.table import Table

MOST_LEVELS = 20
MISSING = frozenset({"", "na", "n/a", "nan", "null"})


def describe(table: Table, column: str) -> Input | None:
    """The kind of input that a column holds, or None for free text."""
    cells = [cell for cell in table.text(column) if spelling_key(cell) not in MISSING]
    if 2 * sum(_number(cell) is not None for cell in cells) >= len(cells):
        return Input(name=column)
    spellings: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(spelling_key(cell), cell)
    if len(spellings) > MOST_LEVELS:
        return None
    return Input(name=column, kind="categorical", levels=tuple(spellings[key] for key in sorted(spellings)))


def read_values(table: Table, column: str, item: Input) -> Floats:
    return _read_levels(table, column, item) if item.levels else _read_numbers(table, column)


def _read_numbers(table: Table, column: str) -> Floats:
    try:
        values = table.cells[column].cast(pa.float64()).to_numpy(zero_copy_only=False)
        if not np.isinf(values).any():
            return values
    except pa.ArrowInvalid:
        pass
    values = np.full(len(table), np.nan)
    for row, cell in enumerate(table.text(column)):
        if spelling_key(cell) not in MISSING:
            number = _number(cell)
            if number is None:
                raise InputError(
                    f'{table.where(row, column)}: "{cell}" is not a number. Correct the cell or leave it empty.'
                )
            values[row] = number
    return values


def _read_levels(table: Table, column: str, item: Input) -> Floats:
    codes = dict.fromkeys(MISSING, np.nan) | {spelling_key(level): code for code, level in enumerate(item.levels)}
    cells = table.text(column)
    for row, cell in enumerate(cells):
        if spelling_key(cell) not in codes:
            raise InputError(
                f'{table.where(row, column)}: the model never saw "{cell}". '
                f"Use one of {', '.join(item.levels)}, or leave the cell empty."
            )
    return np.array([codes[spelling_key(cell)] for cell in cells], dtype=float)


def _number(cell: str) -> float | None:
    try:
        return number if math.isfinite(number := float(cell)) and "_" not in cell else None
    except ValueError:
        return None
