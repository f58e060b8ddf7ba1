"""Starting a job's process, and ending it with the server."""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.jobs.job import cancel, is_busy
from radiomics_pipeline.workbench.jobs.task import JobFiles, Task
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.disk import holding, write_json

_CHILD = "from radiomics_pipeline.workbench.jobs.child import main; main()"


class Launcher:
    """Starts one server's jobs."""

    def __init__(self) -> None:
        self._started: list[tuple[Study, str, threading.Thread]] = []

    def start(
        self,
        study: Study,
        title: str,
        tasks: Sequence[Task],
        *,
        page: str = "/",
        then: str | None = None,
        typed: dict[str, list[str]] | None = None,
    ) -> None:
        """Start the tasks, which run in turn until one fails. Raises InputError if the study has a job under way."""
        files, job_id = JobFiles(study), uuid4().hex
        plan: dict[str, Any] = {"id": job_id, "title": title, "page": page, "then": then or page, "typed": typed or {}}
        with holding(files.turn), ExitStack() as held:
            if is_busy(files):
                raise InputError("Other work is under way in this study. Wait for it to finish, or cancel it.")
            for path in (files.events, files.ending, files.cancel, files.dismissed):
                path.unlink(missing_ok=True)
            write_json(files.plan, plan | {"tasks": [asdict(task) for task in tasks]})
            held.enter_context(holding(files.server))
            with files.log.open("wb") as log:
                # In a group of its own, the job does not hear Ctrl+C: the server does, and cancels it.
                process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _CHILD, job_id],
                    cwd=study.folder,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
            watcher = threading.Thread(target=_release_after, args=(process, held.pop_all()), daemon=True)
            watcher.start()
        self._started.append((study, job_id, watcher))

    def wait(self) -> None:
        """Wait until every job that was started here has ended."""
        for _, _, watcher in self._started:
            watcher.join()

    def close(self) -> None:
        """Cancel what is still under way, and wait for it to end."""
        for study, job_id, watcher in self._started:
            if watcher.is_alive():
                cancel(study, job_id)
        self.wait()


def _release_after(process: subprocess.Popen[bytes], held: ExitStack) -> None:
    with held:
        process.wait()
