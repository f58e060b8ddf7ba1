"""Values that look mistyped: a lost decimal point, or 999 for unknown."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.learn.sample import Rows
from radiomics_pipeline.phrases import abridged
from radiomics_pipeline.predictor import Input, Values
from radiomics_pipeline.predictor.record import Floats

# How far beyond the middle 80% of a column a value must lie, in widths of that middle.
_WIDTHS = 3
_FEWEST = 20


def implausible_notes(inputs: Iterable[Input], given: Values, rows: Rows, ids: Sequence[str]) -> Iterator[str]:
    """Of the clinical numbers in these rows, which `ids` name."""
    columns = {i.name: given[i.name][rows] for i in inputs if i.name in given and not (i.radiomic or i.levels)}
    found = [
        f"{name} {values[row]:,.10g} for {ids[row]} (median {np.nanmedian(values):,.4g})"
        for name, values in columns.items()
        for row in _far_out(values)
    ]
    if found:
        yield (
            f"These values lie far from all others, and were used as they stand: {abridged(found, 10)}. "
            "If one is a typing error or a code for unknown, correct or empty it and run again."
        )


def _far_out(values: Floats) -> NDArray[np.intp]:
    """On a log scale too, where there is one: a tumour marker is rightly a thousand times its median."""
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST:
        return np.empty(0, np.intp)
    far = _beyond(values)
    if (known >= 0).all() and known.any():
        far &= _beyond(np.log(np.maximum(values, known[known > 0].min() / 2)))
    return np.flatnonzero(far)


def _beyond(values: Floats) -> NDArray[np.bool_]:
    low, high = np.nanquantile(values, [0.1, 0.9])
    return (high > low) & (np.maximum(low - values, values - high) > _WIDTHS * (high - low))
