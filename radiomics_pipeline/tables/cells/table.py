"""One file's cells, as typed."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.values import decimal_marks
from radiomics_pipeline.tables.headers.lookup import ColumnLookup

ID = "ID"
MADE_UP = "row-"  # how the name of a row without an ID begins
_CELLS_SAMPLED = 50_000


@dataclass(frozen=True)
class Table(ColumnLookup):
    """One table's cells by column, before any of them is interpreted."""

    name: str
    cells: Mapping[str, pa.Array]  # text as typed, or float64 where the source held numbers; null is empty
    row_numbers: NDArray[np.intp]  # as a spreadsheet would show them
    folder: Path = Path()  # paths in cells are relative to it
    stem: str = ""  # of its file, if it has one
    notes: tuple[str, ...] = ()  # what reading passed over
    groups: Mapping[str, str] = field(default_factory=dict)  # by column, the title over it in a header of several rows
    descriptions: Mapping[str, str] = field(default_factory=dict)  # by column, its label, where its name is a code
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the levels of SPSS's ordinal variables
    found_id: str | None = None  # the column that serves as its ID, where the user named none

    def __len__(self) -> int:
        return len(self.row_numbers)

    def text(self, column: str) -> list[str]:
        """Return each row's cell in this column as text, which is empty for an empty cell."""
        distinct = self.cells[column].dictionary_encode(null_encoding="encode")
        texts = np.array([as_text(cell) for cell in distinct.dictionary.to_pylist()], dtype=object)
        return list(texts[distinct.indices.to_numpy()].tolist())

    def where(self, row: int, column: str | None = None) -> str:
        """Name a row, counted from 0, or one of its cells as messages do: "labs.xlsx, row 41, column CEA"."""
        return f"{self.name}, row {self.row_numbers[row]}" + (f", column {column}" if column else "")

    @cached_property
    def decimal_marks(self) -> frozenset[str]:
        """The decimal marks that its cells show beyond doubt. They settle what "1,234" means."""
        typed = [cells for cells in self.cells.values() if pa.types.is_string(cells.type)]
        rows = max(_CELLS_SAMPLED // max(len(typed), 1), 5)
        return decimal_marks(pa.chunked_array([cells[:rows] for cells in typed], pa.string()))

    @cached_property
    def parsed(self) -> dict[str, NDArray[np.float64] | None]:
        """What `plain_numbers` has made of its columns of text, each of which is asked for several times."""
        return {}

    def beside(self, ending: str) -> Path | None:
        """Return the file that `extract` wrote next to this table, such as features.params.yaml for features.csv."""
        path = self.folder / f"{self.stem}.{ending}"
        return path if self.stem and path.is_file() else None

    def id_column(self, named: str | None = None) -> str | None:
        """Return the column of the patients' IDs, or None if there is none. `named` is what --id says."""
        if named is None:
            return self.found_id or self.find(ID)
        # The tables that `extract` writes say ID, whatever the others call it.
        own = None if self.find(named) else self.find(ID)
        if own and self.beside("params.yaml"):
            return own
        return self.require(named, "Give --id the patients' column.", option="id")

    def ids(self, id_column: str | None = None, *, repeats: bool = False) -> list[str]:
        """Return one ID a row, distinct unless `repeats`. Rows without one are named row-1, row-2 and so on."""
        column = self.id_column(id_column)
        if column is None:
            return [f"{MADE_UP}{row}" for row in range(1, len(self) + 1)]
        typed = self.text(column)
        taken, first_rows = set(typed), dict[str, int]()
        for row, case in enumerate(typed):
            if case and first_rows.setdefault(case, row) != row and not repeats:
                raise InputError(
                    f'{self.where(row, column)}: the ID "{case}" is also in row {self.row_numbers[first_rows[case]]}. '
                    "Keep one row for each ID or, for repeated results, put `tables: {repeated: average}` in a recipe."
                )
        blank = typed.count("")
        # Among repeated results, or in such numbers, empty IDs are what is left of merged cells.
        if repeats and blank and (len(first_rows) + blank < len(typed) or 3 * blank > len(typed)):
            raise InputError(
                f"{self.where(typed.index(''), column)}: the ID is empty, so it is not known whose results these "
                "are. Fill the ID down to every row."
            )
        return [case or _unused_name(row, taken) for row, case in enumerate(typed, start=1)]

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> Table:
        """Return a table of these rows, counted from 0. They keep their row numbers for messages."""
        indices = pa.array(rows, pa.int64())
        cells = {column: cells.take(indices) for column, cells in self.cells.items()}
        return replace(self, cells=cells, row_numbers=self.row_numbers[rows])

    def with_columns(self, cells: Mapping[str, pa.Array]) -> Table:
        """Return a table with these columns added, or put in place of those of the same name."""
        return replace(self, cells={**self.cells, **cells})


def is_made_up(case: str) -> bool:
    """Tell whether this names a row that had no ID. It says nothing of who the patient is."""
    return bool(re.fullmatch(rf"{MADE_UP}\d+'*", case))


def _unused_name(row: int, taken: Container[str]) -> str:
    name = f"{MADE_UP}{row}"
    while name in taken:
        name += "'"
    return name


def as_text(cell: str | float | None) -> str:
    """Return a cell as trimmed text. A whole number has no decimals, and an empty cell gives an empty string."""
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return repr(cell).removesuffix(".0")
    text = cell.strip().strip("\0\u200b\ufeff")
    # Our own tables put an apostrophe before text that would run as a formula.
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text
