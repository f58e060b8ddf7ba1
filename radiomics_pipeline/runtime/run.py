"""Running jobs on this machine's cores or on a Dask cluster, with progress."""

import weakref
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TextIO, TypeVar, cast

from radiomics_pipeline.runtime.console import ProgressStream, say
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.processes import Crash, Pool, pack, unpack

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
Finished = Generator[tuple[int, Any], None, None]

CONNECT_SECONDS = 10


class Run:
    """Processes of one thread each: `jobs` of them here (by default, one a core), or those of a Dask `scheduler`."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
        if jobs is not None and scheduler is not None:
            raise InputError("--jobs counts local workers, and --scheduler uses a cluster's. Give one or the other.")
        self.jobs, self.scheduler = jobs, scheduler
        self._pool = Pool()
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

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], *, description: str
    ) -> Generator[Result, None, None]:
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
                        running[threads.submit(self._pool.run, pack(function, item), self._pool.era)] = position
                    if not running:
                        return
                    # On Windows, Ctrl-C cannot break a wait that has no end.
                    for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                        yield running.pop(future), unpack(future.result())
            except BaseException:
                self._pool.stop()
                raise

    def _on_cluster(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Finished:
        from distributed import KilledWorker, as_completed

        client: Any = self._client
        running = {
            client.submit(_run_beside_dask, pack(function, item), pure=False): at for at, item in enumerate(items)
        }
        try:
            for future in as_completed(running, loop=client.loop):
                try:
                    reply = future.result()
                except KilledWorker:
                    reply = Crash("was lost each time that the cluster tried this job")
                yield running.pop(future), unpack(reply)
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


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs the dask extra. Install it: pip install distributed.") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check that it runs, and give its address as "
            "tcp://HOST:PORT."
        ) from None
    if not client.nthreads():
        say(f"The cluster at {scheduler} has no workers yet. The work starts when one joins.")
    return client


def _run_beside_dask(job: bytes) -> bytes | Crash:
    """Dask would hand a job that crashes to one worker after another, and lose them all. So it runs in a child."""
    return _pool_of_dask_worker().run(job)


_pool_of_dask_worker = cache(Pool)


def progress_bar(*, hidden: bool = False) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(file=cast("TextIO", ProgressStream()), quiet=hidden),
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=600,
        disable=hidden,
    )
