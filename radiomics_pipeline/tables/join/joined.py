"""The columns of several tables, read as one value for each patient."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.categories import NO, YES, level_key, read_levels
from radiomics_pipeline.tables.cells.missing_codes import real_numbers
from radiomics_pipeline.tables.cells.numbers import Numbers, exact_numbers, read_numbers
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.headers.lookup import ColumnLookup
from radiomics_pipeline.tables.headers.names import is_identifying

# Two exports of one value may round it differently in the last digits.
_AGREEMENT = 1e-6
_MOST_FRACTION, USUAL_PERCENTAGE = 1.5, 10


class Disagreement(InputError):
    """One patient's cells in a column contradict each other. `patient` is the position among the IDs."""

    patient = 0


@dataclass(frozen=True)
class ColumnSource:
    """One table's part of a column."""

    table: Table
    column: str
    patients: NDArray[np.intp]  # of each row

    def quote(self, patient: int) -> list[str]:
        """Name the place of each different cell of a patient, for a message. Identifying cells are not quoted."""
        cells = self.table.text(self.column)
        rows = {level_key(cells[row]): row for row in np.flatnonzero(self.patients == patient)[::-1] if cells[row]}
        places = {row: self.table.where(row, self.column) for row in sorted(rows.values())}
        if is_identifying(self.column):
            return list(places.values())
        return [f'{place} ("{cells[row]}")' for row, place in places.items()]


@dataclass(frozen=True)
class Joined(ColumnLookup):
    """Every patient of every table, in the order first met."""

    name: str
    cells: Mapping[str, list[ColumnSource]]  # without the ID column
    ids: list[str]  # distinct: an ID that two stacked tables share is prefixed with its source
    labels: pd.DataFrame  # for outputs: ID as typed and, if tables were stacked, source
    renamed: list[dict[str, str]]  # for each table, its own IDs as they stand in `ids`
    unmatched: dict[str, str]  # for an ID that some table lacks, which
    notes: tuple[str, ...]

    def typed(self, column: str) -> list[str]:
        """Return the column's cell in every row of every table, as text."""
        return [cell for holder in self.cells[column] for cell in holder.table.text(holder.column)]

    def text(self, column: str) -> list[str]:
        """Return each patient's cell in this column as text. A patient's rows that disagree raise InputError."""
        found = [""] * len(self.ids)
        patients = np.concatenate([holder.patients for holder in self.cells[column]])
        for patient, cell in zip(patients.tolist(), self.typed(column), strict=True):
            if cell and found[patient] and not _same_text(cell, found[patient]):
                raise self._disagreement(column, patient)
            found[patient] = found[patient] or cell
        return found

    def read(self, column: str, item: Input, edges: Collection[float] = ()) -> Numbers:
        """Return one value of the input for each patient.

        A patient's repeated numbers are averaged. Categories, and values in two tables, must agree.
        """
        found, unit, at_limit = np.full(len(self.ids), np.nan), item.unit, 0
        parts = []
        for holder in self.cells[column]:
            codes = list(set(item.codes) - real_numbers(holder.table, holder.column)) if item.codes else []
            if item.levels:
                cells = read_levels(holder.table, holder.column, item.levels, codes)
            else:
                numbers = read_numbers(holder.table, holder.column, unit, edges)
                if codes:
                    coded = np.isin(exact_numbers(holder.table, holder.column), codes)
                    numbers = replace(numbers, values=np.where(coded, np.nan, numbers.values))
                cells, unit, at_limit = numbers.values, numbers.unit, at_limit + numbers.at_limit
                parts.append((holder, numbers))
            values = self._means(holder, cells)
            if item.levels:
                self._check_agreement(column, holder.patients, cells, values[holder.patients])
            if holder is not self.cells[column][0]:
                self._check_agreement(column, np.arange(len(found)), found, values)
            found = np.where(np.isnan(found), values, found)
        if unit == "%":
            _refuse_fractions(item, parts)
        return Numbers(found, unit, at_limit)

    def _means(self, holder: ColumnSource, cells: Floats) -> Floats:
        if len(cells) == len(self.ids) and (holder.patients[1:] > holder.patients[:-1]).all():
            return cells
        known = ~np.isnan(cells)
        patients, count = holder.patients[known], len(self.ids)
        with np.errstate(invalid="ignore"):
            return np.bincount(patients, cells[known], count) / np.bincount(patients, minlength=count)

    def _check_agreement(self, column: str, patients: NDArray[np.intp], one: Floats, other: Floats) -> None:
        differing = patients[np.abs(one - other) > _AGREEMENT * np.abs(other)]
        if len(differing):
            raise self._disagreement(column, differing[0])

    def _disagreement(self, column: str, patient: int) -> InputError:
        places = [place for holder in self.cells[column] for place in holder.quote(patient)]
        error = Disagreement(
            f"{self.ids[patient]}: {places[0]} differs from {places[-1]}. Correct one or, if the columns mean "
            "different things, rename one."
        )
        error.patient = int(patient)
        return error


def _refuse_fractions(item: Input, parts: list[tuple[ColumnSource, Numbers]]) -> None:
    """A workbook's 84% is 0.84 once it has passed through pandas, or lost its format."""
    known = [(holder, read, read.values[~np.isnan(read.values)]) for holder, read in parts]
    means = [values.mean() for *_, values in known if len(values)] + [(item.summary and item.summary.mean) or 0]
    for holder, read, values in known:
        where = f"{holder.table.name}, column {holder.column}"
        fractions = (values % 1).any() and np.median(values) <= 1 and values.max() <= _MOST_FRACTION
        if fractions and not read.signed and max(means) >= USUAL_PERCENTAGE:
            raise InputError(
                f"{where}: the values look like fractions of 1, where % is expected. Write them with the per cent sign."
            )
        if item.unit is None and item.high is not None and item.high <= _MOST_FRACTION < values.max(initial=0) / 2:
            raise InputError(
                f"{where}: the values are in %, but the model learned from fractions of 1. Give them as fractions."
            )


def _same_text(one: str, other: str) -> bool:
    keys = {level_key(one), level_key(other)}
    return len(keys) == 1 or keys <= YES or keys <= NO
