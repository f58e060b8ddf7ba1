"""The largest distances between the vertices of a region's mesh or outline."""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel


def diameters(vertices: NDArray, spacing: tuple[float, ...]) -> list[float]:
    """The largest distance in mm between vertices: of any two, then of two that share z, y and x.

    `vertices` [3, points] are sorted, and in half voxels, so that the hulls are exact. Only corners of a convex hull
    can be farthest apart, and a corner in space is one in each of its three planes.
    """
    half = np.array(spacing)[:, None] / 2
    narrow = vertices.astype(np.min_scalar_type(vertices.max()))  # which NumPy sorts by counting
    planes_as_corner = np.zeros(vertices.shape[1], np.uint8)
    in_plane = []
    for axes in ([0, 1, 2], [1, 0, 2], [2, 0, 1]):
        order = narrow[axes[0]].argsort(kind="stable")
        corners = order[hull_corners(*(vertices[axis].take(order) for axis in axes))]
        planes_as_corner[corners] += 1
        in_plane.append(farthest(*(vertices.take(corners, axis=1) * half)[axes], True))
    return [farthest(*_outermost(vertices.compress(planes_as_corner == 3, axis=1) * half), False), *in_plane]


def _outermost(points: NDArray) -> NDArray:
    """Without the points [3, points] that lie too near the middle to be one end of the largest distance."""

    def distances(origin: NDArray) -> NDArray:
        return np.sqrt(np.square(points - origin[:, None]).sum(axis=0))

    radii = distances((points.min(axis=1) + points.max(axis=1)) / 2)
    outermost = radii.argmax()
    reached = distances(points[:, outermost]).max()
    return points.compress(radii + radii[outermost] >= reached * (1 - 1e-9), axis=1)


@kernel
def hull_corners(planes: NDArray, rows: NDArray, columns: NDArray) -> NDArray:
    """Which of the sorted points are corners of their plane's convex hull, by Andrew's monotone chain."""
    is_corner, chain = np.zeros(len(rows), np.bool_), np.empty(len(rows), np.uint64)
    for side in (1, -1):
        length = 0
        for k in range(len(rows)):
            outer = k - side
            if 0 <= outer < len(rows) and rows[outer] == rows[k] and planes[outer] == planes[k]:
                continue  # only a row's end can be a corner
            while length >= 2 and planes[chain[length - 2]] == planes[k]:
                a, b = chain[length - 2], chain[length - 1]
                turn = (rows[b] - rows[a]) * (columns[k] - columns[a]) - (columns[b] - columns[a]) * (rows[k] - rows[a])
                if side * turn > 0:
                    break
                length -= 1
            chain[length] = k
            length += 1
        for k in range(length):
            is_corner[chain[k]] = True
    return is_corner


@kernel
def farthest(planes: NDArray, rows: NDArray, columns: NDArray, within_planes: bool) -> float:
    """The largest distance between points; `within_planes` pairs only those of one plane, and needs them sorted."""
    largest = 0.0
    for a in range(len(planes)):
        for b in range(a):
            other = np.uint64(a - 1 - b)
            across = planes[a] - planes[other]
            if within_planes and across != 0:
                break
            largest = max(largest, across**2 + (rows[a] - rows[other]) ** 2 + (columns[a] - columns[other]) ** 2)
    return math.sqrt(largest)
