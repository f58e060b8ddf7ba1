"""A map as a .nii.gz file that covers the whole scan, at the cost of the region's box alone."""

import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmentation_io.geometry.grid import RAS_TO_LPS, Grid
from segmentation_io.volume import Index

# The mark is gzip's comment, so a file that another program has saved again no longer bears it.
_OPENING = b"\x1f\x8b\x08\x10\0\0\0\0\0\xffradiomics-pipeline map "
_GEOMETRY = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units"),
)
_BLOCK_VOXELS = (2**18, 2**14, 2**10)


def header_for(scan: Path, grid: Grid) -> bytes:
    """A header that holds the geometry of the scan's `grid`, and nothing else of the scan."""
    import nibabel as nib

    header: Any = nib.Nifti1Header(endianness="<")
    header.set_data_shape(grid.shape[::-1])
    header.set_data_dtype(np.float32)
    header.set_data_offset(header.single_vox_offset)
    if (own := _nifti_header(scan)) is not None:
        # Viewers choose differently between the two forms, so both stay as the scan has them.
        for field in _GEOMETRY:
            header[field] = own[field]
    else:
        affine = np.eye(4)
        affine[:3] = (np.array([*grid.steps[::-1], grid.origin]) * RAS_TO_LPS).T
        header.set_xyzt_units("mm")
        header.set_qform(affine, "unknown" if grid.is_sheared else "scanner")  # a quaternion cannot hold a tilt
        header.set_sform(affine, "scanner")
    return bytes(header.binaryblock).ljust(header.single_vox_offset, b"\0")


def _nifti_header(scan: Path) -> Any:
    from segmentation_io.formats.nifti import read_header
    from segmentation_io.formats.pairs import header_beside

    path = header_beside(scan) or scan
    if not path.is_file():
        return None
    with path.open("rb") as file:
        header = read_header(path, "gzip" if file.read(2) == _OPENING[:2] else "raw")
    return header if header is not None and "sform_code" in header.keys() else None  # noqa: SIM118


class Mark(NamedTuple):
    """What a map says of itself."""

    key: str  # a digest of all that went into it
    whole: bool


def mark_of(path: Path) -> Mark | None:
    """None unless this program wrote the file, and under this name."""
    with suppress(OSError, ValueError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                opening = file.read(512)
            if opening.startswith(_OPENING):
                comment = opening.removeprefix(_OPENING).partition(b"\0")[0]
                key, length, name = comment.decode().split(" ", 2)
                whole = path.stat().st_size == len(_OPENING) + len(comment) + 1 + int(length)
                return Mark(key, whole) if name == path.name else None
    return None


def encode(header: bytes, box: NDArray, start: Index, shape: Index, *, fill: float, key: str, name: str) -> bytes:
    """The file `name` of an image [z, y, x] of `shape`, which is `fill` but for the `box` that begins at `start`.

    Compressing a whole scan would take seconds for each map. Deflate's blocks can be joined, so those of the
    background are compressed once.
    """
    background = np.array(fill, "<f4").tobytes()
    parts, checksum = [], 0
    for piece in _pieces(header, box, start, shape, background):
        if isinstance(piece, bytes):
            parts.append(_deflate(piece, level=1))
            checksum = zlib.crc32(piece, checksum)
        else:
            parts.append(piece.deflated)
            checksum = piece.checksum_after(checksum)
    length = (len(header) + len(background) * math.prod(shape)) % 2**32
    body = b"".join([*parts, zlib.compress(b"", wbits=-15), struct.pack("<II", checksum, length)])
    return _OPENING + f"{key} {len(body)} {name}\0".encode() + body


class _Block:
    """A stretch of background, compressed."""

    def __init__(self, content: bytes) -> None:
        self.deflated = _deflate(content, level=9)
        # A CRC is linear in the CRC that it continues, so one table for each of that one's bytes gives it.
        self._from_zero = zlib.crc32(content)
        self._tables = [[0] for _ in range(4)]
        for bit in range(32):
            effect = zlib.crc32(content, 1 << bit) ^ self._from_zero
            self._tables[bit // 8] += [earlier ^ effect for earlier in self._tables[bit // 8]]

    def checksum_after(self, before: int) -> int:
        checksum = self._from_zero
        for table, byte in zip(self._tables, before.to_bytes(4, "little"), strict=True):
            checksum ^= table[byte]
        return checksum


@lru_cache(maxsize=16)
def _block(background: bytes, voxels: int) -> _Block:
    return _Block(background * voxels)


def _deflate(content: bytes, *, level: int) -> bytes:
    compressor = zlib.compressobj(level, wbits=-15)
    return compressor.compress(content) + compressor.flush(zlib.Z_FULL_FLUSH)


def _pieces(header: bytes, box: NDArray, start: Index, shape: Index, background: bytes) -> Iterator[bytes | _Block]:
    """The file's content in order: the rows that cross the box, and the background between them."""
    yield header
    (z, y, x), (_, height, width) = start, shape
    rows = np.full((box.shape[1], width), np.frombuffer(background, "<f4")[0], "<f4")
    done = 0
    for level, plane in enumerate(box, z):
        first = (level * height + y) * width
        yield from _background(background, first - done)
        rows[:, x : x + box.shape[2]] = plane
        yield rows.tobytes()
        done = first + rows.size
    yield from _background(background, math.prod(shape) - done)


def _background(background: bytes, voxels: int) -> Iterator[bytes | _Block]:
    for size in _BLOCK_VOXELS:
        count, voxels = divmod(voxels, size)
        if count:
            yield from [_block(background, size)] * count
    if voxels:
        yield background * voxels
