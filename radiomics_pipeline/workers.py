"""Running jobs on this machine's cores, with progress."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from radiomics_pipeline.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Local processes of one thread each. `jobs=None` takes every core that this process may use."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
        self.jobs = jobs

    def map(self, function: Callable[[Item], Result], items: Iterable[Item], *, description: str) -> Iterator[Result]:
        """`function(item)` for each item, in the items' order. An exception in a job is raised here."""
        queue = list(items)
        if not queue:
            return
        processes = self._processes(len(queue))
        finished = _run_here(function, queue) if processes == 1 else _run_in_processes(function, queue, processes)
        early: dict[int, Result] = {}
        due = 0
        with _progress() as progress:
            task = progress.add_task(description, total=len(queue))
            for position, result in finished:
                progress.advance(task)
                early[position] = result
                while due in early and due + len(early) < len(queue):
                    yield early.pop(due)
                    due += 1
        # The last results wait until all is tidied up, as a caller that has them may never resume this generator.
        yield from (early.pop(position) for position in range(due, len(queue)))

    def _processes(self, items: int) -> int:
        if items == 1 or self.jobs == 1:
            return 1
        from joblib import cpu_count

        # Not capped at the number of items: a pool of unchanged size is reused, and its imports with it.
        return self.jobs or int(cpu_count())


def _run_here(function: Callable[[Item], Result], items: list[Item]) -> Iterator[tuple[int, Result]]:
    from threadpoolctl import ThreadpoolController

    # One thread, as in a worker, so that sums are taken in the same order whatever the number of jobs.
    threads = ThreadpoolController()
    for position, item in enumerate(items):
        with threads.limit(limits=1):
            result = function(item)
        yield position, result


def _run_in_processes(
    function: Callable[[Item], Result], items: list[Item], processes: int
) -> Iterator[tuple[int, Result]]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(backend="loky", inner_max_num_threads=1):
        run = Parallel(processes, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    return iter(run(delayed(_job)(function, position, item) for position, item in enumerate(items)))


def _job(function: Callable[[Item], Result], position: int, item: Item) -> tuple[int, Result]:
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = "1"  # joblib limits the other libraries' threads
    return position, function(item)


def _progress() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=600,
    )
