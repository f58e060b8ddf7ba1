"""Running jobs on a Dask cluster."""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from functools import cache
from typing import Any
from uuid import uuid4

from radiomics_pipeline.runtime.errors import Cancelled, InputError
from radiomics_pipeline.runtime.events import notify
from radiomics_pipeline.runtime.processes import Crash, Pool, pack, unpack

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.02


class Cluster:
    """A connection to the Dask scheduler at `address`."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "--scheduler needs the dask extra. Install it: pip install distributed.", option="scheduler"
            ) from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Check that it runs, and give its address as "
                "tcp://HOST:PORT.",
                option="scheduler",
            ) from None
        self._address = address
        if not self._client.nthreads():
            notify(f"The cluster at {address} has no workers yet. The work starts when one joins.")

    def close(self) -> None:
        """Disconnect, and leave the cluster running."""
        self._client.close()

    def finish(
        self, function: Callable[[Any], Any], items: Sequence[Any], check_cancelled: Callable[[], None]
    ) -> Generator[tuple[int, Any]]:
        """Yield each item's position, with its result or its `Crash`, as soon as it is ready."""
        from distributed import KilledWorker, as_completed

        batch = uuid4().hex
        running = {}
        try:
            for position, item in enumerate(items):
                check_cancelled()
                running[self._client.submit(_run_beside_dask, pack(function, item), batch, pure=False)] = position
            completed = as_completed(running, loop=self._client.loop)
            while running:
                check_cancelled()
                if not completed.has_ready():
                    time.sleep(_POLL_SECONDS)
                    continue
                future = next(completed)
                try:
                    reply = future.result()
                except KilledWorker:
                    reply = Crash("was lost each time that the cluster tried this job")
                yield running.pop(future), unpack(reply)
                future.release()
        except Cancelled:
            # Dask only drops the jobs that have not started.
            self._client.run(_stop_beside_dask, batch, on_error="ignore")
            raise
        except (CancelledError, OSError) as error:
            raise InputError(
                f"The work on the cluster at {self._address} broke off ({error}). Check the cluster and run again.",
                option="scheduler",
            ) from None
        finally:
            for future in running:
                future.release()


def _run_beside_dask(job: bytes, batch: str) -> bytes | Crash:
    """Dask would hand a job that crashes to one worker after another, and lose them all. So it runs in a child."""
    return _pool_of_dask_worker().run(job, batch, lambda note: notify(note.text))


def _stop_beside_dask(batch: str) -> None:
    _pool_of_dask_worker().stop(batch)


_pool_of_dask_worker = cache(Pool)
