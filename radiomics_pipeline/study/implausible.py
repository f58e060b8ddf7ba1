"""The note on values that the models do not take as they stand."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from radiomics_pipeline.learn.limits import limits_of
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import Input, Values
from radiomics_pipeline.predictor.steps.limits import Limits
from radiomics_pipeline.runtime.phrases import abridged


def implausible_notes(
    inputs: Iterable[Input], given: Values, rows: Rows, ids: Sequence[str], limits: Limits | None = None
) -> Iterator[str]:
    """Yield a note on the clinical numbers in these rows that lie far from the others. `ids` names the rows.

    Without `limits`, the numbers are judged by each other.
    """
    typed = [item for item in inputs if item.name in given and not (item.radiomic or item.levels)]
    if not typed:
        return
    columns = {item.name: given[item.name][rows] for item in typed}
    limits = limits or limits_of(typed, np.column_stack(list(columns.values())))
    found = [
        f"{name} {columns[name][row]:,.10g} for {ids[row]} (median {np.nanmedian(columns[name]):,.4g})"
        for name, held in limits.changed(columns).items()
        for row in np.flatnonzero((held != columns[name]) & ~np.isnan(columns[name])).tolist()
    ]
    if found:
        yield (
            f"These values lie far from all others: {abridged(found, 10)}. The models count such a value as the most "
            "extreme that they trust or, if it is impossible, as missing. If one is a typing error, correct it."
        )
