"""What a result was made from, and whether that has changed since."""

import os
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from xxhash import xxh3_64

from radiomics_pipeline.commands.options.registry import OPTIONS
from radiomics_pipeline.runtime.outputs.record import digest
from radiomics_pipeline.workbench.store.command_line import command_line
from radiomics_pipeline.workbench.store.scan_stamps import SCANS, scans_changed, scans_stamp

_LARGEST_READ = 2**27


def stamp(path: Path) -> str:
    """A text that changes when the file does. For a folder, it follows the entries that lie directly in it.

    A table is known by its content, so that saving the same choices again, or copying the study, outdates nothing.
    """
    try:
        if path.name == SCANS:
            return scans_stamp(path.parent)
        if path.is_dir():
            with os.scandir(path) as entries:
                listing = sorted((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in entries)
            return xxh3_64(ascii(listing).encode()).hexdigest()
        status = path.stat()
        if status.st_size > _LARGEST_READ:
            return f"{status.st_size} bytes at {status.st_mtime_ns}"
        return _digest(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
    except OSError:
        return "absent"


@lru_cache(maxsize=4096)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    return digest(path)


@dataclass(frozen=True)
class Result:
    """The record of a finished command. `inputs` holds each input's stamp from when the command began."""

    folder: Path
    command: str
    options: dict[str, Any]
    inputs: dict[str, str]
    finished: str  # The local time, as in "2027-01-08 13:40".
    notes: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # Why a case failed, by ID.

    @cached_property
    def changed(self) -> list[str]:
        """The inputs that have changed, appeared or gone since."""
        return [name for name, was in self.inputs.items() if self._has_changed(name, was)]

    def _has_changed(self, name: str, was: str) -> bool:
        return scans_changed(self.folder, was) if name == SCANS else stamp(self.folder / name) != was

    @property
    def out_of_date(self) -> bool:
        """Whether any input has changed."""
        return bool(self.changed)

    @property
    def command_line(self) -> str:
        """The command that repeats it, or nothing if it was no public command."""
        return command_line(self.command, self.options) if self.command in OPTIONS else ""
