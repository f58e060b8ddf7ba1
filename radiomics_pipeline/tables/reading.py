"""A file or a DataFrame to a Table."""

import csv
import gzip
import io
import os
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.tables.table import Table

TableSource = str | os.PathLike[str] | pd.DataFrame


def read_table(source: TableSource) -> Table:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    path = Path(source)
    try:
        return _from_text(path)
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{path} cannot be read as a table: {error}. Check the path and the file.") from None


def _from_frame(frame: pd.DataFrame) -> Table:
    if frame.index.name is not None and frame.index.name not in frame:
        frame = frame.reset_index()
    columns = [pa.array(cells if cells.dtype.kind == "f" else cells.astype("str")) for _, cells in frame.items()]
    columns = [cells.cast(pa.float64() if pa.types.is_floating(cells.type) else pa.string()) for cells in columns]
    return _assemble("the table", Path(), [str(name) for name in frame], columns, first_row=1)


def _from_text(path: Path) -> Table:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    text = UnicodeDammit(content, user_encodings=["utf-8", "gb2312", "cp1252"]).unicode_markup or ""
    header = next(csv.reader(io.StringIO(text)), [])
    slots = [str(slot) for slot in range(len(header))]
    cells = pyarrow.csv.read_csv(
        io.BytesIO(text.encode()),
        pyarrow.csv.ReadOptions(column_names=slots, skip_rows=1),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(slots, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )
    return _assemble(path.name, path.parent, header, [column.combine_chunks() for column in cells], first_row=2)


def _assemble(name: str, folder: Path, header: Sequence[str], columns: Sequence[pa.Array], *, first_row: int) -> Table:
    cells = {}
    for title, column in zip(map(str.strip, header), columns, strict=True):
        if title in cells:
            raise InputError(f'{name} has two columns named "{title}". Rename or remove one.')
        if title:
            cells[title] = column
    if not cells or not len(columns[0]):
        raise InputError(f"{name} holds no rows. It needs a header and one row for each patient.")
    places = np.array([f"{name}, row {first_row + row}" for row in range(len(columns[0]))], dtype=object)
    return Table(name, folder, cells, dict.fromkeys(cells, places))
