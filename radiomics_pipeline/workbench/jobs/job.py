"""A job as pages see it, read from its files."""

import json
import time
from dataclasses import dataclass
from typing import Any, Literal

from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.workbench.jobs.task import JobFiles
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.disk import holding, is_held, read_json


@dataclass
class Job:
    """The current job, or the last. It is "interrupted" if its server or its own process ended before it did."""

    id: str
    title: str
    page: str  # Where it was started, and where its error belongs.
    then: str  # Where its result is shown.
    typed: dict[str, list[str]]  # The form that started it.
    state: Literal["running", "done", "failed", "cancelled", "interrupted"]
    message: str = ""
    option: str | None = None
    cancelling: bool = False
    dismissed: bool = False
    stage: str = "Starting"
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    note: str = ""
    failed_cases: int = 0

    @property
    def running(self) -> bool:
        """Whether it has yet to end."""
        return self.state == "running"

    @property
    def progress(self) -> str:
        """As in "Measuring: 12 of 120, about 3 minutes left"."""
        if self.cancelling:
            return "Stopping"
        if not self.total:
            return self.stage
        counts = f"{self.stage}: {self.done:,} of {self.total:,}"
        if self.seconds_left is None:
            return counts
        if self.seconds_left < 55:
            return f"{counts}, about {5 * int(self.seconds_left // 5 + 1)} seconds left"
        return f"{counts}, about {counted(round(self.seconds_left / 60), 'minute')} left"


def is_busy(files: JobFiles) -> bool:
    """Whether a job is under way. The caller holds `files.turn`."""
    return is_held(files.server) or is_held(files.child)


def current_job(study: Study) -> Job | None:
    """The study's current or last job, whichever server started it."""
    files = JobFiles(study)
    if not files.plan.exists():
        return None
    with holding(files.turn):
        busy, plan, ending = is_busy(files), read_json(files.plan), read_json(files.ending)
        events = files.events.read_bytes() if files.events.exists() else b""
    outcome = {"state": "running"} if busy else ending or {"state": "interrupted"}
    job = Job(**{key: plan[key] for key in ("id", "title", "page", "then", "typed")}, **outcome)
    job.cancelling, job.dismissed = busy and files.cancel.exists(), files.dismissed.exists()
    # What follows the last line break is still being written.
    follow(job, [json.loads(line) for line in events.split(b"\n")[:-1]], time.time())
    return job


def follow(job: Job, events: list[dict[str, Any]], now: float) -> None:
    """Bring the job's stage, counts and time left up to date with its events."""
    first = None
    for event in events:
        if event["event"] == "Stage":
            job.stage, job.done, job.total, job.seconds_left, job.note, first = event["name"], 0, 0, None, "", None
        elif event["event"] == "Progress":
            job.stage, job.done, job.total = event["stage"], event["done"], event["total"]
            # The pace is taken from the first finished item on, as the wait for that includes starting the workers.
            first = first or (event if job.done else None)
            job.seconds_left = None
            if first and first["done"] < job.done < job.total:
                pace = (event["time"] - first["time"]) / (job.done - first["done"])
                job.seconds_left = max(pace * (job.total - job.done) - min(now - event["time"], pace), 0)
        elif event["event"] == "Note" and event["kind"] == "notice":
            job.note = event["text"]
        elif event["event"] == "FailedCase":
            job.failed_cases += 1


def cancel(study: Study, job_id: str) -> None:
    """Ask this job to stop. A tab that still shows an earlier job cannot stop a later one."""
    _mark(JobFiles(study), job_id, "cancel")


def dismiss(study: Study, job_id: str) -> None:
    """Show no more of how this job ended."""
    _mark(JobFiles(study), job_id, "dismissed")


def forget(study: Study, page: str) -> None:
    """Remove the files of the last job, if it was started on this page and has ended. They hold what was typed."""
    files = JobFiles(study)
    with holding(files.turn):
        if not is_busy(files) and (read_json(files.plan) or {}).get("page") == page:
            for path in (files.plan, files.events, files.ending, files.log):
                path.unlink(missing_ok=True)


def _mark(files: JobFiles, job_id: str, mark: Literal["cancel", "dismissed"]) -> None:
    with holding(files.turn):
        if (read_json(files.plan) or {}).get("id") == job_id:
            getattr(files, mark).touch()
