"""One scan and its masks in the canonical form: axes LPS, whole numbers as integers, spacing in float32's precision."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from segmentation_io.align import agreeing_grids, align
from segmentation_io.errors import ScanError
from segmentation_io.formats import open_image
from segmentation_io.grid import Box, Grid, Turn, as_index
from segmentation_io.masks import MaskSource, read_region
from segmentation_io.stored import StoredImage
from segmentation_io.volume import Region, Spacing, Volume
from segmentation_io.window import canonical_type, read_window

Margin = Callable[[Spacing], ArrayLike | None]


@dataclass(frozen=True)
class Case:
    volume: Volume
    regions: tuple[Region, ...]  # one for each mask, in order
    notes: tuple[str, ...]  # what was done to bring them to one grid
    not_hounsfield: str | None = None  # why the scan's values cannot be Hounsfield units, if they cannot


def read_case(
    image: str | os.PathLike[str],
    masks: Sequence[MaskSource],
    *,
    margin: Margin | None = None,
    series: str | None = None,
    as_stored: bool = False,
) -> Case:
    """Read a scan and place each mask on it.

    `margin(spacing)` gives the voxels [z, y, x] to keep around the regions' box, or None to keep the whole scan.
    """
    with _naming("image", image):
        scan = open_image(Path(image))
    upright = (lambda grid: Turn((0, 1, 2), (False,) * 3)) if as_stored else Turn.to_lps
    grids, regions, notes = scan.grids, [], []
    for source in masks:
        with _naming("mask", source.path):
            mask = open_image(Path(source.path))
            scan_grid, mask_grid = agreeing_grids(grids, mask.grids)
            region, done = align(read_region(mask, source.label), mask_grid, upright(scan_grid).grid(scan_grid))
        if Turn.nearest(mask_grid, scan_grid.directions).changes_anything:
            notes.append("The mask is stored in another orientation than the scan and was turned to match.")
        grids = (scan_grid,)
        regions.append(region)
        notes += done
    if upright(grids[0]).changes_anything:
        notes.append("The scan's axes were turned to run left, posterior, superior.")
    with _naming("image", image):
        volume, not_hounsfield = _read_volume(scan, grids[0], regions, margin, upright(grids[0]), as_stored)
    return Case(volume, tuple(regions), tuple(notes), not_hounsfield)


@contextmanager
def _naming(role: str, path: str | os.PathLike[str]) -> Iterator[None]:
    """The readers' messages lack a subject; this gives them one."""
    try:
        yield
    except ScanError as error:
        raise ScanError(f"the {role} {Path(path).name} {error}") from None


def _read_volume(
    scan: StoredImage, stored: Grid, regions: list[Region], margin: Margin | None, turn: Turn, as_stored: bool
) -> tuple[Volume, str | None]:
    grid = turn.grid(stored)
    box = _surroundings(regions, margin(grid.spacing) if margin else None, grid)
    window, survey = read_window(scan, turn.box_before(box, stored))
    if window.dtype.kind == "f" and not np.isfinite([window.min(), window.max()]).all():
        raise ScanError(
            f"has {np.count_nonzero(~np.isfinite(window)):,} NaN or infinite voxels in or near the region, which "
            "interpolation and filters would spread. Export the scan again without masking it."
        )
    dtype = window.dtype if as_stored else canonical_type(window, whole_numbers=survey.whole_numbers)
    voxels = np.ascontiguousarray(turn.array(window), dtype)
    return Volume(voxels, as_index([part.start for part in box]), grid.shape, grid.spacing), survey.not_hounsfield


def _surroundings(regions: list[Region], margin: ArrayLike | None, grid: Grid) -> Box:
    if margin is None or not regions:
        return tuple(slice(0, size) for size in grid.shape)
    low = np.min([region.start for region in regions], axis=0) - np.asarray(margin)
    high = np.max([np.add(region.start, region.inside.shape) for region in regions], axis=0) + np.asarray(margin)
    return tuple(map(slice, as_index(np.maximum(low, 0)), as_index(np.minimum(high, grid.shape))))
