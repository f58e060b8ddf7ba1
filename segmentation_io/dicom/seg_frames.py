"""The pixels of a SEG's frames, which at one bit a pixel are stored in ways that no scan is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame

from segmentation_io.dicom.files import number
from segmentation_io.dicom.pixels import decode
from segmentation_io.errors import ScanError


def frame_pixels(dataset: Dataset, frame: int) -> NDArray[Any]:
    """The stored values of one frame, as [row, column]."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if dataset.BitsAllocated != 1:
        return decode(dataset, frame)
    shape, count = (dataset.Rows, dataset.Columns), int(number(dataset, "NumberOfFrames", 1))
    if syntax in uid.JPEG2000TransferSyntaxes:
        from imagecodecs import jpeg2k_decode

        return jpeg2k_decode(get_frame(dataset.PixelData, frame, number_of_frames=count)).reshape(shape) != 0
    if syntax.is_encapsulated:
        return decode(dataset, frame)
    size = shape[0] * shape[1]
    first, skip = divmod(frame * _frame_bits(dataset.PixelData, size, count), 8)
    packed = np.frombuffer(dataset.PixelData, np.uint8, (skip + size + 7) // 8, first)
    return np.unpackbits(packed, bitorder="little")[skip : skip + size].reshape(shape)


def _frame_bits(data: bytes, size: int, count: int) -> int:
    """The bits from one frame to the next. The standard has no padding, but some writers pad to a byte or to two."""
    if 8 * len(data) < size * count:
        raise EOFError
    if size % 16 == 0:
        return size
    # With few frames two layouts can have one length, and then the standard's is taken.
    for bits in (size, size + -size % 8, size + -size % 16):
        if len(data) - (bits * count + 7) // 8 in (0, 1):  # DICOM adds a byte to an odd length
            return bits
    raise ScanError("holds more pixels than its frames account for, so they cannot be told apart. Export it again.")
