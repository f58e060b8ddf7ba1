"""IDs and other labels that several rows share, and that may name a patient."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from os.path import normpath

import numpy as np

from radiomics_pipeline.cohort.repeats.cells import MOST_ROWS, NO_PAIRS, Pairs, Rows, neighbours_within
from radiomics_pipeline.tables.cells.values import typed_counts
from radiomics_pipeline.tables.headers.names import is_date, is_diagnostic, is_feature, is_identifying, spelling_key
from radiomics_pipeline.tables.join.joined import Joined
from radiomics_pipeline.tables.join.matching import SOURCE

_MADE_UP = re.compile(r"row[- ]\d+")
_PART = re.compile(r"\d+|[^\W\d_]+")
_MOST_PARTS = 6
# Dates and measurements are shared by strangers who are alike for that very reason.
_NO_LABEL = re.compile(r"-?\d*[.,]\d+(?:e-?\d+)?|\d{1,4}([-/.])\d\d?\1\d{1,4}(?:[ t].*)?|[(\[{].*")
IMAGE_HASH = re.compile(r"image(?:-original)?_?hash$", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    """One way in which rows may be marked as one patient's."""

    pairs: Pairs  # of rows with the same label, in the order of the labels
    shared: str  # what they share, to follow "they share"
    certain: bool = False  # no two patients have one scan
    personal: bool = False  # its header says that it tells who the patient is


def shared_labels(joined: Joined, rows: Rows, inputs: Collection[str]) -> Iterator[Label]:
    """Yield every label that marks small groups of these rows."""
    for column in joined.columns:
        if column not in inputs and column != SOURCE:
            yield from _column_label(joined, rows, column)
    ids = ["" if _MADE_UP.fullmatch(case) else case for case in joined.labels["ID"].iloc[rows]]
    if len(pairs := _pairs(ids)):
        yield Label(pairs, "their ID")
    parts = [[part.lstrip("0") or "0" for part in _PART.findall(case.casefold())] for case in ids]
    for length in range(min(max(map(len, parts)), _MOST_PARTS), 0, -1):
        for stem in (slice(length), slice(-length, None), slice(length - 1, length)):
            if len(pairs := _pairs([" ".join(own[stem]) for own in parts])):
                yield Label(pairs, "a part of their ID")


def _column_label(joined: Joined, rows: Rows, column: str) -> Iterator[Label]:
    scan = spelling_key(column) == "image" or bool(is_diagnostic(column) and IMAGE_HASH.search(column))
    if not scan and (is_feature(column) or is_diagnostic(column) or is_date(column)):
        return
    cells = np.full(len(joined.ids), "", dtype=object)
    for holder in joined.cells[column]:
        typed = holder.table.text(holder.column)
        known = typed_counts(typed)
        typed = [cell if cell in known else "" for cell in typed]
        if spelling_key(column) == "image":
            # Each table's paths start from its own folder. A bare word or number may be no path at all.
            folder = holder.table.folder.resolve()
            typed = [normpath(folder / cell) if re.search(r"[\\/]|\.[a-zA-Z]", cell) else cell for cell in typed]
            scan = scan and any(re.search(r"[\\/]", cell) for cell in typed)
        cells[holder.patients] = typed
    keys = {cell: spelling_key(cell) for cell in set(cells[rows]) - {""}}
    if not scan and 2 * sum(bool(_NO_LABEL.fullmatch(key)) for key in keys.values()) > len(keys):
        return
    if len(pairs := _pairs([keys.get(cell, "") for cell in cells[rows]])):
        yield Label(pairs, "one scan" if scan else f"a value of {column}", scan, is_identifying(column))


def _pairs(labels: Sequence[str]) -> Pairs:
    """Nothing, if the labels mark sites or kinds. One common value among them, such as "unknown", is passed over."""
    distinct = set(labels)
    if len(distinct) == len(labels):
        return NO_PAIRS
    # Shorter labels come first, so that numbers are in their natural order.
    places = {label: place for place, label in enumerate(sorted(sorted(distinct), key=len))}
    groups = np.array([places[label] for label in labels], dtype=np.intp)
    sizes = np.bincount(groups)
    small = sizes <= min(MOST_ROWS, len(labels) // 10)
    if "" in places:
        small[0], sizes[0] = False, 0
    pairs = neighbours_within(groups)
    if 2 * sizes[small].sum() < sizes.sum():
        return NO_PAIRS
    return np.asarray(pairs[small[groups[pairs[:, 0]]]])
