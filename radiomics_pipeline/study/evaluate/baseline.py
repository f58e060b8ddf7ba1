"""Baseline tables: each variable in each group of patients, with a test and a standardised difference."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.predictor import Input, Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.groups import Comparison, compare_counts, compare_numbers, looks_normal

MOST_VARIABLES = 200


def baseline_table(inputs: Sequence[Input], values: Values, groups: Mapping[str, Rows]) -> pd.DataFrame:
    """Tabulate each measurement and each level of a category by group. The cells are text, ready to print."""
    titles = [f"{name} (n = {len(rows)})" for name, rows in groups.items()]
    listed = []
    for item in inputs[:MOST_VARIABLES]:
        parts = [values[item.name][rows] for rows in groups.values()]
        known = [part[~np.isnan(part)] for part in parts]
        missing = sum(map(len, parts)) - sum(map(len, known))
        for position, (summary, cells, comparison) in enumerate(_summaries(item, known)):
            listed.append([item.name, summary, *cells, *([missing, *comparison] if position == 0 else [None] * 4)])
    table = pd.DataFrame(listed, columns=["variable", "summary", *titles, "missing", "test", "p", "smd"])
    return table.astype({"missing": "Int64", "p": float, "smd": float})


def rows_by_outcome(outcome: Outcome) -> dict[str, Rows]:
    """Return the groups of the table by outcome: the rows of each stratum, under its name."""
    strata = outcome.strata()
    return {name: np.flatnonzero(strata == stratum) for stratum, name in enumerate(outcome.strata_names)}


def _summaries(item: Input, groups: list[Floats]) -> Iterator[tuple[str, list[str], Comparison]]:
    distinct = np.unique(np.concatenate(groups))
    if item.levels or len(distinct) <= 2:
        counts = np.array([[np.sum(group == level) for group in groups] for level in distinct]).reshape(-1, len(groups))
        comparison = compare_counts(counts)
        for level, row in zip(distinct, counts, strict=True):
            cells = [f"{n} ({100 * n / max(len(group), 1):.1f}%)" for n, group in zip(row, groups, strict=True)]
            yield item.levels[int(level)] if item.levels else f"{level:g}", cells, comparison
        return
    normal = all(map(looks_normal, groups))
    cells = [_spread(group, normal=normal) if len(group) else "" for group in groups]
    yield "mean (SD)" if normal else "median (IQR)", cells, compare_numbers(groups, normal=normal)


def _spread(values: Floats, *, normal: bool) -> str:
    figures = [values.mean(), values.std(ddof=1)] if normal else np.percentile(values, [50, 25, 75])
    centre, *spread = (f"{figure:.0f}" if 100 <= abs(figure) < 1e7 else f"{figure:.3g}" for figure in figures)
    return f"{centre} ({' to '.join(spread)})"
