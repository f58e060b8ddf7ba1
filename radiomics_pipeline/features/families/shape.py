"""Size and shape of a region, from its surface mesh and its principal axes."""

import math

import numpy as np
from numpy.typing import NDArray
from skimage.measure import marching_cubes

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.runtime.errors import InputError


def shape_features(inside: NDArray[np.bool_], spacing: tuple[float, ...]) -> tuple[float, ...]:
    """The 3D shape features of a mask [z, y, x], in the catalogue's order. `spacing` and all lengths are in mm."""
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
        *(volume / math.sqrt(math.pi * area**3), sphericity**3, 1 / sphericity),
    )


def shape_2d_features(inside: NDArray[np.bool_], spacing: tuple[float, ...], flat_axis: int) -> tuple[float, ...]:
    """Of a region one voxel thick. Its outline joins the midpoints between pixels inside and outside."""
    if inside.shape[flat_axis] > 1:
        raise InputError(
            f"shape2D needs a region in one plane, but this one is {inside.shape[flat_axis]} voxels thick along "
            f"{'zyx'[flat_axis]}. List the classes that you want under featureClass, with shape in place of shape2D, "
            "or check force2Ddimension."
        )
    plane = inside.squeeze(flat_axis)
    height, width = (step for axis, step in enumerate(spacing) if axis != flat_axis)
    cells, vertices, covariance = _survey(np.ascontiguousarray(plane))
    area, perimeter = _area_and_perimeter(cells.tolist(), height, width)
    sphericity = 2 * math.sqrt(math.pi * area) / perimeter
    diameter = _farthest(vertices[_hull_corners(vertices)] * (0, height / 2, width / 2), False)
    minor, major = _principal_lengths(covariance * np.outer((height, width), (height, width)))
    return (
        *(area, np.count_nonzero(inside) * height * width, perimeter, perimeter / area, sphericity, 1 / sphericity),
        *(diameter, major, minor, minor / major),
    )


@kernel
def _survey(plane: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The count of each of the 16 kinds of 2 x 2 cell, the outline's vertices, and the pixels' covariance.

    The vertices are (0, row, column) in half pixels, sorted.
    """
    padded = np.zeros((plane.shape[0] + 2, plane.shape[1] + 2), np.uint8)
    padded[1:-1, 1:-1] = plane
    cells, vertices = np.zeros(16, np.int64), []
    count = down = across = down_squared = across_squared = product = 0
    for y in range(len(padded) - 1):
        for x in range(padded.shape[1] - 1):
            cells[padded[y, x] + 2 * padded[y, x + 1] + 4 * padded[y + 1, x] + 8 * padded[y + 1, x + 1]] += 1
            if padded[y, x] != padded[y, x + 1]:
                vertices.append((0, 2 * y, 2 * x + 1))
            if padded[y, x]:
                count, down, across = count + 1, down + y, across + x
                down_squared, across_squared, product = down_squared + y * y, across_squared + x * x, product + y * x
        for x in range(padded.shape[1]):
            if padded[y, x] != padded[y + 1, x]:
                vertices.append((0, 2 * y + 1, 2 * x))
    covariance = np.empty((2, 2))
    covariance[0, 0], covariance[1, 1] = down_squared - down / count * down, across_squared - across / count * across
    covariance[0, 1] = covariance[1, 0] = product - down / count * across
    return cells, np.array(vertices), covariance / count


def _area_and_perimeter(cells: list[int], height: float, width: float) -> tuple[float, float]:
    """Marching squares, from the count of each kind of cell. Pixels that share only a corner stay apart."""
    one, two, three, four = (sum(n for kind, n in enumerate(cells) if kind.bit_count() == k) for k in (1, 2, 3, 4))
    level, upright = cells[0b0011] + cells[0b1100], cells[0b0101] + cells[0b1010]
    corners = one + 2 * (two - level - upright)
    area = (corners / 8 + (level + upright) / 2 + three * 7 / 8 + four) * height * width
    return area, (corners + three) * math.hypot(height, width) / 2 + level * width + upright * height


def _volume_and_area(vertices: NDArray, triangles: NDArray) -> tuple[float, float]:
    a, b, c = (vertices.take(corner, axis=0) for corner in triangles.T)
    normals = np.cross(b - a, c - a)
    return abs(np.einsum("ij,ij", a, normals)) / 6, np.sqrt(np.einsum("ij,ij->i", normals, normals)).sum() / 2


def _axis_lengths(inside: NDArray[np.bool_], spacing: tuple[float, ...]) -> NDArray:
    count = np.count_nonzero(inside)
    covariance = np.empty((3, 3))
    for a, b in ((0, 1), (1, 2), (2, 0)):  # from the region's shadow on each pair of axes
        shadow = inside.transpose(a, b, 3 - a - b).sum(axis=2) / count
        u, v = (np.arange(len(share)) - np.arange(len(share)) @ share for share in (shadow.sum(1), shadow.sum(0)))
        covariance[a, a] = shadow.sum(1) @ u**2 * spacing[a] ** 2
        covariance[a, b] = covariance[b, a] = u @ shadow @ v * spacing[a] * spacing[b]
    return _principal_lengths(covariance)


def _principal_lengths(covariance: NDArray) -> NDArray:
    """Four standard deviations along each principal axis, shortest first."""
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
