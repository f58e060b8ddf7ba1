"""NIfTI-1, NIfTI-2 and their forerunner Analyze 7.5: .nii, .nii.gz, and .hdr beside .img.

nibabel reads the headers. It is imported only once a file is known to have one, since it also loads pydicom.
"""

import io
import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from segmentation_io.errors import ScanError
from segmentation_io.formats.label_table import TABLE_START, named_segments
from segmentation_io.formats.pairs import PAIR_SUFFIX, beside
from segmentation_io.formats.stored import Compression, VoxelFile, open_stream, require_one_volume
from segmentation_io.geometry.grid import RAS_TO_LPS, Grid, Vector, corners

NIFTI1_BYTES, NIFTI2_BYTES = 348, 540  # Analyze's header is as long as NIfTI-1's
EXTENSION_FLAG_BYTES = 4
MAX_EXTENSION_BYTES = 2**22
MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # metres and microns; millimetres otherwise
ANALYZE_MM_PER_UNIT = {b"cm": 10.0, b"um": 0.001}
SAME_FORM_VOXELS = 0.25  # a quaternion in float32 is this coarse near a half turn
UNIT_SPACING = (1, 1, 1)  # what libraries write when they are given no voxel size
TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
VALUES_PER_VOXEL = {32: 2, 1792: 2, 2048: 2, 128: 3, 2304: 4}  # complex numbers and colours


def open_nifti(path: Path, compression: Compression, voxels: Path | None = None) -> VoxelFile | None:
    """None if the file is neither NIfTI nor Analyze. `voxels` is a pair's .img, if the user named that."""
    header = read_header(path, compression)
    if header is None:
        return None
    sizes = [*(int(size) for size in header["dim"][1 : int(header["dim"][0]) + 1]), 1, 1, 1]
    datatype = int(header["datatype"])
    require_one_volume(math.prod(sizes[3:]) * VALUES_PER_VOXEL.get(datatype, 1))
    dtype = np.dtype(TYPES[datatype]).newbyteorder(header.endianness)
    slope, intercept = float(header["scl_slope"]), float(header["scl_inter"])
    if slope == 0 or not math.isfinite(slope):
        slope, intercept = 1.0, 0.0
    intercept = intercept if math.isfinite(intercept) else 0.0
    skip = int(header["vox_offset"])
    is_nifti = "magic" in header.keys()  # noqa: SIM118  # a header has no membership test of its own
    is_single = is_nifti and header["magic"].item().startswith(b"n+")
    grids = _grids(header, sizes[:3]) if is_nifti else (_analyze_grid(header, sizes[:3], path),)
    segments = named_segments(_extensions(header, path, compression, skip if is_single else None)) if is_nifti else ()
    if is_single:
        skip = max(skip, header.sizeof_hdr + EXTENSION_FLAG_BYTES)
    else:
        path = voxels or beside(path, ".img")
        compression = "gzip" if path.suffix.lower() == ".gz" else "raw"
    return VoxelFile(grids, path, dtype, compression, skip=skip, slope=slope, intercept=intercept, segments=segments)


def require_one_voxel_size(scan: VoxelFile, chosen: Grid) -> None:
    """Refuse a scan whose header gives two voxel sizes, unless the chosen one is beyond reasonable doubt.

    A mask that matches the sform proves nothing, since scripts copy a scan's sform to its mask.
    """
    by_sform, by_pixdim = scan.grids[0], scan.grids[-1]
    if by_sform.has_spacing(by_pixdim.spacing):
        return
    stated = by_sform if by_pixdim.has_spacing(UNIT_SPACING) else by_pixdim
    if not chosen.has_spacing(stated.spacing):
        raise ScanError(
            f"states two voxel sizes: {by_sform.voxel_size} in its sform, and {by_pixdim.voxel_size} in its pixdim. "
            "Convert it again from DICOM, or save it with the true size in both."
        )


def read_header(path: Path, compression: Compression) -> Any:
    """The header as nibabel holds it, or None if the file is neither NIfTI nor Analyze."""
    with open_stream(path, compression) as stream:
        block = stream.read(NIFTI2_BYTES)
    analyze_starts = [NIFTI1_BYTES.to_bytes(4, "little"), NIFTI1_BYTES.to_bytes(4, "big")]
    if block[344:NIFTI1_BYTES] in (b"n+1\0", b"ni1\0"):
        from nibabel import Nifti1Header

        return Nifti1Header(block[:NIFTI1_BYTES], check=False)
    if block[4:8] in (b"n+2\0", b"ni2\0") and len(block) == NIFTI2_BYTES:
        from nibabel import Nifti2Header

        return Nifti2Header(block, check=False)
    if block[:4] in analyze_starts and len(block) >= NIFTI1_BYTES and PAIR_SUFFIX.search(path.name):
        from nibabel import Spm2AnalyzeHeader  # Analyze with the slope and the intercept that SPM added

        return Spm2AnalyzeHeader(block[:NIFTI1_BYTES], check=False)
    return None


