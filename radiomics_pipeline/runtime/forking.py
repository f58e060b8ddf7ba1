"""Workers forked from the command line's own process, which spares each of them two seconds of imports.

A fork is safe only before any library has begun work in threads. So all are made at once, before the command starts,
and only on Linux. Every other worker, and every worker of a Python session, is a new interpreter.
"""

import gc
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from radiomics_pipeline.runtime.scratch import SCRATCH_VARIABLE, new_scratch_path, remove_scratch, scratch_folder


class Fork:
    """A copy of this process that runs `serve`, with the part of `subprocess.Popen` that a pool uses."""

    def __init__(self, serve: Callable[[], None], environment: Mapping[str, str]) -> None:
        self.scratch: Path = new_scratch_path()
        self._status: int | None = None
        (reads, to_child), (from_child, writes) = os.pipe(), os.pipe()
        sys.stdout.flush()
        # The collector would write to every object, and so copy the memory that the processes share.
        gc.freeze()
        # The one other thread is that of Arrow's allocator, which provides for forks.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.pid = os.fork()
        if self.pid == 0:
            _live(serve, reads, writes, {**environment, SCRATCH_VARIABLE: str(self.scratch)})
        os.close(reads)
        os.close(writes)
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")

    def poll(self) -> int | None:
        """Return the exit status, or None while the process lives."""
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        """Wait for the process to end, and return its exit status."""
        return self._reap(0)

    def kill(self) -> None:
        """End the process at once."""
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def _reap(self, options: int) -> int | None:
        if self._status is None:
            with suppress(ChildProcessError):  # Another thread was waiting too, and has the status.
                pid, status = os.waitpid(self.pid, options)
                if pid:
                    self._status = os.waitstatus_to_exitcode(status)
        return self._status


def _live(serve: Callable[[], None], reads: int, writes: int, environment: Mapping[str, str]) -> None:
    """Never returns, since the rest of the program and its exit handlers are the parent's."""
    try:
        # In a group of its own, a worker does not hear Ctrl-C.
        os.setsid()
        os.dup2(reads, 0)
        os.dup2(writes, 1)
        # With the parent's end of any pipe still open here, a worker would not notice the parent's death.
        # Some builds of Python try every number in the range, and a container may allow a billion.
        os.closerange(3, max(int(link.name) for link in Path("/proc/self/fd").iterdir()) + 1)
        sys.stdin = os.fdopen(0, closefd=False)
        os.environ.update(environment)
        scratch_folder.cache_clear()
        serve()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    finally:
        remove_scratch(Path(environment[SCRATCH_VARIABLE]))
        os._exit(0)
