"""What a file is, and which files a reading depends on."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from segmentation_io.errors import ScanError
from segmentation_io.formats import open_image
from segmentation_io.stored import VoxelFile


def identify(path: str | os.PathLike[str]) -> Literal["image", "dicom-image", "dicom-mask"] | None:
    """What one file holds. "image" is NIfTI, NRRD or MetaImage, scan or mask alike."""
    with suppress(ScanError, OSError):
        open_image(Path(path))
        return "image"
    import pydicom

    with suppress(Exception):
        modality = pydicom.dcmread(path, stop_before_pixels=True).Modality
        return "dicom-mask" if modality in ("SEG", "RTSTRUCT") else "dicom-image"
    return None


def source_files(path: str | os.PathLike[str]) -> list[Path]:
    """Every file whose bytes can influence the reading of `path`, sorted."""
    path = Path(path)
    files = set()
    with suppress(ScanError, OSError, ValueError):
        files = set(path.rglob("*")) if path.is_dir() else {path}
        if isinstance(image := open_image(path), VoxelFile):
            files.add(image.path)
    return sorted(file for file in files if os.path.isfile(file))
