"""The record of what a run wrote to its folder: on each line a file's name, a tab and a digest of its content."""

import hashlib
from pathlib import Path, PureWindowsPath

from xxhash import xxh3_64

RECORD = ".outputs"


def files_in(folder: Path) -> list[str]:
    """The names of all files below a folder, relative to it and with forward slashes."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def digest(path: Path) -> str:
    """A short fingerprint of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()


def stays_inside(name: str) -> bool:
    """Whether a name that was read from disk leads to a place below its folder, on any system."""
    path = PureWindowsPath(name)
    return not path.anchor and ".." not in path.parts


def write_record(folder: Path) -> None:
    """Record every file that is now in the folder."""
    lines = [f"{name}\t{digest(folder / name)}\n" for name in files_in(folder)]
    (folder / RECORD).write_text("".join(lines), encoding="utf-8")


def has_digests(folder: Path) -> bool:
    """Whether the folder has a record by which an edited file can be told."""
    return (folder / RECORD).is_file() and b"\t" in (folder / RECORD).read_bytes()


def read_record(folder: Path) -> dict[str, bool] | None:
    """For each recorded file that still exists, whether it is as it was written. None if there is no record.

    The first release recorded names alone, and its files count as unchanged.
    """
    if not (folder / RECORD).is_file():
        return None
    lines = [line.partition("\t") for line in (folder / RECORD).read_text("utf-8", "replace").splitlines()]
    return {
        name: not recorded or recorded == digest(folder / name)
        for name, _, recorded in lines
        if stays_inside(name) and (folder / name).is_file()
    }
