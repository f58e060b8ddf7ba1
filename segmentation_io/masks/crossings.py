"""What the contours on one slice enclose, where they may lie within or cross one another and themselves."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Vector
from segmentation_io.masks import polygons

# Shares of the smaller of two contours that lies within the larger. Between the two, either may have been meant.
MAX_UNION_SHARE = 0.75
MIN_HOLE_SHARE = 0.95
# A pen that overshoots its starting point goes twice around a sliver, which IBSI's reference mask leaves out.
MAX_SLIVER_PIXELS, MAX_SLIVER_SHARE = 2, 0.01
REMEDY = "Correct the contours, or export the structure as a label map."


def enclosed(contours: list[Vector], shape: tuple[int, int], *, traced: bool = False) -> NDArray[np.bool_]:
    """The pixel centres within contours. One within another is a hole, and those that cross are united."""
    turns = polygons.winding([polygons.turned_positive(contour) for contour in contours], shape)
    if turns.min() >= 0 and turns.max() <= 1:
        return turns == 1
    areas = sorted((_Area(contour) for contour in contours), key=lambda area: -area.size)
    areas = [area for area in areas if area.size]
    for larger, smaller in combinations(areas, 2):
        if _is_hole(smaller, larger, traced=traced):
            smaller.parents.append(larger)
            smaller.depth = max(smaller.depth, larger.depth + 1)
    inside = np.zeros(shape, bool)
    for area in reversed(areas):  # islands are cut from holes before holes are cut from their surroundings
        for parent in area.parents:
            if parent.depth == area.depth - 1:
                ours, theirs = area.shared_box(parent)
                parent.inside[theirs] &= ~area.inside[ours]
        if not area.parents:
            inside[tuple(map(slice, area.low, area.high, strict=True))] |= area.inside
    return inside


class _Area:
    """What one contour encloses, within its own box."""

    def __init__(self, contour: Vector) -> None:
        self.low = np.floor(contour.min(axis=0)).astype(int)
        self.high = np.ceil(contour.max(axis=0)).astype(int) + 1
        self.inside = _within(contour - self.low, tuple(self.high - self.low))
        self.size = np.count_nonzero(self.inside)
        self.parents: list[_Area] = []  # those that it lies within
        self.depth = 0

    def shared_box(self, other: _Area) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """Where the two boxes overlap, as an index into each."""
        low = np.maximum(self.low, other.low)
        high = np.maximum(np.minimum(self.high, other.high), low)
        ours, theirs = (tuple(map(slice, low - area.low, high - area.low, strict=True)) for area in (self, other))
        return ours, theirs


def _within(contour: Vector, shape: tuple[int, int]) -> NDArray[np.bool_]:
    turns = np.abs(polygons.winding([contour], shape))
    twice = np.count_nonzero(turns > 1)
    if twice > max(MAX_SLIVER_PIXELS, MAX_SLIVER_SHARE * np.count_nonzero(turns)) and not polygons.has_keyhole(contour):
        raise ScanError(f"has a contour that crosses itself in a loop, which may or may not be a hole. {REMEDY}")
    return turns % 2 == 1


def _is_hole(smaller: _Area, larger: _Area, *, traced: bool) -> bool:
    if (smaller.low >= larger.high).any() or (larger.low >= smaller.high).any():
        return False
    ours, theirs = smaller.shared_box(larger)
    common = np.count_nonzero(smaller.inside[ours] & larger.inside[theirs])
    if common == smaller.size:
        # Equal areas are one contour listed twice, or the two sides of a traced ring that is one pixel thick.
        return bool(common < larger.size or traced)
    if common <= MAX_UNION_SHARE * smaller.size:
        return False
    if common >= MIN_HOLE_SHARE * smaller.size and common <= MAX_UNION_SHARE * larger.size:
        return True
    raise ScanError(
        "has two contours that cross on a slice, one mostly within the other, so it may or may not be a hole. " + REMEDY
    )
