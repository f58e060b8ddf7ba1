"""Choosing among named segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from segmentation_io.errors import ScanError

MAX_LISTED = 40
EMPTY = "is empty: nothing is drawn in it. Export the segmentation again."

Drawing = TypeVar("Drawing")


@dataclass(frozen=True)
class Segment:
    number: int
    name: str
    layer: int = 0

    def __str__(self) -> str:
        return f'{self.number} "{self.name}"'


def listed(things: Sequence[object], limit: int = MAX_LISTED) -> str:
    names = [str(thing) for thing in things]
    if len(names) > limit:
        names[limit:] = [f"{len(names) - limit} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def choose_segment(
    segments: Sequence[Segment], label: int | str | None, read: Callable[[Segment], Drawing | None]
) -> tuple[Segment, Drawing]:
    """The segment that `label` names, or the only one in which `read` finds anything, with what it found."""
    wanted = "" if label is None else _plain(str(label))
    matches = [
        one for one in segments if not wanted or wanted in (_plain(one.name), str(one.number), f"{one.number}.0")
    ]
    if segments and not matches:
        raise ScanError(f'has no segment "{label}"; it holds {listed(segments)}. Correct the manifest\'s Label column.')
    found = None
    for segment in matches:
        if drawing := read(segment):
            if found and wanted:
                raise ScanError(
                    f'has several segments that answer to "{label}": {listed(matches)}. '
                    "Put a name or number that only one has in the manifest's Label column."
                )
            if found:
                raise ScanError(f"holds segments {listed(matches)}. Choose one in the manifest's Label column.")
            found = segment, drawing
    if found is None and wanted and matches:
        raise ScanError(f"has no area drawn in segment {matches[0]}. Choose another, or export it again.")
    if found is None:
        raise ScanError(EMPTY)
    return found


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
