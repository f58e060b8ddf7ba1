"""The names that TotalSegmentator gives a NIfTI file's labels: Caret's XML table, in a header extension."""

from collections.abc import Iterable
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from segmentation_io.labels import Segment
from segmentation_io.stored import VoxelFile

MAX_NAMED_LABELS = 1000


def label_names(extensions: Iterable[bytes]) -> dict[int, str]:
    """Names by label. A damaged table names nothing, and the labels can still be chosen by number."""
    for content in extensions:
        if b"<LabelTable" in content:
            try:
                labels = ElementTree.fromstring(content.strip(b"\0 \r\n")).iterfind(".//LabelTable/Label")
                return {int(label.attrib["Key"]): (label.text or "").strip() for label in labels}
            except (ElementTree.ParseError, LookupError, ValueError):
                continue
    return {}


def with_segments(mask: VoxelFile) -> VoxelFile:
    """A mask with a segment for each label that is drawn in it, if its header names any of them.

    The table lists all that the program knows, drawn or not, and lacks any label that was added by hand.
    """
    if not mask.label_names:
        return mask
    drawn: set[float] = set()
    for _, slab in mask.slabs():
        voxels = slab.reshape(-1)
        run_starts = np.append(voxels[0], voxels[1:][voxels[1:] != voxels[:-1]])  # far fewer values to sort
        drawn.update(np.unique(np.rint(run_starts[np.isfinite(run_starts)].astype(float))).tolist())
        if len(drawn) > MAX_NAMED_LABELS:
            return mask
    numbers = sorted(int(value) for value in drawn if value)
    if not any(number in mask.label_names for number in numbers):
        return mask
    return replace(mask, segments=tuple(Segment(number, mask.label_names.get(number, "")) for number in numbers))
