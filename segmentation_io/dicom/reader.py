"""The values of slices."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from segmentation_io.dicom import files
from segmentation_io.dicom.pixels import decode, has_lossy_stream
from segmentation_io.dicom.slices import Slice, rescaled_type


class SliceReader:
    """Decodes slices, keeping the last file open since it may hold many."""

    def __init__(self) -> None:
        self._last: Slice | None = None
        self._dataset = Dataset()

    @contextmanager
    def _opened(self, part: Slice) -> Iterator[Dataset]:
        with files.refusing_damage(f"has a slice that cannot be decoded, at z = {part.position[2]:.1f} mm"):
            if self._last is None or part.path != self._last.path:
                self._open(part)
            yield self._dataset

    def _open(self, part: Slice) -> None:
        held = self._last.pixels if self._last else None
        self._last = None  # if reading fails, the dataset is no file's
        if held and part.pixels and held.format == part.pixels.format:
            part.pixels.put_in(self._dataset, part.path)
        else:
            self._dataset = files.read_whole(part.path)
        self._last = part

    def is_lossy(self, part: Slice) -> bool:
        """By its DICOM header, or else by its compressed stream."""
        with self._opened(part) as dataset:
            return part.lossy or has_lossy_stream(dataset, part.frame)

    def values(self, part: Slice) -> NDArray[Any]:
        """The rescaled values: integers if the slope and the intercept are."""
        with self._opened(part) as dataset:
            stored = decode(dataset, part.frame)
        if rescaled_type(part) is np.int32 and part.slope == 1 and _fits_16_bits(stored, int(part.intercept)):
            return np.add(stored, np.int16(part.intercept), dtype=np.int16, casting="unsafe")
        values = stored.astype(rescaled_type(part))
        if part.slope != 1:
            values *= _exact(part.slope)
        values += _exact(part.intercept)
        return values


def _fits_16_bits(stored: NDArray[Any], intercept: int) -> bool:
    """A CT's values do, which halves the memory that a box of them takes."""
    ends = (stored.min().item() + intercept, stored.max().item() + intercept, intercept)
    return stored.dtype.kind in "iu" and min(ends) >= -(2**15) and max(ends) < 2**15


def _exact(value: float) -> float:
    return int(value) if float(value).is_integer() and abs(value) < 2**30 else value
