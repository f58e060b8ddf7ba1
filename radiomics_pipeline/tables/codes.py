"""Codes that the user says mean unknown."""

from collections.abc import Sequence

import pyarrow as pa

from radiomics_pipeline.tables.categories import level_key
from radiomics_pipeline.tables.names import MANIFEST_COLUMNS, is_feature, spelling_key
from radiomics_pipeline.tables.table import Table


def without_codes(tables: Sequence[Table], codes: Sequence[str], id_column: str | None) -> list[Table]:
    """The tables with each such cell empty. IDs, scans and features hold no codes."""
    return [_emptied(table, set(map(level_key, codes)), id_column) if codes else table for table in tables]


def _emptied(table: Table, codes: set[str], id_column: str | None) -> Table:
    spared = table.id_column(id_column)
    columns = [
        c for c in table.columns if c != spared and not is_feature(c) and spelling_key(c) not in MANIFEST_COLUMNS
    ]
    cells = {c: [None if level_key(cell) in codes else cell for cell in table.text(c)] for c in columns}
    return table.with_columns({column: pa.array(own, pa.string()) for column, own in cells.items()})
