"""How each column's values are spread, in a form that can be shown without identifying anybody."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.cohort.predictors import Predictors
from radiomics_pipeline.cohort.roles import Role
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.categories import natural_key
from radiomics_pipeline.tables.cells.table import as_text
from radiomics_pipeline.tables.columns import kinds
from radiomics_pipeline.tables.join.joined import Disagreement, Joined

NUMBERS, CATEGORIES, IDS, UNREADABLE = "numbers", "categories", "IDs", "unreadable"
_BINS, _FEW_NUMBERS = 16, 12


@dataclass(frozen=True)
class Distribution:
    """One column's values over the patients. Of names, dates, IDs and free text, only the gaps are counted."""

    holds: str  # numbers, categories, or what else it holds, such as "dates"
    gaps: int  # patients without a value
    counts: tuple[int, ...] = ()  # patients at each level or, without levels, in equal bins across the span
    levels: tuple[str, ...] = ()  # the categories, or the numbers if they are few
    span: tuple[float, float] | None = None  # the lowest and the highest number


def distributions(joined: Joined, predictors: Predictors, *, dates: Collection[str] = ()) -> dict[str, Distribution]:
    """Return the distribution of each of the tables' columns. Those of `dates` hold dates, whatever they look like."""
    found = {column: _distribution(joined, predictors, column) for column in joined.columns}
    return found | {column: Distribution(kinds.DATES, found[column].gaps) for column in dates if column in found}


def _distribution(joined: Joined, predictors: Predictors, column: str) -> Distribution:
    role, read = predictors.roles[column], predictors.columns
    if role.role is Role.FEATURE and column in read.cells:
        return _of_values(read.inputs[column], read.cells[column])
    try:
        # The cells are judged afresh, since a role such as "ignored" or "the outcome" does not say that they are dates.
        item = IDS if role.role is Role.ID else kinds.describe(joined, column)
        if isinstance(item, str):
            return Distribution(item, _empty_cells(joined, column))
        if column in read.cells:
            return _of_values(read.inputs[column], read.cells[column])
        if item.levels or len(set(filter(None, joined.typed(column)))) <= _FEW_NUMBERS:
            with suppress(Disagreement):
                return _of_text(joined.text(column), item)
        return _of_values(item, joined.read(column, item).values)
    except InputError:
        return Distribution(UNREADABLE, _empty_cells(joined, column))


def _of_values(item: Input, values: Floats) -> Distribution:
    known = values[~np.isnan(values)]
    gaps = len(values) - len(known)
    if item.levels:
        counts = np.bincount(known.astype(int), minlength=len(item.levels))
        return Distribution(CATEGORIES, gaps, tuple(counts.tolist()), item.levels)
    if not len(known := known[np.isfinite(known)]):
        return Distribution(kinds.EMPTY, gaps)
    low, high = float(known.min()), float(known.max())
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) <= _FEW_NUMBERS:
        return Distribution(NUMBERS, gaps, tuple(counts.tolist()), tuple(map(as_text, distinct.tolist())), (low, high))
    # Unlike np.histogram, this copes with numbers that differ only in their last digits.
    bins = np.minimum(((known - low) / (high - low) * _BINS).astype(int), _BINS - 1)
    return Distribution(NUMBERS, gaps, tuple(np.bincount(bins, minlength=_BINS).tolist()), span=(low, high))


def _of_text(cells: list[str], item: Input) -> Distribution:
    """A column that is no predictor may be the outcome, whose values are named as they are typed."""
    counts = Counter(filter(None, cells))
    order = {level: place for place, level in enumerate(item.levels)}
    levels = sorted(counts, key=lambda level: (order.get(level, len(order)), natural_key(level)))
    holds = CATEGORIES if item.levels else NUMBERS
    return Distribution(holds, cells.count(""), tuple(counts[level] for level in levels), tuple(levels))


def _empty_cells(joined: Joined, column: str) -> int:
    filled = {
        patient
        for holder in joined.cells[column]
        for patient, cell in zip(holder.patients.tolist(), holder.table.text(holder.column), strict=True)
        if cell
    }
    return len(joined.ids) - len(filled)
