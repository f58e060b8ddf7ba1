"""Running jobs on this machine's cores or on a Dask cluster, with progress.

A worker is a process that holds one job at a time. If it dies, that job alone is lost, and it is known which. In the
pools of joblib and concurrent.futures, one death breaks every pending job.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

from radiomics_pipeline.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
Finished = Generator[tuple[int, Any], None, None]

CONNECT_SECONDS = 10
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


class Workers:
    """Processes of one thread each: `jobs` of them here (by default, one a core), or those of a Dask `scheduler`."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
        if jobs is not None and scheduler is not None:
            raise InputError("--jobs counts local workers, and --scheduler uses a cluster's. Give one or the other.")
        self.jobs, self.scheduler = jobs, scheduler
        self._pool = _Pool()
        self._client = None if scheduler is None else _connect(scheduler)
        weakref.finalize(self, self._pool.stop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.stop()
        if self._client is not None:
            self._client.close()

    @property
    def local_count(self) -> int:
        from joblib import cpu_count

        return self.jobs or int(cpu_count())

    def map(self, function: Callable[[Item], Result], items: Iterable[Item], *, description: str) -> Iterator[Result]:
        """`function(item)` for each item, in the items' order. An exception in a job is raised here."""
        queue = list(items)
        early: dict[int, Result] = {}
        due = 0
        here = len(queue) == 1 or self.jobs == 1
        with closing(self.finish(function, queue, description=description, here=here)) as finished:
            for position, result in finished:
                if isinstance(result, Crash):
                    raise InputError(f"{description} stopped: {result}")
                early[position] = result
                while due in early and due + len(early) < len(queue):
                    yield early.pop(due)
                    due += 1
        # The last results wait until all is tidied up, as a caller that has them may never resume this generator.
        yield from (early.pop(position) for position in range(due, len(queue)))

    def finish(
        self, function: Callable[[Item], Result], items: Sequence[Item], *, description: str | None, here: bool = False
    ) -> Generator[tuple[int, Result | Crash], None, None]:
        """Each item's position and result, as soon as it is ready. Without a description, no progress is shown.

        `here` saves starting a worker, where there is no cluster; a crash then takes this process with it.
        """
        if not items:
            return
        run = self._on_cluster if self._client is not None else _run_here if here else self._in_processes
        with closing(run(function, items)) as finished, progress_bar(hidden=description is None) as progress:
            task = progress.add_task(description or "", total=len(items))
            for outcome in finished:
                progress.advance(task)
                yield outcome

    def _in_processes(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Finished:
        count = self.local_count
        waiting = enumerate(items)
        running: dict[Future[bytes | Crash], int] = {}
        with ThreadPoolExecutor(count) as threads:
            try:
                while True:
                    for position, item in islice(waiting, 2 * count - len(running)):
                        running[threads.submit(self._pool.run, _pack(function, item), self._pool.era)] = position
                    if not running:
                        return
                    # On Windows, Ctrl-C cannot break a wait that has no end.
                    for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                        yield running.pop(future), _unpack(future.result())
            except BaseException:
                self._pool.stop()
                raise

    def _on_cluster(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Finished:
        from distributed import KilledWorker, as_completed

        client: Any = self._client
        running = {
            client.submit(_run_beside_dask, _pack(function, item), pure=False): at for at, item in enumerate(items)
        }
        try:
            for future in as_completed(running, loop=client.loop):
                try:
                    reply = future.result()
                except KilledWorker:
                    reply = Crash("was lost each time that the cluster tried this job")
                yield running.pop(future), _unpack(reply)
                future.release()
        except (CancelledError, OSError) as error:
            raise InputError(
                f"The work on the cluster at {self.scheduler} broke off ({error}). Check the cluster and run again."
            ) from None
        finally:
            for future in running:
                future.release()


def _run_here(function: Callable[[Item], Result], items: Sequence[Item]) -> Finished:
    from threadpoolctl import ThreadpoolController

    # One thread, as in a worker, so that sums are taken in the same order whatever the number of jobs.
    threads = ThreadpoolController()
    for position, item in enumerate(items):
        with threads.limit(limits=1):
            result = function(item)
        yield position, result


class _Pool:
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


def _pack(function: Callable[[Item], Result], item: Item) -> bytes:
    import cloudpickle

    return bytes(cloudpickle.dumps((function, item)))


def _unpack(reply: bytes | Crash) -> Any:
    if isinstance(reply, Crash):
        return reply
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it: pip install 'radiomics-pipeline[dask]'.") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check that it runs, and give its address as "
            "tcp://HOST:PORT."
        ) from None
    if not client.nthreads():
        print(f"The cluster at {scheduler} has no workers yet. The work starts when one joins.", file=sys.stderr)
    return client


def _run_beside_dask(job: bytes) -> bytes | Crash:
    """Dask would hand a job that crashes to one worker after another, and lose them all. So it runs in a child."""
    return _pool_of_dask_worker().run(job)


_pool_of_dask_worker = cache(_Pool)


def progress_bar(*, hidden: bool = False) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True, quiet=hidden),
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=600,
        disable=hidden,
    )
