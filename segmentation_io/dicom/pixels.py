"""The stored values of one frame, in any lossless transfer syntax."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.encaps import get_frame
from pydicom.pixels import pixel_array

from segmentation_io.dicom.compression.loss import JPEG_FAMILY, stream_is_lossy
from segmentation_io.dicom.compression.streams import read_stream_header
from segmentation_io.dicom.files import number

END_OF_IMAGE = b"\xff\xd9"  # the same in JPEG, JPEG-LS and JPEG 2000


def has_lossy_stream(dataset: Dataset, frame: int) -> bool:
    """Whether a frame's own compressed stream shows a loss, whatever the DICOM header says."""
    return dataset.file_meta.TransferSyntaxUID.startswith(JPEG_FAMILY) and stream_is_lossy(_stream(dataset, frame))


def decode(dataset: Dataset, frame: int) -> NDArray[Any]:
    """One frame's stored values as [rows, columns], before any slope and intercept."""
    syntax = dataset.file_meta.TransferSyntaxUID
    shape = dataset.Rows, dataset.Columns
    if syntax.startswith(JPEG_FAMILY):
        return _decode_jpeg(dataset, _stream(dataset, frame)).reshape(shape)
    if dataset.BitsAllocated == 1 and not syntax.is_encapsulated:
        size = shape[0] * shape[1]
        first, skip = divmod(frame * size, 8)  # frames follow one another without padding to whole bytes
        packed = np.frombuffer(dataset.PixelData, np.uint8, (skip + size + 7) // 8, first)
        return np.unpackbits(packed, bitorder="little")[skip : skip + size].reshape(shape)
    return pixel_array(dataset, index=frame).reshape(shape)


def _stream(dataset: Dataset, frame: int) -> bytes:
    stream = get_frame(dataset.PixelData, frame, number_of_frames=int(number(dataset, "NumberOfFrames", 1)))
    if END_OF_IMAGE not in stream.rstrip(b"\0")[-8:]:
        raise EOFError  # the decoders would fill in the rest
    return stream


def _decode_jpeg(dataset: Dataset, stream: bytes) -> NDArray[Any]:
    import imagecodecs

    header = read_stream_header(stream)
    if header.shape != (dataset.Rows, dataset.Columns):
        raise ValueError
    values = getattr(imagecodecs, f"{header.codec}_decode")(stream)
    if dataset.BitsStored == 1:
        return values
    return _reconciled(values, header.bits, dataset.BitsStored, signed=bool(dataset.PixelRepresentation))


def _reconciled(values: NDArray[Any], stream_bits: int, stored_bits: int, *, signed: bool) -> NDArray[Any]:
    """Decoded values as the scanner meant them, where the stream and the DICOM header differ in sign or depth.

    Only JPEG 2000 can state a sign, and many encoders give it the bits of signed values as if they had none.
    """
    lowest = -(2 ** (stored_bits - 1)) if signed else 0
    low, high = int(values.min()), int(values.max())
    if low < 0:
        return values if signed else _smoothest(values, _wrapped(values, stream_bits, signed=False))
    if signed and stream_bits < stored_bits and high >= 2 ** (stream_bits - 1):
        # The top bit is either a sign, or the encoder used no more bits than positive values needed.
        return _smoothest(_wrapped(values, stream_bits, signed=True), values)
    if high < lowest + 2**stored_bits:
        return values
    if stream_bits == stored_bits:
        return _wrapped(values, stored_bits, signed=signed)
    # The bits above those stored are part of the values, or else they are empty or hold an overlay.
    return _smoothest(_wrapped(values, stored_bits, signed=signed), _wrapped(values, stream_bits, signed=signed))


def _wrapped(values: NDArray[Any], bits: int, *, signed: bool) -> NDArray[Any]:
    """The numbers that the lowest bits spell, in two's complement if they are signed."""
    spare = 8 * values.itemsize - bits
    return (values.view(f"{'i' if signed else 'u'}{values.itemsize}") << spare) >> spare


def _smoothest(*readings: NDArray[Any]) -> NDArray[Any]:
    """A wrong reading of the top bits makes neighbouring pixels jump by thousands."""
    return min(readings, key=lambda one: sum(np.square(np.diff(one.astype(float), axis=a)).sum() for a in (0, 1)))
