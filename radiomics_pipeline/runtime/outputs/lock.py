"""One writer at a time in a folder. The system drops the lock of a run that is killed, so none is ever stale."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from radiomics_pipeline.runtime.events import check_cancelled, notify

LOCK = "lock"
_POLL_SECONDS = 0.1


@contextmanager
def locked(workspace: Path) -> Iterator[None]:
    """Make the folder `workspace`, wait until no other run holds it, and remove it afterwards if it is empty."""
    path, announced = workspace / LOCK, False
    while (descriptor := _acquire(path)) is None:
        if not announced:
            notify(f"Waiting for another run that is writing to {workspace.parent}.")
        announced = True
        check_cancelled()
        time.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        # POSIX must remove the file while it is still locked. Windows can only do so once nobody has it open.
        if sys.platform == "win32":
            os.close(descriptor)
        with suppress(OSError):
            path.unlink()
        if sys.platform != "win32":
            os.close(descriptor)
        with suppress(OSError):
            workspace.rmdir()


def _acquire(path: Path) -> int | None:
    with suppress(FileExistsError):
        path.parent.mkdir()
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except FileNotFoundError:  # The run before has just removed the folder.
        return None
    # The run before may have removed the file between our opening and our locking it.
    with suppress(FileNotFoundError):
        if try_lock(descriptor) and os.path.samestat(os.fstat(descriptor), path.stat()):
            return descriptor
    os.close(descriptor)
    return None


def try_lock(descriptor: int) -> bool:
    """Lock an open file until it is closed, and say whether that was possible without waiting."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Any other error means a network drive that has no locks, where a run must still be able to write.
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True
