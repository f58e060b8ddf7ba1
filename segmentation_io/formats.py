"""Choosing the reader for a file."""

from pathlib import Path

import numpy as np

from segmentation_io.errors import ScanError
from segmentation_io.metaimage import open_metaimage
from segmentation_io.nifti import open_nifti
from segmentation_io.nrrd import open_nrrd
from segmentation_io.stored import StoredImage, open_stream

CONVERT = "Give a NIfTI, NRRD or MetaImage file; dcm2niix and 3D Slicer convert DICOM."


@np.errstate(all="ignore")  # absurd numbers in a header are refused by the grid's own checks
def open_image(path: Path) -> StoredImage:
    """Read a file's header. The voxels are read when they are asked for."""
    if path.is_dir():
        raise ScanError(f"is a folder. {CONVERT}")
    if not path.is_file():
        raise ScanError(f"does not exist at {path.resolve()}. Correct the path.")
    with open_stream(path, "raw") as stream:
        start = stream.read(132)
    if not start:
        raise ScanError("is an empty file. Copy or export it again.")
    try:
        if start.startswith(b"NRRD"):
            return open_nrrd(path)
        if path.suffix.lower() in (".mha", ".mhd"):
            return open_metaimage(path)
        nifti = open_nifti(path, "gzip" if start.startswith(b"\x1f\x8b") else "raw")
    except ScanError:
        raise
    except KeyError as error:
        raise ScanError(f"has a header in which {error} is missing or not understood. Export it again.") from None
    except (ValueError, IndexError, OverflowError) as error:
        raise ScanError(f"has a damaged header ({error}). Export it again.") from None
    if nifti is None:
        raise ScanError(f"is {'a DICOM file' if start.endswith(b'DICM') else 'not in a known format'}. {CONVERT}")
    return nifti
