"""Time reading a wide CSV into typed, checked columns, beside plain pandas.read_csv in the same run.

python benchmarks/speed/tables.py               5,000 and 50,000 rows of 1,200 columns; about 1.3 GB of scratch space
python benchmarks/speed/tables.py --rows 5000
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from radiomics_pipeline.cohort.predictors import read_predictors
from radiomics_pipeline.cohort.roles import ColumnOptions, assign_roles
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.tables import read_table, write_csv
from radiomics_pipeline.tables.cells import categories, values
from radiomics_pipeline.tables.headers import names
from radiomics_pipeline.tables.join.matching import join

BLOCK = 1000


def write_table(path, rows):
    """Synthetic: 1,130 features at full precision, and 69 laboratory columns, some with limits and gaps."""
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.lognormal(0, 3, (BLOCK, 1130))).add_prefix("original_glcm_Synthetic")
    labs = pd.DataFrame(rng.lognormal(1, 1, (BLOCK, 66)).round(2)).add_prefix("Test ").astype(str)
    labs.iloc[::40, :5], labs.iloc[::13, 5:10] = "<0.5", "/"
    kinds = {"Sex": ["Male", "Female"], "cT": ["T1", "T2", "T3", "T4a"], "Site": ["Upper", "Middle", "Lower"]}
    write_csv(pd.concat([labs.assign(**{n: rng.choice(v, BLOCK) for n, v in kinds.items()}), features], axis=1), path)
    header, *lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    with path.open("w", encoding="utf-8") as file:
        file.write(f"ID,{header}")
        file.writelines(f"P{row},{lines[row % BLOCK]}" for row in range(rows))


def ours(path):
    for cached in (names.spelling_key, names.header_key, names.split_header, categories.level_key, values.parse_cell):
        cached.cache_clear()
    joined, options, recipe = join([read_table(path)]), ColumnOptions(outcome=""), Recipe()
    read_predictors(joined, assign_roles(joined, options, recipe, None, {}), options, recipe).require_usable()


def best_seconds(read, path, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        read(path)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", nargs="+", type=int, default=[5000, 50000])
    print("| Rows | pandas.read_csv (s) | Ours (s) | Ratio | Target |\n|--:|--:|--:|--:|---|")
    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        for rows in parser.parse_args().rows:
            write_table(path := Path(folder) / "table.csv", rows)
            theirs, own = (best_seconds(read, path, 3 if rows < 20000 else 2) for read in (pd.read_csv, ours))
            all_met &= (met := own <= 2 * theirs)
            print(f"| {rows:,} | {theirs:.2f} | {own:.2f} | {own / theirs:.2f} | 2: {'met' if met else 'MISSED'} |")
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
