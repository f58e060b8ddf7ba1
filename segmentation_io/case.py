"""One scan and its masks in the canonical form: axes LPS, whole numbers as integers, spacing in float32's precision."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from segmentation_io.anonymity import without_identity
from segmentation_io.errors import ScanError
from segmentation_io.formats.nifti import require_one_voxel_size
from segmentation_io.formats.opening import is_dicom, open_image
from segmentation_io.formats.stored import VoxelFile, require_one_volume
from segmentation_io.formats.window import canonical_type, converted, values_in
from segmentation_io.geometry.align import agreeing_grids
from segmentation_io.geometry.grid import NO_REORIENTATION, Box, Grid, Reorientation
from segmentation_io.geometry.placement import Placement
from segmentation_io.geometry.spacing import canonical_spacing
from segmentation_io.masks.label_map import LabelMap
from segmentation_io.masks.labelled import MaskSource
from segmentation_io.padding import check_padding
from segmentation_io.scan import Scan
from segmentation_io.scanner import Scanner
from segmentation_io.sources import sole_mask
from segmentation_io.volume import Region, Spacing, Volume, as_index

if TYPE_CHECKING:
    from segmentation_io.dicom.masks import DicomMask

Margin = Callable[[Spacing], ArrayLike | None]


@dataclass(frozen=True)
class Case:
    """A scan and its masks on one grid, ready to be measured."""

    volume: Volume
    regions: tuple[Region, ...]  # one for each mask, in order
    notes: tuple[str, ...]  # what was done to bring them to one grid
    not_hounsfield: str | None = None  # why the scan's values cannot be Hounsfield units, if they cannot
    scanner: Scanner = field(default_factory=Scanner)
    series: str | None = None  # of a DICOM scan: its number and description
    placement: Placement | None = field(default=None, compare=False)  # where the volume lies in the scan's file
    upright: tuple[float, ...] = (1, 0, 0)  # each axis's unsigned cosine with the line from the feet to the head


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
    `series` chooses within a DICOM folder: a series' UID, number or description, or a phase as the listing names it.
    `as_stored` keeps the axes, type and spacing that SimpleITK would give.
    """
    return locate_case(image, masks, margin=margin, series=series, as_stored=as_stored).read()


def locate_case(
    image: str | os.PathLike[str],
    masks: Sequence[MaskSource],
    *,
    margin: Margin | None = None,
    series: str | None = None,
    as_stored: bool = False,
    headers: dict | None = None,
) -> LocatedCase:
    """All of `read_case` but for the scan's voxels. Calls that share a dict of `headers` read a DICOM folder's once."""
    scan, opened = _open(Path(image), masks, series, headers)
    unturned, notes = [], [*scan.notes, *(scan.stack.notes if scan.stack else [])]
    turn = NO_REORIENTATION if as_stored else Reorientation.to_lps(scan.grid)
    for source, mask in zip(masks, opened, strict=True):
        with _naming("mask", source.path), _hinting_at_folder(scan):
            region, done = mask.region(source, scan)
        if scan.stack:
            with _naming("image", image):
                scan.stack.require_acquired(region)
        unturned.append(region)
        notes += done
    regions = [replace(turn.region(region, scan.grid), name=_shown(region.name, scan)) for region in unturned]
    if turn.changes_anything:
        notes.append("The scan's axes were turned to run left, posterior, superior.")
    grid = scan.grid
    if scan.stack and not as_stored:
        grid = replace(grid, spacing=(scan.stack.nominal_step, *grid.spacing[1:]))
    grid = turn.grid(grid)
    z, y, x = grid.spacing if as_stored else canonical_spacing(grid.spacing)
    box = _surroundings(regions, margin((z, y, x)) if margin else None, grid)
    return LocatedCase(Path(image), scan, turn, grid, (z, y, x), box, regions, unturned, notes, as_stored)


