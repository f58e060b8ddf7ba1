"""Several cases of one scan, whose file is passed through once for all of them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from segmentation_io.case import LocatedCase
from segmentation_io.formats.stored import VoxelFile
from segmentation_io.formats.window import read_windows
from segmentation_io.geometry.grid import Box

MOST_WAITING_VOXELS = 2**24  # 32 MB of a usual CT


def read_ahead(cases: Sequence[LocatedCase]) -> list[LocatedCase]:
    """The same cases of one scan, each holding the very values that it would read alone.

    A case is left to read for itself if its box would take too much memory while it waits for its turn. So are those
    of a DICOM series, of which only the slices in a box are decoded anyway.
    """
    if len(cases) < 2 or not isinstance(image := cases[0].scan.image, VoxelFile):
        return list(cases)
    wanted = [case.scan.box_in_file(case.stored_box) for case in cases]
    boxes: list[Box] = []
    room = MOST_WAITING_VOXELS
    for box in dict.fromkeys(wanted):
        size = math.prod(part.stop - part.start for part in box)
        if size <= room:
            boxes.append(box)
            room -= size
    if not boxes:
        return list(cases)
    windows, survey = read_windows(image, boxes, None)
    held = dict(zip(boxes, windows, strict=True))
    return [
        replace(case, scan=replace(case.scan, ahead={box: (held[box], survey)})) if box in held else case
        for case, box in zip(cases, wanted, strict=True)
    ]
