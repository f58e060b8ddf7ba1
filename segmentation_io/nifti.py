"""NIfTI-1 and NIfTI-2: .nii, .nii.gz, and .hdr beside .img."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from segmentation_io.errors import ScanError
from segmentation_io.grid import RAS_TO_LPS, Grid, corners
from segmentation_io.stored import Compression, VoxelFile, open_stream, require_one_volume

MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # metres and microns; millimetres otherwise
SAME_FORM_VOXELS = 0.25  # a quaternion in float32 is this coarse near a half turn


def open_nifti(path: Path, compression: Compression) -> VoxelFile | None:
    """None if the file is not NIfTI."""
    header = _read_header(path, compression)
    if header is None:
        return None
    sizes = [*(int(size) for size in header["dim"][1 : int(header["dim"][0]) + 1]), 1, 1, 1]
    dtype = header.get_data_dtype()
    require_one_volume(math.prod(sizes[3:]) * (2 if dtype.kind == "c" else len(dtype.names or "1")))
    if dtype.kind not in "iuf":
        raise ValueError(f"data type {header['datatype']}")
    slope, intercept = float(header["scl_slope"]), float(header["scl_inter"])
    if slope == 0 or not math.isfinite(slope):
        slope, intercept = 1.0, 0.0
    skip = int(header["vox_offset"])
    if header["magic"].item() == header.pair_magic:
        path = path.with_name(".img".join(path.name.rsplit(".hdr", 1)) if ".hdr" in path.name else f"{path.stem}.IMG")
    else:
        skip = max(skip, header.single_vox_offset)
    intercept = intercept if math.isfinite(intercept) else 0.0
    return VoxelFile(_grids(header, sizes[:3]), path, dtype, compression, skip=skip, slope=slope, intercept=intercept)


def _read_header(path: Path, compression: Compression) -> Any:
    from nibabel.nifti1 import Nifti1Header
    from nibabel.nifti2 import Nifti2Header

    with open_stream(path, compression) as stream:
        block = stream.read(Nifti2Header.sizeof_hdr)
    if block[344:348] in (b"n+1\0", b"ni1\0"):
        return Nifti1Header(block[: Nifti1Header.sizeof_hdr], check=False)
    if block[4:8] in (b"n+2\0", b"ni2\0") and len(block) == Nifti2Header.sizeof_hdr:
        return Nifti2Header(block, check=False)
    return None


def _grids(header: Any, sizes: list[int]) -> tuple[Grid, ...]:
    """The sform's grid, the qform's, or both if they differ."""
    scale = MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)
    header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1
    header["pixdim"][1:4] = np.abs(header["pixdim"][1:4])
    spacing = header["pixdim"][1:4].astype(float) * scale
    forms = [
        read for code, read in [("sform_code", header.get_sform), ("qform_code", header.get_qform)] if header[code]
    ]
    if not forms:
        return (Grid.from_header(sizes, np.diag(spacing), np.zeros(3), placed=False),)

    def grid_of(affine: Any) -> Grid:
        lps = affine[:3].T * RAS_TO_LPS * scale
        return Grid.from_header(sizes, lps[:3], lps[3], spacing=spacing)

    first = grid_of(forms[0]())
    try:
        last = grid_of(forms[-1]())
    except (ScanError, ValueError):
        return (first,)  # a broken qform contradicts nothing
    ends = corners((0, 0, 0), np.subtract(first.shape, 1))
    return (first,) if np.abs(last.indices_in(first, ends) - ends).max() < SAME_FORM_VOXELS else (first, last)
