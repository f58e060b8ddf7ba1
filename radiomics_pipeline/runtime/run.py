"""One command's work: its jobs, the events that tell of them, and cancelling."""

import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from queue import SimpleQueue
from typing import Any, Self
from uuid import uuid4

from radiomics_pipeline.runtime.cluster import Cluster
from radiomics_pipeline.runtime.errors import Cancelled, InputError
from radiomics_pipeline.runtime.events import (
    Event,
    FailedCase,
    Listener,
    Note,
    Progress,
    Stage,
    current_cancel_check,
    current_listener,
)
from radiomics_pipeline.runtime.processes import Crash, Pool, pack, unpack

Finished = Generator[tuple[int, Any]]

# On Windows, Ctrl-C cannot break a wait that has no end.
_POLL_SECONDS = 0.25


class Run:
    """Carries out jobs, tells a listener how far they are, and can be cancelled from another thread.

    The workers are processes of one thread each: `jobs` of them on this machine (by default, one a core), or those of
    a Dask `scheduler`. `listener` is called with each event, in the thread that runs the command. A run shows nothing
    by itself.

    >>> events = []
    >>> with Run(jobs=1, listener=events.append) as run:
    ...     list(run.map(abs, [-1, -2], description="Signs"))
    [1, 2]
    >>> events[0], events[-1]
    (Stage(name='Signs'), Progress(stage='Signs', done=2, total=2, ended=True))
    """

    def __init__(
        self, jobs: int | None = None, scheduler: str | None = None, *, listener: Listener | None = None
    ) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.", option="jobs")
        if jobs is not None and scheduler is not None:
            raise InputError(
                "--jobs counts local workers, and --scheduler uses a cluster's. Give one or the other.", option="jobs"
            )
        self.jobs, self.scheduler = jobs, scheduler
        self._listener = listener
        self._cancelled = threading.Event()
        self._pool = Pool()
        self._cluster: Cluster | None = None
        self._cleanup = ExitStack()
        self._branches: weakref.WeakSet[Run] = weakref.WeakSet()
        self._branches_lock = threading.RLock()
        # The name of the jobs that were given to the pool since it was last stopped.
        self._batch = uuid4().hex
        weakref.finalize(self, self._pool.close)

    def branch(self, jobs: int | None = None, scheduler: str | None = None) -> Run:
        """Return a run that tells the same listener and is cancelled with this one, but has workers of its own.

        Unless `jobs` or `scheduler` is given, both are as in this run.
        """
        if jobs is None and scheduler is None:
            jobs, scheduler = self.jobs, self.scheduler
        branch = Run(jobs, scheduler, listener=self._listener)
        branch._cancelled = self._cancelled
        with self._branches_lock:
            self._branches.add(branch)
        return branch

    def __enter__(self) -> Self:
        self.check_cancelled()
        with ExitStack() as cleanup:
            cleanup.callback(current_listener.reset, current_listener.set(self.emit))
            cleanup.callback(current_cancel_check.reset, current_cancel_check.set(self.check_cancelled))
            cleanup.callback(self._stop_workers)
            if self.scheduler is not None:
                self._cluster = cleanup.enter_context(closing(Cluster(self.scheduler)))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
        self._cluster = None

    @property
    def local_count(self) -> int:
        """The number of workers on this machine, where there is no cluster."""
        from joblib import cpu_count

        return self.jobs or int(cpu_count())

    def cancel(self) -> None:
        """Stop the workers, and make the work raise `Cancelled`. Any thread may call this, and it cannot be undone.

        Work in this process, which with one job is all of it, stops before its next job or stage.
        """
        # The flag comes first, so that no worker's end is taken for a crash.
        self._cancelled.set()
        self._pool.stop(self._batch)
        with self._branches_lock:
            for branch in self._branches:
                branch.cancel()

    def check_cancelled(self) -> None:
        """Raise `Cancelled` if `cancel` has been called."""
        if self._cancelled.is_set():
            raise Cancelled

    def emit(self, event: Event) -> None:
        """Give the event to the listener, if there is one."""
        if self._listener is not None:
            self._listener(event)

    def emit_failures(self, problems: Mapping[str, str]) -> None:
        """Emit a `FailedCase` for each ID and its problem."""
        for case, problem in problems.items():
            self.emit(FailedCase(case, problem))

    def begin(self, stage: str) -> None:
        """Announce a stage of the work, unless the run has been cancelled."""
        self.check_cancelled()
        self.emit(Stage(stage))

    @contextmanager
    def counting(self, stage: str | None, total: int) -> Iterator[Callable[[], None]]:
        """Begin a stage of `total` jobs, and give a function to call after each. A stage with no name emits nothing."""
        if stage is None:
            yield lambda: None
            return
        done = 0

        def advance() -> None:
            nonlocal done
            done += 1
            self.emit(Progress(stage, done, total))

        self.begin(stage)
        try:
            self.emit(Progress(stage, done, total))
            yield advance
        finally:
            self.emit(Progress(stage, done, total, ended=True))

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], *, description: str
    ) -> Generator[Result]:
        """Yield `function(item)` for each item, in the items' order. An exception in a job is raised here."""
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

    def finish[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], *, description: str | None, here: bool = False
    ) -> Generator[tuple[int, Result | Crash]]:
        """Yield each item's position and result, as soon as it is ready. Without a description, no progress is emitted.

        `here` saves starting a worker, where there is no cluster; a crash then takes this process with it.
        """
        if not items:
            return
        carry_out = self._on_cluster if self.scheduler else self._here if here else self._in_processes
        with closing(carry_out(function, items)) as finished, self.counting(description, len(items)) as advance:
            for outcome in finished:
                advance()
                yield outcome

    @contextmanager
    def meanwhile[Item](self, function: Callable[[Item], object], item: Item) -> Iterator[None]:
        """Let a worker prepare for later jobs during this block, if there is a core to spare. Its result is dropped."""
        if self.scheduler or self.local_count == 1:
            yield
            return
        notes: SimpleQueue[Note] = SimpleQueue()
        with ThreadPoolExecutor(1) as thread:
            try:
                running = thread.submit(self._pool.run, pack(function, item), self._batch, notes.put)
                yield
                while not (running.done() and notes.empty()):
                    self.check_cancelled()
                    wait([running], timeout=_POLL_SECONDS if notes.empty() else 0)
                    while not notes.empty():
                        self.emit(notes.get())
            except BaseException:
                self._stop_workers()
                raise

    def _here[Item, Result](self, function: Callable[[Item], Result], items: Sequence[Item]) -> Finished:
        from threadpoolctl import ThreadpoolController

        # One thread, as in a worker, so that sums are taken in the same order whatever the number of jobs.
        threads = ThreadpoolController()
        for position, item in enumerate(items):
            self.check_cancelled()
            with threads.limit(limits=1):
                result = function(item)
            yield position, result

    def _in_processes[Item, Result](self, function: Callable[[Item], Result], items: Sequence[Item]) -> Finished:
        workers = self.local_count
        waiting = enumerate(items)
        running: dict[Future[bytes | Crash], int] = {}
        notes: SimpleQueue[Note] = SimpleQueue()
        with ThreadPoolExecutor(workers) as threads:
            try:
                while True:
                    self.check_cancelled()
                    for position, item in islice(waiting, 2 * workers - len(running)):
                        running[threads.submit(self._pool.run, pack(function, item), self._batch, notes.put)] = position
                    if not running:
                        return
                    done = wait(running, timeout=_POLL_SECONDS, return_when=FIRST_COMPLETED).done
                    while not notes.empty():
                        self.emit(notes.get())
                    for future in done:
                        self.check_cancelled()
                        yield running.pop(future), unpack(future.result())
            except BaseException:
                self._stop_workers()
                raise

    def _on_cluster[Item, Result](self, function: Callable[[Item], Result], items: Sequence[Item]) -> Finished:
        if self._cluster is None:
            raise RuntimeError("A run reaches its cluster only within its `with` block.")
        return self._cluster.finish(function, items, self.check_cancelled)

    def _stop_workers(self) -> None:
        self._pool.stop(self._batch)
        self._batch = uuid4().hex
