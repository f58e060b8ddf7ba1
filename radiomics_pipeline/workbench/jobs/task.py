"""What a job is to do, and the files through which it is followed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from radiomics_pipeline.workbench.store import Study


@dataclass(frozen=True)
class Task:
    """A public command, such as "extract", or "module:function", which is called as `function(study, run, **options)`.

    If it succeeds, it is recorded under the name `result`, with its `inputs` as they were when it began.
    """

    command: str
    options: dict[str, Any] = field(default_factory=dict)
    result: str | None = None
    inputs: Sequence[str | Path] = ()


class JobFiles:
    """The files of a study's current job. Locks show who is alive, as a process's number can be given out again."""

    def __init__(self, study: Study) -> None:
        folder = study.workspace
        self.plan = folder / "job.json"
        self.events = folder / "events.jsonl"
        self.ending = folder / "ending.json"
        self.log = folder / "job.log"
        self.cancel = folder / "cancel"
        self.dismissed = folder / "dismissed"
        # Held for a moment, by whoever starts a job or tries the two locks below.
        self.turn = folder / "turn.lock"
        # Held while the job lasts: one by the server that started it, and one by its own process.
        self.server = folder / "server.lock"
        self.child = folder / "child.lock"
