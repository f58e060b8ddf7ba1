"""A table whose cells remember where they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.tables.names import spelling_key

ID = "ID"


@dataclass(frozen=True)
class Table:
    name: str
    folder: Path  # paths in cells are relative to it
    cells: Mapping[str, pa.Array]  # text as typed, or float64 where the source held numbers; null is empty
    places: Mapping[str, NDArray[np.object_]]  # per column and row, such as "labs.xlsx, row 41"

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    @property
    def columns(self) -> list[str]:
        return list(self.cells)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {spelling_key(column): column for column in self.cells}

    def find(self, name: str) -> str | None:
        """The column of this name, whatever its letter case or spacing."""
        return name if name in self.cells else self._by_key.get(spelling_key(name))

    def require(self, name: str, remedy: str) -> str:
        column = self.find(name)
        if column is None:
            close = get_close_matches(spelling_key(name), self._by_key, n=3)
            hint = f" (nearest: {', '.join(self._by_key[key] for key in close)})" if close else ""
            raise InputError(f'{self.name} has no column "{name}"{hint}. {remedy}')
        return column

    def text(self, column: str) -> list[str]:
        return [_as_text(cell) for cell in self.cells[column].to_pylist()]

    def where(self, row: int, column: str) -> str:
        return f"{self.places[column][row]}, column {column}"

    def beside(self, ending: str) -> Path | None:
        """The file that `extract` wrote next to this table, such as features.params.yaml for features.csv."""
        path = self.folder / f"{Path(self.name.removesuffix('.gz')).stem}.{ending}"
        return path if path.is_file() else None

    def id_column(self, named: str | None = None) -> str | None:
        if named is None:
            return self.find(ID)
        return self.require(named, "Give --id the name of the column that identifies patients.")

    def ids(self, id_column: str | None = None) -> list[str]:
        """One distinct ID a row. Rows without one take their number."""
        column = self.id_column(id_column)
        if column is None:
            return [str(row) for row in range(1, len(self) + 1)]
        typed = self.text(column)
        taken = set(typed)
        rows: dict[str, int] = {}
        for row, text in enumerate(typed):
            number = str(row + 1)
            case = text or (f"row {number}" if number in taken else number)
            if case in rows:
                raise InputError(
                    f'{self.where(row, column)}: the ID "{case}" is also in {self.places[column][rows[case]]}. '
                    "Keep one row for each ID."
                )
            rows[case] = row
        return list(rows)

    def take(self, rows: NDArray[np.intp]) -> "Table":
        """These rows, in this order; -1 gives an empty row."""
        indices = pa.array(rows, mask=rows < 0)
        distinct = {id(places): places for places in self.places.values()}
        taken = {key: np.append(places, self.name)[rows] for key, places in distinct.items()}
        return replace(
            self,
            cells={column: cells.take(indices) for column, cells in self.cells.items()},
            places={column: taken[id(places)] for column, places in self.places.items()},
        )

    def with_columns(self, cells: Mapping[str, pa.Array]) -> "Table":
        places = next(iter(self.places.values()))
        return replace(self, cells={**self.cells, **cells}, places={**self.places, **dict.fromkeys(cells, places)})


def _as_text(cell: str | float | None) -> str:
    if cell is None:
        return ""
    return cell.strip() if isinstance(cell, str) else repr(cell).removesuffix(".0")
