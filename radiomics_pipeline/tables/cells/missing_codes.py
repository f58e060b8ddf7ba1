"""What --missing says: which cells mean unknown, and which only look as if they did."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radiomics_pipeline.predictor import Input, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.stats.screening.strays import is_spike
from radiomics_pipeline.tables.cells.categories import level_key
from radiomics_pipeline.tables.cells.numbers import exact_numbers
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.cells.values import exact_number
from radiomics_pipeline.tables.headers.names import MANIFEST_COLUMNS, is_feature, is_identifying, is_label, spelling_key


@dataclass(frozen=True)
class Declaration:
    """One use of --missing: VALUE, COLUMN=VALUE, or COLUMN!=VALUE for a value that is no code."""

    value: str
    column: str | None = None
    real: bool = False

    @classmethod
    def parse(cls, text: str) -> Declaration:
        """Read one value of --missing. The sign in a limit such as "<=5" does not name a column."""
        column, _, value = text.rpartition("=")
        if column.strip() in ("", "<", ">"):
            return cls(text.strip())
        return cls(value.strip(), column.removesuffix("!").strip(), column.endswith("!"))

    @property
    def number(self) -> float | None:
        """The value as a number, or None if it is not one."""
        return exact_number(self.value)


@dataclass(frozen=True)
class DeclaredTable(Table):
    """A table whose declared codes are empty. It remembers by column what was decided about numbers."""

    emptied: Mapping[str, frozenset[float]] = field(default_factory=dict)
    real: Mapping[str, frozenset[float]] = field(default_factory=dict)


def emptied_numbers(table: Table, column: str) -> frozenset[float]:
    """Return the numbers that --missing took out of this column."""
    return table.emptied.get(column, frozenset()) if isinstance(table, DeclaredTable) else frozenset()


def real_numbers(table: Table, column: str) -> frozenset[float]:
    """Return the numbers that are values in this column, however much they look like codes."""
    return table.real.get(column, frozenset()) if isinstance(table, DeclaredTable) else frozenset()


def without_codes(
    tables: Sequence[Table], codes: Sequence[str], id_column: str | None, *, features: Sequence[str] = ()
) -> list[Table]:
    """Return training tables, with the cells that --missing names empty. `features` are the patterns of --radiomics."""
    declared = _checked(tables, codes, id_column)
    return [_emptied(table, declared, id_column, features, None) if declared else table for table in tables]


def without_model_codes(
    tables: Sequence[Table], predictor: Predictor, codes: Sequence[str], id_column: str | None
) -> list[Table]:
    """Return new patients' tables, with the cells that --missing names, now or in training, empty."""
    now, stored = _checked(tables, codes, id_column), [Declaration.parse(code) for code in predictor.missing]
    if not now and not stored:
        return list(tables)
    # Where training found a code among the values of an input, that input's own `codes` hold it.
    measured = [
        Declaration(code.value, item.name, real=True)
        for code in stored
        for item in predictor.inputs
        if code.column is None and not item.radiomic and _is_value_of(item, code.number)
        if code.number in item.real or code.number not in {other.number for other in now}
    ]
    return [_emptied(table, [*stored, *measured, *now], id_column, (), predictor) for table in tables]


def _is_value_of(item: Input, number: float | None) -> bool:
    if number is None or number in item.codes or item.low is None or item.high is None:
        return False
    return item.low <= number <= item.high


def _checked(tables: Sequence[Table], codes: Sequence[str], id_column: str | None) -> list[Declaration]:
    declared = [Declaration.parse(code) for code in codes]
    for text, code in zip(codes, declared, strict=True):
        if code.column is None:
            continue
        holder = next((table for table in tables if table.find(code.column)), tables[0])
        column = holder.require(code.column, f'Correct the name in --missing "{text}".')
        if column == holder.id_column(id_column):
            raise InputError(f'--missing "{text}": {column} holds the IDs, which are never codes. Name another column.')
        if not code.value:
            raise InputError(f'--missing "{text}" names no value. Write it as in --missing "{column}=999".')
    return declared


