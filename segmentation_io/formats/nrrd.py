"""NRRD: .nrrd, and .nhdr beside its data file."""

import math
import os
import re
from pathlib import Path

import numpy as np

from segmentation_io.errors import ScanError
from segmentation_io.formats.stored import Compression, VoxelFile, open_stream, require_one_volume
from segmentation_io.geometry.grid import Grid
from segmentation_io.labels import Segment

TYPE_NAMES = {
    "i1": "signed char, int8, int8_t",
    "u1": "uchar, unsigned char, uint8, uint8_t",
    "i2": "short, short int, signed short, signed short int, int16, int16_t",
    "u2": "ushort, unsigned short, unsigned short int, uint16, uint16_t",
    "i4": "int, signed int, int32, int32_t",
    "u4": "uint, unsigned int, uint32, uint32_t",
    "i8": "longlong, long long, long long int, signed long long, signed long long int, int64, int64_t",
    "u8": "ulonglong, unsigned long long, unsigned long long int, uint64, uint64_t",
    "f4": "float",
    "f8": "double",
}
TYPES = {name: code for code, names in TYPE_NAMES.items() for name in names.split(", ")}
ENCODINGS: dict[str, Compression] = {"raw": "raw", "gzip": "gzip", "gz": "gzip", "bzip2": "bzip2", "bz2": "bzip2"}
SIGNS_TO_LPS = {
    "right-anterior-superior": (-1, -1, 1),
    "ras": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
    "las": (1, -1, 1),
}
MAX_LAYERS = 256
MM_PER_UNIT = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1000.0, "um": 0.001, "µm": 0.001, "microns": 0.001}


def open_nrrd(path: Path) -> VoxelFile:
    """Read the file's header. The voxels are read only when they are asked for."""
    fields, offset = _read_header(path)
    if fields["encoding"].lower() not in ENCODINGS:
        raise ScanError("holds its voxels as text. Save it with raw or gzip encoding.")
    compression = ENCODINGS[fields["encoding"].lower()]
    dtype = np.dtype(TYPES[fields["type"].lower()])
    if dtype.itemsize > 1:
        dtype = dtype.newbyteorder(">" if fields["endian"].lower() == "big" else "<")
    grid = _grid(fields)
    layers, interleaved = _layers(fields, grid)
    if "datafile" in fields:
        if fields["datafile"].startswith("LIST") or re.search(r"%\d*d", fields["datafile"]):
            raise ScanError("spreads its voxels over several files. Save it as one .nrrd file.")
        path, offset = path.parent / fields["datafile"], 0
    if lines := int(fields.get("lineskip", 0)):
        offset = _after_lines(path, offset, lines)
    skip = int(fields.get("byteskip", 0))
    if skip < 0:
        offset, skip = -math.prod(grid.shape) * layers * dtype.itemsize, 0
    return VoxelFile(
        (grid,), path, dtype, compression, offset=offset, skip=skip,
        segments=_segments(fields, layers), layers=layers, layers_interleaved=interleaved,
    )  # fmt: skip


def _after_lines(path: Path, offset: int, lines: int) -> int:
    """The offset after some lines of text. Unlike skipped bytes, they lie before a compressed stream, not in it."""
    if lines < 0:
        raise ValueError(f"line skip {lines}")
    with open_stream(path, "raw", offset) as stream:
        for _ in range(lines):
            if not stream.readline(2**20).endswith(b"\n"):
                raise EOFError
        return stream.tell()


def _layers(fields: dict[str, str], grid: Grid) -> tuple[int, bool]:
    """How many values each voxel has, and whether they lie side by side."""
    sizes = [int(size) for size in fields["sizes"].split()]
    layers = math.prod(sizes) // math.prod(grid.shape)
    interleaved = fields.get("spacedirections", "").startswith("none")
    if not 1 <= layers <= MAX_LAYERS or layers != sizes[0 if interleaved else -1]:
        require_one_volume(layers)
    return layers, interleaved


def _segments(fields: dict[str, str], layers: int) -> tuple[Segment, ...]:
    """3D Slicer's segments. Before its version 4.11 each had a layer to itself, with the label 1."""
    segments = []
    for index in sorted({int(match[1]) for name in fields if (match := re.match(r"Segment(\d+)_", name))}):
        layer = int(fields.get(f"Segment{index}_Layer", index if layers > 1 else 0))
        if not 0 <= layer < layers:
            raise ValueError(f"layer {layer} of {layers}")
        number = int(fields.get(f"Segment{index}_LabelValue", 1))
        segments.append(Segment(number, fields.get(f"Segment{index}_Name", ""), layer))
    return tuple(segments)


def _read_header(path: Path) -> tuple[dict[str, str], int]:
    """The fields, named without spaces, and the offset at which the data begin."""
    fields = {}
    with open_stream(path, "raw") as stream:
        while line := stream.readline(2**20).rstrip(b"\r\n"):
            name, colon, value = line.partition(b": ")
            if b":=" in name:
                key, _, value = line.partition(b":=")
                if key.startswith(b"Segment"):
                    fields[key.decode("latin-1")] = value.decode(errors="replace").strip()
            elif colon and not name.startswith(b"#"):
                fields[name.decode("latin-1").lower().replace(" ", "")] = os.fsdecode(value).strip()
        offset = stream.tell()
        if "datafile" not in fields and not stream.read(1):
            raise EOFError
        return fields, offset


def _grid(fields: dict[str, str]) -> Grid:
    sizes = [int(size) for size in fields["sizes"].split()]
    if len(sizes) < 3:
        raise ScanError("is a 2D picture. Give a 3D image.")
    if "spacedirections" not in fields:
        require_one_volume(math.prod(sizes[3:]))
        if "spacings" not in fields:
            raise ScanError("does not state its voxel size. Save it again with its spacing and position.")
        spacing = [float(step) for step in fields["spacings"].split()[:3]]
        return Grid.from_header(sizes[:3], np.diag(spacing), np.zeros(3), placed=False)
    directions = re.findall(r"none|\([^)]*\)", fields["spacedirections"])
    spatial = [axis for axis, direction in enumerate(directions) if direction != "none"][:3]
    units = re.findall(r'"([^"]*)"', fields.get("spaceunits", ""))[:3] or [""]
    signs = SIGNS_TO_LPS.get(fields.get("space", "").lower().removesuffix("-time"), (1, 1, 1))
    to_lps = np.multiply(signs, [MM_PER_UNIT[unit] for unit in units])
    steps = np.array([_vector(directions[axis]) for axis in spatial]) * to_lps
    origin = _vector(fields.get("spaceorigin", "(0,0,0)")) * to_lps
    return Grid.from_header([sizes[axis] for axis in spatial], steps, origin)


def _vector(text: str) -> list[float]:
    return [float(part) for part in text.strip("()").split(",")[:3]]
