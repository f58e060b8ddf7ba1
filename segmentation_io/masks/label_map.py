"""A NIfTI, NRRD or MetaImage file as a mask."""

from dataclasses import dataclass, field, replace

import numpy as np

from segmentation_io.errors import ScanError
from segmentation_io.formats.stored import VoxelFile, require_one_volume
from segmentation_io.geometry.align import TOO_SMALL, align, same_lattice
from segmentation_io.geometry.grid import Grid, Reorientation
from segmentation_io.labels import (
    EMPTY,
    PLACEHOLDER,
    Segment,
    choose_segment,
    is_meant_by_default,
    require_meant,
    several,
)
from segmentation_io.masks.background import require_foreground
from segmentation_io.masks.labelled import Labelled, MaskSource, count_labels, find_label, read_label
from segmentation_io.provenance import Provenance
from segmentation_io.scan import Scan
from segmentation_io.volume import Region


@dataclass(frozen=True)
class LabelMap:
    """A file of labelled voxels, with the grid on which it is taken to lie."""

    file: VoxelFile
    grid: Grid
    provenance: Provenance = field(default_factory=Provenance)

    def region(self, source: MaskSource, scan: Scan) -> tuple[Region, list[str]]:
        """The named region on the scan's grid, and notes on what that took."""
        name, found = self._read(source)
        require_foreground(found.region, found.value, self.grid, scan.grid)
        region, notes = self._place(found.region, scan)
        return replace(region, name=name or (None if found.is_sole else f"label {found.value:g}")), notes

    def _place(self, region: Region, scan: Scan) -> tuple[Region, list[str]]:
        notes = []
        if Reorientation.nearest(self.grid, scan.grid.directions).changes_anything:
            notes.append("The mask is stored in another orientation than the scan and was turned to match.")
        if scan.stack and (flat := self._flattened(scan)):
            carried = scan.stack.carry(align(region, self.grid, flat)[0])
            if carried is None:
                raise ScanError(TOO_SMALL)
            return carried, [*notes, "The mask ignores the scan's tilt or spacing, and was matched slice for slice."]
        region, done = align(region, self.grid, scan.grid)
        return region, notes + done

    def _read(self, source: MaskSource) -> tuple[str, Labelled]:
        """The segment's name, if it has one, and its voxels."""
        segments = [one for one in self.file.segments if one.number]
        label = source.label if source.label is not None and str(source.label).strip() else None
        if not segments:
            require_one_volume(self.file.layers)
            return "", read_label(self.file, source.voxel_value if label is None else label)
        # Nearly every parameter file holds `label: 1`, whereas any other value was typed for these masks.
        if label is None and (source.voxel_value != 1 or is_meant_by_default(segments)):
            label = source.voxel_value
        if label is None:
            return self._read_unchosen(segments, source.voxel_value)
        number = str(label).strip().removesuffix(".0")
        if number.isdecimal() and self.file.layers == 1 and int(number) not in [0, *(one.number for one in segments)]:
            return "", read_label(self.file, label)  # it may have been drawn after the names were written
        segment, found = choose_segment(segments, label, lambda one: find_label(self._layer(one.layer), one.number))
        return segment.name, found

    def _read_unchosen(self, segments: list[Segment], voxel_value: int | None) -> tuple[str, Labelled]:
        """The only segment that is drawn. Each layer is read once, however many names the file lists."""
        names = {(one.layer, one.number): one.name for one in segments}
        layers = sorted({one.layer for one in segments})
        found = {layer: one for layer in layers if (one := find_label(self._layer(layer), None))}
        if not found:
            raise ScanError(EMPTY)
        layer, first = next(iter(found.items()))
        if len(found) == 1 and first.is_sole:
            sole = Segment(int(first.value), names.get((layer, int(first.value)), ""), layer)
            require_meant(sole, segments)
            return sole.name, first
        drawn = [
            Segment(number, names.get((layer, number), ""), layer)
            for layer in found
            for number in sorted(count_labels(self._layer(layer)))
        ]
        chosen = [one for one in drawn if one.number == voxel_value]
        # Names such as "Segment_1" say no more than the numbers do.
        nameless = all(PLACEHOLDER.fullmatch(one.name) for one in drawn)
        if nameless and len(chosen) == 1 and (taken := find_label(self._layer(chosen[0].layer), voxel_value)):
            return chosen[0].name, taken
        raise several(drawn)

    def _layer(self, layer: int) -> VoxelFile:
        return replace(self.file, layer=layer)

    def _flattened(self, scan: Scan) -> Grid | None:
        """The false grid that a viewer gave the scan, if the mask was drawn on one. Its slice spacing gives it away."""
        assert scan.stack is not None
        spacing = Reorientation.nearest(self.grid, scan.grid.directions).grid(self.grid).spacing[0]
        for flat in scan.stack.flattened():
            if same_lattice(flat, self.grid) and np.abs(spacing - flat.spacing[0]) < abs(
                spacing - scan.grid.spacing[0]
            ):
                return flat
        return None