def _emptied(
    table: Table,
    declared: Sequence[Declaration],
    id_column: str | None,
    features: Sequence[str],
    predictor: Predictor | None,
) -> Table:
    everywhere = [code for code in declared if code.column is None]
    # Of two declarations on one cell, the later holds.
    named: dict[str | None, dict[float | str, Declaration]] = {}
    for code in declared:
        if code.column is not None:
            key = level_key(code.value) if code.number is None else code.number
            named.setdefault(table.find(code.column), {})[key] = code
    spared = {table.id_column(id_column)}
    spared |= {item.name for item in predictor.inputs if item.radiomic} if predictor else set()

    cells, emptied, real, kept = {}, {}, {}, []
    for column in table.columns:
        own = list(named.get(column, {}).values())
        general = [] if column in spared or not _may_hold_codes(table, column, features) else everywhere
        if not own and not general:
            continue
        numbers = exact_numbers(table, column)
        values = {code.number for code in own if code.real and code.number is not None}
        for number in {code.number for code in general} - {code.number for code in own} if not predictor else ():
            if number is not None and _is_ordinary(number, numbers):
                values.add(number)
                kept.append(f"{number:.10g} in {column} ({np.count_nonzero(numbers == number)})")
        codes = [code for code in (*general, *own) if not code.real and code.number not in values]
        coded = np.isin(numbers, [code.number for code in codes if code.number is not None])
        emptied[column], real[column] = frozenset(numbers[coded].tolist()), frozenset(values)
        words = {level_key(code.value) for code in codes if code.number is None}
        words -= {level_key(code.value) for code in own if code.real}
        if (coded := coded | _spelt(table, column, words, numbers)).any():
            cells[column] = pc.if_else(pa.array(coded), None, table.cells[column])
    note = (
        f"{table.name}: --missing was not applied where its value is an ordinary one of the column: "
        f'{abridged(kept, 10)}. If it means unknown there too, name the column, as in --missing "COLUMN=VALUE".'
    )
    changed = replace(table.with_columns(cells), notes=(*table.notes, note) if kept else table.notes)
    return DeclaredTable(**{f.name: getattr(changed, f.name) for f in fields(Table)}, emptied=emptied, real=real)


def _may_hold_codes(table: Table, column: str, features: Sequence[str]) -> bool:
    key = spelling_key(column)
    if is_feature(column) or key in MANIFEST_COLUMNS - {"label", "region"} or is_label(column):
        return False
    if is_identifying(column) or (key in MANIFEST_COLUMNS and table.find("Mask")):
        return False
    # A pattern as wide as * also fits the outcome, which has few values.
    named = any(fnmatchcase(key, spelling_key(pattern)) for pattern in features)
    return not named or len(table.cells[column].unique()) <= 5


def _is_ordinary(number: float, numbers: Floats) -> bool:
    """Whether the column holds the number amid its others, and no more often than they."""
    if not (numbers == number).any():
        return False
    if number == 0 and (numbers == 1).any():  # a no, or a count of none
        return True
    below, above = numbers[numbers < number], numbers[numbers > number]
    # A few larger values, or other codes, are no reason to think that the column runs through this number.
    return len(np.unique(below)) > 0 and len(np.unique(above)) > 2 and not is_spike(number, numbers)


def _spelt(table: Table, column: str, words: Collection[str], numbers: Floats) -> np.ndarray:
    """Which cells are one of these words."""
    found = np.zeros(len(table), dtype=bool)
    if words and pa.types.is_string(table.cells[column].type):
        rows = np.flatnonzero(np.isnan(numbers))
        texts = table.text(column) if len(rows) else []
        found[rows] = [level_key(texts[row]) in words for row in rows]
    return found
