"""Which pixel centres lie within polygons. Vertices are [row, column], in pixels."""

import numpy as np
from numpy.typing import NDArray

from segmentation_io.geometry.grid import Vector

ON_CENTRE_PIXELS = 0.02


def winding(polygons: list[Vector], shape: tuple[int, int]) -> NDArray[np.int32]:
    """How many times the polygons go around each centre, with a sign. A centre on an edge goes to one side only."""
    start, end = _edges([np.round(polygon, 6) for polygon in polygons])
    downward = (start[:, 0] < end[:, 0])[:, None]  # a keyhole's two edges must cross each row at the very same place
    top, bottom = np.where(downward, start, end), np.where(downward, end, start)
    first = np.ceil(top[:, 0]).astype(int)
    edge, offset = _runs(np.ceil(bottom[:, 0]).astype(int) - first)
    rows, top, run = first[edge] + offset, top[edge], (bottom - top)[edge]
    columns = np.ceil(top[:, 1] + (rows - top[:, 0]) * run[:, 1] / run[:, 0]).astype(int)
    crossings = np.zeros((shape[0], shape[1] + 1), np.int32)
    np.add.at(crossings, (rows, columns), np.where(downward[edge, 0], 1, -1).astype(np.int32))
    return np.cumsum(crossings, axis=1, dtype=np.int32)[:, :-1]


def turned_positive(polygon: Vector) -> Vector:
    """The polygon, run in the direction that gives its inside a positive winding number."""
    rows, columns = (polygon - polygon[0]).T
    return polygon if rows[:-1] @ columns[1:] >= rows[1:] @ columns[:-1] else polygon[::-1]


def has_keyhole(polygon: Vector) -> bool:
    """Whether the polygon runs along one of its edges in both directions, as on the way to a hole and back."""
    start, end = (map(tuple, points.tolist()) for points in _edges([np.round(polygon, 2)]))
    edges = set(zip(start, end, strict=True))
    return any(one != other and (other, one) in edges for one, other in edges)


def is_traced(polygons: list[Vector]) -> bool:
    """Whether the polygons step from centre to centre, as outlines traced through a mask's border pixels do."""
    start, end = _edges(polygons)
    moves = np.abs(np.rint(end) - np.rint(start))
    straight = (moves.min(axis=1) == 0) | (moves[:, 0] == moves[:, 1])
    return bool(np.abs(start - np.rint(start)).max() < ON_CENTRE_PIXELS and straight.all())


def add_borders(inside: NDArray[np.bool_], polygons: list[Vector]) -> NDArray[np.bool_]:
    """Add to `inside` the pixels that traced outlines, with whole numbers for vertices, run through."""
    start, end = _edges(polygons)
    edge, offset = _runs(np.abs(end - start).max(axis=1).astype(int) + 1)
    inside[tuple((start[edge] + np.sign(end - start)[edge] * offset[:, None]).astype(int).T)] = True
    return inside


def _edges(polygons: list[Vector]) -> tuple[Vector, Vector]:
    return np.concatenate(polygons), np.concatenate([np.roll(polygon, -1, axis=0) for polygon in polygons])


def _runs(lengths: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each place in runs of these lengths, its run and its offset within that."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]
