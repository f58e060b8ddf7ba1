"""Tables that open safely in a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from radiomics_pipeline.runtime.outputs.single import replacing

_CELLS_AT_ONCE = 50_000
# A spreadsheet would run these; a signed number, or a lone run of signs such as "++", is harmless.
_FORMULA = re.compile(r"\s*(?![+-]+$|[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$)[=+\-@]")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a CSV file at full precision. Text that would run as a formula gains a leading apostrophe.

    Excel reads a file as UTF-8 only if it has a byte order mark. A file of plain ASCII needs none, and gets none.
    """
    encoding = "utf-8" if all(map(str.isascii, texts_of(frame))) else "utf-8-sig"
    step = max(_CELLS_AT_ONCE // max(frame.shape[1], 1), 1)
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_as_plain_text, frame.columns))
        for start in range(0, len(frame), step):
            writer.writerows(_rows(frame.iloc[start : start + step]))


def texts_of(frame: pd.DataFrame) -> Iterator[str]:
    """Yield the headers run together, then likewise the cells of each column that does not hold numbers."""
    yield "".join(map(str, frame.columns))
    for slot, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            yield "".join(map(str, frame.iloc[:, slot].tolist()))


def _rows(frame: pd.DataFrame) -> list[list[object]]:
    cells = np.empty(frame.shape, dtype=object)
    floats = np.array([dtype == np.float64 for dtype in frame.dtypes], dtype=bool)
    cells[:, floats] = _printed(frame.loc[:, floats].to_numpy(dtype=float))
    for slot in map(int, np.flatnonzero(~floats)):
        cells[:, slot] = ["" if pd.isna(cell) else _as_plain_text(cell) for cell in frame.iloc[:, slot].tolist()]
    return cells.tolist()


def _printed(values: np.ndarray) -> np.ndarray:
    """Arrow finds the shortest exact digits several times faster than pandas, but drops the ".0" of a whole number."""
    texts = pa.array(values.ravel(), from_pandas=True).cast(pa.string()).to_numpy(zero_copy_only=False)
    whole = values.ravel() == np.rint(values.ravel())
    texts[whole] = list(map(repr, values.ravel()[whole].tolist()))
    return texts.reshape(values.shape)


def _as_plain_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
