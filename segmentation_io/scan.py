"""A scan of any format on a rectangular grid, whose axes are still in the order of the file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.formats.stored import StoredImage, VoxelFile
from segmentation_io.formats.window import Survey, read_window
from segmentation_io.geometry.grid import MAX_SKEW_DEGREES, NO_REORIENTATION, Box, Grid, Reorientation, Vector
from segmentation_io.geometry.stack import Stack
from segmentation_io.provenance import Provenance
from segmentation_io.scanner import Scanner
from segmentation_io.volume import as_index


@dataclass(frozen=True)
class Scan:
    """A scan whose headers have been read, and of which any box can then be read."""

    image: StoredImage
    grid: Grid
    stack: Stack | None = None  # where the slices truly lie, unless the file holds a rectangular grid
    slices_first: Reorientation = NO_REORIENTATION  # from the file's axes to the stack's
    provenance: Provenance = field(default_factory=Provenance)
    notes: tuple[str, ...] = ()
    not_hounsfield: str | None = None  # as far as the headers tell
    suspect_slices: tuple[int, ...] = ()  # of the grid: where a damaged file may belong
    padding: frozenset[tuple[float, float]] = frozenset()  # the ranges of values that the headers declare as padding
    scanner: Scanner = field(default_factory=Scanner)
    series: str | None = None  # its number and description, with nothing that identifies the patient
    ahead: Mapping[Box, tuple[NDArray[Any], Survey]] = field(default_factory=dict)  # boxes of the file, already read

    @classmethod
    def of_file(cls, image: VoxelFile, grid: Grid) -> Scan:
        """The scan in a NIfTI, NRRD or MetaImage file. A sheared grid is read as a gantry tilt."""
        if not grid.is_sheared:
            return cls(image, grid)
        # A tilted gantry leaves each slice square, and shears the axis along which they follow one another.
        orders = [(0, 1, 2), (1, 0, 2), (2, 0, 1)]
        cosines = np.abs(grid.directions @ grid.directions.T)
        square = [order for order in orders if cosines[order[1:]] <= np.sin(np.radians(MAX_SKEW_DEGREES))] or orders
        turn = Reorientation(max(square, key=lambda order: abs(grid.directions[order[0], 2])), NO_REORIENTATION.flipped)
        grid = turn.grid(grid)
        positions = grid.origin + np.arange(grid.shape[0])[:, None] * grid.steps[0]
        stack = Stack.of(positions, grid.steps[1:], grid.shape[1:], grid.spacing[0])
        return cls(image, stack.grid, stack, turn)

    @property
    def heights(self) -> Vector:
        """Where the acquired slices lie along the grid's first axis."""
        return self.stack.heights if self.stack else np.arange(self.grid.shape[0], dtype=float)

    @property
    def nearest_slices(self) -> NDArray[np.intp]:
        """For each slice of the grid, the index of the acquired slice that lies nearest."""
        return self.stack.nearest_slices if self.stack else np.arange(self.grid.shape[0])

    def box_in_file(self, box: Box) -> Box:
        """The box of the stored voxels from which a box of the grid is made."""
        source = self.stack.source_box(box) if self.stack and not self.stack.is_regular else box
        return tuple(source[axis] for axis in as_index(np.argsort(self.slices_first.order)))

    def read(self, box: Box) -> tuple[NDArray[Any], Survey]:
        """The values in a box of the grid."""
        stack = self.stack
        if any(box[0].start <= z < box[0].stop for z in self.suspect_slices):
            raise ScanError(
                "holds a damaged file, which may be a slice in or near the region. Copy or export the series again."
            )
        stored = self.box_in_file(box)
        window, survey = self.ahead.get(stored) or read_window(self.image, stored, self.grid)
        window = self.slices_first.array(window)
        if window.dtype.kind == "f" and not np.isfinite([window.min(), window.max()]).all():
            raise ScanError(
                f"has {np.count_nonzero(~np.isfinite(window)):,} NaN or infinite voxels in or near the region, which "
                "interpolation and filters would spread. Export the scan again without masking it."
            )
        if stack is None or stack.is_regular:
            return window, survey
        values = stack.rectify(window, box)
        return (np.rint(values) if survey.whole_numbers else values.astype(window.dtype)), survey
