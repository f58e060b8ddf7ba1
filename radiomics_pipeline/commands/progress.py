"""Showing a run's events in a terminal or a notebook. No other module draws a bar."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self, TextIO, cast

from radiomics_pipeline.runtime.console import ProgressStream, say
from radiomics_pipeline.runtime.events import Event, Note, Progress

if TYPE_CHECKING:
    import rich.progress


class ConsoleProgress:
    """A listener that draws a bar on stderr for each stage that counts its jobs, and prints notices there.

    The lines of a summary go to `on_summary`, if it is given. Leaving the `with` block ends any bar that is still open.
    """

    def __init__(self, on_summary: Callable[[str], object] | None = None) -> None:
        self._on_summary = on_summary
        self._bars: dict[str, rich.progress.Progress] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._bars:
            self._bars.popitem()[1].stop()

    def __call__(self, event: Event) -> None:
        """Show one event."""
        if isinstance(event, Progress):
            self._draw(event)
        elif isinstance(event, Note) and event.kind == "notice":
            say(event.text)
        elif isinstance(event, Note) and self._on_summary is not None:
            self._on_summary(event.text)

    def _draw(self, progress: Progress) -> None:
        if progress.stage not in self._bars and not progress.ended:
            self._bars[progress.stage] = _start_bar(progress)
        if (bar := self._bars.get(progress.stage)) is not None:
            bar.update(bar.task_ids[0], completed=progress.done)
            if progress.ended:
                self._bars.pop(progress.stage).stop()


def _start_bar(progress: Progress) -> rich.progress.Progress:
    import rich.progress
    from rich.console import Console

    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(file=cast("TextIO", ProgressStream())),
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=600,
    )
    bar.start()
    bar.add_task(progress.stage, total=progress.total)
    return bar
