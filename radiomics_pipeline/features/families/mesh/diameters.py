"""The largest distances between the vertices of a region's mesh or outline."""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel

ACROSS_PLANES = -1  # in place of an axis: any two points count
_FEW = 300  # points, all of whose pairs take less time than leaving some out


def diameters(vertices: NDArray, spacing: tuple[float, ...]) -> list[float]:
    """The largest distance in mm between vertices: of any two, then of two that share z, y and x.

    `vertices` [3, points] are sorted, and in half voxels, so that the hulls are exact. Only corners of a convex hull
    can be farthest apart, and a corner in space is one in each of its three planes.
    """
    points = vertices.T * np.multiply(spacing, 0.5)
    narrow = vertices.astype(np.min_scalar_type(vertices.max()))  # which NumPy sorts by counting
    planes_as_corner = np.zeros(len(points), np.uint8)
    in_plane = []
    for axis in range(3):
        corners = hull_corners(vertices, narrow[axis].argsort(kind="stable"), axis)
        planes_as_corner[corners] += 1
        in_plane.append(farthest(points.take(corners, axis=0), axis))
    return [farthest(_outermost(points.compress(planes_as_corner == 3, axis=0)), ACROSS_PLANES), *in_plane]


def _outermost(points: NDArray) -> NDArray:
    """Without the points [points, 3] that lie too near the middle to be one end of the largest distance."""
    if len(points) <= _FEW:
        return points
    radii = np.linalg.norm(points - (points.min(axis=0) + points.max(axis=0)) / 2, axis=1)
    outermost = radii.argmax()
    reached = np.linalg.norm(points - points[outermost], axis=1).max()
    return points[radii + radii[outermost] >= reached * (1 - 1e-9)]


@kernel
def hull_corners(vertices: NDArray, order: NDArray, axis: int) -> NDArray:
    """Those of `order` that are corners of their plane's convex hull, by Andrew's monotone chain.

    `order` sorts the vertices [3, points] by `axis`, which numbers the planes, and then by the other two.
    """
    planes, rows, columns = vertices[axis], vertices[1 if axis == 0 else 0], vertices[1 if axis == 2 else 2]
    is_corner, chain = np.zeros(len(order), np.uint16), np.empty(len(order), np.uint32)
    for side in (1, -1):
        length = 0
        for k in range(len(order)):
            c = np.uint32(order[k])
            if 0 <= k - side < len(order):
                outer = np.uint32(order[np.uint32(k - side)])
                if rows[outer] == rows[c] and planes[outer] == planes[c]:
                    continue  # only a row's end can be a corner
            while length >= 2:
                a, b = chain[np.uint32(length - 2)], chain[np.uint32(length - 1)]
                turn = (rows[b] - rows[a]) * (columns[c] - columns[a]) - (columns[b] - columns[a]) * (rows[c] - rows[a])
                if planes[a] != planes[c] or side * turn > 0:
                    break
                length -= 1
            chain[np.uint32(length)] = c
            length += 1
        for k in range(length):
            is_corner[chain[k]] = 1
    corners, count = np.empty(len(order), np.int64), 0
    for vertex in order:
        corners[count] = vertex
        count += int(is_corner[vertex])
    return corners[:count]


@kernel
def farthest(points: NDArray, axis: int) -> float:
    """The largest distance between points [points, 3] that share their place on `axis`, by which they are sorted."""
    largest, first = 0.0, 0
    for a in range(len(points)):
        if axis != ACROSS_PLANES and points[a, axis] != points[first, axis]:
            first = a
        z, y, x = points[a, 0], points[a, 1], points[a, 2]
        for k in range(first, a):
            b = np.uint64(k)
            largest = max(largest, (z - points[b, 0]) ** 2 + (y - points[b, 1]) ** 2 + (x - points[b, 2]) ** 2)
    return math.sqrt(largest)
