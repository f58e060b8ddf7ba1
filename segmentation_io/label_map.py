"""A NIfTI, NRRD or MetaImage file as a mask."""

from dataclasses import dataclass, field, replace

import numpy as np

from segmentation_io.align import TOO_SMALL, align, same_lattice
from segmentation_io.errors import ScanError
from segmentation_io.grid import Grid, Turn
from segmentation_io.labels import choose_segment
from segmentation_io.masks import find_region, read_region
from segmentation_io.provenance import Provenance
from segmentation_io.scan import Scan
from segmentation_io.stored import VoxelFile, require_one_volume
from segmentation_io.volume import Region


@dataclass(frozen=True)
class LabelMap:
    file: VoxelFile
    grid: Grid
    provenance: Provenance = field(default_factory=Provenance)

    def region(self, label: int | str | None, scan: Scan) -> tuple[Region, list[str]]:
        """The region on the scan's grid, and notes on what that took."""
        region, notes = self._read(label), []
        if Turn.nearest(self.grid, scan.grid.directions).changes_anything:
            notes.append("The mask is stored in another orientation than the scan and was turned to match.")
        if scan.stack and (flat := self._flattened(scan)):
            carried = scan.stack.carry(align(region, self.grid, flat)[0])
            if carried is None:
                raise ScanError(TOO_SMALL)
            return carried, [*notes, "The mask ignores the scan's tilt or spacing, and was matched slice for slice."]
        region, done = align(region, self.grid, scan.grid)
        return region, notes + done

    def _read(self, label: int | str | None) -> Region:
        file = self.file
        if not file.segments:
            require_one_volume(file.layers)
            return read_region(file, label)
        return choose_segment(
            file.segments, label, lambda one: find_region(replace(file, layer=one.layer), one.number)
        )[1]

    def _flattened(self, scan: Scan) -> Grid | None:
        """The false grid that a viewer gave the scan, if the mask was drawn on one. Its slice spacing gives it away."""
        assert scan.stack is not None
        spacing = Turn.nearest(self.grid, scan.grid.directions).grid(self.grid).spacing[0]
        for flat in scan.stack.flattened():
            if same_lattice(flat, self.grid) and np.abs(spacing - flat.spacing[0]) < abs(
                spacing - scan.grid.spacing[0]
            ):
                return flat
        return None
