"""Where voxels lie in the patient. Indices run [z, y, x]; positions are millimetres left, posterior, superior."""

from dataclasses import dataclass
from itertools import permutations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segmentation_io.errors import ScanError
from segmentation_io.volume import Index, Region, Spacing, as_index

Vector = NDArray[np.float64]
Box = tuple[slice, ...]

MAX_AXIS_VOXELS = 10_000
MAX_VOXELS = 2**32
MIN_SPACING_MM, MAX_SPACING_MM = 0.001, 100.0
MAX_ORIGIN_MM = 1e9
MAX_SKEW_DEGREES = 0.5  # up to this, axes count as square
MAX_TILT_DEGREES = 60
SAME_SPACING = 0.005  # relative; a header may state 0.976562 as 0.98
RAS_TO_LPS = np.array([-1.0, -1.0, 1.0])


def corners(low: ArrayLike, high: ArrayLike) -> Vector:
    """The eight corners of a box, one to a row."""
    return np.array(list(product(*zip(np.asarray(low), np.asarray(high), strict=True))), float)


@dataclass(frozen=True)
class Grid:
    """A rectangular lattice of voxels in the patient. Lengths are in mm."""

    shape: Index
    steps: Vector  # row i is the move in the patient for one voxel along axis i
    origin: Vector  # the centre of voxel [0, 0, 0]
    spacing: Spacing
    placed: bool = True  # False if the file does not say where it lies

    @classmethod
    def from_header(
        cls, sizes: ArrayLike, steps: ArrayLike, origin: ArrayLike, *, spacing: ArrayLike = 0, placed: bool = True
    ) -> Grid:
        """A checked grid from axes listed as files list them, fastest first.

        A stated `spacing` that agrees with the steps is preferred, since rotation leaves rounding in their lengths.
        """
        moves = np.asarray(steps, float).reshape(3, 3)
        lengths = np.linalg.norm(moves, axis=1)
        lengths = np.where(np.isclose(spacing, lengths, rtol=1e-5, atol=0), spacing, lengths)
        z, y, x = (float(length) for length in lengths[::-1])
        grid = cls(as_index(sizes)[::-1], moves[::-1], np.asarray(origin, float).reshape(3), (z, y, x), placed)
        grid._check()
        return grid

    def _check(self) -> None:
        if min(self.shape) < 1 or max(self.shape) > MAX_AXIS_VOXELS or np.prod(self.shape, dtype=float) > MAX_VOXELS:
            raise ScanError(
                f"claims {' x '.join(map(str, self.shape[::-1]))} voxels; the limits are 1 to {MAX_AXIS_VOXELS:,} "
                f"along an axis and {MAX_VOXELS:,} in all. Export it again, or crop it."
            )
        if not all(MIN_SPACING_MM <= step <= MAX_SPACING_MM for step in self.spacing):
            raise ScanError(
                f"claims voxels of {self.voxel_size}; the limits are "
                f"{MIN_SPACING_MM:g} to {MAX_SPACING_MM:g} mm. Correct the spacing or the units in its header."
            )
        if not np.isfinite(self.origin).all():
            raise ScanError("has an origin that is not a number. Export it again.")
        if np.abs(self.origin).max() > MAX_ORIGIN_MM:
            raise ScanError(f"claims an origin over {MAX_ORIGIN_MM / 1e6:,.0f} km away. Export it again.")
        if self.skew > MAX_TILT_DEGREES or abs(np.linalg.det(self.directions)) < 0.1:
            raise ScanError(f"has axes {self.skew:.1f} degrees off square, which no scanner gives. Export it again.")

    @property
    def skew(self) -> float:
        """How many degrees the axes are off square."""
        cosines = np.abs(self.directions @ self.directions.T)[np.triu_indices(3, 1)]
        return float(np.degrees(np.arcsin(min(cosines.max(), 1))))

    @property
    def is_sheared(self) -> bool:
        """Whether the axes are not at right angles, as under a tilted gantry."""
        return self.skew > MAX_SKEW_DEGREES

    @property
    def directions(self) -> Vector:
        """The unit vector of each axis, as rows."""
        return self.steps / np.linalg.norm(self.steps, axis=1, keepdims=True)

    @property
    def voxel_ml(self) -> float:
        """The volume of one voxel, in mL."""
        return float(np.prod(self.spacing)) / 1000

    @property
    def voxel_size(self) -> str:
        """The spacing as messages give it, x first."""
        return f"{' x '.join(f'{step:g}' for step in self.spacing[::-1])} mm"

    def has_spacing(self, spacing: ArrayLike) -> bool:
        """Whether a stated spacing fits. Under a tilt, it may run along an axis or straight across the slices."""
        across = 1 / np.linalg.norm(np.linalg.inv(self.steps), axis=0)
        fitting = np.array([self.spacing, across])
        return bool(np.isclose(fitting, np.asarray(spacing), rtol=SAME_SPACING, atol=0).any(axis=0).all())

    def indices_in(self, other: Grid, indices: ArrayLike) -> Vector:
        """Where voxels of this grid, one to a row, lie among the voxels of another."""
        inverse = np.linalg.inv(other.steps)
        return np.asarray(indices) @ (self.steps @ inverse) + (self.origin - other.origin) @ inverse


