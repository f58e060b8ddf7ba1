"""The structures of a mask, for callers that choose among them."""

import os
from dataclasses import dataclass
from pathlib import Path

from segmentation_io.case import open_mask
from segmentation_io.labels import Segment
from segmentation_io.masks.label_map import LabelMap
from segmentation_io.masks.labelled import count_labels


@dataclass(frozen=True)
class Structure:
    """One structure of a mask."""

    label: str  # what `MaskSource` takes, and the manifest in its Label column
    title: str  # its name without the patient's, or its number and volume


def structures_in(path: str | os.PathLike[str], *, unnamed: bool = True) -> list[Structure]:
    """The structures that a mask names, drawn or not, or else the labels that are drawn in it.

    Finding those takes reading every voxel. Without `unnamed`, a mask that names nothing gives an empty list.
    """
    mask = open_mask(Path(path))
    if not isinstance(mask, LabelMap):
        return _named(mask.segments)
    if segments := [one for one in mask.file.segments if one.number]:
        return _named(segments)
    counts = count_labels(mask.file) if unnamed else {}
    return [
        Structure(str(label), f"Label {label} ({count * mask.grid.voxel_ml:,.1f} mL)")
        for label, count in sorted(counts.items())
    ]


def _named(segments: list[Segment]) -> list[Structure]:
    """A label reaches outputs, so the number stands in for a name that holds the patient's, or that two share."""
    names = [one.name.strip().casefold() for one in segments]
    return [
        Structure(one.name.strip(), one.shown)
        if name and one.shown == one.name and names.count(name) == 1
        else Structure(str(one.number), f"{one.shown} (number {one.number})".strip())
        for one, name in zip(segments, names, strict=True)
    ]
