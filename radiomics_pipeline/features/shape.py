"""Size and shape of a region, from its surface mesh and its principal axes."""

import math

import numpy as np
from numpy.typing import NDArray
from skimage.measure import marching_cubes

from radiomics_pipeline.features.kernels import kernel


def shape_features(inside: NDArray[np.bool_], spacing: tuple[float, ...]) -> tuple[float, ...]:
    padded = np.zeros(np.add(inside.shape, 2), np.float32)
    padded[1:-1, 1:-1, 1:-1] = inside
    vertices, triangles, _, _ = marching_cubes(padded, 0.5, method="lorensen")
    volume, area = _volume_and_area(vertices * np.array(spacing), triangles)
    sphericity = (36 * math.pi * volume**2) ** (1 / 3) / area
    voxel_volume = np.count_nonzero(inside) * math.prod(spacing)
    least, minor, major = _axis_lengths(inside, spacing)
    return (
        *(volume, voxel_volume, area, area / volume, sphericity),
        *_diameters(vertices, spacing),
        *(major, minor, least, minor / major, least / major),
    )


def _volume_and_area(vertices: NDArray, triangles: NDArray) -> tuple[float, float]:
    a, b, c = (vertices.take(corner, axis=0) for corner in triangles.T)
    normals = np.cross(b - a, c - a)
    return abs(np.einsum("ij,ij", a, normals)) / 6, np.sqrt(np.einsum("ij,ij->i", normals, normals)).sum() / 2


def _axis_lengths(inside: NDArray[np.bool_], spacing: tuple[float, ...]) -> NDArray:
    """Four standard deviations along each principal axis, shortest first."""
    count = np.count_nonzero(inside)
    covariance = np.empty((3, 3))
    for a, b in ((0, 1), (1, 2), (2, 0)):  # from the region's shadow on each pair of axes
        shadow = inside.transpose(a, b, 3 - a - b).sum(axis=2) / count
        u, v = (np.arange(len(share)) - np.arange(len(share)) @ share for share in (shadow.sum(1), shadow.sum(0)))
        covariance[a, a] = shadow.sum(1) @ u**2 * spacing[a] ** 2
        covariance[a, b] = covariance[b, a] = u @ shadow @ v * spacing[a] * spacing[b]
    variances = np.linalg.eigvalsh(covariance)
    return 4 * np.sqrt(np.where(variances > 1e-14 * variances[-1], variances, 0))  # a flat region has no depth


def _diameters(vertices: NDArray, spacing: tuple[float, ...]) -> list[float]:
    """The largest distance between vertices: of any two, then of two that share z, y and x.

    Only corners of a convex hull can be farthest apart, and a corner in space is one in each of its three planes.
    """
    points = np.rint(2 * vertices).astype(np.int64)  # in half voxels, so that the hulls are exact
    half = np.array(spacing) / 2
    span = points.max() + 1
    planes_as_corner = np.zeros(len(points), np.int64)
    in_plane = []
    for axes in ([0, 1, 2], [1, 0, 2], [2, 0, 1]):
        turned = points.take(axes, axis=1)
        order = np.argsort(turned @ (span * span, span, 1))
        corners = order[_hull_corners(turned.take(order, axis=0))]
        planes_as_corner[corners] += 1
        in_plane.append(_farthest(turned[corners] * half[axes], True))
    return [_farthest(points[planes_as_corner == 3] * half, False), *in_plane]


@kernel
def _hull_corners(points: NDArray) -> NDArray:
    """Which of the sorted points are corners of their plane's convex hull, by Andrew's monotone chain."""
    is_corner, chain = np.zeros(len(points), np.bool_), np.empty(len(points), np.int64)
    for side in (1, -1):
        length = 0
        for k in range(len(points)):
            while length >= 2 and points[chain[length - 2], 0] == points[k, 0]:
                a, b = chain[length - 2], chain[length - 1]
                turn = (points[b, 1] - points[a, 1]) * (points[k, 2] - points[a, 2])
                turn -= (points[b, 2] - points[a, 2]) * (points[k, 1] - points[a, 1])
                if side * turn > 0:
                    break
                length -= 1
            chain[length] = k
            length += 1
        for k in range(length):
            is_corner[chain[k]] = True
    return is_corner


@kernel
def _farthest(points: NDArray, within_planes: bool) -> float:
    """The largest distance; `within_planes` pairs only points that share the first coordinate, sorted by it."""
    largest = 0.0
    for a in range(len(points)):
        for b in range(a + 1, len(points)):
            across = points[a, 0] - points[b, 0]
            if within_planes and across != 0:
                break
            largest = max(largest, across**2 + (points[a, 1] - points[b, 1]) ** 2 + (points[a, 2] - points[b, 2]) ** 2)
    return math.sqrt(largest)
