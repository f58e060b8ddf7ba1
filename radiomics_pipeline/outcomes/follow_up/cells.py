"""From the rows of a follow-up column to its patients. No message quotes a cell, which may be a date."""

from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.join.joined import ColumnSource, Joined

# Two tables may round one time differently.
_AGREEMENT = 1e-6


def by_patient(joined: Joined, column: str, parts: Sequence[Floats]) -> Floats:
    """Return one value for each patient, given those of each table's rows. Rows that disagree are refused."""
    patients = np.concatenate([source.patients for source in joined.cells[column]])
    values = np.concatenate(parts)
    low, high = np.full((2, len(joined.ids)), np.nan)
    np.fmin.at(low, patients, values)
    np.fmax.at(high, patients, values)
    if len(differing := np.flatnonzero(high - low > _AGREEMENT * np.abs(high))):
        raise InputError(
            f"{joined.ids[differing[0]]}: the rows of this patient differ in {column}. Correct one of them.",
            option="time",
        )
    return high


def refusal(joined: Joined, source: ColumnSource, row: int, finding: str) -> InputError:
    """Return the error for one cell, which names its patient and its place."""
    place = source.table.where(row, source.column)
    return InputError(f"{joined.ids[source.patients[row]]} ({place}): {finding}", option="time")
