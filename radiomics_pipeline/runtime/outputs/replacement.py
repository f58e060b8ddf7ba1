"""Putting a run's files in the place of an earlier run's: all of them, or none.

The new files are written to a visible workspace inside their folder, so that they inherit its access rights. Then a
journal is written, every earlier file moves into the workspace, and only then do the new ones move out of it. A folder
thus never shows files of two runs. Removing the journal makes the change final. Until then it is undone: at once after
an error or Ctrl-C, and by the next run after a kill.
"""

import json
import os
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.events import check_cancelled, notify
from radiomics_pipeline.runtime.outputs.lock import LOCK, locked
from radiomics_pipeline.runtime.outputs.record import RECORD, digest, files_in, stays_inside
from radiomics_pipeline.runtime.outputs.single import replacing
from radiomics_pipeline.runtime.phrases import abridged

WORKSPACE = "radiomics-unfinished"
_JOURNAL, _EARLIER = "moves.json", "earlier"
_NAMES_SHOWN = 3


class Replacement:
    """The change to one folder.

    Write the files under `new`. Add to `earlier` the names of the files that they supersede: those go, whether or not
    they have a successor, and no other file is touched. The file named `main` is there only while all others are.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._workspace = folder / WORKSPACE
        # The name is the run's own, as a worker of a killed run may still be writing its last figure.
        self.new = self._workspace / f"new-{uuid4().hex[:6]}"
        self.earlier: set[str] = set()
        self.main = ""

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing these files would overwrite somebody's own, or if a file that has to go is held open."""
        foreign = []
        for name in names:
            path = self.folder / name
            if path.is_dir():
                raise InputError(f"{path} cannot be written, as it is a folder. Move it, or choose another place.")
            if path.parent.is_file():
                foreign.append(str(path.parent))
            elif name not in self.earlier and os.path.lexists(path):
                foreign.append(str(path))
        if foreign:
            raise InputError(
                f"{abridged(list(dict.fromkeys(foreign)), _NAMES_SHOWN)} would be overwritten, and no run of "
                "radiomics-pipeline wrote what is there now. Move or rename it, or choose another place."
            )
        if sys.platform == "win32":
            # Windows refuses even this move while another program has the file open.
            for path in filter(Path.exists, (self.folder / name for name in self.earlier)):
                path.rename(path)

    def _in_order(self, names: Collection[str]) -> list[str]:
        """The record is there whenever one of its files is, and the main file only when all are."""
        return sorted(names, key=lambda name: (name != RECORD, name == self.main, name))

    def _move(self, *, alone: bool) -> None:
        arriving = self._in_order(files_in(self.new))
        leaving = [name for name in self._in_order(self.earlier)[::-1] if os.path.lexists(self.folder / name)]
        if alone and len(arriving) == 1 and set(leaving) <= set(arriving):
            # One move is all or nothing by itself, and the file is never absent.
            _move_file(self.new, self.folder, arriving[0])
            return
        self._write_journal({})
        for name in leaving:
            _move_file(self.folder, self._workspace / _EARLIER, name)
        self._write_journal({name: digest(self.new / name) for name in arriving})
        for name in arriving:
            _move_file(self.new, self.folder, name)

    def _write_journal(self, arriving: dict[str, str]) -> None:
        """New files are listed, with digests, only while no earlier file is in the folder: the two may be equal."""
        with replacing(self._workspace / _JOURNAL) as journal:
            journal.write_text(json.dumps(arriving), encoding="ascii")

    def _make_final(self) -> None:
        (self._workspace / _JOURNAL).unlink(missing_ok=True)

    def _tidy(self) -> None:
        """Undo any moves that were not made final, and empty the workspace. This can itself be killed and repeated."""
        journal, aside = self._workspace / _JOURNAL, self._workspace / _EARLIER
        if journal.exists():
            for name, written in reversed(json.loads(journal.read_bytes() or b"{}").items()):
                path = self.folder / name
                if stays_inside(name) and path.is_file() and digest(path) == written:
                    path.unlink()
            # Emptying a file needs no room on a full disk.
            journal.write_bytes(b"")
            for name in self._in_order(files_in(aside)):
                if not os.path.lexists(self.folder / name):
                    _move_file(aside, self.folder, name)
            journal.unlink()
        for path in self._workspace.iterdir():
            if path.name != LOCK:
                _remove(path)


@contextmanager
def claiming(folder: Path) -> Iterator[Replacement]:
    """Hold a folder, cleared of what a killed run left, to `check` before the long work that it can be written."""
    with _explaining_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / WORKSPACE):
            replacement = Replacement(folder)
            if (folder / WORKSPACE / _JOURNAL).exists():
                notify(f"A run was stopped while it replaced the files in {folder}. The earlier ones are put back.")
            replacement._tidy()
            try:
                replacement.new.mkdir()
                yield replacement
            finally:
                with _ignoring_ctrl_c():
                    replacement._tidy()


@contextmanager
def replacing_in(*folders: Path) -> Iterator[list[Replacement]]:
    """A `Replacement` for each folder. When the block ends without an error, all of them take effect, or none."""
    places = [folder.resolve() for folder in folders]
    with ExitStack() as last, ExitStack() as stack:
        # Runs that lock their folders in one order cannot wait for each other.
        named = sorted(dict(zip(places, folders, strict=True)).items())
        changes = {place: stack.enter_context(claiming(folder)) for place, folder in named}
        yield [changes[place] for place in places]
        for change in changes.values():
            change.check(files_in(change.new))
        # This is the last moment at which a run can be cancelled.
        check_cancelled()
        for change in changes.values():
            change._move(alone=len(changes) == 1)
        last.enter_context(_ignoring_ctrl_c())
        for change in changes.values():
            change._make_final()


def _move_file(source: Path, target: Path, name: str) -> None:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(target / name)


def _remove(path: Path) -> None:
    """What cannot be removed now stays in sight, for the next run."""
    if sys.platform == "win32":
        # Windows does not remove a file that is marked read-only.
        for file in path.rglob("*"):
            with suppress(OSError):
                file.chmod(stat.S_IWRITE)
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Only the main thread hears Ctrl-C, and only a handler that Python set can be put back."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


@contextmanager
def _explaining_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        paths = [str(path) for path in (error.filename, error.filename2) if path and WORKSPACE not in str(path)]
        undone = not os.path.lexists(folder / WORKSPACE / _JOURNAL)
        state = "Nothing was replaced." if undone else f"The next run puts back what is in {folder / WORKSPACE}."
        raise InputError(
            f"{paths[0] if paths else folder} cannot be written ({error.strerror or error}). {state} Close any program "
            "that has it open, check the free space and the permissions, or choose another place."
        ) from error
