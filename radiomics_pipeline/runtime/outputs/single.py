"""Writing one file whole or not at all, and recognising a file that we wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once it is complete. A kill leaves it in plain sight."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"unfinished-{uuid4().hex[:8]}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def make_writable_folder(folder: Path) -> None:
    """Make the folder if need be, and raise OSError unless a file can be written in it."""
    folder.mkdir(parents=True, exist_ok=True)
    # On Windows, tempfile tries billions of names in a folder that it has no right to write to.
    probe = folder / f"unfinished-{uuid4().hex[:8]}"
    probe.touch()
    probe.unlink()


def opening_text(path: Path, size: int = 2**16) -> str:
    """The start of a file that we may have written, by which to recognise it. Empty if there is no such file."""
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(size)
