"""The volume and area of a marching-cubes mesh, from the count of each of the 256 kinds of cell.

A cell's corners are 2 x 2 x 2 voxels. Corner (z, y, x) is number 4z + 2y + x, and a cell's kind has that bit set if the
voxel is in the region. The mesh's vertices are the midpoints of the edges that have one end in the region.
"""

import math
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

Edge = tuple[int, int]  # the corner inside, and the corner outside

_CORNERS = np.array(list(product((0, 1), repeat=3)))
# Each face's corners, in the same sense when it is seen from outside the cell.
_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
# An outline that is not flat can be cut into triangles in several ways, which differ in area, and no rule says which
# one the classic marching cubes takes. For each kind, this gives its place among `_triangulations`.
_CUTS = (
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 3,
    0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 2, 0, 0, 1, 0, 0, 2, 1, 2, 0, 0, 0, 3, 0, 41, 41, 0,
    0, 0, 0, 0, 0, 3, 0, 2, 0, 0, 0, 0, 0, 0, 2, 3, 0, 2, 0, 0, 0, 0, 0, 0, 0, 2, 0, 41, 2, 2, 13, 0,
    0, 0, 0, 2, 0, 3, 0, 41, 0, 0, 0, 0, 0, 0, 23, 7, 0, 0, 2, 2, 2, 3, 0, 0, 0, 0, 20, 7, 23, 7, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 23, 3, 20, 0, 7,
    0, 0, 3, 0, 0, 0, 3, 20, 1, 1, 0, 1, 2, 0, 3, 0, 2, 2, 0, 0, 2, 23, 0, 7, 2, 13, 2, 0, 18, 0, 7, 0,
    0, 0, 0, 0, 2, 2, 2, 23, 3, 3, 0, 13, 0, 0, 1, 0, 3, 0, 3, 20, 0, 0, 0, 0, 2, 28, 28, 0, 3, 0, 3, 0,
    2, 2, 2, 28, 0, 18, 18, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0,
)  # fmt: skip


def count_cells(padded: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The number of cells of each kind [256] in a mask with an empty border. Empty cells are not counted."""
    kinds = padded.ravel().view(np.uint8)
    for weight, step in zip((2, 4, 16), padded.strides[::-1], strict=True):
        ahead = kinds[step:] * np.uint8(weight)
        kinds = np.add(ahead, kinds[:-step], out=ahead)
    full = np.count_nonzero(kinds == 255)
    cells = np.bincount(kinds[kinds + np.uint8(1) > 1], minlength=256)  # 255 + 1 wraps to 0
    cells[255] = full
    return cells


def volume_and_area(cells: NDArray, spacing: tuple[float, ...]) -> tuple[float, float]:
    """In mm³ and mm², from the number of cells of each kind [256] and the spacing [z, y, x]."""
    volumes, kinds, squared_normals = _table()
    voxel = math.prod(spacing)
    areas = np.sqrt(squared_normals @ [(voxel / step) ** 2 for step in spacing]) / 2
    return float(cells @ volumes) * voxel, float(cells[kinds] @ areas)


@cache
def _table() -> tuple[NDArray, NDArray, NDArray]:
    """In a cell of side 1: each kind's volume inside the mesh; and each triangle's kind and squared normal."""
    found = [(kind, triangle) for kind in range(256) for triangle in _triangles(kind)]
    kinds = np.array([kind for kind, _ in found])
    vertices = _CORNERS[np.array([triangle for _, triangle in found])].mean(axis=2)
    normals = np.cross(vertices[:, 1] - vertices[:, 0], vertices[:, 2] - vertices[:, 0])
    # By Gauss's theorem a volume is the flux of z through its surface: the triangles, and part of the face z = 1.
    flux = np.bincount(kinds, vertices[:, :, 0].sum(axis=1) * normals[:, 0], 256) / 6
    return flux + [covered_share(kind >> 4) for kind in range(256)], kinds, normals**2


def covered_share(square: int) -> float:
    """How much of a square lies in the region, from a bit for each corner. Opposite corners stay apart."""
    return 1 / 4 if square in (0b0110, 0b1001) else (0, 1 / 8, 1 / 2, 7 / 8, 1)[square.bit_count()]


def _triangles(kind: int) -> list[tuple[Edge, ...]]:
    triangles = []
    for outline in _outlines(kind):
        cut = _CUTS[kind] if len(outline) > 4 else 0
        triangles += [tuple(outline[k] for k in triangle) for triangle in _triangulations(0, len(outline) - 1)[cut]]
    return triangles


def _outlines(kind: int) -> list[list[Edge]]:
    """The closed paths along which the mesh meets a cell's faces. On a face, opposite corners stay apart."""
    following: dict[Edge, Edge] = {}
    for face in _FACES:
        inside = [kind >> corner & 1 for corner in face]
        for last in range(4):
            if inside[last] and not inside[last - 3]:
                first = last
                while inside[first - 1]:
                    first -= 1
                following[face[first], face[first - 1]] = face[last], face[last - 3]
    outlines = []
    while following:
        outline = [min(following)]
        while (edge := following.pop(outline[-1])) != outline[0]:
            outline.append(edge)
        outlines.append(outline)
    return outlines


@cache
def _triangulations(first: int, last: int) -> list[list[tuple[int, int, int]]]:
    """Every way to cut the polygon with the vertices from `first` to `last` into triangles."""
    if last - first < 2:
        return [[]]
    return [
        [*before, (first, apex, last), *after]
        for apex in range(first + 1, last)
        for before, after in product(_triangulations(first, apex), _triangulations(apex, last))
    ]
