"""Masks that are drawn plane by plane, as contours or as frames, to a region on the scan's grid."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.geometry.align import HALF_VOXEL, NO_POSITION, TOO_SMALL, align
from segmentation_io.geometry.grid import MAX_AXIS_VOXELS, Grid, Vector
from segmentation_io.masks import polygons
from segmentation_io.masks.crossings import enclosed
from segmentation_io.scan import Scan
from segmentation_io.volume import Region, joined, tight_region

SAME_PLANE_MM = 0.1
ON_SLICE = 0.25  # in slices
MAX_PLANE_GAP_MM = 10.5  # planes that are farther apart are separate things, not a sparsely drawn one
MAX_DRAWN_VOXELS = 2**30

Draw = Callable[[list[int], NDArray[np.intp], tuple[int, int]], NDArray[np.bool_]]


@dataclass(frozen=True)
class Picture:
    """One frame of a mask, with its place in the patient in mm."""

    inside: NDArray[np.bool_]
    position: Vector  # of pixel [0, 0]
    steps: Vector  # to the next row and the next column

    @property
    def outline(self) -> Vector:
        """The picture's four corners in the patient, as rows."""
        ends = np.array(list(product(*((-0.5, size - 0.5) for size in self.inside.shape))))
        return self.position + ends @ self.steps


def place_contours(contours: list[Vector], scan: Scan, *, xor: bool = False) -> tuple[Region, list[str]]:
    """With `xor`, the file states that whatever is enclosed twice is outside."""
    sheets = _Sheets(contours, scan)
    flat = [points[:, 1:] for points in sheets.outlines]
    traced = polygons.is_traced(flat)

    def draw(members: list[int], low: NDArray[np.intp], shape: tuple[int, int]) -> NDArray[np.bool_]:
        outlines: list[Vector] = [(np.rint(flat[i]) if traced else flat[i]) - low.astype(float) for i in members]
        inside = polygons.winding(outlines, shape) % 2 == 1 if xor else enclosed(outlines, shape, traced=traced)
        return polygons.add_borders(inside, outlines) if traced else inside

    notes = ["The contours run through voxel centres; those voxels count as inside."] * traced
    on_slices = sheets.slice_numbers()
    gaps = np.diff(sheets.heights)
    usual = float(np.quantile(gaps, 0.5, method="lower")) if len(gaps) > 1 else 1.0
    if usual * sheets.canvas.spacing[0] > MAX_PLANE_GAP_MM:
        usual = 1.0
    if on_slices is not None and (usual == 1 or np.quantile(np.diff(on_slices), 0.5, method="lower") <= 1):
        planes = sheets.by_slice(on_slices)
    else:
        planes = sheets.by_reach(usual, bridge=2 * usual if usual > 1.5 else 1.5 * usual)
        notes.append("The contours skip slices or lie between them; each slice took the nearest contour.")
    if skipped := max(planes, default=0) - min(planes, default=0) + 1 - len(planes):
        notes.append(f"Slices between the first and last contour that have none, and were left empty: {skipped}.")
    region, more = sheets.place(planes, draw)
    return region, notes + more


def place_pictures(
    pictures: list[Picture], scan: Scan, *, spacing: float, thickness: float, drawn_on_scan: bool
) -> tuple[Region, list[str]]:
    """`spacing` and `thickness` are those that the file states for its frames in mm, or 0."""
    sheets = _Sheets([picture.outline for picture in pictures], scan, thinnest=spacing or thickness)
    canvas, on_slices = sheets.canvas, sheets.slice_numbers()
    step = canvas.spacing[0]
    depth = min([(spacing or thickness or step) / step, *np.diff(sheets.heights)])

    def draw(members: list[int], low: NDArray[np.intp], shape: tuple[int, int]) -> NDArray[np.bool_]:
        return np.logical_or.reduce([_sampled(pictures[i], canvas, low, shape) for i in members])

    if on_slices is not None and (drawn_on_scan or min(depth, spacing / step) < 1.5):
        region, notes = sheets.place(sheets.by_slice(on_slices), draw)
        moves = np.abs(pictures[0].steps @ np.linalg.inv(canvas.steps)).max(axis=1)
        resampled = not np.allclose(moves, 1, atol=1e-3)
    else:
        region, notes = sheets.place(sheets.by_reach(depth, bridge=1.1 * depth), draw)
        resampled = not notes
    return region, notes + ["The mask was resampled to the scan's grid by nearest neighbour."] * resampled


def _sampled(picture: Picture, canvas: Grid, low: NDArray[np.intp], shape: tuple[int, int]) -> NDArray[np.bool_]:
    inverse = np.linalg.inv(canvas.steps)[:, 1:]
    to_picture = np.linalg.inv(picture.steps @ inverse)
    offset = low - (picture.position - canvas.origin) @ inverse
    indices = (np.indices(shape).reshape(2, -1).T + offset) @ to_picture
    # Ties go the same way in the patient, however the frame is turned.
    nearest = np.rint(indices + (HALF_VOXEL - 0.5) * np.sign(to_picture.sum(axis=0))).astype(np.intp) + 1
    bordered = np.pad(picture.inside, 1)
    return bordered[tuple(np.clip(nearest, 0, np.subtract(bordered.shape, 1)).T)].reshape(shape)


