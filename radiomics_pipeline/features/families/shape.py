"""Size and shape of a region, from its surface mesh and its principal axes."""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.mesh.cells import count_cells, covered_share, volume_and_area
from radiomics_pipeline.features.families.mesh.diameters import diameters, farthest, hull_corners
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.runtime.errors import InputError


def shape_features(inside: NDArray[np.bool_], spacing: tuple[float, ...]) -> tuple[float, ...]:
    """The 3D shape features of a mask [z, y, x], in the catalogue's order. `spacing` and all lengths are in mm."""
    padded = np.zeros([side + 2 for side in inside.shape], bool)
    padded[1:-1, 1:-1, 1:-1] = inside
    volume, area = volume_and_area(count_cells(padded), spacing)
    vertices = _vertices(padded)
    sphericity = (36 * math.pi * volume**2) ** (1 / 3) / area
    voxel_volume = np.count_nonzero(inside) * math.prod(spacing)
    least, minor, major = _axis_lengths(vertices, spacing)
    return (
        *(volume, voxel_volume, area, area / volume, sphericity),
        *diameters(vertices, spacing),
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
    corners = hull_corners(np.ascontiguousarray(vertices.T), np.arange(len(vertices)), 0)
    diameter = farthest(vertices[corners] * (0, height / 2, width / 2), 0)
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
    one, two, three = (sum(n for kind, n in enumerate(cells) if kind.bit_count() == k) for k in (1, 2, 3))
    level, upright = cells[0b0011] + cells[0b1100], cells[0b0101] + cells[0b1010]
    corners = one + 2 * (two - level - upright)
    area = sum(n * covered_share(kind) for kind, n in enumerate(cells)) * height * width
    return area, (corners + three) * math.hypot(height, width) / 2 + level * width + upright * height


def _vertices(padded: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The midpoints [3, points] between voxels inside and outside, in half voxels, sorted by z, then y, then x."""
    flat, (_, height, width) = padded.ravel(), padded.shape
    firsts = [(flat[step:] != flat[:-step]).nonzero()[0] for step in padded.strides]
    first = np.concatenate(firsts)
    row = first // width
    # These are places on a grid of half voxels, which is twice as long on each axis.
    place = 2 * first + 2 * width * row + 4 * height * width * (row // height)
    place += np.array([4 * height * width, 2 * width, 1]).repeat([len(along) for along in firsts])
    place.sort(kind="stable")  # which merges the three sorted lists
    row = place // (2 * width)
    plane = row // (2 * height)
    return np.array([plane, row - 2 * height * plane, place - 2 * width * row])


def _axis_lengths(vertices: NDArray, spacing: tuple[float, ...]) -> NDArray:
    """From the region's runs along x, each of which starts and ends at a vertex."""
    ends = vertices.compress(vertices[2] & 1 == 1, axis=1)
    lengths = (ends[2, 1::2] - ends[2, ::2]) / 2
    middles, shares = (ends[:, ::2] + ends[:, 1::2]) / 4, lengths / lengths.sum()
    middles -= (middles @ shares)[:, None]
    covariance = middles * shares @ middles.T
    covariance[2, 2] += shares @ (lengths**2 - 1) / 12  # the variance within a run
    return _principal_lengths(covariance * np.outer(spacing, spacing))


def _principal_lengths(covariance: NDArray) -> NDArray:
    """Four standard deviations along each principal axis, shortest first."""
    variances = np.linalg.eigvalsh(covariance)
    return 4 * np.sqrt(np.where(variances > 1e-14 * variances[-1], variances, 0))  # a flat region has no depth
