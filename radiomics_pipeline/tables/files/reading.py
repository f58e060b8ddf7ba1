"""A file or a DataFrame to a Table."""

import csv
import io
import os
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
from isal import igzip, isal_zlib

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.files.header_rows import Header
from radiomics_pipeline.tables.files.layout import from_columns
from radiomics_pipeline.tables.files.limits import check_cell_count, check_unpacked_size

TableSource = str | os.PathLike[str] | pd.DataFrame

_WORKBOOK = re.compile(r"(.*\.(?:xlsx|xlsm|xlsb|xls|ods))(?::(.+))?", re.IGNORECASE | re.DOTALL)


def read_table(source: TableSource, *, encoding: str | None = None) -> Table:
    """Read one table from a file or a DataFrame.

    `FILE.xlsx:SHEET` chooses a sheet. `encoding` is for text that is refused as gibberish without it.
    """
    if isinstance(source, pd.DataFrame):
        return _from_frame("the table", source)
    path, sheet = file_and_sheet(source)
    try:
        table = _from_file(path, sheet, encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read as {encoding} ({error}). Correct --encoding.", option="encoding"
        ) from None
    except (OSError, EOFError, isal_zlib.error, csv.Error, pa.ArrowException) as error:  # type: ignore[misc]
        raise InputError(f"{path} cannot be read as a table: {error}. Check the path and the file.") from None
    stem = Path(re.sub(r"(?i)\.gz$", "", path.name)).stem
    return replace(table, folder=path.parent, stem=f"{stem}:{sheet}" if sheet else stem)


def file_and_sheet(source: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """Split "labs.xlsx:Sheet2" into the path and the sheet's name, which is None if none is given."""
    match = _WORKBOOK.fullmatch(os.fspath(source))
    return (Path(match[1]), match[2]) if match else (Path(source), None)


def is_workbook(path: Path) -> bool:
    """Tell by its name whether a file has sheets."""
    return bool(_WORKBOOK.fullmatch(path.name))


def _from_file(path: Path, sheet: str | None, encoding: str | None) -> Table:
    suffix = path.suffix.lower()
    if suffix == ".ods":
        raise InputError(f"{path.name} is an OpenDocument file, whose merged cells cannot be read. Save it as .xlsx.")
    if is_workbook(path):
        from radiomics_pipeline.tables.files.workbooks import read_workbook

        return read_workbook(path, sheet)
    if suffix in (".parquet", ".pq"):
        return _from_frame(path.name, _read_parquet(path))
    if suffix in (".sav", ".zsav", ".dta"):
        from radiomics_pipeline.tables.files.spss_stata import read_spss_or_stata

        return read_spss_or_stata(path, encoding)
    from radiomics_pipeline.tables.files.delimited import read_delimited

    return read_delimited(path.name, _inflated(path) if suffix == ".gz" else path.read_bytes(), encoding)


def _inflated(path: Path) -> bytes:
    content = io.BytesIO()
    with igzip.open(path) as file:
        while block := file.read(2**20):
            content.write(block)
            check_unpacked_size(path.name, content.tell())
    return content.getvalue()


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetDataset(path.absolute(), page_checksum_verification=True)
        rows = sum(part.metadata.num_rows for part in parquet.fragments)
        check_cell_count(path.name, rows, len(parquet.schema))
        cells = parquet.read_pandas()
        cells.validate(full=True)
        if len(cells) != rows:
            raise ValueError(f"it states {rows:,} rows and holds {len(cells):,}")
        return cells.to_pandas()
    except InputError, OSError, MemoryError:
        raise
    except Exception as error:  # damage to pandas' own notes in the file raises errors of every kind
        raise InputError(f"{path.name} cannot be read as a table: {error}. Copy or export it again.") from None


def _from_frame(name: str, frame: pd.DataFrame) -> Table:
    if named := [level for level in frame.index.names if level is not None and level not in frame]:
        frame = frame.reset_index(named)
    columns = [frame_column(cells) for _, cells in frame.items()]
    return from_columns(name, Header([str(title) for title in frame]), columns)


def frame_column(cells: pd.Series) -> pa.Array:
    """Return a DataFrame's column as a table holds it: floats as they are, and anything else as text."""
    if cells.dtype.kind == "f":
        return pa.array(cells.to_numpy(float), from_pandas=True)
    return pa.chunked_array(pa.array(cells.astype("str")), pa.large_string()).combine_chunks().cast(pa.string())