@dataclass(frozen=True)
class LocatedCase:
    """A scan with its masks placed on it, and the box around them that is yet to be read."""

    image: Path
    scan: Scan
    turn: Reorientation  # from the scan's axes to those of `grid`, `spacing`, `box` and `regions`
    grid: Grid
    spacing: Spacing
    box: Box
    regions: list[Region]
    unturned: list[Region]  # the same regions, on the scan's axes
    notes: list[str]
    as_stored: bool

    @property
    def stored_box(self) -> Box:
        """The box, on the scan's axes."""
        return self.turn.box_before(self.box, self.scan.grid)

    def read(self) -> Case:
        """Read the box, and check its values."""
        scan, turn, grid, regions = self.scan, self.turn, self.grid, self.regions
        with _naming("image", self.image):
            window, survey = scan.read(self.stored_box)
            padded = [note for region in self.unturned for note in check_padding(scan, region, window, self.stored_box)]
        dtype = scan.image.itk_type if self.as_stored else canonical_type(window, whole_numbers=survey.whole_numbers)
        start = as_index([part.start for part in self.box])
        to_lps = Reorientation.to_lps(grid) if self.as_stored else NO_REORIENTATION
        volume = Volume(
            converted(turn.array(window), dtype), start, grid.shape, self.spacing, to_lps.order, to_lps.flipped
        )
        tumour = partial(values_in, volume, regions[0]) if regions else None
        not_hounsfield = scan.not_hounsfield or survey.not_hounsfield(scan.grid, tumour)
        placement = Placement.of(scan.grid, turn, scan.stack, scan.slices_first)
        done_once = tuple(dict.fromkeys([*self.notes, *padded]))
        upright = tuple(np.abs(grid.directions[:, 2]).tolist())
        return Case(volume, tuple(regions), done_once, not_hounsfield, scan.scanner, scan.series, placement, upright)


def _open(
    image: Path, masks: Sequence[MaskSource], series: str | None, headers: dict | None
) -> tuple[Scan, list[LabelMap | DicomMask]]:
    """The headers of a scan and its masks. Each may settle what the other leaves open: a series, or a grid."""
    with _naming("image", image):
        file = None if image.is_dir() or is_dicom(image) else open_image(image)
        require_one_volume(file.layers if file else 1)
    opened = []
    for source in masks:
        with _naming("mask", source.path):
            opened.append(open_mask(Path(source.path)))
    if file is None:
        from segmentation_io.dicom.series import open_series

        with _naming("image", image):
            scan = open_series(image, series, [mask.provenance for mask in opened], headers)
    grids = file.grids if file else (scan.grid, *(scan.stack.flattened() if scan.stack else ()))
    for index, mask in enumerate(opened):
        if isinstance(mask, LabelMap) and (file or len(mask.file.grids) > 1):
            with _naming("mask", masks[index].path):
                grids, mask_grid = agreeing_grids(grids, mask.file.grids)
            opened[index] = replace(mask, grid=mask_grid)
    if file:
        with _naming("image", image):
            require_one_voxel_size(file, grids[0])
            scan = Scan.of_file(file, grids[0])
    return scan, opened


def open_mask(path: Path) -> LabelMap | DicomMask:
    """A mask's file, or the only one in a folder, before any of its structures is read."""
    path = sole_mask(path) if path.is_dir() else path
    if is_dicom(path):
        from segmentation_io.dicom.masks import DicomMask

        return DicomMask(path)
    file = open_image(path)
    return LabelMap(file, file.grids[0])


def _shown(name: str | None, scan: Scan) -> str | None:
    """A structure's name without the patient's, as the scan's header gives that."""
    if not name or isinstance(scan.image, VoxelFile):
        return name
    from segmentation_io.dicom.references import slices_of

    return without_identity(name, " ".join(part.identity for part in slices_of(scan)[:1]))


@contextmanager
def _naming(role: str, path: str | os.PathLike[str]) -> Iterator[None]:
    """The readers' messages lack a subject; this gives them one."""
    try:
        yield
    except ScanError as error:
        name = re.sub(r"\d+(\.\d+){5,}", "[UID]", Path(path).name)  # exports name files by UIDs, which embed dates
        raise ScanError(f"the {role} {name} {error}") from None


@contextmanager
def _hinting_at_folder(scan: Scan) -> Iterator[None]:
    try:
        yield
    except ScanError as error:
        if scan.stack and scan.grid.shape[0] == 1:
            raise ScanError(f"{error} The image is a single slice: give the folder of its series.") from None
        raise


def _surroundings(regions: list[Region], margin: ArrayLike | None, grid: Grid) -> Box:
    if margin is None or not regions:
        return tuple(slice(0, size) for size in grid.shape)
    low = np.min([region.start for region in regions], axis=0) - np.asarray(margin)
    high = np.max([np.add(region.start, region.inside.shape) for region in regions], axis=0) + np.asarray(margin)
    return tuple(map(slice, as_index(np.maximum(low, 0)), as_index(np.minimum(high, grid.shape)), strict=True))
