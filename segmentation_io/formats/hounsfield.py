"""Telling from a sample of a scan's values that they are not Hounsfield units.

Only positive evidence counts. A small crop of MR may hold the very values of a crop of CT, and is let pass.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation_io.geometry.grid import Grid

SAMPLES_PER_SLAB = 4096
MIN_SAMPLES = 200
LUNG_AND_AIR = (-1100, -450)  # with an offset of 1000, not even noise reaches this low
MIN_AIR_SHARE = 0.05
SOFT_TISSUE, MIN_SOFT_TISSUE_SHARE = (-150, 150), 0.05
MIN_TUMOUR_HU, MAX_BONE_HU = -900, 1900
MAX_FAT_HU = -30
MIN_FAT_SHARE = 0.01
# With an offset, fat and soft tissue make a peak here. True bone thins out evenly through this band and the next.
OFFSET_TISSUE, BELOW_OFFSET_TISSUE, ABOVE_OFFSET_TISSUE = (850, 1200), (500, 850), (1200, 1550)
MIN_PEAK_RATIO = 3
MIN_TISSUE_SHARE = 0.15
MAX_CORTEX_ML = 3  # in a tiny crop, a piece of cortical bone can make such a peak
# A crop of lung holds too little tissue for a peak. There the nodule shows the offset.
OFFSET_LUNG = (80, 500)
MIN_LUNG_SHARE = 0.4
CORE_PERCENTILE = 80
DENSE_HU = 200
MAX_DENSE_ML = 50  # no bone or vessel of this size comes without a greater amount of soft tissue
MAX_WIDTH_WITHOUT_FAT_MM = 150
MIN_CLIPPED_SHARE = 0.1
OFFSET = "has its soft tissue near 1000, as CT that was stored as HU + 1024 has"


class ValueSample:
    """Evenly spread voxels of a scan, gathered until air and soft tissue show that it is in Hounsfield units.

    A voxel that equals its neighbour is left out. That removes padding and clipped areas, whatever their value.
    """

    def __init__(self) -> None:
        self._has_air = self._has_tissue = False
        self._parts: list[NDArray[Any]] = []
        self._visited = 0

    def add(self, slab: NDArray[Any]) -> None:
        """Take in the next run of slices."""
        if self._has_air and self._has_tissue:
            return
        voxels = slab.reshape(-1)
        stride = (voxels.size // SAMPLES_PER_SLAB) | 1  # an odd stride does not keep to a few columns
        values, neighbours = voxels[:-1:stride], voxels[1::stride]
        self._visited += len(values)
        values = values[(values != neighbours) & np.isfinite(values)]
        self._parts.append(values)
        if len(values) >= MIN_SAMPLES:
            self._has_air |= _share(values, LUNG_AND_AIR) >= MIN_AIR_SHARE
            self._has_tissue |= _share(values, SOFT_TISSUE) >= MIN_SOFT_TISSUE_SHARE

    def not_hounsfield(self, grid: Grid, tumour: Callable[[], NDArray[Any]] | None = None) -> str | None:
        """Why a scan on this grid cannot be in Hounsfield units, if it cannot. `tumour` gives the region's values."""
        # With the intercept applied twice, soft tissue passes for air.
        if not self._has_tissue and tumour and np.median(tumour()) < MIN_TUMOUR_HU:
            return "has no soft tissue and a tumour as dark as air, as CT that was stored as HU - 1024 has"
        if self._has_air:
            return None
        values = np.concatenate(self._parts)
        if len(values) < MIN_SAMPLES or _share(values, LUNG_AND_AIR) >= MIN_AIR_SHARE:
            return None
        if np.median(values) > MAX_BONE_HU:
            return f"has most of its values above {MAX_BONE_HU}, as CT with an offset has"
        clipped_share = 1 - len(values) / self._visited
        sampled_ml = (1 - clipped_share) * math.prod(grid.shape) * grid.voxel_ml
        if _has_offset_tissue(values, sampled_ml):
            return OFFSET
        if np.mean(values < MAX_FAT_HU) >= MIN_FAT_SHARE:
            return None
        dense_share = np.mean(values > DENSE_HU)
        if dense_share > 0.5 and dense_share * sampled_ml > MAX_DENSE_ML:
            return f"has neither fat nor air, and most of its values above {DENSE_HU}, as MR or CT with an offset has"
        width = np.median(np.multiply(grid.shape, grid.spacing))
        if width > MAX_WIDTH_WITHOUT_FAT_MM and clipped_share < MIN_CLIPPED_SHARE:
            return f"is {width:.0f} mm wide without the negative values of fat or air, as MR is"
        if tumour and _share(values, OFFSET_LUNG) >= MIN_LUNG_SHARE and _is_offset_nodule(tumour()):
            return OFFSET
        return None


def _has_offset_tissue(values: NDArray[Any], sampled_ml: float) -> bool:
    tissue = _share(values, OFFSET_TISSUE)
    flanks = max(_share(values, BELOW_OFFSET_TISSUE), _share(values, ABOVE_OFFSET_TISSUE))
    is_peak = tissue >= max(MIN_TISSUE_SHARE, MIN_PEAK_RATIO * flanks)
    return is_peak and (tissue > 0.5 or tissue * sampled_ml > MAX_CORTEX_ML)


def _is_offset_nodule(tumour: NDArray[Any]) -> bool:
    """A nodule's edge blurs into the lung, so its core is judged."""
    return bool(OFFSET_TISSUE[0] <= np.percentile(tumour, CORE_PERCENTILE) < OFFSET_TISSUE[1])


def _share(values: NDArray[Any], band: tuple[int, int]) -> float:
    return np.count_nonzero((values >= band[0]) & (values < band[1])) / len(values)
