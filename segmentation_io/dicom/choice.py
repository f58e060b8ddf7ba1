"""Choosing one stack of a folder: the one that Series names, that the mask refers to, or the only one."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from segmentation_io.anonymity import without_identity
from segmentation_io.dicom.slices import Slice
from segmentation_io.errors import ScanError
from segmentation_io.labels import listed
from segmentation_io.provenance import Provenance


@dataclass(frozen=True)
class Candidate:
    """One of a folder's series or phases, from which the scan is chosen."""

    name: str  # "3", or "3 phase 2" where several stacks share a number
    slices: list[Slice]

    def answers_to(self, wanted: str) -> bool:
        """Whether a manifest's Series cell means this stack, by its name, number, description or UID."""
        first = self.slices[0]
        phase = self.name.removeprefix(first.series_number)
        names = (self.name, phase, first.series, first.series_number, first.description, self.description)
        return _plain(wanted) in map(_plain, names)

    @property
    def description(self) -> str:
        """Without the names, IDs and dates that staff sometimes type into it."""
        first = self.slices[0]
        return without_identity(first.description, first.identity)

    @property
    def title(self) -> str:
        """Its name and description, as messages give them."""
        return f"{self.name} ({self.description})" if self.description else self.name

    def __str__(self) -> str:
        description = f"{self.description}, " if self.description else ""
        return f'"{self.name}" ({description}{len(self.slices)} {"slice" if len(self.slices) == 1 else "slices"})'


def provenance(stack: list[Slice]) -> Provenance:
    """Whose slices these are, and by which UIDs a mask may cite them."""
    first = stack[0]
    return Provenance.of(first.patient, [first.frame_of_reference], [first.series], [part.instance for part in stack])


def choose(stacks: list[list[Slice]], series: str | None, masks: Sequence[Provenance]) -> tuple[Candidate, list[str]]:
    """The stack, and a note if there was a choice."""
    everything = candidates = candidates_among(stacks)
    if series and series.strip():
        candidates = [one for one in everything if one.answers_to(series)]
        if not candidates:
            raise ScanError(f"has no series such as the Series column names; it holds {listed(everything)}.")
    for links in ("instances", "series", "frames"):
        for mask in masks:
            cited = [one for one in candidates if getattr(mask, links) & getattr(provenance(one.slices), links)]
            candidates = cited or candidates
    candidates = [one for one in candidates if one.slices[0].modality == "CT"] or candidates
    if len(candidates) > 1:
        raise ScanError(
            f"holds {len(candidates)} series or phases: {listed(candidates)}. "
            "Choose one in the manifest's Series column."
        )
    notes = [f"Series {candidates[0]} was taken, of {len(everything)} in the folder."] if len(everything) > 1 else []
    return candidates[0], notes


def candidates_among(stacks: list[list[Slice]]) -> list[Candidate]:
    """The stacks that may be chosen, each with its name. Lone slices and captures count only if nothing else does."""
    stacks = [stack for stack in stacks if len(stack) > 1] or stacks
    stacks = [stack for stack in stacks if not stack[0].capture] or stacks
    stacks = sorted(stacks, key=lambda stack: (stack[0].series_number.zfill(12), stack[0].acquisition))
    totals, seen = Counter(stack[0].series_number for stack in stacks), Counter[str]()
    named = []
    for stack in stacks:
        number = stack[0].series_number
        seen[number] += 1
        name = number if number and totals[number] == 1 else f"{number} phase {seen[number]}".strip()
        named.append(Candidate(name, stack))
    return named


def _plain(name: str) -> str:
    name = " ".join(name.strip(' "').casefold().split())
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", name)  # spreadsheets turn 3 into 3.0
