"""What kind of input a column is, or why it is none."""

import re
from collections import Counter

import numpy as np

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import ColumnType
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.categories import band_ranks, find_levels, level_key
from radiomics_pipeline.tables.cells.numbers import plain_numbers
from radiomics_pipeline.tables.cells.values import parse_cell, typed_counts
from radiomics_pipeline.tables.headers.analytes import analyte_of
from radiomics_pipeline.tables.headers.names import (
    is_date,
    is_feature,
    is_identifying,
    is_label,
    is_remark,
    split_header,
)
from radiomics_pipeline.tables.headers.privacy import looks_like_names
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only
from radiomics_pipeline.tables.join.joined import Joined

MOST_LEVELS = 20
IDENTIFYING, LABELS, DATES, PATHS, TEXT, EMPTY = "identifies patients", "labels", "dates", "paths", "free text", "empty"
NAMES = "may be names"
_MOST_BANDS, _MOST_WORDS_IN_A_LEVEL = 10, 8
# With fewer values than this, a measurement can look like a numbering by chance.
_FEWEST_FOR_A_PATTERN = 20

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?:\d{4}[-/.年]\d\d?(?:[-/.月]\d\d?日?|月)|(?:19|20)\d\d[-/]\d\d?|\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)"
    rf"|(?:\d\d?[-. ]*)?{_MONTH}[-., ]*(?:\d\d?,? )?\d{{2,4}}|\d\d?:\d\d(?::\d\d)?)(?:[ T,].*)?",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(rf"\d\d?[-. ]+{_MONTH}|\d\d?月\d\d?日", re.IGNORECASE)
_BAND = re.compile(r"[\d.]+ ?(?:[-–~] ?[\d.]+|\+)")
_PATH = re.compile(
    r"[a-z]:[\\/].*|[\\/].+[\\/].+|.+\.(?:nii|gz|nrrd|mh[ad]|dcm|png|jpe?g|pdf|xlsx?|csv)", re.IGNORECASE
)


def describe(joined: Joined, column: str, declared: ColumnType | None = None) -> Input | str:
    """Return the input that the column holds, or what it holds instead. `declared` is the recipe's word on it."""
    if declared is not None:
        return _as_declared(joined, column, declared)
    labels = (holder.table.descriptions.get(holder.column) for holder in joined.cells[column])
    if reason := next(filter(None, map(excluded_by_name, [column, *filter(None, labels)])), None):
        return reason
    if (values := numbers_in(joined, column)) is not None:
        return _why_not_measured(joined, column, values) or Input(name=column)
    item = _from_text(joined, column)
    if (
        isinstance(item, Input)
        and item.kind == "categorical"
        and looks_like_names(full_header(joined, column), item.levels)
    ):
        return NAMES
    return item


def describe_named(joined: Joined, column: str) -> Input:
    """Return the input in a column that the user names as a predictor, whatever its header or its cells suggest."""
    item = Input(name=column) if numbers_in(joined, column) is not None else _from_text(joined, column)
    if isinstance(item, str):
        raise InputError(
            f"{joined.name}: --predictors names {column}, which holds neither numbers nor up to {MOST_LEVELS} "
            f"categories ({item}). Turn it into one of those, or leave it out."
        )
    return item


def full_header(joined: Joined, column: str) -> str:
    """Return the column's name, with the title above it and its label where a file has those."""
    table, own = joined.cells[column][0].table, joined.cells[column][0].column
    return " ".join(filter(None, [table.groups.get(own), column, table.descriptions.get(own)]))


def numbers_in(joined: Joined, column: str) -> Floats | None:
    """Return the cells of every row, if all are bare numbers or gaps."""
    plain = [plain_numbers(holder.table, holder.column) for holder in joined.cells[column]]
    return None if any(values is None for values in plain) else np.concatenate(plain)  # type: ignore[arg-type]


def excluded_by_name(column: str) -> str | None:
    """Return what the header says that a column holds, such as names or dates, if that rules it out as a predictor."""
    if is_feature(column):  # one of the GLCM's is called Id
        return None
    if says_only(column, "person", "number") and mentions(column, "person"):
        return NAMES
    found = {IDENTIFYING: is_identifying(column), LABELS: is_label(column), DATES: is_date(column)}
    return next((holds for holds, fits in found.items() if fits), TEXT if is_remark(column) else None)


