"""Choosing the reader for a file."""

import os
import re
from pathlib import Path

import numpy as np

from segmentation_io.errors import ScanError
from segmentation_io.formats.metaimage import open_metaimage
from segmentation_io.formats.nifti import open_nifti
from segmentation_io.formats.nrrd import open_nrrd
from segmentation_io.formats.pairs import beside, header_beside, holds_voxels
from segmentation_io.formats.stored import Compression, VoxelFile, open_stream

FORMATS = "Give a DICOM folder, or a NIfTI, NRRD, MetaImage, DICOM SEG or RTSTRUCT file."
# Without a preamble, a DICOM file begins with a low element of group 2 or 8.
BARE_DICOM = re.compile(rb"[\x02\x08]\0[\0-\x20]\0|\0\x08\0[\0-\x20][A-Z]{2}")
# The element SOPClassUID, with or without its VR, up to the group of the next one.
SCAN_CLASS = re.compile(
    rb"\x08\0\x16\0(?:UI.\0|.\0\0\0)1\.2\.840\.10008\.5\.1\.4\.1\.1\.(?:[24](?:\.\d)?|128|130)\0?\x08\0"
)


def is_dicom(path: Path) -> bool:
    """Whether the file is DICOM, by its content and whatever its name."""
    try:
        if not path.is_file():
            return False
        with path.open("rb", buffering=0) as file:
            start = file.read(132)
    except OSError, ValueError:
        return False
    return start[128:] == b"DICM" or bool(BARE_DICOM.match(start))


def announces_scan(path: str | os.PathLike[str]) -> bool:
    """Whether a file's first kilobyte gives it the DICOM class of a CT, MR or PET image, scouts included."""
    # Making a Path for each of many thousand files would take as long as reading them.
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            start = file.read(1024)
    except OSError, ValueError:
        return False
    return start[128:132] == b"DICM" and bool(SCAN_CLASS.search(start))


def files_under(path: Path) -> list[Path]:
    """A folder's files at any depth, or the file itself. Links are followed, each folder once."""
    found, seen = [path], set()
    for folder, subfolders, names in os.walk(path, followlinks=True) if os.path.isdir(path) else ():  # noqa: PTH112
        subfolders.sort()
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
        else:
            seen.add(real)
            found += [Path(folder, name) for name in sorted(names)]
    return list(filter(os.path.isfile, found))


@np.errstate(all="ignore")  # absurd numbers in a header are refused by the grid's own checks
def open_image(path: Path) -> VoxelFile:
    """Read a file's header. The voxels are read when they are asked for."""
    if not path.is_file():
        raise ScanError(f"does not exist at {path.resolve()}. Correct the path.")
    header = header_beside(path)
    with open_stream(header or path, "raw") as stream:
        start = stream.read(132)
    if not start:
        raise ScanError("is an empty file. Copy or export it again.")
    try:
        if start.startswith(b"NRRD"):
            return open_nrrd(header or path)
        if path.suffix.lower() in (".mha", ".mhd"):
            return open_metaimage(path)
        compression: Compression = "gzip" if start.startswith(b"\x1f\x8b") else "raw"
        nifti = open_nifti(header, compression, voxels=path) if header else open_nifti(path, compression)
    except ScanError:
        raise
    except KeyError as error:
        raise ScanError(f"has a header in which {error} is missing or not understood. Export it again.") from None
    except (ValueError, IndexError, OverflowError) as error:
        raise ScanError(f"has a damaged header ({error}). Export it again.") from None
    if nifti is None and header is None and holds_voxels(path):
        raise ScanError(f"needs its header {beside(path, '.hdr').name}, which does not exist. Copy that file too.")
    if nifti is None:
        raise ScanError(f"is not in a known format. {FORMATS}")
    return nifti
