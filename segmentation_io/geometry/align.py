"""Carrying a region from its mask's grid to the scan's, by position in the patient."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Grid, Reorientation, Vector, corners
from segmentation_io.volume import Index, Region, as_index, tight_region

SAME_LATTICE_VOXELS = 0.1  # far below the half voxel at which nearest neighbour would choose differently
HALF_VOXEL = 0.5 + 1e-3  # a centre on the border of two voxels goes the same way however the header was rounded
NO_POSITION = (
    "cannot be placed: {} was saved without its position in the patient. "
    "Save it again with the spacing, origin and direction of the original scan."
)
TOO_SMALL = "is so small that it covers no voxel centre of the scan. Draw it on this scan."


def agreeing_grids(scan: tuple[Grid, ...], mask: tuple[Grid, ...]) -> tuple[tuple[Grid, ...], Grid]:
    """The scan's remaining grids and the mask's. Where a header offers two, the other file settles which is meant."""
    # A qform cannot hold a shear, so it is no rival to an sform that has one.
    if mask[0].is_sheared:
        return scan[:1], mask[0]
    if scan[0].is_sheared:
        sform, qform = scan[0], scan[-1]
        if not same_lattice(qform, mask[0]):
            return scan, mask[0]
        shear = np.linalg.inv(qform.steps) @ sform.steps  # the mask's viewer ignored it
        origin = sform.origin + (mask[0].origin - qform.origin) @ shear
        return scan, replace(mask[0], steps=mask[0].steps @ shear, origin=origin)
    if len(scan) == len(mask) == 1:
        return scan, mask[0]
    if pairs := [pair for pair in product(scan, mask) if same_lattice(*pair)]:
        # The identity is what a script writes when it has no position to give.
        pairs = [pair for pair in pairs if pair[0].spacing != (1, 1, 1) or pair[0].origin.any()] or pairs
        if not all(np.allclose(pairs[0][0].spacing, other.spacing, rtol=1e-3) for other, _ in pairs):
            raise ScanError(
                "cannot be placed: both it and the scan have a qform (or pixdim) and an sform that give different "
                "voxel sizes. Save them again with one position."
            )
        return (pairs[0][0],), pairs[0][1]
    raise ScanError(
        f"cannot be placed: {'the scan' if len(scan) > 1 else 'it'} has a qform (or pixdim) and an sform that "
        "disagree, and neither matches the other file's grid. Save the file again with one position."
    )


def same_lattice(scan: Grid, mask: Grid) -> bool:
    """Whether the mask's voxel centres fall on the scan's, in any order and direction of the axes."""
    turned = Reorientation.nearest(mask, scan.directions).grid(mask)
    return _shift_onto(scan, turned, (0, 0, 0), turned.shape) is not None


def align(region: Region, mask: Grid, scan: Grid) -> tuple[Region, list[str]]:
    """The region on the scan's grid, and notes on what that took."""
    _require_position(mask, scan)
    turn = Reorientation.nearest(mask, scan.directions)
    region, mask = turn.region(region, mask), turn.grid(mask)
    _require_within(region, mask, scan)
    shift = _shift_onto(scan, mask, region.start, region.inside.shape)
    if shift is None:
        return _resampled(region, mask, scan), ["The mask was resampled to the scan's grid by nearest neighbour."]
    placed = Region(region.inside, as_index(np.add(region.start, shift)))
    moved = any(shift) or mask.shape != scan.shape
    return placed, ["The mask has another extent than the scan and was placed by its position."] if moved else []


def _shift_onto(scan: Grid, mask: Grid, start: Index, size: tuple[int, ...]) -> Index | None:
    """The whole number of voxels that carries a box of the mask onto the scan, if there is one."""
    ends = corners(np.subtract(start, 0.5), np.add(start, size) - 0.5)
    shifts = mask.indices_in(scan, ends) - ends
    shift = np.rint(shifts.mean(axis=0))
    return as_index(shift) if np.abs(shifts - shift).max() < SAME_LATTICE_VOXELS else None


def _require_position(mask: Grid, scan: Grid) -> None:
    """A file saved from a bare array may overlap the other by chance, and would be measured in the wrong place."""
    if mask.shape == scan.shape and _shift_onto(scan, mask, (0, 0, 0), mask.shape) == (0, 0, 0):
        return
    same_array = sorted(mask.shape) == sorted(scan.shape)
    for name, grid, other in [("it", mask, scan), ("the scan", scan, mask)]:
        if not grid.placed or (same_array and _is_bare(grid) and not _is_bare(other)):
            raise ScanError(NO_POSITION.format(name))


def _is_bare(grid: Grid) -> bool:
    """Whether a grid is what libraries give an array by default: 1 mm voxels, with a corner at zero."""
    positions = corners((0, 0, 0), np.subtract(grid.shape, 1)) @ grid.steps + grid.origin
    return bool(np.allclose(grid.spacing, 1, rtol=1e-7) and np.linalg.norm(positions, axis=1).min() < 1e-6)


def _require_within(region: Region, mask: Grid, scan: Grid) -> None:
    ends = corners(region.start, np.add(region.start, region.inside.shape) - 1)
    if not _mm_outside(mask.indices_in(scan, ends), scan).any():
        return
    outside, nearest, farthest = 0, np.inf, 0.0
    for voxels in _voxels_by_slice(region):
        distances = _mm_outside(mask.indices_in(scan, voxels), scan)
        outside += int(np.count_nonzero(distances))
        nearest, farthest = distances.min(initial=nearest), distances.max(initial=farthest)
    total = np.count_nonzero(region.inside)
    if outside == total:
        raise ScanError(
            f"lies wholly outside the scan, {nearest:.1f} mm from its edge. Check that it was drawn on this scan."
        )
    if outside:
        raise ScanError(
            f"lies partly outside the scan: {outside:,} of its {total:,} voxels ({100 * outside / total:.3g}%), by up "
            f"to {farthest:.1f} mm. Check that it was drawn on this scan, and that the scan is complete."
        )


def _voxels_by_slice(region: Region) -> Iterator[NDArray[np.intp]]:
    for z in range(len(region.inside)):
        yield np.argwhere(region.inside[z : z + 1]) + np.add(region.start, (z, 0, 0))


def _mm_outside(indices: Vector, scan: Grid) -> Vector:
    beyond = np.maximum(-indices, indices - np.subtract(scan.shape, 1)) - HALF_VOXEL
    return np.linalg.norm(np.maximum(beyond, 0) * scan.spacing, axis=1)


def _resampled(region: Region, mask: Grid, scan: Grid) -> Region:
    reach = mask.indices_in(
        scan, corners(np.subtract(region.start, 0.5), np.add(region.start, region.inside.shape) - 0.5)
    )
    low = np.maximum(np.floor(reach.min(axis=0)), 0).astype(int)
    high = np.minimum(np.ceil(reach.max(axis=0)) + 1, scan.shape).astype(int)
    inside = np.zeros(high - low, bool)
    bordered = np.pad(region.inside, 1)
    first_slice = np.indices((1, *inside.shape[1:])).reshape(3, -1).T + low
    for z, plane in enumerate(inside):
        nearest = np.floor(scan.indices_in(mask, np.add(first_slice, (z, 0, 0))) + HALF_VOXEL) - region.start + 1
        plane.flat = bordered[tuple(np.clip(nearest, 0, np.subtract(bordered.shape, 1)).astype(np.intp).T)]
    resampled = tight_region(inside, as_index(low))
    if resampled is None:
        raise ScanError(TOO_SMALL)
    return resampled
