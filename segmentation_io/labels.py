"""Choosing among named segments."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from segmentation_io.errors import ScanError

MAX_LISTED = 40
EMPTY = "is empty: nothing is drawn in it. Export the segmentation again."
PLACEHOLDER = re.compile(r"(segment|label)?[ _]?\d*", re.IGNORECASE)
TUMOUR = re.compile(r"gtv|tumou?r|lesion|cancer|肿瘤|病灶|癌", re.IGNORECASE)
WHOLE_PATIENT = re.compile(r"(body|external|skin|patient|couch|outer contour)[ _\d]*|体表|外轮廓", re.IGNORECASE)


@dataclass(frozen=True)
class Segment:
    """One named structure of a mask. Its number is its label value, or its number in the file."""

    number: int
    name: str
    layer: int = 0
    censored: str | None = None  # the name without whatever identifies the patient

    @property
    def shown(self) -> str:
        """The name as messages and pages give it."""
        return self.name if self.censored is None else self.censored

    def __str__(self) -> str:
        return f'{self.number} "{self.shown}"'


def is_meant_by_default(segments: Sequence[Segment]) -> bool:
    """Whether the names bear out a parameter file's `label: 1`: that segment alone is called a tumour."""
    return [one.number for one in segments if TUMOUR.search(one.name)] == [1]


def several(segments: Sequence[Segment]) -> ScanError:
    """The error for a mask in which these segments are drawn, and none is chosen."""
    return ScanError(f"holds segments {listed(segments)}. Choose one with --label, or in the manifest's Label column.")


def require_meant(sole: Segment, segments: Sequence[Segment]) -> None:
    """The only segment that is drawn is not the tumour for want of another."""
    remedy = "Draw the tumour, or choose that segment with --label or in the manifest's Label column."
    if not TUMOUR.search(sole.name) and (empty := [one for one in segments if TUMOUR.search(one.name)]):
        raise ScanError(f"has nothing drawn in segment {listed(empty)}, but only in {sole}. {remedy}")
    if WHOLE_PATIENT.fullmatch(sole.name):
        raise ScanError(f"has nothing drawn but {sole}, which is a name for the whole patient. {remedy}")


def listed(things: Sequence[object], limit: int = MAX_LISTED) -> str:
    """The things as "a, b and c", with those beyond the limit counted."""
    names = [str(thing) for thing in things]
    if len(names) > limit:
        names[limit:] = [f"{len(names) - limit} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def choose_segment[Drawing](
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
                raise several(matches)
            found = segment, drawing
    if found is None and wanted and matches:
        raise ScanError(f"has no area drawn in segment {matches[0]}. Choose another, or export it again.")
    if found is None:
        raise ScanError(EMPTY)
    if not wanted:
        require_meant(found[0], segments)
    return found


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
