"""A job's own process. It is steered through files, since Windows has neither fork nor POSIX's signals."""

import json
import os
import pkgutil
import sys
import threading
import time
import traceback
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import radiomics_pipeline
from radiomics_pipeline.runtime.errors import Cancelled, InputError
from radiomics_pipeline.runtime.events import Event, FailedCase, Note
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.workbench.jobs.task import JobFiles, Task
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.disk import holding, is_held, read_json, write_json

_POLL_SECONDS = 0.2
# Cancelling ends the workers at once, but a long calculation in this process does not hear of it.
_GRACE_SECONDS = 5


def main() -> None:
    """Carry out the job of the study in the current folder, and write down how it ended."""
    study = Study(Path.cwd())
    files = JobFiles(study)
    with ExitStack() as held:
        with holding(files.turn):
            plan = read_json(files.plan)
            # The server may have been killed, and another have started a job, while this process was starting.
            if plan["id"] != sys.argv[1]:
                return
            held.enter_context(holding(files.child))
        work = _Work(study, files)
        threading.Thread(target=work.watch, daemon=True).start()
        write_json(files.ending, work.carry_out([Task(**task) for task in plan["tasks"]]))


class _Work:
    def __init__(self, study: Study, files: JobFiles) -> None:
        self._study, self._files = study, files
        self._run = Run(listener=self._hear)
        self._heard: list[Event] = []
        self._stopped = {"state": "cancelled"}

    def carry_out(self, tasks: list[Task]) -> dict[str, Any]:
        try:
            for task in tasks:
                self._run.check_cancelled()
                self._do(task)
        except Cancelled:
            return self._stopped
        except InputError as error:
            return {"state": "failed", "message": str(error), "option": error.option}
        except OSError as error:
            return {"state": "failed", "message": f"{error}. Check the path, its permissions and the free space."}
        except Exception:
            traceback.print_exc()
            message = f"The program met a fault of its own. The details for its makers are in {self._files.log}."
            return {"state": "failed", "message": message}
        return {"state": "done"}

    def watch(self) -> None:
        """Stop the work when asked to, or when its server is gone."""
        while not self._files.cancel.exists():
            if not is_held(self._files.server):
                self._stopped = {"state": "interrupted"}
                break
            time.sleep(_POLL_SECONDS)
        self._run.cancel()
        time.sleep(_GRACE_SECONDS)
        try:
            if not self._files.ending.exists():
                write_json(self._files.ending, self._stopped)
        finally:
            os._exit(1)

    def _do(self, task: Task) -> None:
        inputs, self._heard = self._study.stamps(task.inputs), []
        if ":" in task.command:
            with self._run.branch() as run:
                made = pkgutil.resolve_name(task.command)(self._study, run, **task.options)
        else:
            made = getattr(radiomics_pipeline, task.command)(**task.options, run=self._run)
        if task.result:
            notes = [event.text for event in self._heard if isinstance(event, Note) and event.kind == "summary"]
            if isinstance(own := getattr(made, "notes", ()), tuple | list):
                notes += [note for note in own if isinstance(note, str) and note not in notes]
            problems = {event.id: event.problem for event in self._heard if isinstance(event, FailedCase)}
            self._study.record(task.result, task.command, task.options, inputs, notes=notes, problems=problems)

    def _hear(self, event: Event) -> None:
        self._heard.append(event)
        with self._files.events.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"event": type(event).__name__, "time": time.time(), **asdict(event)}) + "\n")
