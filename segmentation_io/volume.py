"""A scan and its regions on one grid. Arrays, shapes, indices and spacings all run [z, y, x]."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Index = tuple[int, int, int]
Spacing = tuple[float, float, float]


@dataclass(frozen=True)
class Volume:
    """The part of a scan that surrounds its regions."""

    voxels: NDArray[np.integer] | NDArray[np.floating]
    start: Index  # where voxels[0, 0, 0] lies in the whole scan
    scan_shape: Index
    spacing: Spacing  # mm
    # The axes that run superior, posterior and left, and whether each runs backwards. Only a scan as stored differs.
    lps_order: Index = (0, 1, 2)
    lps_flipped: tuple[bool, ...] = (False, False, False)


@dataclass(frozen=True)
class Region:
    """A mask cropped to its bounding box."""

    inside: NDArray[np.bool_]
    start: Index  # where inside[0, 0, 0] lies in the whole scan
    name: str | None = None  # of the structure or label, as `read_case` found it in the mask


def bounding_box(mask: NDArray[np.bool_]) -> tuple[slice, ...]:
    """Of a mask that is not empty."""
    footprint = np.asarray(mask.any(axis=0))
    used = map(np.flatnonzero, (mask.any(axis=(1, 2)), footprint.any(axis=1), footprint.any(axis=0)))
    return tuple(slice(int(indices[0]), int(indices[-1]) + 1) for indices in used)


def as_index(values: ArrayLike) -> Index:
    """Three whole numbers [z, y, x] as Python's own integers."""
    z, y, x = (int(value) for value in np.asarray(values))
    return z, y, x


def tight_region(inside: NDArray[np.bool_], start: tuple[int, ...]) -> Region | None:
    """The region cropped to its bounding box, or None if it is empty."""
    if not inside.any():
        return None
    box = bounding_box(inside)
    return Region(inside[box].copy(), as_index(np.add(start, [part.start for part in box])))


def joined(pieces: list[Region]) -> Region:
    """One region of pieces that do not overlap."""
    low = np.min([piece.start for piece in pieces], axis=0)
    high = np.max([np.add(piece.start, piece.inside.shape) for piece in pieces], axis=0)
    inside = np.zeros(high - low, bool)
    for piece in pieces:
        (z, y, x), (depth, height, width) = piece.start - low, piece.inside.shape
        inside[z : z + depth, y : y + height, x : x + width] = piece.inside
    return Region(inside, as_index(low))
