"""MetaImage: .mha, and .mhd beside its data file."""

import math
import os
import re
from pathlib import Path

import numpy as np

from segmentation_io.errors import ScanError
from segmentation_io.formats.stored import VoxelFile, open_stream, require_one_volume
from segmentation_io.geometry.grid import Grid, Vector

TYPES = {
    "MET_CHAR": "i1", "MET_UCHAR": "u1", "MET_SHORT": "i2", "MET_USHORT": "u2", "MET_INT": "i4", "MET_UINT": "u4",
    "MET_LONG": "i4", "MET_ULONG": "u4", "MET_LONG_LONG": "i8", "MET_ULONG_LONG": "u8",
    "MET_FLOAT": "f4", "MET_DOUBLE": "f8",
}  # fmt: skip


def open_metaimage(path: Path) -> VoxelFile:
    """Read the file's header. The voxels are read only when they are asked for."""
    fields, offset = _read_header(path)
    if not _is_true(fields.get("BinaryData", "True")):
        raise ScanError("holds its voxels as text. Save it again as binary data.")
    big_endian = _is_true(fields.get("BinaryDataByteOrderMSB", fields.get("ElementByteOrderMSB", "False")))
    dtype = np.dtype((">" if big_endian else "<") + TYPES[fields["ElementType"]])
    grid = _grid(fields)
    data_file = fields["ElementDataFile"]
    if data_file.startswith("LIST") or re.search(r"%\d*d", data_file):
        raise ScanError("spreads its voxels over several files. Save it as one .mha file.")
    if data_file.upper() != "LOCAL":
        path, offset = path.parent / data_file, 0
    if header_size := int(fields.get("HeaderSize", 0)):
        offset = header_size if header_size > 0 else -math.prod(grid.shape) * dtype.itemsize
    compressed = _is_true(fields.get("CompressedData", "False"))
    return VoxelFile((grid,), path, dtype, "zlib" if compressed else "raw", offset=offset)


def _read_header(path: Path) -> tuple[dict[str, str], int]:
    """The fields, and the offset at which the data begin."""
    fields: dict[str, str] = {}
    with open_stream(path, "raw") as stream:
        while "ElementDataFile" not in fields and stream.tell() < 2**20 and (line := stream.readline(2**20)):
            name, _, value = line.partition(b"=")
            fields[name.decode("latin-1").strip()] = os.fsdecode(value).strip()
        return fields, stream.tell()


def _grid(fields: dict[str, str]) -> Grid:
    sizes = [int(size) for size in fields["DimSize"].split()]
    if len(sizes) < 3:
        raise ScanError("is a 2D picture. Give a 3D image.")
    require_one_volume(math.prod(sizes[3:]) * int(fields.get("ElementNumberOfChannels", 1)))
    spacing = _numbers(fields, "ElementSpacing", "ElementSize")
    if spacing is None:
        raise ScanError("does not state its voxel size. Save it again with its spacing and position.")
    origin = _numbers(fields, "Offset", "Position", "Origin")
    matrix = _numbers(fields, "TransformMatrix", "Rotation", "Orientation")
    directions = np.eye(3) if matrix is None else matrix.reshape(len(sizes), -1)[:3, :3]
    return Grid.from_header(
        sizes[:3],
        directions * spacing[:3, None],
        np.zeros(3) if origin is None else origin[:3],
        spacing=spacing[:3],
        placed=origin is not None or matrix is not None,
    )


def _numbers(fields: dict[str, str], *synonyms: str) -> Vector | None:
    return next((np.array(fields[name].split(), float) for name in synonyms if name in fields), None)


def _is_true(text: str) -> bool:
    return text[:1] in ("T", "t", "1")
