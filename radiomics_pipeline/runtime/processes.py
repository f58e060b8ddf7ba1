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
from typing import Any

ONE_THREAD = dict.fromkeys(
    [
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        *("NUMBA_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"),
    ],
    "1",
)


@dataclass(frozen=True)
class Crash:
    """In place of the result of a job whose process died."""

    cause: str

    def __str__(self) -> str:
        return f"the worker {self.cause}. If memory ran out, use fewer --jobs or a larger machine."


class Pool:
    """Worker processes, started when a thread finds none idle."""

    def __init__(self) -> None:
        self.era = 0  # counts the stops: a job from before the last one is not started
        self._lock = threading.Lock()
        self._idle: list[Any] = []
        self._started: list[Any] = []

    def run(self, job: bytes, era: int = 0) -> bytes | Crash:
        with self._lock:
            if era != self.era:
                return Crash("was stopped")
            self._idle = [process for process in self._idle if process.poll() is None]
            if not self._idle:
                self._idle.append(_start_worker())
                self._started += self._idle
            process = self._idle.pop()
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            reply: bytes = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            status = process.wait()
            _end(process)
            return Crash("was killed" if status == -9 else f"crashed with status {status}")
        with self._lock:
            self._idle.append(process)
        return reply

    def stop(self) -> None:
        with self._lock:
            self.era += 1
            while self._started:
                _end(self._started.pop())


def _start_worker() -> "subprocess.Popen[bytes]":
    # In a group of its own, a worker does not hear Ctrl-C: this process does, and stops it.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _end(process: Any) -> None:
    process.kill()
    process.wait()
    process.stdout.close()
    with suppress(OSError):
        process.stdin.close()


def _serve() -> None:
    """A worker's life. It ends with its pipes, so it does not outlast a parent that was killed."""
    import cloudpickle

    with suppress(EOFError, OSError, pickle.UnpicklingError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # what a library prints must not pass for a reply
        while True:
            job = pickle.load(sys.stdin.buffer)
            try:
                function, item = pickle.loads(job)
                reply = cloudpickle.dumps((function(item), None))
            except Exception as error:
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
                reply = cloudpickle.dumps((None, error))
            pickle.dump(reply, replies)
            replies.flush()


def pack(function: Callable[[Any], Any], item: Any) -> bytes:
    import cloudpickle

    return bytes(cloudpickle.dumps((function, item)))


def unpack(reply: bytes | Crash) -> Any:
    if isinstance(reply, Crash):
        return reply
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result
