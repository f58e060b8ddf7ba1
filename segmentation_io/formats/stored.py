"""An image as its file holds it, read a few slices at a time so that no scan need fit in memory."""

import bz2
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, Protocol

import numpy as np
from isal import igzip, isal_zlib
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Grid
from segmentation_io.labels import Segment

Compression = Literal["raw", "gzip", "zlib", "bzip2"]

SLAB_BYTES = 2**19  # small enough to stay in the processor's cache while it is examined
MAX_SPARE_BYTES = 2**26  # in a compressed stream, after the voxels


class StoredImage(Protocol):
    """What every format's reader provides."""

    @property
    def itk_type(self) -> np.dtype[Any]:
        """The type in which SimpleITK gives the rescaled values."""

    def slabs(self, wanted: slice | None = None) -> Iterator[tuple[int, NDArray[Any]]]:
        """The first slice's index and the rescaled values [z, y, x] of each run of slices, in order.

        A reader may leave out the slices that are not `wanted`.
        """


@dataclass(frozen=True)
class VoxelFile:
    """Voxels that follow one another in a file, as in NIfTI, NRRD and MetaImage."""

    grids: tuple[Grid, ...]  # more than one if the header contradicts itself
    path: Path
    dtype: np.dtype[Any]
    compression: Compression
    offset: int = 0  # bytes before the stream begins; negative counts from the end of the file
    skip: int = 0  # bytes of the inflated stream before the first voxel
    slope: float = 1.0
    intercept: float = 0.0
    segments: tuple[Segment, ...] = ()  # the labels that the header names
    layers: int = 1
    layers_interleaved: bool = True  # voxel by voxel, rather than one volume after another
    layer: int = 0  # the one to read

    @property
    def itk_type(self) -> np.dtype[Any]:
        """The number type that SimpleITK would give these voxels."""
        native = self.dtype.newbyteorder("=")
        return native if (self.slope, self.intercept) == (1, 0) or native.kind == "f" else np.dtype(np.float32)

    def slabs(self, wanted: slice | None = None) -> Iterator[tuple[int, NDArray[Any]]]:
        """Runs of whole slices [z, y, x], each with the index of its first. Those outside `wanted` may be left out."""
        depth, height, width = self.grids[0].shape
        per_voxel, layer = (self.layers, self.layer) if self.layers_interleaved else (1, 0)
        slice_bytes = height * width * per_voxel * self.dtype.itemsize
        step = max(1, SLAB_BYTES // slice_bytes)
        skip = self.skip + (self.layer - layer) * depth * slice_bytes
        with open_stream(self.path, self.compression, self.offset) as stream:
            for done in range(0, skip, SLAB_BYTES):
                _read_exactly(stream, min(SLAB_BYTES, skip - done))
            for first in range(0, depth, step):
                data = _read_exactly(stream, min(step, depth - first) * slice_bytes)
                stored = np.frombuffer(data, self.dtype).reshape(-1, height, width, per_voxel)[..., layer]
                yield first, self._rescaled(np.ascontiguousarray(stored))
            if self.compression != "raw":
                later_layers = 0 if self.layers_interleaved else self.layers - 1 - self.layer
                _read_to_checksum(stream, later_layers * depth * slice_bytes + MAX_SPARE_BYTES)

    def _rescaled(self, stored: NDArray[Any]) -> NDArray[Any]:
        stored = stored.astype(self.dtype.newbyteorder("="), copy=False)
        if (self.slope, self.intercept) == (1, 0):
            return stored
        if self.dtype.kind in "iu" and self.dtype.itemsize <= 2 and self.slope == 1 and _is_short(self.intercept):
            return np.add(stored, int(self.intercept), dtype=np.int32)
        values = stored.astype(np.float64) * self.slope + self.intercept
        return values if stored.dtype == np.float64 else values.astype(np.float32)


def _is_short(value: float) -> bool:
    return value.is_integer() and abs(value) <= 2**16


def _read_exactly(stream: BinaryIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def _read_to_checksum(stream: BinaryIO, most: int) -> None:
    while data := stream.read(SLAB_BYTES):
        if (most := most - len(data)) < 0:
            raise ScanError("holds far more data than its header states. Export it again.")


@contextmanager
def open_stream(path: Path, compression: Compression, offset: int = 0) -> Iterator[BinaryIO]:
    """A file's bytes from `offset` on, inflated. Any failure to read them becomes a ScanError."""
    with ExitStack() as stack:
        try:
            stream: Any = stack.enter_context(path.open("rb"))
        except FileNotFoundError:
            raise ScanError(f"needs {path.resolve()}, which does not exist. Copy that file too.") from None
        except ValueError:
            raise ScanError("has a damaged name for its data file. Export it again.") from None
        except OSError as error:
            raise ScanError(f"cannot be opened ({error.strerror}). Check the file's permissions.") from None
        try:
            stream.seek(offset, io.SEEK_END if offset < 0 else io.SEEK_SET)
            if compression == "gzip":
                stream = stack.enter_context(igzip.IGzipFile(fileobj=stream, mode="rb"))
            elif compression == "zlib":
                stream = _ZlibStream(stream)
            elif compression == "bzip2":
                stream = stack.enter_context(bz2.BZ2File(stream))
            yield stream
        except EOFError:
            raise ScanError("is damaged: the file ends before its data do. Copy or export it again.") from None
        except (OSError, isal_zlib.error) as error:  # type: ignore[misc]  # isal's stub misdeclares its error
            raise ScanError(f"is damaged ({error}). Copy or export it again.") from None


class _ZlibStream:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._inflater = isal_zlib.decompressobj()

    def read(self, size: int) -> bytes:
        parts = []
        while size and not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(2**16)
            parts.append(self._inflater.decompress(packed, size))
            if not (packed or parts[-1] or self._inflater.eof):
                raise EOFError
            size -= len(parts[-1])
        return b"".join(parts)


def require_one_volume(count: int) -> None:
    """Refuse a file that holds several values for each voxel."""
    if count != 1:
        raise ScanError(
            f"holds {count} values per voxel (phases, colours or layers). Save the one that you want as a 3D image."
        )
