"""NIfTI-1 and NIfTI-2: .nii, .nii.gz, and .hdr beside .img."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from segmentation_io.errors import ScanError
from segmentation_io.grid import RAS_TO_LPS, Grid, Vector, corners
from segmentation_io.stored import Compression, VoxelFile, open_stream, require_one_volume

MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # metres and microns; millimetres otherwise
SAME_FORM_VOXELS = 0.25  # a quaternion in float32 is this coarse near a half turn
TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
VALUES_PER_VOXEL = {32: 2, 1792: 2, 2048: 2, 128: 3, 2304: 4}  # complex numbers and colours
# Each field's type and offset in NIfTI-1, then in NIfTI-2. nibabel is not used, since importing it loads pydicom.
FIELDS = {
    "magic": (("S4", 344), ("S4", 4)),
    "dim": (("8i2", 40), ("8i8", 16)),
    "datatype": (("i2", 70), ("i2", 12)),
    "pixdim": (("8f4", 76), ("8f8", 104)),
    "vox_offset": (("f4", 108), ("i8", 168)),
    "scl_slope": (("f4", 112), ("f8", 176)),
    "scl_inter": (("f4", 116), ("f8", 184)),
    "xyzt_units": (("u1", 123), ("i4", 500)),
    "qform_code": (("i2", 252), ("i4", 344)),
    "sform_code": (("i2", 254), ("i4", 348)),
    "quatern": (("3f4", 256), ("3f8", 352)),
    "qoffset": (("3f4", 268), ("3f8", 376)),
    "srow": (("12f4", 280), ("12f8", 400)),
}
HEADER_BYTES = (348, 540)
QUATERNION_ROUNDING = 3 * float(np.finfo(np.float32).eps)


def open_nifti(path: Path, compression: Compression) -> VoxelFile | None:
    """None if the file is not NIfTI."""
    header = _read_header(path, compression)
    if header is None:
        return None
    sizes = [*(int(size) for size in header["dim"][1 : int(header["dim"][0]) + 1]), 1, 1, 1]
    datatype = int(header["datatype"])
    require_one_volume(math.prod(sizes[3:]) * VALUES_PER_VOXEL.get(datatype, 1))
    dtype = np.dtype(TYPES[datatype]).newbyteorder(header.dtype["datatype"].byteorder)
    slope, intercept = float(header["scl_slope"]), float(header["scl_inter"])
    if slope == 0 or not math.isfinite(slope):
        slope, intercept = 1.0, 0.0
    skip = int(header["vox_offset"])
    if header["magic"].startswith(b"ni"):
        path = path.with_name(".img".join(path.name.rsplit(".hdr", 1)) if ".hdr" in path.name else f"{path.stem}.IMG")
    else:
        skip = max(skip, header.dtype.itemsize + 4)
    intercept = intercept if math.isfinite(intercept) else 0.0
    return VoxelFile(_grids(header, sizes[:3]), path, dtype, compression, skip=skip, slope=slope, intercept=intercept)


def _read_header(path: Path, compression: Compression) -> Any:
    with open_stream(path, compression) as stream:
        block = stream.read(max(HEADER_BYTES))
    for version, size in enumerate(HEADER_BYTES):
        if len(block) >= size:
            fields = {name: layouts[version] for name, layouts in FIELDS.items()}
            formats, offsets = zip(*fields.values(), strict=True)
            layout = np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})
            header = np.frombuffer(block, layout, 1)[0]
            if header["magic"] in (b"n+%d" % (version + 1), b"ni%d" % (version + 1)):
                return header if 0 < header["dim"][0] <= 7 else np.frombuffer(block, layout.newbyteorder(), 1)[0]
    return None


def _sform(header: Any) -> Vector:
    return header["srow"].astype(float).reshape(3, 4)


def _qform(header: Any) -> Vector:
    """The rotation of a unit quaternion, whose real part the header leaves out, with the spacing and the origin."""
    axis = header["quatern"].astype(float)
    rest = 1 - axis @ axis
    if rest < -QUATERNION_ROUNDING:
        raise ValueError("its qform is not a rotation")
    real = math.sqrt(rest) if rest > QUATERNION_ROUNDING else 0.0
    cross = np.cross(np.eye(3), axis)
    rotation = np.eye(3) + 2 * (real * cross + cross @ cross) / (real**2 + axis @ axis)
    spacing = np.abs(header["pixdim"][1:4]) * (1, 1, -1 if header["pixdim"][0] < 0 else 1)
    return np.column_stack([rotation * spacing, header["qoffset"]])


def _grids(header: Any, sizes: list[int]) -> tuple[Grid, ...]:
    """The sform's grid, the qform's, or both if they differ."""
    scale = MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)
    spacing = np.abs(header["pixdim"][1:4]).astype(float) * scale
    forms = [read for code, read in [("sform_code", _sform), ("qform_code", _qform)] if header[code]]
    if not forms:
        return (Grid.from_header(sizes, np.diag(spacing), np.zeros(3), placed=False),)

    def grid_of(affine: Any) -> Grid:
        lps = affine.T * RAS_TO_LPS * scale
        return Grid.from_header(sizes, lps[:3], lps[3], spacing=spacing)

    if forms == [_sform] and np.array_equal(_sform(header), np.eye(3, 4)):  # a script's stand-in, not a spacing
        return (grid_of(np.eye(3, 4) * [*np.where(spacing > 0, spacing / scale, 1), 0]),)
    first = grid_of(forms[0](header))
    try:
        last = grid_of(forms[-1](header))
    except (ScanError, ValueError):
        return (first,)  # a broken qform contradicts nothing
    ends = corners((0, 0, 0), np.subtract(first.shape, 1))
    return (first,) if np.abs(last.indices_in(first, ends) - ends).max() < SAME_FORM_VOXELS else (first, last)
