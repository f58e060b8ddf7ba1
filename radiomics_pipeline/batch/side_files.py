"""What `extract` wrote beside a table of features."""

from collections.abc import Container

import pandas as pd

from radiomics_pipeline.batch.outlines import COLUMNS as OUTLINE_COLUMNS
from radiomics_pipeline.batch.overlap import COLUMNS as DICE_COLUMNS
from radiomics_pipeline.batch.scanners import COLUMNS
from radiomics_pipeline.tables import Table, read_table
from radiomics_pipeline.tables.cells.numbers import read_numbers
from radiomics_pipeline.tables.headers.names import is_feature


class SideFiles:
    """They are keyed on the table's column ID. Their rows come back under the IDs that the study uses."""

    def __init__(self, table: Table, id_column: str | None) -> None:
        self._table = table
        written = table.find("ID")
        self._ids = dict(zip(table.text(written), table.ids(id_column, repeats=True), strict=True)) if written else {}

    def second_reader(self, recorded: Container[str]) -> pd.DataFrame | None:
        """The features of Mask2, indexed by ID: the `recorded` columns, and any others with PyRadiomics' names."""
        if (second := self._read("reader2.csv")) is None:
            return None
        names = [name for name in second.columns if name in recorded or is_feature(name)]
        values = {name: read_numbers(second, name).values for name in names}
        frame = pd.DataFrame(values, pd.Index(second.ids(), name="ID", dtype="str"))
        return frame[frame.index.isin(self._ids)].rename(index=self._ids)

    def second_reader_problems(self) -> dict[str, str]:
        """By ID, why Mask2 gave no features."""
        rows = self._texts("problems.csv", ["ID", "problem"])
        return {case: problem for case, problem in rows.to_numpy() if problem.startswith("Mask2:")}

    def scanners(self) -> pd.DataFrame:
        """As `scanner_table` gave it."""
        return self._texts("scanners.csv", COLUMNS)

    def outlines(self) -> pd.DataFrame:
        """As `outline_table` gave it."""
        return self._texts("outlines.csv", OUTLINE_COLUMNS)

    def dice(self) -> pd.DataFrame:
        """As `dice_table` gave it."""
        return self._texts("dice.csv", DICE_COLUMNS)

    def _read(self, ending: str) -> Table | None:
        path = self._table.beside(ending)
        return read_table(path) if path else None

    def _texts(self, ending: str, columns: list[str]) -> pd.DataFrame:
        table = self._read(ending)
        cells = {column: table.text(column) for column in columns} if table and table.columns == columns else {}
        frame = pd.DataFrame(cells, columns=columns, dtype="str")
        return frame.assign(ID=frame["ID"].map(self._ids)).dropna(subset="ID")
