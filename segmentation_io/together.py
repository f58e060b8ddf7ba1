"""Several cases of one scan, whose voxels are passed through once for all of them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

from numpy.typing import NDArray

from segmentation_io.case import LocatedCase
from segmentation_io.formats.stored import VoxelFile
from segmentation_io.formats.window import Survey, Window, needs_whole_scan, read_windows
from segmentation_io.geometry.grid import Box
from segmentation_io.scan import Scan

MOST_WAITING_VOXELS = 2**24  # 32 MB of a usual CT


def read_ahead(cases: Sequence[LocatedCase]) -> list[LocatedCase]:
    """The same cases of one file or folder, each holding the very values that it would read alone.

    A case is left to read for itself if its box would take too much memory while it waits for its turn.
    """
    sharing = defaultdict(list)
    for place, case in enumerate(cases):
        sharing[_voxels_of(case.scan)].append(place)
    ready, room = list(cases), MOST_WAITING_VOXELS
    for places in (places for places in sharing.values() if len(places) > 1):
        wanted = {place: cases[place].scan.box_in_file(cases[place].stored_box) for place in places}
        boxes: list[Box] = []
        for box in dict.fromkeys(wanted.values()):
            size = math.prod(part.stop - part.start for part in box)
            if size <= room:
                boxes.append(box)
                room -= size
        held = _read(cases[places[0]].scan, boxes) if boxes else {}
        for place, box in wanted.items():
            if box in held:
                ready[place] = replace(cases[place], scan=replace(cases[place].scan, ahead={box: held[box]}))
    return ready


def _voxels_of(scan: Scan) -> Hashable:
    """What cases have in common if they read the same voxels. Those of one DICOM folder may choose different series."""
    if isinstance(scan.image, VoxelFile):
        return scan.image.path
    from segmentation_io.dicom.references import slices_of

    return tuple(slices_of(scan))


def _read(scan: Scan, boxes: list[Box]) -> dict[Box, tuple[NDArray[Any], Survey]]:
    if isinstance(scan.image, VoxelFile):
        values, survey = read_windows(scan.image, boxes, None)
        return {box: (own, survey) for box, own in zip(boxes, values, strict=True)}
    from segmentation_io.dicom.references import slices_of
    from segmentation_io.dicom.series import SeriesVoxels

    # A box of a series sees only its own slices, so each has a survey of its own.
    readings = [(Window(box), Survey()) for box in boxes]
    for index, slab, wanted in SeriesVoxels(slices_of(scan)).slabs_for([box[0] for box in boxes]):
        for window, survey in compress(readings, wanted):
            survey.add(slab)
            window.add(index, slab)
    return {
        window.box: (window.values, survey)
        for window, survey in readings
        if not needs_whole_scan(window.values, survey, scan.grid)
    }
