"""Parallel slices at their true positions, and the rectangular grid that holds them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Box, Grid, Vector
from segmentation_io.volume import Region, joined

ON_LATTICE = 0.1  # voxels; positions are often rounded to 0.1 mm
GAP_RATIO = 1.5  # a step this much longer than those on both sides means that slices are missing
NEIGHBOURS = 5
FLOAT32_POSITION_MM = 2e-4  # the error in the distance between two positions that were held as float32
SPLINE_REACH = 16  # pixels beyond which a cubic spline feels nothing


def normal_of(steps: Vector) -> Vector:
    """The unit vector at right angles to a slice, from the steps to its next row and its next column."""
    normal = np.cross(steps[1], steps[0])
    return normal / (np.linalg.norm(normal) or 1)


@dataclass(frozen=True)
class Stack:
    """Parallel slices, with where each lies in the rectangular grid that holds them all."""

    grid: Grid
    places: Vector  # where each slice's first pixel lies in the grid, in voxels [z, y, x]; z rises
    shape: tuple[int, int]  # of one slice
    missing: NDArray[np.bool_]  # for each slice of the grid, whether it lies in a gap
    nominal_step: float  # mm; what the scanner was set to, as far as rounded positions tell

    @classmethod
    def of(cls, positions: Vector, steps: Vector, shape: tuple[int, int], thickness: float = 1) -> Stack:
        """From each slice's first pixel, in order, and the moves to the next row and the next column."""
        normal = normal_of(steps)
        if (positions[-1] - positions[0]) @ normal < 0:
            normal = -normal
        pixel = Grid.from_header((*shape[::-1], 1), [*steps[::-1], normal], positions[0])
        if pixel.is_sheared:
            raise ScanError(f"has slices {pixel.skew:.1f} degrees off square. Resample it to a rectangular grid.")
        places = (positions - positions[0]) @ np.linalg.inv(pixel.steps)
        heights = places[:, 0].copy()
        step, places[:, 0], is_gap = _lattice(heights) if len(places) > 1 else (thickness, 0, np.zeros(0, bool))
        nominal_step = _nominal(step, heights, places[:, 0])
        if np.abs(places[:, 1:] - np.rint(places[:, 1:])).max() < ON_LATTICE:
            places[:, 1:] = np.rint(places[:, 1:])
        low = np.array([np.ceil(places[0, 0] - 1e-6), *np.floor(places[:, 1:].min(axis=0))])
        high = np.array([np.floor(places[-1, 0] + 1e-6), *np.ceil(places[:, 1:].max(axis=0)) + shape - 1])
        moves = np.array([normal * step, *steps])
        origin = positions[0] + (low - places[0]) @ moves
        spacing = np.round(np.linalg.norm(moves, axis=1), 12)
        grid = Grid.from_header((high - low + 1)[::-1], moves[::-1], origin, spacing=spacing[::-1])
        places -= low
        missing = np.zeros(grid.shape[0], bool)
        for gap in np.flatnonzero(is_gap):
            missing[int(places[gap, 0] + ON_LATTICE) + 1 : int(np.ceil(places[gap + 1, 0] - ON_LATTICE))] = True
        return cls(grid, places, shape, missing, nominal_step)

    @property
    def heights(self) -> Vector:
        """Where each slice lies along the grid's first axis, in voxels."""
        return self.places[:, 0]

    @property
    def is_tilted(self) -> bool:
        """Whether the slices are shifted sideways against one another."""
        return bool(self.places[:, 1:].any())

    @property
    def is_regular(self) -> bool:
        """Whether the slices are the grid's own, so that nothing has to be interpolated."""
        return not self.is_tilted and np.array_equal(self.heights, np.arange(self.grid.shape[0]))

    @property
    def nearest_slices(self) -> NDArray[np.intp]:
        """For each slice of the grid, the nearest acquired one."""
        return np.searchsorted((self.heights[1:] + self.heights[:-1]) / 2, np.arange(self.grid.shape[0]), "right")

    @property
    def notes(self) -> list[str]:
        """Sentences on any tilt, uneven spacing or gap that had to be corrected."""
        notes = []
        if self.is_tilted:
            rise, *drift = (self.places[-1] - self.places[0]) * self.grid.spacing
            tilt = np.degrees(np.arctan2(np.hypot(*drift), rise))
            notes.append(f"The slices are tilted by {tilt:.1f} degrees, and were shifted to their true positions.")
        if self.missing.any():
            notes.append(f"Missing slices away from the region were interpolated: {self.missing.sum()}.")
        if not np.array_equal(self.heights, np.flatnonzero(~self.missing)):
            notes.append(f"The slices are unevenly spaced, and were interpolated to {self.grid.spacing[0]:.3g} mm.")
        return notes

    def flattened(self) -> list[Grid]:
        """The grids of viewers that spread the slices evenly and ignore tilt, starting from either end."""
        if self.is_regular:
            return []
        ends = self.grid.origin + self.places[[0, -1]] @ self.grid.steps
        count = len(self.places)
        step = float(np.linalg.norm(ends[1] - ends[0])) / (count - 1)
        steps = np.array([self.grid.directions[0] * step, *self.grid.steps[1:]])
        spacing = (step, *self.grid.spacing[1:])
        return [Grid((count, *self.shape), steps, at, spacing) for at in (ends[0], ends[1] - (count - 1) * steps[0])]

    def carry(self, region: Region) -> Region | None:
        """A region that is indexed by acquired slice, on the grid."""
        pieces = []
        for z, number in enumerate(self.nearest_slices):
            if 0 <= (index := number - region.start[0]) < len(region.inside) and region.inside[index].any():
                y, x = np.floor(self.places[number, 1:] + 0.5).astype(int) + region.start[1:]
                pieces.append(Region(region.inside[index][None], (z, y, x)))
        return joined(pieces) if pieces else None

    def require_acquired(self, region: Region) -> None:
        """Refuse a region that meets a gap, or the corners that a tilted scan leaves empty."""
        used = np.flatnonzero(region.inside.any(axis=(1, 2))) + region.start[0]
        for z in np.flatnonzero(self.missing):
            if np.abs(used - z).min() <= 1:
                after = int(np.searchsorted(self.heights, z))
                below, above = (self.grid.origin + self.places[after - 1 : after + 1] @ self.grid.steps)[:, 2]
                width = (self.heights[after] - self.heights[after - 1]) * self.grid.spacing[0]
                raise ScanError(
                    f"has a gap of {width:.3g} mm at the region, from z = {below:.1f} to {above:.1f} mm: slices are "
                    "missing or damaged. Export the whole series again."
                )
        for z, number in zip(used, self.nearest_slices[used], strict=True) if self.is_tilted else ():
            pixels = np.argwhere(region.inside[z - region.start[0]]) + region.start[1:] - self.places[number, 1:]
            if (beyond := np.maximum(-pixels, pixels + 1 - self.shape).max()) > 1:
                raise ScanError(
                    f"ends {beyond * self.grid.spacing[1]:.1f} mm short of the mask, which lies partly outside its "
                    "tilted slices. Check that the mask was drawn on this scan."
                )

    def source_box(self, box: Box) -> Box:
        """The acquired slices, rows and columns from which a box of the grid is made."""
        first = max(int(np.searchsorted(self.heights, box[0].start, "right")) - 1, 0)
        stop = min(int(np.searchsorted(self.heights, box[0].stop - 1)) + 1, len(self.places))
        shifts = self.places[first:stop, 1:]
        low = np.floor([part.start for part in box[1:]] - shifts.max(axis=0)) - SPLINE_REACH
        high = np.ceil([part.stop for part in box[1:]] - shifts.min(axis=0)) + SPLINE_REACH
        low = np.clip(low, 0, np.subtract(self.shape, 1))
        return slice(first, stop), *map(
            slice, low.astype(int), np.clip(high, low + 1, self.shape).astype(int), strict=True
        )

    def rectify(self, source: NDArray[Any], box: Box) -> Vector:
        """A box of the grid from the values of its source box: cubic within slices, linear between them."""
        from scipy.ndimage import affine_transform

        slices, *within = self.source_box(box)
        start = np.subtract([part.start for part in box[1:]], [part.start for part in within])
        window = np.zeros([part.stop - part.start for part in box])
        levels = np.interp(np.arange(box[0].start, box[0].stop), self.heights[slices], np.arange(len(source)))
        for index, (plane, place) in enumerate(zip(source, self.places[slices], strict=True)):
            offset = start - place[1:]
            order = 3 if (offset % 1).any() else 0
            moved = affine_transform(plane, np.eye(2), offset, window.shape[1:], float, order, "nearest")
            weights = 1 - np.abs(levels - index)
            window[weights > 0] += weights[weights > 0, None, None] * moved
        return window


