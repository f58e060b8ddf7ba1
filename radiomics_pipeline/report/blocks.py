"""What a section is made of, besides its figures. Everything here is plain text."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

Row = Mapping[Hashable, Any]
# A column of the table, to be shown as it is, or a function of the row.
Cell = str | Callable[[Row], str]

_MOST_UNFOLDED = 16
# A longer table would not fit a page of a paper, and goes to the supplement.
MOST_MAIN_ROWS = 60


@dataclass(frozen=True)
class ReportTable:
    """A table as the page and the Word file show it. Every cell is finished text.

    `caption` is its title, and `note` explains its marks and abbreviations. The report gives it its number.
    """

    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the rest hold numbers
    note: str = ""
    secondary: bool = False
    main: bool = False  # it is one of the paper's own tables, and not of the supplement
    file: str = ""  # if no result table holds its content, the name of a CSV file for it

    @property
    def folded(self) -> bool:
        """Whether the page shows only its title until that is clicked."""
        return not self.main and (self.secondary or len(self.rows) > _MOST_UNFOLDED)


@dataclass(frozen=True)
class Prose:
    """Paragraphs, a list of bullets, or the lines of a formula."""

    lines: list[str]
    form: Literal["paragraphs", "bullets", "formula"] = "paragraphs"
    main: bool = False  # it stands in the main part, and not in the supplement


Block = ReportTable | Prose


def listing(
    table: pd.DataFrame,
    caption: str,
    texts: Mapping[str, Cell],
    numbers: Mapping[str, Cell],
    *,
    note: str = "",
    secondary: bool = False,
    main: bool = False,
) -> ReportTable:
    """Show a DataFrame row by row. `texts` and `numbers` give the columns, by heading."""
    columns = {**texts, **numbers}
    rows = [
        [cell(row) if callable(cell) else "" if pd.isna(row[cell]) else str(row[cell]) for cell in columns.values()]
        for row in table.to_dict("records")
    ]
    return ReportTable(caption, list(columns), rows, len(texts), note, secondary, main)
