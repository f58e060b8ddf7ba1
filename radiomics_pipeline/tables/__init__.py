"""Spreadsheets to typed columns."""

from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.files.reading import TableSource, read_table
from radiomics_pipeline.tables.files.writing import write_csv
from radiomics_pipeline.tables.headers.names import is_identifying

__all__ = ["Table", "TableSource", "is_identifying", "read_table", "write_csv"]