def _nominal(step: float, heights: Vector, levels: Vector) -> float:
    """The roundest step that fits the heights. Resampling would turn a change in its last digit into another region."""
    scatter = np.ptp(heights - levels * step)
    count = max(np.ptp(levels), 1) if np.array_equal(levels, np.rint(levels)) else 1
    slack = min(max(2 * scatter, FLOAT32_POSITION_MM), 2 * ON_LATTICE * step) / count
    return next((rounded for digits in range(4) if abs((rounded := round(step, digits)) - step) <= slack), step)


def _lattice(heights: Vector) -> tuple[float, Vector, NDArray[np.bool_]]:
    """The grid's step in mm, the slices' heights in such steps, and which moves between them are gaps."""
    moves = np.diff(heights)
    is_gap = np.zeros(len(moves), bool)
    finest = int(np.argsort(moves)[(len(moves) - 1) // 2])
    if moves.max() > (1 + ON_LATTICE) * moves.min():
        for index, move in enumerate(moves):
            sides = [moves[max(index - NEIGHBOURS, 0) : index], moves[index + 1 : index + 1 + NEIGHBOURS]]
            usual = [np.sort(side)[(len(side) - 1) // 2] for side in sides if len(side)]
            is_gap[index] = move > GAP_RATIO * max(usual)
            sustained = all(abs(move - one) < ON_LATTICE * move for one in usual)
            if sustained and move < (1 - 2 * ON_LATTICE) * moves[finest]:
                finest = index
    counts = np.append(0, np.cumsum(np.maximum(np.rint(moves / moves[finest]), 1)))
    step = heights[-1] / counts[-1]
    if np.abs(heights / step - counts).max() <= 2 * ON_LATTICE:
        return float(step), counts, is_gap
    levels = (heights - heights[finest]) / moves[finest]
    return float(moves[finest]), np.where(np.abs(levels - np.rint(levels)) < 0.01, np.rint(levels), levels), is_gap
