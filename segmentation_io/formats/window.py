"""Keeping one box of a scan, while deciding from the whole scan what kind of numbers it holds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation_io.formats.hounsfield import ValueSample
from segmentation_io.formats.stored import StoredImage
from segmentation_io.geometry.grid import Box, Grid
from segmentation_io.volume import Region, Volume

MIN_HOUNSFIELD_SPAN = 50


class Survey:
    """Facts about every voxel of a scan. Each is followed only until it is settled."""

    def __init__(self) -> None:
        self.whole_numbers = True
        self._eight_bit = False
        self._low, self._high = np.inf, -np.inf
        self._sample = ValueSample()
        self.slices = 0  # how many have been seen

    def add(self, slab: NDArray[Any]) -> None:
        """Take in the next run of slices."""
        self.slices += len(slab)
        self._sample.add(slab)
        self._eight_bit = slab.dtype.itemsize == 1
        if self.whole_numbers and slab.dtype.kind == "f":
            differs = np.rint(slab) != slab
            self.whole_numbers = not differs.any() or bool(np.isnan(slab[differs]).all())
        if self._high - self._low <= 255:
            finite = slab[np.isfinite(slab)] if slab.dtype.kind == "f" else slab
            if finite.size:
                self._low, self._high = min(self._low, float(finite.min())), max(self._high, float(finite.max()))

    def not_hounsfield(self, grid: Grid, tumour: Callable[[], NDArray[Any]] | None = None) -> str | None:
        """Why the values of a scan on this grid cannot be Hounsfield units, if they cannot.

        `tumour` gives the values in the region. It is called only where the rest of the scan leaves doubt.
        """
        if self._high - self._low < MIN_HOUNSFIELD_SPAN:
            return f"holds only values from {self._low:g} to {self._high:g}"
        if self._eight_bit or (self._low, self._high) == (0, 255):
            return f"holds 8-bit values from {self._low:g} to {self._high:g}, as a windowed picture does"
        return self._sample.not_hounsfield(grid, tumour)


class Window:
    """A box of the stored grid, filled from runs of slices as they are read."""

    def __init__(self, box: Box) -> None:
        self.box = box
        self.values: NDArray[Any] = np.empty(0)

    def add(self, first: int, slab: NDArray[Any]) -> None:
        """Take in the slices from `first` on. Their type may be wider than that of the earlier ones."""
        slices, rows, columns = self.box
        if not self.values.size:
            self.values = np.empty([part.stop - part.start for part in self.box], slab.dtype)
        self.values = self.values.astype(np.promote_types(self.values.dtype, slab.dtype), copy=False)
        low, high = max(first, slices.start), min(first + len(slab), slices.stop)
        if low < high:
            self.values[low - slices.start : high - slices.start] = slab[low - first : high - first, rows, columns]


def read_window(image: StoredImage, box: Box, grid: Grid) -> tuple[NDArray[Any], Survey]:
    """The values in a box of the stored grid. The scan's `grid` tells the survey how large the scan is."""
    [window], survey = read_windows(image, [box], box[0])
    if needs_whole_scan(window, survey, grid):
        [window], survey = read_windows(image, [box], None)
    return window, survey


def needs_whole_scan(window: NDArray[Any], survey: Survey, grid: Grid) -> bool:
    """Whether only the window's slices were seen and they cannot be Hounsfield units. The others may say otherwise."""
    return survey.slices == len(window) and bool(survey.not_hounsfield(grid))


def read_windows(image: StoredImage, boxes: Sequence[Box], wanted: slice | None) -> tuple[list[NDArray[Any]], Survey]:
    """The values in each box of the stored grid, in one pass. The reader may leave out slices that are not `wanted`."""
    survey, windows = Survey(), [Window(box) for box in boxes]
    for first, slab in image.slabs(wanted):
        survey.add(slab)
        for window in windows:
            window.add(first, slab)
    return [window.values for window in windows], survey


def values_in(volume: Volume, region: Region) -> NDArray[Any]:
    """The values of a region's voxels."""
    low = np.subtract(region.start, volume.start)
    return volume.voxels[tuple(map(slice, low, low + region.inside.shape, strict=True))][region.inside]


def converted(window: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The values as a contiguous array of this type, clipped to its range if that is of integers."""
    if window.dtype.kind == "f" and dtype.kind in "iu":
        window = window.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)  # interpolation overshoots
    return np.ascontiguousarray(window, dtype)


def canonical_type(window: NDArray[Any], *, whole_numbers: bool) -> np.dtype[Any]:
    """Whole numbers become signed integers however they were stored; others keep their precision."""
    if not whole_numbers:
        return np.dtype(np.float32 if window.dtype.itemsize <= 4 else np.float64)
    # Half the range is left free, since interpolation overshoots.
    size = 2 * max(-float(window.min()), float(window.max()))
    return np.dtype(next((kind for kind in (np.int16, np.int32, np.int64) if size < np.iinfo(kind).max), np.float64))
