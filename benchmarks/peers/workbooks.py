"""Reading synthetic .xlsx workbooks, beside pandas with calamine.

python benchmarks/peers/workbooks.py [FOLDER]      (FOLDER keeps the files between runs); needs the extra `test`
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cpu_time import least_seconds

from radiomics_pipeline.tables import read_table

SHAPES = [(300, 40), (5000, 60), (400, 1200)]


def write_workbook(path, rows, columns):
    """An ID, three columns of words, and numbers, some with gaps."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.lognormal(1, 1, (rows, columns - 4))).add_prefix("Test ")
    numbers.iloc[::13, :10] = np.nan
    words = {name: rng.choice(["low", "middle", "high"], rows) for name in ("Grade", "Site", "Risk")}
    frame = pd.concat([pd.DataFrame({"ID": [f"P{row}" for row in range(rows)], **words}), numbers], axis=1)
    frame.to_excel(path, index=False)


def main(folder):
    warnings.filterwarnings("ignore", ".*load_merged_cells")  # pandas leaves that argument out
    print("| Rows x columns | pandas (s) | Ours (s) | Ratio |\n|---|--:|--:|--:|")
    for rows, columns in SHAPES:
        if not (path := folder / f"{rows}x{columns}.xlsx").exists():
            write_workbook(path, rows, columns)
        (theirs, own), (expected, table) = least_seconds(
            partial(pd.read_excel, path, engine="calamine"), partial(read_table, path), repeats=4
        )
        found = pd.DataFrame({name: cells.to_pandas() for name, cells in table.cells.items()})
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
        print(f"| {rows:,} x {columns:,} | {theirs:.3f} | {own:.3f} | {theirs / own:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
