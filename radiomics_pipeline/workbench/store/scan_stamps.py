"""Whether any scan or mask that the study's manifest names has changed.

Sizes and times tell, as the scans are too large to read for each page. Even those take long for thousands of DICOM
folders, so a page waits only a moment for them, and otherwise shows the last finding.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from xxhash import xxh3_64

from radiomics_pipeline.batch.correct import storage
from radiomics_pipeline.batch.correct.rows import FILE_COLUMNS
from radiomics_pipeline.runtime.errors import InputError

SCANS = "the scans"  # Among a result's inputs, this stands for all of them.
_PATIENCE_SECONDS = 0.1
# A slow look is followed by a rest of this many times its length.
_REST = 5
_WITH_DATA_FILES = (".mhd", ".nhdr", ".hdr", ".img")
# A study may be kept in the very folder of a scan.
_STUDY_FILES = (".csv", ".json", ".yaml", ".html")


def scans_stamp(study: Path) -> str:
    """A text that changes when a scan or mask does."""
    digest = xxh3_64()
    with suppress(InputError):
        rows = storage.load(study / "manifest.csv").kept
        for cell in sorted({row[column] for row in rows for column in FILE_COLUMNS} - {""}):
            for file in _files(study / cell):
                with suppress(OSError):
                    status = os.stat(file)  # noqa: PTH116
                    digest.update(f"{cell!a} {status.st_size} {status.st_mtime_ns}".encode())
    return digest.hexdigest()


def scans_changed(study: Path, stamp: str) -> bool:
    """Whether the scans differ from when they had this stamp, as far as is known within a moment."""
    return _watch(study, stamp).changed()


class _Watch:
    def __init__(self, study: Path, stamp: str) -> None:
        self._study, self._stamp = study, stamp
        self._changed, self._rest_until, self._is_slow = False, 0.0, False
        self._looking = threading.Thread()

    def changed(self) -> bool:
        looking = self._looking
        if not looking.is_alive() and time.monotonic() >= self._rest_until:
            looking = threading.Thread(target=self._look, daemon=True)
            looking.start()
            self._looking = looking
        if looking.is_alive() and not self._is_slow:
            looking.join(_PATIENCE_SECONDS)
            self._is_slow = looking.is_alive()
        return self._changed

    def _look(self) -> None:
        start = time.monotonic()
        self._changed = scans_stamp(self._study) != self._stamp
        seconds = time.monotonic() - start
        self._is_slow = seconds > _PATIENCE_SECONDS
        self._rest_until = time.monotonic() + _REST * seconds if self._is_slow else 0


_watch = lru_cache(maxsize=8)(_Watch)


def _files(path: Path) -> Iterator[str | Path]:
    if path.is_dir():
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            yield from (f"{folder}/{name}" for name in sorted(names) if not name.endswith(_STUDY_FILES))
    elif path.name.lower().removesuffix(".gz").endswith(_WITH_DATA_FILES):
        from segmentation_io import source_files

        yield from source_files(path)
    else:
        yield path
