"""A manifest to one row of features for each patient."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radiomics_pipeline.batch.manifest import private_paths, read_manifest, region_of
from radiomics_pipeline.batch.measure.cache import Cache
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.measurement import Preview, SecondOutline
from radiomics_pipeline.batch.measure.running import run_entries
from radiomics_pipeline.batch.outlines import stated_phase
from radiomics_pipeline.batch.regions.changes import perturbed_with_changes, with_changes
from radiomics_pipeline.features.sources.changes import change_columns
from radiomics_pipeline.features.sources.registry import feature_origins, measured_columns, sources_of
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.headers.privacy import without_words

Place = tuple[str, str]  # an ID and a region's name


@dataclass(frozen=True)
class Extraction:
    """All that measuring one manifest gave: the features, the failures, and what the quality page shows."""

    features: pd.DataFrame  # the patients that worked, indexed by ID, in the manifest's order
    problems: dict[str, str]  # the others: why, by ID
    second_reader: pd.DataFrame | None  # of those that worked, the ones whose Mask2 did too
    second_reader_problems: dict[str, str]
    previews: dict[Place, Preview]  # of the first reader's masks, each with any second reader's outline
    perturbed: list[pd.DataFrame]  # like `features`, one for each perturbation; NaN where it failed
    columns: dict[str, list[str]]  # by region, those of `features` that its mask gave
    protocol: Protocol | None = None  # by which they were measured
    with_maps: bool = False  # whether voxel maps were asked for too
    phases: dict[Place, str] = field(default_factory=dict)  # of contrast, or "" where nothing names one


class _Reading:
    """One reader's values, filled in place so that a large cohort is held once."""

    def __init__(self, ids: list[str], columns: Mapping[str, Collection[str]]) -> None:
        self._rows = {case: row for row, case in enumerate(ids)}
        self._columns: list[str] = []
        self._regions: dict[str, slice] = {}
        for region, names in columns.items():
            self._regions[region] = slice(len(self._columns), len(self._columns) + len(names))
            self._columns += names
        self._values = np.full((len(ids), len(self._columns)), np.nan)
        self.failures: dict[Place, str] = {}

    def add(self, entry: Entry, values: NDArray[np.float64]) -> None:
        self._values[self._rows[entry.id], self._regions[entry.region]] = values

    def problems(self) -> dict[str, str]:
        return {case: text for case in self._rows if (text := " ".join(self._findings(case)))}

    def _findings(self, case: str) -> Iterator[str]:
        for region in self._regions:
            if failure := self.failures.get((case, region)):
                yield f'region "{region}": {failure}' if region else failure

    def frame(self, without: set[str]) -> pd.DataFrame:
        kept = [case for case in self._rows if case not in without]
        for row, case in enumerate(kept):
            self._values[row] = self._values[self._rows[case]]
        values = self._values[: len(kept)]
        return pd.DataFrame(values, pd.Index(kept, name="ID", dtype="str"), self._columns, copy=False)


def entries_of(rows: list[Entry], protocol: Protocol, *, second_reader: bool = False) -> list[Entry]:
    """A manifest's rows of the protocol's regions, with its spelling of each and its label."""
    return [
        replace(
            entry,
            region=region,
            label=entry.label or protocol.label_of(region),
            mask2=entry.mask2 if second_reader else None,
        )
        for entry in rows
        if (region := region_of(entry.region, protocol)) is not None
    ]


def extract_table(
    table: Table,
    protocol: Protocol,
    *,
    run: Run,
    cache: Path | None = None,
    id_column: str | None = None,
    second_reader: bool = False,
) -> Extraction:
    """Measure the protocol's regions with its sources. Rows of any other region are passed over."""
    for source in sources_of(protocol):
        source.check_installed()
    feature_origins(protocol)  # It refuses names that clash.
    columns = measured_columns(protocol)
    changes = list(change_columns(protocol, columns))
    regions = protocol.regions or ("",)
    rows = read_manifest(table, id_column)
    ids = list(dict.fromkeys(entry.id for entry in rows))
    entries = entries_of(rows, protocol, second_reader=second_reader and not protocol.perturbations)
    read_twice = list(dict.fromkeys(entry.id for entry in entries if entry.mask2))
    first, second = _Reading(ids, columns), _Reading(read_twice, columns)
    count = protocol.perturbations.count if protocol.perturbations else 0
    perturbed = [_Reading(ids, columns) for _ in range(count)]
    absent = {(case, region) for case in ids for region in regions} - {(entry.id, entry.region) for entry in entries}
    first.failures |= dict.fromkeys(absent, "the manifest has no row for it. Add one, or check the name's spelling.")

    previews: dict[Place, Preview] = {}
    with closing(run_entries(entries, protocol, run, Cache(cache, protocol) if cache else None)) as finished:
        for entry, outcomes in finished:
            for reading, outcome in zip((first, second), outcomes, strict=False):
                if isinstance(outcome, str):
                    reading.failures[entry.id, entry.region] = outcome
                else:
                    reading.add(entry, outcome.values)
                    place, preview = (entry.id, entry.region), outcome.preview
                    if isinstance(preview, SecondOutline):
                        preview = replace(previews[place], second=preview)
                    previews[place] = preview
                    for again, values in zip(perturbed, outcome.perturbed, strict=True):
                        again.add(entry, values)

    if first.failures or second.failures:
        typed = private_paths(table, id_column)
        paths = {(case, region_of(name, protocol)): own for (case, name), own in typed.items()}
        for failures in (first.failures, second.failures):
            for case, region in failures:
                for path, private in paths.get((case, region), ()):
                    failures[case, region] = without_words(failures[case, region], path, private)

    problems = first.problems()
    second_problems = {case: f"Mask2: {text}" for case, text in second.problems().items() if case not in problems}
    readings = [again.frame(without=set(problems)).drop(columns=list(protocol.body_columns)) for again in perturbed]
    return Extraction(
        with_changes(first.frame(without=set(problems)), changes),
        problems,
        with_changes(second.frame(without={*problems, *second_problems}), changes) if read_twice else None,
        second_problems,
        {(case, region): previews[case, region] for case in ids if case not in problems for region in regions},
        perturbed_with_changes(readings, changes),
        {region: list(names) for region, names in columns.items()},
        protocol,
        phases={
            place: stated_phase(entry, previews[place].series)
            for entry in entries
            if (place := (entry.id, entry.region)) in previews
        },
    )
