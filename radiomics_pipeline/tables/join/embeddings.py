"""Two networks' embeddings of the same patients, whose tables number their columns alike."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from radiomics_pipeline.predictor.origins import numbered_series
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import Table


def with_distinct_embeddings(tables: Sequence[Table], id_column: str | None) -> list[Table]:
    """Return the tables, with its file's name before the columns of each embedding that would pass for another.

    The column 0 of resnet.csv becomes resnet_0. Tables of different patients keep their names, and are stacked.
    """
    if len(tables) < 2:
        return list(tables)
    embeddings = {at: own for at, table in enumerate(tables) if (own := _embedding(table, id_column))}
    clashing: set[int] = set()
    for one, other in combinations(embeddings, 2):
        shared = [column for column in embeddings[one] if column in tables[other].cells]
        if shared and _differ_in_the_same_patients(tables[one], tables[other], shared, id_column):
            clashing |= {one, other}
    prefixes = {at: re.sub(r"\W+", "_", tables[at].stem) for at in sorted(clashing)}
    if not all(prefixes.values()) or len({prefix.casefold() for prefix in prefixes.values()}) < len(prefixes):
        names = " and ".join(tables[at].name for at in prefixes)
        raise InputError(
            f"{names} hold different embeddings of the same patients, in columns of the same names. "
            "Give each table's columns a prefix of its own, such as resnet_0 and vit_0."
        )
    return [_prefixed(t, prefixes[at], embeddings[at]) if at in prefixes else t for at, t in enumerate(tables)]


def _embedding(table: Table, id_column: str | None) -> list[str]:
    """The table's numbered columns, if it holds nothing else but the ID."""
    series = list(numbered_series(table.columns).values())
    alone = len(series) == 1 and len(table.columns) == len(series[0]) + 1 and table.id_column(id_column)
    return series[0] if alone else []


def _differ_in_the_same_patients(one: Table, other: Table, columns: list[str], id_column: str | None) -> bool:
    first, second = (
        dict(zip(table.ids(id_column, repeats=True), zip(*map(table.text, columns[:10]), strict=True), strict=True))
        for table in (one, other)
    )
    differing = sum(first[case] != second[case] for case in first.keys() & second.keys())
    return 2 * differing > min(len(first), len(second))


def _prefixed(table: Table, prefix: str, columns: list[str]) -> Table:
    names = {column: f"{prefix}_{column}" for column in columns}
    return replace(table, cells={names.get(column, column): cells for column, cells in table.cells.items()})