@dataclass(frozen=True)
class Reorientation:
    """A swap and flip of axes: new axis i is old axis `order[i]`, reversed if `flipped[i]`."""

    order: Index
    flipped: tuple[bool, ...]

    @classmethod
    def nearest(cls, grid: Grid, directions: Vector) -> Reorientation:
        """The turn that points a grid's axes most nearly along `directions`."""
        cosines = directions @ grid.directions.T
        order = max(permutations(range(3)), key=lambda order: np.abs(cosines[range(3), order]).sum())
        return cls(as_index(order), tuple(bool(cosine < 0) for cosine in cosines[range(3), order]))

    @classmethod
    def to_lps(cls, grid: Grid) -> Reorientation:
        """The swaps and flips that bring the grid's axes nearest to left, posterior and superior."""
        return cls.nearest(grid, np.eye(3)[::-1])

    @property
    def changes_anything(self) -> bool:
        """Whether any axis is swapped or flipped."""
        return self.order != (0, 1, 2) or any(self.flipped)

    def grid(self, old: Grid) -> Grid:
        """The same lattice, described by the new axes."""
        order, flipped = list(self.order), np.array(self.flipped)
        shape, steps = np.array(old.shape)[order], old.steps[order]
        z, y, x = (old.spacing[axis] for axis in order)
        origin = old.origin + (flipped * (shape - 1)) @ steps
        return Grid(as_index(shape), np.where(flipped[:, None], -steps, steps), origin, (z, y, x), old.placed)

    def array(self, old: NDArray[Any]) -> NDArray[Any]:
        """A view of the array along the new axes."""
        return np.flip(old.transpose(self.order), tuple(np.flatnonzero(self.flipped)))

    def region(self, region: Region, old: Grid) -> Region:
        """The same region, indexed along the new axes. `old` is the grid that it lies on now."""
        start, size, shape = np.array([region.start, region.inside.shape, old.shape])[:, list(self.order)]
        inside = np.ascontiguousarray(self.array(region.inside))
        return Region(inside, as_index(np.where(self.flipped, shape - start - size, start)))

    def box_before(self, box: Box, old: Grid) -> Box:
        """The box of the old grid that becomes `box`."""
        parts = {
            axis: slice(old.shape[axis] - part.stop, old.shape[axis] - part.start) if flipped else part
            for axis, flipped, part in zip(self.order, self.flipped, box, strict=True)
        }
        return parts[0], parts[1], parts[2]


NO_REORIENTATION = Reorientation((0, 1, 2), (False, False, False))
