"""Spreadsheets to typed columns."""

from radiomics_pipeline.tables.files.reading import TableSource, read_table
from radiomics_pipeline.tables.names import is_identifying
from radiomics_pipeline.tables.table import Table
from radiomics_pipeline.tables.writing import write_csv

__all__ = ["Table", "TableSource", "is_identifying", "read_table", "write_csv"]
