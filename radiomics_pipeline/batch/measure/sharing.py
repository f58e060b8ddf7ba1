"""A patient's rows that name the same scan, such as several regions of it, as one job that reads it once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from radiomics_pipeline.batch.measure.cases import Sources, locate_entry
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.measurement import Outcome
from radiomics_pipeline.recipe.protocol import Protocol
from segmentation_io.case import LocatedCase
from segmentation_io.together import read_ahead


def by_scan(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The rows, with those of one patient and one scan together."""
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.id, entry.image].append(entry)
    return list(groups.values())


def measure_together(
    entries: Sequence[Entry], measure: Callable[..., list[Outcome]], protocol: Protocol, sources: Sources
) -> list[list[Outcome]]:
    """The outcomes that `measure` gives for each of these rows of one scan."""
    located = _located(entries, protocol, sources) if len(entries) > 1 else {}
    # Each row's voxels are let go as soon as it is measured.
    return [measure(entry, protocol=protocol, sources=sources, located=located.pop(entry, None)) for entry in entries]


def _located(entries: Sequence[Entry], protocol: Protocol, sources: Sources) -> dict[Entry, LocatedCase]:
    """Faults are passed over here. Each row meets its own again when it reads for itself, and then explains it."""
    located: dict[Entry, LocatedCase] = {}
    headers: dict = {}
    for entry in entries:
        with suppress(Exception):
            if case := locate_entry(entry, protocol, sources, headers):
                located[entry] = case
    with suppress(Exception):
        return dict(zip(located, read_ahead(list(located.values())), strict=True))
    return located
