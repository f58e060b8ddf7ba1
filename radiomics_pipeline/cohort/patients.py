"""Which rows are one patient's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor import Input, Values
from radiomics_pipeline.tables.joining import Joined
from radiomics_pipeline.tables.matching import SOURCE
from radiomics_pipeline.tables.names import numbers_patients


@dataclass(frozen=True)
class Patients:
    groups: NDArray[np.intp]  # the rows of one patient share a number
    notes: list[str]


def find_patients(
    joined: Joined, rows: NDArray[np.intp], inputs: Sequence[Input], values: Values, marks: list[str] | None
) -> Patients:
    """For these `rows` of the tables. `values` hold every row, and `marks` are the cells of --patient in `rows`."""
    groups = np.unique(marks or [joined.ids[row] for row in rows], return_inverse=True)[1]
    labels, notes = joined.labels.iloc[rows], []
    if SOURCE in labels and (shared := int((labels[SOURCE].groupby(groups).nunique() > 1).sum())):
        notes.append(
            f"{shared:,} values of --patient occur in several tables, and each was taken for one patient. If each "
            "table numbers its own patients, give them a prefix."
        )
    return Patients(groups, notes)


def refuse_unmarked_repeats(joined: Joined, ignored: Collection[str] = ()) -> None:
    """Rows of one patient on both sides of a split would make any model look good."""
    for column in filter(numbers_patients, set(joined.columns) - set(ignored)):
        for holder in joined.cells[column]:
            pairs = {pair for pair in zip(holder.table.text(holder.column), holder.patients, strict=True) if pair[0]}
            if len({cell for cell, _ in pairs}) < len(pairs):
                raise InputError(
                    f"{holder.table.name}: by the column {column}, some patients have several rows. Keep those "
                    f'together with --patient "{column}", or average them: --id "{column}", and '
                    "`tables: {repeated: average}` in a recipe."
                )
