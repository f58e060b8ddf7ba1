"""The slices that a SEG or RTSTRUCT cites, and what they settle about where it lies."""

from collections import defaultdict

import numpy as np
from pydicom import Dataset

from segmentation_io.dicom.files import number, text
from segmentation_io.dicom.series import SeriesVoxels
from segmentation_io.dicom.slices import Slice
from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Grid, Reorientation, Vector
from segmentation_io.geometry.stack import normal_of
from segmentation_io.provenance import OTHER_FRAME
from segmentation_io.scan import Scan

SAME_PIXEL = 0.1  # in pixels, at the far side of a frame
ROUNDED_SPACING = 0.01  # the relative error of a pixel spacing that is written with two decimals


def slices_of(scan: Scan) -> list[Slice]:
    """The slices of a DICOM scan, and none for a scan of another format."""
    return scan.image.slices if isinstance(scan.image, SeriesVoxels) else []


class CitedSlices:
    """Looks up references to images among a scan's slices."""

    def __init__(self, scan: Scan) -> None:
        self._reach = scan.grid.spacing[0]
        self._by_instance = defaultdict(list)
        for part in slices_of(scan):
            if part.instance:
                self._by_instance[part.instance].append(part)

    def find(self, references: list[Dataset]) -> list[Slice]:
        """The slices that the references name. A multi-frame image without a frame number gives all its frames."""
        found = []
        for reference in references:
            frame = number(reference, "ReferencedFrameNumber", 0)
            parts = self._by_instance.get(text(reference, "ReferencedSOPInstanceUID"), [])
            found += [part for part in parts if frame in (0, part.frame + 1)]
        return found

    def require_on(self, references: list[Dataset], point: Vector) -> None:
        """A drawing that lies off the slices that it cites is truly in another frame of reference."""
        distances = [abs((point - part.position) @ normal_of(part.steps)) for part in self.find(references)]
        if references and min(distances, default=np.inf) > 0.75 * self._reach:
            raise ScanError(OTHER_FRAME)

    def place(self, references: list[Dataset], shape: tuple[int, int]) -> tuple[Vector, Vector]:
        """The first pixel and the steps of a frame that states none: those of the one slice that it cites."""
        found = self.find(references)
        moved = any(text(one, "SpatialLocationsPreserved") not in ("", "YES") for one in references)
        if len(found) != 1 or found[0].shape != shape or moved:
            raise ScanError(
                "does not state where its frames lie, and they do not each cite one slice of this scan with the same "
                "pixels. Give the DICOM series that it was drawn on, or export it again."
            )
        return found[0].position, found[0].steps


def true_steps(position: Vector, steps: Vector, shape: tuple[int, int], scan: Scan, *, cites_scan: bool) -> Vector:
    """A frame's moves to the next row and column: the scan's, if the frame has its pixels but misstates their size."""
    sizes = np.linalg.norm(steps, axis=1)
    directions = steps / sizes[:, None]
    grid = scan.grid
    if scan.stack and scan.stack.is_tilted:
        grid = Grid((1, *scan.stack.shape), grid.steps, grid.origin, grid.spacing)
    grid = Reorientation.nearest(grid, np.vstack([normal_of(steps), directions])).grid(grid)
    if grid.shape[1:] != shape or not np.allclose(grid.directions[1:], directions, atol=1e-3):
        return steps
    theirs = np.array(grid.spacing[1:])
    if (np.abs(sizes / theirs - 1) * shape).max() < SAME_PIXEL:
        return steps
    corners = scan.stack.places[:, 1:] if scan.stack and scan.stack.is_tilted else np.zeros((1, 2))
    corner = ((position - grid.origin) @ np.linalg.inv(grid.steps))[1:]
    if np.abs(corners - corner).max(axis=1).min() > SAME_PIXEL:
        return steps
    if any(np.allclose(stated, theirs, rtol=ROUNDED_SPACING) for stated in (sizes, sizes[::-1])):
        return grid.steps[1:]
    if cites_scan:
        raise ScanError(
            f"has the size and position of the slices that it cites, but pixels of {sizes[1]:g} x {sizes[0]:g} mm "
            f"where theirs are {theirs[1]:g} x {theirs[0]:g} mm. Export it again."
        )
    return steps
