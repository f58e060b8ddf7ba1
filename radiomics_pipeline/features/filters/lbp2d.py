"""Local binary patterns within planes (Ojala et al., 2002): which points on a circle are as bright as its centre.

A point often ties with the centre, and the last bit then decides. So this follows scikit-image's arithmetic, in which
that bit depends on the voxel's place in the patch.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.prepare.resampling import Patch
from radiomics_pipeline.features.prepare.resegmentation import finite

_CHUNK_SAMPLES = 100_000  # these fit the processor's cache


def lbp_2d(patch: Patch, *, radius: float, samples: int, method: str, flat_axis: int, as_2d: bool) -> NDArray:
    """The values inside the region. `radius` is in voxels; beyond the patch all is 0."""
    reach = [0 if axis == flat_axis else math.ceil(radius) + 1 for axis in range(3)]
    window = patch.surroundings(reach)
    voxels = patch.rescale(patch.voxels[window])
    image = np.pad(voxels.astype(float), [(side, side) for side in reach])
    corner = np.array([cut.start for cut in window]) - reach
    places = np.argwhere(patch.inside) + [keep.start for keep in patch.box]

    angles = 2 * np.pi * np.arange(samples) / samples
    circle = np.round([-radius * np.sin(angles), radius * np.cos(angles)], 5)
    row_axis, column_axis = ((1, 2), (0, 2), (1, 0))[flat_axis]
    steps = np.array([image[0].size, image.shape[2], 1])
    (rows, downs), (columns, rights) = (
        _neighbours(offsets, patch.box[axis].stop, steps[axis])
        for offsets, axis in zip(circle, (row_axis, column_axis), strict=True)
    )
    values = []
    for chunk in np.array_split(places, len(places) * samples // _CHUNK_SAMPLES + 1):
        centres = (chunk - corner) @ steps
        at_row, at_column = chunk[:, row_axis].copy(), chunk[:, column_axis].copy()
        points = finite(_sample_circles(image.ravel(), centres, at_row, rows, downs, at_column, columns, rights))
        values.append(_describe(points, finite(image.ravel()[centres]), method))
    found = np.concatenate(values)
    if as_2d:
        return found.astype(float)
    # PyRadiomics writes the result into a 3D scan's own array, which drops an integer scan's fractions. There a large
    # code or variance also overflows, and here it does not.
    return found.astype(voxels.dtype) if voxels.dtype.kind == "f" else np.trunc(found)


def _neighbours(offsets: NDArray, length: int, step: int) -> tuple[NDArray[np.intp], NDArray]:
    """For each index on an axis and each point: the steps to the voxels either side, and the second's weight."""
    index = np.arange(length)[:, None]
    below, above = np.floor(index + offsets), np.ceil(index + offsets)
    return (np.stack([below - index, above - index], axis=2) * step).astype(np.intp), index + offsets - below


@kernel
def _sample_circles(
    image: NDArray,
    centres: NDArray,
    at_row: NDArray,
    rows: NDArray,
    downs: NDArray,
    at_column: NDArray,
    columns: NDArray,
    rights: NDArray,
) -> NDArray:
    """[points, voxels], by bilinear interpolation in the flattened image."""
    points = np.empty((downs.shape[1], len(centres)))
    for voxel in range(len(centres)):
        row, column = at_row[voxel], at_column[voxel]
        for point in range(len(points)):
            above, below = centres[voxel] + rows[row, point, 0], centres[voxel] + rows[row, point, 1]
            left, right = columns[column, point, 0], columns[column, point, 1]
            down, across = downs[row, point], rights[column, point]
            top = (1 - across) * image[above + left] + across * image[above + right]
            bottom = (1 - across) * image[below + left] + across * image[below + right]
            points[point, voxel] = (1 - down) * top + down * bottom
    return points


def _describe(points: NDArray, centres: NDArray, method: str) -> NDArray:
    """One number for each circle of `points` [points, voxels]."""
    count = len(points)
    if method == "var":
        total, squares = sum(points[1:], points[0]), sum(points[1:] ** 2, points[0] ** 2)
        return (squares - total * total / count) / count
    bright = points >= centres
    if method == "uniform":
        changes = (bright[1:] != bright[:-1]).sum(axis=0, dtype=np.int16)
        return np.where(changes <= 2, bright.sum(axis=0, dtype=np.int16), count + 1)
    code = turned = 2 ** np.arange(count) @ bright
    if method == "ror":
        for _ in range(count - 1):
            turned = (turned >> 1) | ((turned & 1) << (count - 1))
            code = np.minimum(code, turned)
    return code
