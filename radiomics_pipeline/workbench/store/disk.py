"""Locks and small JSON files that several threads and processes share."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from radiomics_pipeline.runtime.outputs.lock import try_lock
from radiomics_pipeline.runtime.outputs.single import replacing

_POLL_SECONDS = 0.01
_ATTEMPTS = 100


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Wait for the lock of this file, and hold it. The system frees the lock of a process that is killed."""
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        while not try_lock(file.fileno()):
            time.sleep(_POLL_SECONDS)
        yield


def is_held(path: Path) -> bool:
    """Whether any thread or process holds the lock of this file."""
    try:
        with path.open("ab") as file:
            return not try_lock(file.fileno())
    except FileNotFoundError:
        return False


def as_json(value: Any) -> str:
    """Plain data as JSON, with each path as its text."""
    return json.dumps(value, indent=1, default=os.fspath)


def read_json(path: Path) -> Any:
    """The file's content, or None if there is no such file."""
    try:
        return json.loads(_patiently(path.read_bytes))
    except FileNotFoundError:
        return None


def write_json(path: Path, value: Any) -> None:
    """Replace the file, whole or not at all."""

    def write() -> None:
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.write(as_json(value))
            file.flush()
            os.fsync(file.fileno())

    _patiently(write)


def _patiently[Value](action: Callable[[], Value]) -> Value:
    """Windows refuses to replace a file while it is being read, and to read it while it is being replaced."""
    for _ in range(_ATTEMPTS):
        try:
            return action()
        except PermissionError:
            time.sleep(_POLL_SECONDS)
    return action()
