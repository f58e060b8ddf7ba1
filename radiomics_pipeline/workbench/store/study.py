"""A study's folder, and the state that the workbench keeps in it."""

import os
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.store.disk import as_json, holding, read_json, write_json
from radiomics_pipeline.workbench.store.results import Result, stamp
from radiomics_pipeline.workbench.store.seal import seal

STATE_FILE = "workbench.json"
_PARTS = {"allowed": list, "choices": dict, "results": dict}


class Outside(InputError):
    """A path lies neither in the study nor in a place that the user chose."""

    def __init__(self) -> None:
        super().__init__("That file lies outside the study and the folders that you chose. Choose its folder first.")


class Study:
    """A study's folder. Nothing is kept in memory, so any number of tabs, servers and jobs agree."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().resolve()
        # Locks, and the current job's files.
        self.workspace = self.folder / ".workbench"

    @classmethod
    def open(cls, folder: str | Path) -> Study:
        """Make the folder if need be, and check that it can be written to and that its state can be read."""
        study = cls(folder)
        try:
            study.workspace.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=study.workspace).close()
        except OSError as error:
            raise InputError(
                f"A study cannot be kept in {study.folder} ({error.strerror}). Choose a folder that you can write to.",
                option="folder",
            ) from None
        study.state()
        return study

    def state(self) -> dict[str, Any]:
        """All of workbench.json, but for any places that somebody else chose."""
        path = self.folder / STATE_FILE
        try:
            state = {part: kind() for part, kind in _PARTS.items()} | (read_json(path) or {})
            if all(isinstance(state[part], kind) for part, kind in _PARTS.items()):
                return state if state.get("seal") == seal(state["allowed"]) else state | {"allowed": []}
        except ValueError, TypeError:
            pass
        raise InputError(
            f"{path} is damaged. Restore it, or move it away and make your choices again; the results stay.",
            option="folder",
        )

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """Give the state to change, while nobody else can, and then save it. These blocks cannot be nested."""
        with holding(self.workspace / "state.lock"):
            state = self.state()
            before = as_json(state)
            yield state
            if as_json(state) != before:
                write_json(self.folder / STATE_FILE, state | {"seal": seal(state["allowed"])})

    def choices(self, step: str) -> dict[str, Any]:
        """What the user has chosen in a step."""
        return dict(self.state()["choices"].get(step, {}))

    def choose(self, step: str, /, **values: Any) -> None:
        """Save these choices of a step, and keep its others."""
        with self.editing() as state:
            state["choices"].setdefault(step, {}).update(values)

    def relative(self, path: str | Path) -> str:
        """A path as it is kept: from the study's folder if it lies within, so that the study can be moved."""
        whole = Path(os.path.normpath(self.folder / path))
        return whole.relative_to(self.folder).as_posix() if whole.is_relative_to(self.folder) else str(whole)

    def allow(self, path: str | Path) -> Path:
        """Let pages read this file, or all below this folder. Only a choice of the user's may lead here."""
        place = (self.folder / path).resolve()
        with self.editing() as state:
            if not place.is_relative_to(self.folder) and str(place) not in state["allowed"]:
                state["allowed"].append(str(place))
        return place

    def allowed(self, path: str | Path) -> Path:
        """Follow a path's links, and return where it leads. Raises `Outside` unless pages may read that."""
        try:
            place = (self.folder / path).resolve()
        except OSError, ValueError:
            raise Outside from None
        if place.is_relative_to(self.folder) or any(map(place.is_relative_to, self.state()["allowed"])):
            return place
        raise Outside

    def stamps(self, inputs: Iterable[str | Path]) -> dict[str, str]:
        """The present stamp of each input, whether or not it exists."""
        return {self.relative(path): stamp(self.folder / path) for path in inputs}

    def record(
        self,
        name: str,
        command: str,
        options: Mapping[str, Any],
        inputs: Iterable[str | Path] | dict[str, str] = (),
        *,
        notes: Iterable[str] = (),
        problems: Mapping[str, str] | None = None,
    ) -> None:
        """Record a finished result. `inputs` are paths, or their `stamps` from when the work began."""
        stamps = inputs if isinstance(inputs, dict) else self.stamps(inputs)
        with self.editing() as state:
            state["results"][name] = {
                "command": command,
                "options": dict(options),
                "inputs": stamps,
                "finished": time.strftime("%Y-%m-%d %H:%M"),
                "notes": list(notes),
                "problems": dict(problems or {}),
            }

    def result(self, name: str) -> Result | None:
        """The record of this result, if there is one."""
        return self.results(name).get(name)

    def results(self, prefix: str = "") -> dict[str, Result]:
        """The records whose names start so, such as "runs/", in the order in which they were first made."""
        records = self.state()["results"].items()
        return {name: Result(self.folder, **record) for name, record in records if name.startswith(prefix)}
