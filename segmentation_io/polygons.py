"""Which pixel centres lie within polygons. Vertices are [row, column], in pixels."""

import numpy as np
from numpy.typing import NDArray

from segmentation_io.grid import Vector

ON_CENTRE_PIXELS = 0.02


def fill(polygons: list[Vector], shape: tuple[int, int]) -> NDArray[np.bool_]:
    """Even-odd fill, so that a polygon within another is a hole. A centre on an edge goes to one side only."""
    start, end = _edges([np.round(polygon, 6) for polygon in polygons])
    downward = (start[:, 0] < end[:, 0])[:, None]  # a keyhole's two edges must cross each row at the very same place
    top, bottom = np.where(downward, start, end), np.where(downward, end, start)
    first = np.ceil(top[:, 0]).astype(int)
    edge, offset = _runs(np.ceil(bottom[:, 0]).astype(int) - first)
    rows, top, run = first[edge] + offset, top[edge], (bottom - top)[edge]
    columns = np.ceil(top[:, 1] + (rows - top[:, 0]) * run[:, 1] / run[:, 0]).astype(int)
    crossings = np.zeros((shape[0], shape[1] + 1), bool)
    np.logical_xor.at(crossings, (rows, columns), True)
    return np.logical_xor.accumulate(crossings, axis=1)[:, :-1]


def is_traced(polygons: list[Vector]) -> bool:
    """Whether the polygons step from centre to centre, as outlines traced through a mask's border pixels do."""
    start, end = _edges(polygons)
    moves = np.abs(np.rint(end) - np.rint(start))
    straight = (moves.min(axis=1) == 0) | (moves[:, 0] == moves[:, 1])
    return bool(np.abs(start - np.rint(start)).max() < ON_CENTRE_PIXELS and straight.all())


def fill_traced(polygons: list[Vector], shape: tuple[int, int]) -> NDArray[np.bool_]:
    """The fill together with the border pixels that the outlines run through."""
    polygons = [np.rint(polygon) for polygon in polygons]
    inside = fill(polygons, shape)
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
