"""The scan's cubic spline on a small sphere around each voxel of the region, as SciPy's map_coordinates gives it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.prepare.resampling import Patch, spline_support
from radiomics_pipeline.features.prepare.resegmentation import finite

_CHUNK_SAMPLES = 100_000  # these fit the processor's cache
_LAST_BIT_REACH = 64  # voxels over which a voxel's influence on the spline falls to 1e-37
_TIE = 1e-12  # as a share of the largest coefficient


def sphere_samples(patch: Patch, points: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
    """Some voxels at a time: their values, and those at `points` from them [voxels, points]. Beyond the patch is 0.

    Integer scans give whole numbers, as float64; float scans keep their type.
    """
    centres = finite(patch.values())
    dtype = patch.rescale(patch.voxels[:1, :1, :1]).dtype
    reach = math.ceil(np.abs(points).max()) + 2
    window = patch.surroundings(reach)
    coefficients = finite(_coefficients(patch, reach + _LAST_BIT_REACH, window))
    mirrored = np.pad(coefficients, reach, "reflect")
    tie = _TIE * np.abs(coefficients).max()
    corner = np.array([cut.start for cut in window])
    shifts = np.floor(points).astype(np.intp) - 1 + reach - corner
    weights = spline_support((points - np.floor(points)).ravel(), 4)[1].reshape(-1, 3, 4)
    places = np.argwhere(patch.inside) + [keep.start for keep in patch.box]
    last = np.array(patch.voxels.shape) - 1
    near_edge = ((places < reach) | (places > last - reach)).any(axis=1)
    count = max(_CHUNK_SAMPLES // len(points), 1)
    for chunk in (slice(first, first + count) for first in range(0, len(places), count)):
        samples = _sample(mirrored, np.ascontiguousarray(places[chunk]), shifts, weights)
        if dtype.kind == "f":
            doubtful = np.abs(samples - centres[chunk, None]) <= tie
        else:
            whole = np.rint(samples)
            doubtful = np.abs(samples - whole) >= 0.5 - tie
            samples = np.clip(whole, np.iinfo(dtype).min, np.iinfo(dtype).max, out=whole)
        # Rounding error decides a tie with the centre or between two whole numbers, so SciPy's arithmetic is asked.
        voxel, point = np.divmod(np.flatnonzero(doubtful), len(points))
        tied = places[chunk][voxel] + points[point] - corner
        samples[voxel, point] = ndimage.map_coordinates(coefficients, tied.T, dtype, prefilter=False)
        positions = places[chunk][near_edge[chunk], None] + points
        samples[near_edge[chunk]] *= ((positions >= 0) & (positions <= last)).all(axis=2)
        yield centres[chunk], samples.astype(centres.dtype, copy=False)


def _coefficients(patch: Patch, reach: int, window: tuple[slice, ...]) -> NDArray:
    """The spline's coefficients within `window`, from the voxels up to `reach` around the region's box."""
    seen = patch.surroundings(reach)
    image = patch.rescale(patch.voxels[seen]).astype(float)
    for axis, (keep, whole) in enumerate(zip(window, seen, strict=True)):
        ndimage.spline_filter1d(image, axis=axis, output=image, mode="mirror")
        image = image[(slice(None),) * axis + (slice(keep.start - whole.start, keep.stop - whole.start),)]
    return np.ascontiguousarray(image)


@kernel
def _sample(coefficients: NDArray, places: NDArray, shifts: NDArray, weights: NDArray) -> NDArray:
    """A point has the same weights at every voxel, so a run of voxels along x shares its sums over z and y."""
    samples = np.empty((len(places), len(shifts)))
    _, height, width = coefficients.shape
    flat, line = coefficients.ravel(), np.empty(width)
    row, plane = np.uint64(width), np.uint64(height * width)  # unsigned indices let the loops be vectorised
    first = 0
    while first < len(places):
        z, y, x = places[first, 0], places[first, 1], places[first, 2]
        length = 1
        for voxel in range(first + 1, len(places)):
            if places[voxel, 0] != z or places[voxel, 1] != y or places[voxel, 2] != x + length:
                break
            length += 1
        for point in range(len(shifts)):
            start = ((z + shifts[point, 0]) * height + y + shifts[point, 1]) * width + x + shifts[point, 2]
            z0, z1, z2, z3 = _four(weights, point, 0)
            y0, y1, y2, y3 = _four(weights, point, 1)
            x0, x1, x2, x3 = _four(weights, point, 2)
            for k in range(length + 3):
                at = np.uint64(start + k)
                line[k] = (
                    z0 * _along(flat, at, row, y0, y1, y2, y3)
                    + z1 * _along(flat, at + plane, row, y0, y1, y2, y3)
                    + z2 * _along(flat, at + plane + plane, row, y0, y1, y2, y3)
                    + z3 * _along(flat, at + plane + plane + plane, row, y0, y1, y2, y3)
                )
            for k in range(length):
                samples[np.uint64(first + k), point] = _along(line, np.uint64(k), np.uint64(1), x0, x1, x2, x3)
        first += length
    return samples


@kernel
def _four(weights: NDArray, point: int, axis: int) -> tuple[float, float, float, float]:
    return weights[point, axis, 0], weights[point, axis, 1], weights[point, axis, 2], weights[point, axis, 3]


@kernel
def _along(values: NDArray, at: int, step: int, w0: float, w1: float, w2: float, w3: float) -> float:
    second, third = at + step, at + step + step
    return w0 * values[at] + w1 * values[second] + w2 * values[third] + w3 * values[third + step]
