"""What kind of input a column is, or why it is none."""

import re
from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import ColumnType
from radiomics_pipeline.tables.analytes import analyte_of
from radiomics_pipeline.tables.categories import band_ranks, find_levels, level_key
from radiomics_pipeline.tables.joining import Joined
from radiomics_pipeline.tables.names import is_date, is_feature, is_identifying, is_label, is_remark, split_header
from radiomics_pipeline.tables.numbers import plain_numbers
from radiomics_pipeline.tables.values import parse_cell, typed_counts

MOST_LEVELS = 20
IDENTIFYING, LABELS, DATES, PATHS, TEXT, EMPTY = "identifies patients", "labels", "dates", "paths", "free text", "empty"
# With fewer values than this, a measurement can look like a numbering by chance.
_FEWEST_FOR_A_PATTERN = 20

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?:\d{4}[-/.年]\d\d?(?:[-/.月]\d\d?日?|月)|(?:19|20)\d\d[-/]\d\d?|\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)"
    rf"|(?:\d\d?[-. ]*)?{_MONTH}[-., ]*(?:\d\d?,? )?\d{{2,4}}|\d\d?:\d\d(?::\d\d)?)(?:[ T,].*)?",
    re.IGNORECASE,
)
_PATH = re.compile(
    r"[a-z]:[\\/].*|[\\/].+[\\/].+|.+\.(?:nii|gz|nrrd|mh[ad]|dcm|png|jpe?g|pdf|xlsx?|csv)", re.IGNORECASE
)


def describe(joined: Joined, column: str, declared: ColumnType | None = None) -> Input | str:
    """The input that the column holds, or what it holds instead. `declared` is the recipe's word on it."""
    if declared is not None:
        return _as_declared(joined, column, declared)
    if reason := excluded_by_name(column):
        return reason
    plain = [plain_numbers(holder.table, holder.column) for holder in joined.cells[column]]
    if all(values is not None for values in plain):
        return _why_not_measured(joined, column, np.concatenate(plain)) or Input(name=column)  # type: ignore[arg-type]
    return _from_text(column, joined.typed(column), len(joined.ids))


def excluded_by_name(column: str) -> str | None:
    if is_feature(column):  # one of the GLCM's is called Id
        return None
    tests = {IDENTIFYING: is_identifying, LABELS: is_label, DATES: is_date, TEXT: is_remark}
    return next((reason for reason, test in tests.items() if test(column)), None)


def _why_not_measured(joined: Joined, column: str, values: Floats) -> str | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return EMPTY
    if len(known) < _FEWEST_FOR_A_PATTERN or (known != known.round()).any():
        return None
    if known.min() > 19000100 and known.max() < 21001232 and (known % 100 <= 31).all():
        return DATES
    distinct = np.unique(known)
    if len(distinct) < 0.95 * min(len(known), len(joined.ids)) or split_header(column)[1]:
        return None
    if np.ptp(distinct) == len(distinct) - 1:
        return LABELS
    if analyte_of(column):
        return None
    # Record numbers are all of one length, and unlike cell counts they are not round.
    lengths = {len(digits) for cell in joined.typed(column) if (digits := cell.removesuffix(".0")).isdigit()}
    return IDENTIFYING if len(lengths) == 1 and min(lengths) >= 6 and (distinct % 10 == 0).mean() < 0.5 else None


def _from_text(column: str, cells: Sequence[str], patients: int) -> Input | str:
    counts = typed_counts(cells)
    if not counts:
        return EMPTY
    numeric = [count for cell, count in counts.items() if parse_cell(cell)]
    # Whatever stands among numbers is refused when it is read. Scores such as 1+, and bands, are the exceptions.
    scored = band_ranks(map(level_key, counts)) or (any(c.endswith("+") for c in counts) and find_levels(cells)[1])
    if not scored and (2 * sum(numeric) >= counts.total() or len(numeric) > max(len(counts) / 2, 5)):
        return Input(name=column)
    for pattern, reason in [(_DATE, DATES), (_PATH, PATHS)]:
        if 2 * sum(count for cell, count in counts.items() if pattern.fullmatch(cell)) > counts.total():
            return reason
    levels, ordered = find_levels(cells)
    mostly_unique = 2 * len(levels) > min(counts.total(), patients) and len(levels) > 1
    if not ordered and (len(levels) > MOST_LEVELS or mostly_unique):
        return TEXT
    return Input(name=column, kind="ordered" if ordered else "categorical", levels=levels)


def _as_declared(joined: Joined, column: str, declared: ColumnType) -> Input | str:
    if declared == "continuous":
        return Input(name=column)
    if not isinstance(declared, str):
        return Input(name=column, kind="ordered", levels=declared)
    levels, ordered = find_levels(joined.typed(column))
    if declared == "ordered" and not ordered and not all(level.isdigit() for level in levels):
        raise InputError(
            f"The recipe calls {column} ordered, but the order of {', '.join(levels[:8])} is not known. "
            "List the levels there instead, lowest first."
        )
    return Input(name=column, kind=declared, levels=levels) if levels else EMPTY
