"""Finding a folder's scans and masks, and reading each name in the light of the others."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from radiomics_pipeline.batch.discover.roles import Named, Role, name_of
from radiomics_pipeline.tables.headers.phases import letters_are_phases
from segmentation_io.sources import identify_among


def search(folder: Path) -> list[Named]:
    """Every scan and mask below the folder."""
    files = dict(_files(folder))
    items = [name_of(path, dicom=role) for path, role in files.items()]
    letters = letters_are_phases("/".join(item.case) for item in items if item.role == "scan")
    if letters:
        items = [name_of(path, dicom=role, letters=True) for path, role in files.items()]
    as_readers = [name_of(path, dicom=role, letters=letters, short_readers=True) for path, role in files.items()]
    return _with_short_readers(items, as_readers)


def _with_short_readers(items: list[Named], as_readers: list[Named]) -> list[Named]:
    """R2 or mask2 is a second reader beside a first reader's mask, unless a scan is numbered likewise."""
    scans = {item.key for item in items if item.role == "scan"}
    masks = {item.key for item in items if item.role != "scan"}
    owners = {key[:end] for key in scans for end in range(1, len(key) + 1)}

    def could_be_a_reader(item: Named, other: Named) -> bool:
        if item.role == "scan":
            return not item.dicom and other.role != "scan" and item.key not in masks and other.key in owners
        return item.key == other.key or item.key not in owners

    readings = list(zip(items, as_readers, strict=True))
    offered = [other if could_be_a_reader(item, other) else item for item, other in readings]
    first_read = {item.key for item in offered if item.role == "mask"}
    return [other if other.key in first_read else item for item, other in zip(items, offered, strict=True)]


def _files(folder: Path) -> Iterator[tuple[PurePosixPath, Role | None]]:
    """Each path, with the role that its content gives it if it is DICOM."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        place = Path(parent)
        if place != folder and place.is_symlink() and place.resolve() in map(Path.resolve, place.parents):
            folders.clear()  # a link back to a folder above
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        relative = PurePosixPath(place.relative_to(folder).as_posix())
        holds_scan, others = identify_among(place, sorted(name for name in files if not name.startswith(".")))
        if holds_scan:
            yield relative, "scan"
        for name, kind in others.items():
            yield relative / name, "mask" if kind == "dicom-mask" else None
