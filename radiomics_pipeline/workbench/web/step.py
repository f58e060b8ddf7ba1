"""A step of the study: its pages, and its state in the navigation."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from starlette.responses import Response

from radiomics_pipeline.workbench.store import Study

# A handler takes a `Visit`.
type Handler = Callable[[Any], Response]
type DemoHook = Callable[[Study, Path, str], None]


@dataclass(frozen=True)
class Status:
    """How far a step is, with a few words such as "120 cases"."""

    kind: Literal["todo", "done", "stale", "attention"] = "todo"
    text: str = ""


class Step:
    """A step's pages lie under /`name`/, and the folder static/ of its `package` under /static/`name`/."""

    def __init__(self, name: str, title: str, package: str | None, *, url: str | None = None) -> None:
        self.name, self.title, self.package = name, title, package
        self.url = url or f"/{name}/"
        self.handlers: list[tuple[str, str, Handler]] = []
        self.status_of: Callable[[Study], Status] = lambda study: Status()
        self.demo_hooks: list[DemoHook] = []

    def get(self, path: str) -> Callable[[Handler], Handler]:
        """Register the handler of a page, which must change nothing."""
        return self._registering("GET", path)

    def post(self, path: str) -> Callable[[Handler], Handler]:
        """Register the handler of a form."""
        return self._registering("POST", path)

    def status(self, function: Callable[[Study], Status]) -> Callable[[Study], Status]:
        """Register the function that tells how far the step is. Every page calls it."""
        self.status_of = function
        return function

    def after_demo(self, function: DemoHook) -> DemoHook:
        """Register a function that fills in the step's choices, given the demo's clinical table and its outcome."""
        self.demo_hooks.append(function)
        return function

    def _registering(self, method: str, path: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.handlers.append((method, self.url + path.removeprefix("/"), handler))
            return handler

        return register
