"""Values to grey levels, counted from 1."""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.parameters.settings import MAX_GREY_LEVELS
from radiomics_pipeline.runtime.errors import InputError


def bin_edges(lowest: np.floating, highest: np.floating, width: float) -> NDArray[np.float64]:
    """Edges from the multiple of `width` at or below `lowest`, worked out in the image's own precision."""
    if (float(highest) - float(lowest)) / width > MAX_GREY_LEVELS:
        raise InputError(
            f"the region's values run from {lowest:.6g} to {highest:.6g}, which at a bin width of {width:g} makes over "
            f"{MAX_GREY_LEVELS:,} grey levels. Check that the scan is in Hounsfield units, or raise binWidth."
        )
    if not highest + width > highest or not lowest - width < lowest:
        raise InputError(
            f"the region's values, near {lowest:.6g}, are too large to tell bins of width {width:g} apart. "
            "Check that the scan is in Hounsfield units, or raise binWidth."
        )
    return np.arange(lowest - lowest % width, highest + 2 * width, width).astype(float)


def counted_bin_edges(lowest: np.floating, highest: np.floating, count: int) -> NDArray[np.float64]:
    """`count` equal bins from `lowest` to `highest`, in the image's own precision. A flat region is in the middle."""
    try:
        return np.histogram_bin_edges(np.array([lowest, highest]), count).astype(float)
    except ValueError as error:
        raise InputError(
            f"the region's values, near {lowest:.6g}, differ by rounding error alone and cannot fill {count} bins. "
            "Check the mask, or use binWidth in place of binCount."
        ) from error


def binned(
    values: NDArray, lowest: np.floating, highest: np.floating, count: int | None, width: float
) -> tuple[NDArray, NDArray]:
    """The `grey_levels` of values from `lowest` to `highest`: in `count` bins if that is given, or else by `width`."""
    edges = counted_bin_edges(lowest, highest, count) if count else bin_edges(lowest, highest, width)
    return grey_levels(values.astype(float, copy=False), edges)


@kernel
def grey_levels(values: NDArray, edges: NDArray) -> tuple[NDArray, NDArray]:
    """Each value's level, and the number of values at each level from 0 to the highest that occurs."""
    levels, histogram = np.empty(len(values), np.int16), np.zeros(len(edges) + 1, np.int64)
    lowest, last = edges[0], len(edges) - 1
    per_unit = last / (edges[-1] - lowest)
    for k in range(len(values)):
        value = values[k]
        level = min(max(int((value - lowest) * per_unit) + 1, 1), last)
        # The estimate can be one out beside an edge. The last bin includes its upper edge.
        if value >= edges[np.uint64(level)] and level < last:
            level += 1
        elif value < edges[np.uint64(level - 1)] and level > 1:
            level -= 1
        levels[k] = level
        histogram[np.uint64(level)] += 1
    top = last
    while top > 1 and histogram[top] == 0:
        top -= 1
    return levels, histogram[: top + 1]