def _why_not_measured(joined: Joined, column: str, values: Floats) -> str | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return EMPTY
    if len(known) < _FEWEST_FOR_A_PATTERN or (known != known.round()).any():
        return None
    if known.min() > 19000100 and known.max() < 21001232 and (known % 100 <= 31).all():
        return DATES
    distinct, repeats = np.unique(known, return_counts=True)
    if len(distinct) < _FEWEST_FOR_A_PATTERN or split_header(column)[1]:
        return None
    unique = len(distinct) >= 0.95 * min(len(known), len(joined.ids))
    running = (unique or np.ptp(repeats) == 0) and np.ptp(distinct) == len(distinct) - 1
    if running or says_only(column, "patient"):
        return LABELS
    # Unlike counts of cells, record numbers are not round.
    if analyte_of(column) or (distinct % 10 == 0).mean() >= 0.5:
        return None
    lengths = {len(digits) for cell in joined.typed(column) if (digits := cell.removesuffix(".0")).isdigit()}
    if unique and len(lengths) == 1 and min(lengths) >= 6:
        return IDENTIFYING
    # Shorter ones are spread evenly between their ends, where a measurement gathers about its middle.
    even = np.ptp(np.quantile(distinct, [0.25, 0.75])) > 0.4 * np.ptp(distinct)
    measures = mentions(column, "clinical", "shape feature", "feature word", "amount")
    return IDENTIFYING if even and np.median(distinct) >= 10_000 and not measures else None


def _from_text(joined: Joined, column: str) -> Input | str:
    cells = joined.typed(column)
    counts = typed_counts(cells)
    if not counts:
        return EMPTY
    dates = [cell for cell in counts if _DATE.fullmatch(cell) or _DAY_AND_MONTH.fullmatch(cell)]
    _refuse_bands_made_dates(joined, column, counts, dates)
    numeric = [count for cell, count in counts.items() if parse_cell(cell)]
    # Whatever stands among numbers is refused when it is read. Scores such as 1+, and bands, are the exceptions.
    scored = band_ranks(map(level_key, counts)) or (any(c.endswith("+") for c in counts) and find_levels(cells)[1])
    if not scored and (2 * sum(numeric) >= counts.total() or len(numeric) > max(len(counts) / 2, 5)):
        return Input(name=column)
    # Even one date among categories would be printed as a level.
    if dates and not scored and not all(map(_BAND.fullmatch, dates)):
        return DATES
    if 2 * sum(count for cell, count in counts.items() if _PATH.fullmatch(cell)) > counts.total():
        return PATHS
    levels, ordered = find_levels(cells)
    stated = joined.cells[column][0].table.orders.get(joined.cells[column][0].column, ())
    if not ordered and set(levels) <= set(stated):
        levels, ordered = tuple(level for level in stated if level in levels), True
    mostly_unique = 2 * len(levels) > min(counts.total(), len(joined.ids)) and len(levels) > 1
    if not ordered and (len(levels) > MOST_LEVELS or mostly_unique):
        return TEXT
    if any(len(level.split()) > _MOST_WORDS_IN_A_LEVEL and counts[level] == 1 for level in levels):
        return TEXT
    return Input(name=column, kind="ordered" if ordered else "categorical", levels=levels)


def _refuse_bands_made_dates(joined: Joined, column: str, counts: Counter[str], dates: list[str]) -> None:
    """A spreadsheet turns the band 1-2 into the 2nd of January. Real dates do not repeat as categories do."""
    made = [cell for cell in dates if not _BAND.fullmatch(cell)]
    others = [cell for cell in counts if cell not in made]
    few = len(counts) <= _MOST_BANDS and 3 * len(counts) <= counts.total()
    if made and others and few and all(_BAND.fullmatch(cell) or parse_cell(cell) for cell in others):
        holder = next(holder for holder in joined.cells[column] if made[0] in holder.table.text(holder.column))
        place = holder.table.where(holder.table.text(holder.column).index(made[0]), holder.column)
        raise InputError(
            f'{place}: "{made[0]}" is a date among values such as "{others[-1]}". A spreadsheet turns a band such as '
            "1-2 into a date. Format the column as text and type those bands again, or leave it out with --ignore."
        )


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
