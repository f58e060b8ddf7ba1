"""The padding with which a scanner fills the corners outside its field of view, where it meets a region."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Box
from segmentation_io.scan import Scan
from segmentation_io.volume import Region

FAR_BELOW_AIR_HU = -1500  # the usual paddings are -2000, -2048 and -3024 HU, and many files do not declare theirs
BELOW_AIR_HU = -1100
NEAR_MM = 5
STRAY_SHARE = 1e-4  # of a region; up to this, padding that a converted file no longer declares gets a note


def check_padding(scan: Scan, region: Region, window: NDArray[Any], box: Box) -> list[str]:
    """Refuse a region that holds padding, and note padding beside it. `window` holds the values in `box`."""
    if scan.not_hounsfield:
        return []
    reach = np.ceil(NEAR_MM / np.array(scan.grid.spacing)).astype(int) * (0, 1, 1)
    start, stop = np.array([(part.start, part.stop) for part in box]).T
    first, last = np.array(region.start), np.add(region.start, region.inside.shape)
    low, high = np.maximum(first - reach, start), np.minimum(last + reach, stop)
    if not _padding(scan, window[tuple(map(slice, low - start, high - start, strict=True))]).any():
        return []
    # Only whole slices tell the outside of the field of view from gas of the same value.
    planes, _ = scan.read((slice(first[0], last[0]), *(slice(0, size) for size in scan.grid.shape[1:])))
    padding = _padding(scan, planes)
    count = np.count_nonzero(padding[:, first[1] : last[1], first[2] : last[2]] & region.inside)
    size = np.count_nonzero(region.inside)
    if count and scan.series is None and count <= STRAY_SHARE * size:
        return [f"The region holds {count:,} stray voxels of padding from outside the field of view."]
    if count:
        raise ScanError(
            f"has only padding in {count:,} of the region's {size:,} voxels, which lie "
            "outside its field of view. Correct the mask, or export a reconstruction with a wider field of view."
        )
    if (padding & (planes < BELOW_AIR_HU))[:, low[1] : high[1], low[2] : high[2]].any():
        return ["The field of view ends close to the region, so filtered features also read the padding beyond it."]
    return []


def _padding(scan: Scan, planes: NDArray[Any]) -> NDArray[np.bool_]:
    """The voxels from which a padding value runs unbroken to the edge, along their row and along their column.

    That holds outside any round or square field of view, and not for gas or tissue that happens to have the value.
    A declared value that is far below air is padding wherever it lies.
    """
    declared = np.zeros(planes.shape, bool)
    for low, high in scan.padding:
        declared |= (planes >= low) & (planes <= high)
    far_below_air = planes <= FAR_BELOW_AIR_HU
    suspect = declared | far_below_air
    if not suspect.any():
        return suspect
    return (_runs_to_edge(suspect, 1) & _runs_to_edge(suspect, 2)) | (declared & far_below_air)


def _runs_to_edge(suspect: NDArray[np.bool_], axis: int) -> NDArray[np.bool_]:
    backwards = np.logical_and.accumulate(np.flip(suspect, axis), axis)
    return np.logical_and.accumulate(suspect, axis) | np.flip(backwards, axis)