def _extensions(header: Any, path: Path, compression: Compression, end: int | None) -> list[bytes]:
    """The contents of the extensions, if a label table is among them. They reach to byte `end`, or the file's end."""
    from nibabel.nifti1 import Nifti1Extensions
    from nibabel.spatialimages import HeaderDataError

    start = header.sizeof_hdr + EXTENSION_FLAG_BYTES
    if end is not None and end <= start:
        return []
    with open_stream(path, compression) as stream:
        block = stream.read(min(end or MAX_EXTENSION_BYTES, MAX_EXTENSION_BYTES))[start:]
    if TABLE_START not in block:
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            found = Nifti1Extensions.from_fileobj(io.BytesIO(block), len(block), not header.structarr.dtype.isnative)
    except HeaderDataError:
        return []
    return [extension.content for extension in found]


def _analyze_grid(header: Any, sizes: list[int], path: Path) -> Grid:
    """Analyze holds no position, so such a file goes only with another on the very same grid.

    Programs differ on which way its axes run. They are taken as stored, as SimpleITK takes them.
    """
    if header["orient"].item() not in (b"", b"0") or beside(path, ".mat").is_file():
        raise ScanError(
            "is an Analyze file whose axes are reordered by its orient field or by a .mat file, which programs read "
            "in different ways. Save it as NIfTI from the program that made it."
        )
    scale = ANALYZE_MM_PER_UNIT.get(header["vox_units"].item()[:2].lower(), 1.0)
    return Grid.from_header(sizes, np.diag(_pixdim(header) * scale), np.zeros(3), placed=False)


def _pixdim(header: Any) -> Vector:
    return np.abs(header["pixdim"][1:4]).astype(float)


def _qform(header: Any) -> Vector:
    """nibabel refuses the signs that some writers give pixdim, of which only the first has a meaning."""
    header = header.copy()
    header["pixdim"][:4] = -1 if header["pixdim"][0] < 0 else 1, *_pixdim(header)
    header.quaternion_threshold = 3 * np.finfo(np.float32).eps  # NIfTI-2 is often converted from NIfTI-1
    try:
        return header.get_qform()
    except ValueError:
        raise ValueError("its qform is not a rotation") from None


def _grids(header: Any, sizes: list[int]) -> tuple[Grid, ...]:
    """The sform's grid, then the one that the qform or pixdim gives, if they differ."""
    scale = MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)
    spacing = _pixdim(header) * scale

    def grid_of(affine: Vector) -> Grid:
        lps = affine[:3].T * RAS_TO_LPS * scale
        return Grid.from_header(sizes, lps[:3], lps[3], spacing=spacing)

    if not header["sform_code"]:
        if header["qform_code"]:
            return (grid_of(_qform(header)),)
        return (Grid.from_header(sizes, np.diag(spacing), np.zeros(3), placed=False),)
    sform = header.get_sform()
    by_sform = grid_of(sform)
    try:
        by_qform = grid_of(_qform(header)) if header["qform_code"] else None
    except ScanError, ValueError:
        by_qform = None  # a broken qform contradicts nothing
    if by_qform:
        ends = corners((0, 0, 0), np.subtract(by_sform.shape, 1))
        is_same = np.abs(by_qform.indices_in(by_sform, ends) - ends).max() < SAME_FORM_VOXELS
        return (by_sform,) if is_same else (by_sform, by_qform)
    lengths = np.linalg.norm(sform[:3, :3], axis=0)
    pixdim = np.where(_pixdim(header) > 0, _pixdim(header), lengths)
    if np.allclose(pixdim, UNIT_SPACING) or by_sform.has_spacing(pixdim[::-1] * scale):
        return (by_sform,)
    by_pixdim = grid_of(sform * [*(pixdim / lengths), 1])
    if np.allclose(lengths, UNIT_SPACING) and not by_sform.origin.any():  # a script's stand-in, which gives only axes
        return (replace(by_pixdim, placed=False),)
    return by_sform, by_pixdim
