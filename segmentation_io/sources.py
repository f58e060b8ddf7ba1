"""What a file is, whose it is, and which files a reading depends on."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from segmentation_io.errors import ScanError
from segmentation_io.formats.opening import announces_scan, files_under, is_dicom, open_image
from segmentation_io.formats.pairs import header_beside

DETACHED_HEADERS = (".mhd", ".mha", ".nhdr", ".nrrd", ".hdr")


class Identity(NamedTuple):
    """A patient's name and record number, and the study's UID."""

    name: str
    record: str
    study: str


def identify(path: str | os.PathLike[str]) -> Literal["image", "dicom-image", "dicom-mask"] | None:
    """What one file holds. "image" is NIfTI, NRRD or MetaImage, scan or mask alike, even if it is damaged.

    A header and its data file count once, by the header.
    """
    path = Path(path)
    with suppress(ScanError, OSError, ValueError):
        if is_dicom(path):
            from segmentation_io.dicom import files

            with files.refusing_damage():
                return files.role(files.read_header(path))
        if path.is_file() and path.name.lower().endswith((".nii", ".nii.gz", ".nrrd", ".mha")):
            return None if path.name.startswith("._") else "image"  # damage is for the reading to report
        if header_beside(path):
            return None
        open_image(path)
        return "image"
    return None


def identify_among(folder: Path, names: Iterable[str]) -> tuple[bool, dict[str, str]]:
    """Whether any of a folder's files is a "dicom-image", and by name those that are an "image" or a "dicom-mask"."""
    holds_scan, others = False, {}
    for name in names:
        # Once one slice is found, the others' headers have nothing to add.
        if holds_scan and announces_scan(f"{folder}{os.sep}{name}"):
            continue
        if (kind := identify(folder / name)) == "dicom-image":
            holds_scan = True
        elif kind:
            others[name] = str(kind)
    return holds_scan, others


def identity_of(path: str | os.PathLike[str]) -> Identity | None:
    """Whom a DICOM file, or the first one in a folder, belongs to. It is for keeping that out of outputs."""
    with suppress(ScanError, OSError, ValueError, StopIteration):
        first = next(file for file in files_under(Path(path)) if is_dicom(file) and identify(file))
        from segmentation_io.dicom import files

        with files.refusing_damage():
            header = files.read_header(first)
            return Identity(*(files.words(header, tag) for tag in ("PatientName", "PatientID", "StudyInstanceUID")))
    return None


def source_files(path: str | os.PathLike[str]) -> list[Path]:
    """Every file whose bytes can influence the reading of `path`, sorted."""
    found = set(files_under(Path(path)))
    # The file named is read by its content, so it may be a header under any name but NIfTI's own.
    named = [] if ".nii" in _suffixes(Path(path)) else [Path(path)]
    for header in [file for file in found if file in named or set(DETACHED_HEADERS) & _suffixes(file)]:
        with suppress(ScanError, OSError, ValueError):
            found.update(files_under(open_image(header).path))
    if pairs_header := header_beside(Path(path)):
        found.add(pairs_header)
    return sorted(found)


def sole_mask(folder: Path) -> Path:
    """The one mask file in a folder. None, or several, are refused."""
    masks = [file for file in files_under(folder) if identify(file) in ("image", "dicom-mask")]
    if len(masks) != 1:
        raise ScanError(
            f"is a folder with {len(masks) or 'no'} SEG, RTSTRUCT, NIfTI, NRRD or MetaImage files in it. "
            "Give the mask's own file."
        )
    return masks[0]


def _suffixes(path: Path) -> set[str]:
    return {suffix.lower() for suffix in path.suffixes}
