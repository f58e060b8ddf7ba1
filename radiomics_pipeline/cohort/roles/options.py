"""What the user says of the columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from radiomics_pipeline.tables.headers.lookup import ColumnLookup
from radiomics_pipeline.tables.headers.names import spelling_key


@dataclass(frozen=True)
class ColumnOptions:
    """The command line's options of the same names."""

    outcome: str  # empty if `inspect` is given none
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    radiomics: Sequence[str] = ()
    ignore: Sequence[str] = ()
    split: str | None = None
    patient: str | None = None
    site: str | None = None
    missing: Sequence[str] = ()
    predictors: Sequence[str] = ()
    folds: object = None  # a column, a splitter, or pairs of row numbers


def matching(table: ColumnLookup, patterns: Sequence[str], option: str) -> set[str]:
    """Return the columns that these names or globs stand for. Each must stand for one at least."""
    columns: set[str] = set()
    for pattern in patterns:
        matches = [column for column in table.columns if fits(column, pattern)] if is_glob(table, pattern) else []
        remedy = f"Give {option} a column's name or a pattern that fits one."
        columns.update(matches or [table.require(pattern, remedy, option=option.removeprefix("--"))])
    return columns


def is_glob(table: ColumnLookup, pattern: str) -> bool:
    """Tell whether the pattern is a glob, and not a column's name. A header may hold * or brackets itself."""
    return pattern not in table.cells and bool(set(pattern) & set("*?["))


def fits(column: str, pattern: str) -> bool:
    """Tell whether a column has this name or matches it as a glob, comparing both by `spelling_key`."""
    return spelling_key(column) == spelling_key(pattern) or fnmatchcase(spelling_key(column), spelling_key(pattern))
