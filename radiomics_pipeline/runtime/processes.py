"""Worker processes that hold one job at a time.

If one dies, that job alone is lost, and it is known which. In the pools of joblib and concurrent.futures, one death
breaks every pending job.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from radiomics_pipeline.runtime.events import Note, current_listener
from radiomics_pipeline.runtime.forking import Fork
from radiomics_pipeline.runtime.scratch import SCRATCH_VARIABLE, new_scratch_path, remove_scratch

ONE_THREAD = dict.fromkeys(
    [
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        *("NUMBA_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"),
    ],
    "1",
)
# Workers that were forked ahead of need, and that no pool has taken yet.
_forks: list[Fork] = []


@dataclass(frozen=True)
class Crash:
    """In place of the result of a job whose process died."""

    cause: str

    def __str__(self) -> str:
        return f"the worker {self.cause}. If memory ran out, use fewer --jobs or a larger machine."


class Pool:
    """Worker processes, started when a thread finds none idle.

    Each job belongs to a named batch, which can be stopped without harm to any other.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        # Each worker, with the batch that it is working for, or None if it is idle.
        self._workers: dict[Any, str | None] = {}
        self._scratch: dict[Any, Path] = {}
        self._stopped: set[str] = set()

    def run(self, job: bytes, batch: str, on_note: Callable[[Note], object]) -> bytes | Crash:
        """Wait for a worker's reply to a job from `pack`. The job's notices go to `on_note` as they come."""
        with self._lock:
            if batch in self._stopped:
                return Crash("was stopped")
            idle = [process for process, owner in self._workers.items() if owner is None and process.poll() is None]
            process: Any = idle[-1] if idle else self._start()
            self._workers[process] = batch
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            while isinstance(reply := pickle.load(process.stdout), Note):
                on_note(reply)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            status = process.wait()
            with self._lock:
                self._end([process])
            return Crash("was killed" if status == -9 else f"crashed with status {status}")
        with self._lock:
            if process in self._workers:
                self._workers[process] = None
        return cast("bytes", reply)

    def stop(self, batch: str) -> None:
        """End the batch's workers and the idle ones, and start no more of its jobs."""
        with self._lock:
            self._stopped.add(batch)
            self._end([process for process, owner in self._workers.items() if owner in (batch, None)])

    def close(self) -> None:
        """End every worker."""
        with self._lock:
            self._end(list(self._workers))

    def _start(self) -> subprocess.Popen[bytes] | Fork:
        with suppress(IndexError):
            fork = _forks.pop()
            self._scratch[fork] = fork.scratch
            return fork
        process = _start_worker(scratch := new_scratch_path())
        self._scratch[process] = scratch
        return process

    def _end(self, processes: list[Any]) -> None:
        for process in processes:
            process.kill()
        for process in processes:
            process.wait()
            process.stdout.close()
            with suppress(OSError):
                process.stdin.close()
            self._workers.pop(process, None)
            if scratch := self._scratch.pop(process, None):
                remove_scratch(scratch)


def fork_workers(count: int) -> None:
    """Fork workers for the pools to come. No library may have begun any work yet."""
    import_module("cloudpickle")
    with suppress(OSError):  # Without the memory for a fork, a new interpreter may still start.
        _forks.extend(Fork(_serve_with_one_thread, ONE_THREAD) for _ in range(count))


def _serve_with_one_thread() -> None:
    """The libraries that were loaded before the fork have read the environment already."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    _serve()


def _start_worker(scratch: Path) -> subprocess.Popen[bytes]:
    # In a group of its own, a worker does not hear Ctrl-C: this process does, and stops it.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ
        | ONE_THREAD
        | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), SCRATCH_VARIABLE: str(scratch)},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _serve() -> None:
    """A worker's life. It ends with its pipes, so it does not outlast a parent that was killed."""
    import cloudpickle

    with suppress(EOFError, OSError, pickle.UnpicklingError), os.fdopen(os.dup(1), "wb") as replies:
        # What a library prints must not pass for a reply.
        os.dup2(2, 1)

        def send(message: bytes | Note) -> None:
            pickle.dump(message, replies)
            replies.flush()

        current_listener.set(send)
        while True:
            job = pickle.load(sys.stdin.buffer)
            try:
                function, item = pickle.loads(job)
                reply = cloudpickle.dumps((function(item), None))
            except Exception as error:
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
                reply = cloudpickle.dumps((None, error))
            send(reply)


def pack(function: Callable[[Any], Any], item: Any) -> bytes:
    """Turn the call `function(item)` into a job that can be sent to a worker."""
    import cloudpickle

    return bytes(cloudpickle.dumps((function, item)))


def unpack(reply: bytes | Crash) -> Any:
    """Return the result in a worker's reply, or raise the job's exception. A `Crash` is returned as it is."""
    if isinstance(reply, Crash):
        return reply
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result
