"""One column of new patients, with each cell that cannot be read set aside."""

import re
from dataclasses import dataclass, field, replace

import pyarrow as pa

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.apply.reading.levels import broader_stage, is_shifted, judge_levels
from radiomics_pipeline.study.apply.reading.numbers import RowMarks, settle_numbers
from radiomics_pipeline.tables.cells.categories import level_position
from radiomics_pipeline.tables.cells.missing_codes import real_numbers
from radiomics_pipeline.tables.cells.numbers import plain_numbers, refuse_other_unit
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.cells.values import parse_cell
from radiomics_pipeline.tables.headers.privacy import is_plain
from radiomics_pipeline.tables.join.joined import ColumnSource, Joined

_FEWEST_FOR_A_COLUMN = 3
_LONGEST_QUOTED = 16


@dataclass
class Findings:
    """What reading found, by the patient's position among the IDs."""

    faults: dict[int, list[str]] = field(default_factory=dict)  # Each of these costs the patient their risk.
    notes: dict[int, list[str]] = field(default_factory=dict)

    def fault(self, patient: int, text: str) -> None:
        """Record why this patient can have no risk."""
        if text not in (own := self.faults.setdefault(patient, [])):
            own.append(text)

    def note(self, patient: int, text: str) -> None:
        """Record how a cell of this patient was read."""
        if text not in (own := self.notes.setdefault(patient, [])):
            own.append(text)

    def extend(self, other: Findings) -> None:
        """Add the findings of another column."""
        for own, theirs in ((self.faults, other.faults), (self.notes, other.notes)):
            for patient, texts in theirs.items():
                own.setdefault(patient, []).extend(texts)


def is_whole_column(bad: int, filled: int) -> bool:
    """Tell whether so many of a column's filled cells are bad that the others cannot be trusted either."""
    return bad >= _FEWEST_FOR_A_COLUMN and 2 * bad > filled


def quoted(cell: str) -> str:
    """Return the cell in quotation marks if it is a code or a clinical term. Free text could name a person."""
    plain = all(is_plain(word) and (word.isascii() or len(word) == 1) for word in re.findall(r"[^\W\d_]+", cell))
    # Six digits could be a date of birth or a record number.
    short = len(cell) <= _LONGEST_QUOTED and sum(map(str.isdigit, cell)) < 6
    harmless = parse_cell(cell) or re.fullmatch(r"(?i)(y?[cp])?([tnm]\d|[ivx]{1,4})[a-d]?\d?", cell)
    return f'"{cell}"' if harmless or (plain and short) else "the text"


class CellReader:
    """Reads the columns of one batch, and gathers what it finds."""

    def __init__(self, joined: Joined) -> None:
        self._joined = joined
        self._marks: dict[int, RowMarks] = {}

    def cleaned(self, column: str, item: Input, findings: Findings) -> Joined:
        """Return this column alone, with its bad cells empty. A fault of the whole column raises InputError."""
        sources = [self._cleaned(source, item, findings) for source in self._joined.cells[column]]
        return replace(self._joined, cells={column: sources})

    def _cleaned(self, source: ColumnSource, item: Input, findings: Findings) -> ColumnSource:
        table, column = source.table, source.column
        if not item.levels:
            refuse_other_unit(table, column, item.unit)
            if item.radiomic and _is_beyond_doubt(table, column):
                return source
        typed = table.text(column)
        if item.levels:
            codes = tuple(set(item.codes) - real_numbers(table, column))
            read, wrong = judge_levels(set(typed), item.model_copy(update={"codes": codes}))
            stages = {c: level for c, level in read.items() if level and level_position(c, item.levels) is None}
            cells = [read.get(cell, "") for cell in typed]
            faults = {row: wrong[cell] for row, cell in enumerate(typed) if cell in wrong}
            if is_shifted([cell for cell in set(typed) if read.get(cell) != ""], item.levels) and faults:
                _refuse(source, typed, faults, "The column seems to be numbered otherwise than in training.")
        else:
            distinct = () if item.radiomic else set(typed)
            stages = {cell: stage for cell in distinct if (stage := broader_stage(cell, item))}
            marks = self._marks.setdefault(id(table), RowMarks(table))
            cells, faults = settle_numbers(table, column, [stages.get(cell, cell) for cell in typed], item, marks)
        if is_whole_column(len(faults), filled := sum(map(bool, typed))):
            _refuse(source, typed, faults, f"{len(faults)} of the column's {filled} cells cannot be read.")
        for row, patient in enumerate(source.patients.tolist()):
            if row in faults:
                cells[row] = ""
                findings.fault(patient, f"column {column}: {quoted(typed[row])} {faults[row]}")
            elif typed[row] in stages:
                findings.note(patient, f"{item.name} {typed[row]} was read as {stages[typed[row]]}")
        own = pa.array([cell or None for cell in cells], pa.string())
        return replace(source, table=replace(table, cells={column: own}))


def _is_beyond_doubt(table: Table, column: str) -> bool:
    """Most features are bare numbers, and there are too many of them to look at cell by cell."""
    if plain_numbers(table, column) is None:
        return False
    return not pa.types.is_string(table.cells[column].type) or table.decimal_marks == {"."}


def _refuse(source: ColumnSource, typed: list[str], faults: dict[int, str], why: str) -> None:
    row = min(faults)
    raise InputError(f"{source.table.where(row, source.column)}: {quoted(typed[row])} {faults[row]} {why}")
