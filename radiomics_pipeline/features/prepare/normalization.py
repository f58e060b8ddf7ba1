"""Values as standard deviations from the whole scan's mean."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.runtime.errors import InputError

Rescale = Callable[[NDArray], NDArray]  # voxel by voxel, and never reversing the order of two values


def normalizer(scan: NDArray, parameters: Parameters) -> Rescale:
    """A function that normalises any part of `scan`, with ITK's arithmetic."""
    mean, deviation = _mean_and_deviation(scan)
    limit, scale = parameters.setting("removeOutliers"), parameters.setting("normalizeScale")

    def normalize(voxels: NDArray) -> NDArray:
        values = np.subtract(voxels, mean, dtype=float)
        values *= 1 / deviation
        if limit is not None:
            np.clip(values, -limit, limit, out=values)
        values *= scale
        return values

    return normalize


def _mean_and_deviation(scan: NDArray) -> tuple[float, float]:
    planes = (plane.astype(float).ravel() for plane in scan)
    total, squares = np.sum([(plane.sum(), plane @ plane) for plane in planes], axis=0)
    if not math.isfinite(squares):
        raise InputError(
            "the scan holds NaN or infinite values, and normalize uses every voxel. "
            "Export the scan again with a number in every voxel."
        )
    spread = squares - total * total / scan.size
    if spread <= 1e-14 * squares:
        raise InputError("the scan has one value throughout, so it cannot be normalised. Check the Image column.")
    return total / scan.size, math.sqrt(spread / (scan.size - 1))