class _Sheets:
    """Flat outlines sorted into parallel planes, on a canvas: the scan's grid, if they are parallel to its slices."""

    def __init__(self, outlines: list[Vector], scan: Scan, *, thinnest: float = 0) -> None:
        if not scan.grid.placed:
            raise ScanError(NO_POSITION.format("the scan"))
        self._scan = scan
        self.canvas = scan.grid
        if not self._flatten(outlines):
            self.canvas = _oblique_canvas(outlines, scan.grid, thinnest)
            if not self._flatten(outlines):
                raise ScanError("is not drawn in parallel planes. Export it as a label map.")
        points = np.concatenate(self.outlines)
        extent = np.ptp(points, axis=0) + 1
        if extent.max() > MAX_AXIS_VOXELS or extent.prod() > MAX_DRAWN_VOXELS or np.abs(points).max() > 2**24:
            raise ScanError("reaches far outside the scan. Check that it was drawn on this scan.")
        heights = np.array([outline[:, 0].mean() for outline in self.outlines])
        order = np.argsort(heights)
        apart = np.diff(heights[order]) * self.canvas.spacing[0] > min(SAME_PLANE_MM, self.canvas.spacing[0] / 2)
        self._members = [group.tolist() for group in np.split(order, np.flatnonzero(apart) + 1)]
        self.heights = np.array([heights[group].mean() for group in self._members])

    def _flatten(self, outlines: list[Vector]) -> bool:
        inverse = np.linalg.inv(self.canvas.steps)
        self.outlines = [(points - self.canvas.origin) @ inverse for points in outlines]
        return all(np.ptp(points[:, 0]) < 2 * ON_SLICE for points in self.outlines)

    def slice_numbers(self) -> NDArray[np.intp] | None:
        """The acquired slice on which each plane lies, if each has one to itself."""
        if self.canvas is not self._scan.grid:
            return None
        acquired = self._scan.heights
        nearest = np.abs(self.heights[:, None] - acquired).argmin(axis=1)
        on_slices = np.abs(acquired[nearest] - self.heights).max() < ON_SLICE and np.diff(nearest).all()
        return nearest if on_slices else None

    def by_slice(self, numbers: NDArray[np.intp]) -> dict[int, int]:
        """The plane for each slice of the canvas: the one drawn on the nearest acquired slice."""
        plane_of = {number: plane for plane, number in enumerate(numbers.tolist())}
        return {
            z: plane_of[number] for z, number in enumerate(self._scan.nearest_slices.tolist()) if number in plane_of
        }

    def by_reach(self, depth: float, *, bridge: float) -> dict[int, int]:
        """The plane for each slice, if planes are slabs of `depth` slices, which meet when within `bridge`."""
        gaps = np.diff(self.heights)
        reach = np.where(gaps <= bridge + 1e-3, gaps, depth) / 2
        lows, highs = self.heights - [depth / 2, *reach], self.heights + np.append(reach, depth / 2)
        if self.canvas is self._scan.grid:  # only a plane that is itself outside the scan may reach outside it
            last = self.canvas.shape[0] - 0.5
            within = (self.heights > -0.5) & (self.heights < last)
            lows[within], highs[within] = np.maximum(lows[within], -0.5), np.minimum(highs[within], last)
        firsts, stops = (np.ceil(ends - 1e-3).astype(int) for ends in (lows, highs))
        return {z: plane for plane in range(len(firsts)) for z in range(firsts[plane], stops[plane])}

    def place(self, planes: dict[int, int], draw: Draw) -> tuple[Region, list[str]]:
        drawn = {plane: self._draw(self._members[plane], draw) for plane in set(planes.values())}
        pieces = [Region(one.inside, (z, *one.start[1:])) for z, plane in planes.items() if (one := drawn[plane])]
        if not pieces:
            raise ScanError(TOO_SMALL)
        return align(joined(pieces), self.canvas, self._scan.grid)

    def _draw(self, members: list[int], draw: Draw) -> Region | None:
        points = np.concatenate([self.outlines[member][:, 1:] for member in members])
        low = np.floor(points.min(axis=0)).astype(np.intp)
        rows, columns = np.ceil(points.max(axis=0)).astype(np.intp) - low + 1
        return tight_region(draw(members, low, (rows, columns))[None], (0, *low))


def _oblique_canvas(outlines: list[Vector], scan: Grid, thinnest: float) -> Grid:
    """A grid parallel to the outlines, with pixels finer than the scan's."""
    broadest = max(outlines, key=lambda points: np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[1])
    normal = np.linalg.svd(broadest - broadest.mean(axis=0), full_matrices=False)[2][2]
    across = np.delete(scan.directions, np.abs(scan.directions @ normal).argmax(), axis=0)[0]
    across = across - (across @ normal) * normal
    across /= np.linalg.norm(across)
    heights = np.sort([points.mean(axis=0) @ normal for points in outlines])
    gaps = np.diff(heights)
    fine = min(scan.spacing) / 3  # an odd fraction, so that the scan's centres can fall on the canvas's
    depth = min([*gaps[gaps > SAME_PLANE_MM], thinnest or np.inf])
    depth = depth if depth < MAX_PLANE_GAP_MM else min(scan.spacing)
    steps = np.array([normal * depth, across * fine, np.cross(normal, across) * fine])
    origin = scan.origin + (heights[0] - scan.origin @ normal) * normal
    return Grid((1, 1, 1), steps, origin, (depth, fine, fine))
