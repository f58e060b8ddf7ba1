"""What a run tells its listener. Events are plain data, so they can be sent to another process."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from radiomics_pipeline.runtime.console import say


@dataclass(frozen=True)
class Stage:
    """A part of the work begins, such as "Fitting"."""

    name: str


@dataclass(frozen=True)
class Progress:
    """So many of a stage's jobs are done. Its last such event has `ended` set, even if the stage broke off."""

    stage: str
    done: int
    total: int
    ended: bool = False


@dataclass(frozen=True)
class Note:
    """A sentence for the user: a "notice" of a wait or a shortcoming, or a line of a "summary" of the input."""

    text: str
    kind: Literal["notice", "summary"] = "notice"


@dataclass(frozen=True)
class FailedCase:
    """The case with this ID failed, or its second mask did, and the work goes on without it."""

    id: str
    problem: str


Event = Stage | Progress | Note | FailedCase
Listener = Callable[[Event], object]

# A run sets these within its `with` block, for code that lies too deep to be handed the run.
current_listener: ContextVar[Callable[[Note], object] | None] = ContextVar("current_listener", default=None)
current_cancel_check: ContextVar[Callable[[], None] | None] = ContextVar("current_cancel_check", default=None)


def notify(text: str) -> None:
    """Give a notice to the run under way, or print it on stderr if there is none."""
    if (listener := current_listener.get()) is None:
        say(text)
    else:
        listener(Note(text))


def check_cancelled() -> None:
    """Raise `Cancelled` if there is a run under way, and it has been cancelled."""
    if (check := current_cancel_check.get()) is not None:
        check()
