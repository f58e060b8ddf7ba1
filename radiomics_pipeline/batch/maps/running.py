"""A manifest to a folder of maps: planned before any feature is measured, and written after they are safe."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from radiomics_pipeline.batch.extraction import entries_of
from radiomics_pipeline.batch.manifest import private_paths, read_manifest
from radiomics_pipeline.batch.maps.cases import MapJob, write_maps
from radiomics_pipeline.batch.maps.folder import SUPERSEDED, case_folders, claim_folder, is_finished, set_aside
from radiomics_pipeline.batch.maps.reading import SUFFIX
from radiomics_pipeline.batch.measure.cache import content_key
from radiomics_pipeline.features.maps.settings import MOST_MAPS, MapSettings
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.headers.names import spelling_key
from radiomics_pipeline.tables.headers.privacy import without_words

_UNSEEN = "the worker's files did not arrive. Give --maps a folder that every worker shares."


class MapOutcome(NamedTuple):
    """What became of the maps."""

    problems: dict[str, str]  # why a case lacks some, by ID
    notes: list[str]


class MapPlan:
    """The maps of a manifest's masks. Building it refuses a folder that cannot take them."""

    def __init__(
        self,
        folder: Path,
        settings: MapSettings,
        table: Table,
        protocol: Protocol,
        *,
        id_column: str | None,
        inputs: Collection[Path],
    ) -> None:
        self._folder, self._settings, self._protocol = folder.absolute(), settings, protocol
        self._private_paths = partial(private_paths, table, id_column)
        rows = entries_of(read_manifest(table, id_column), protocol)
        entries = [entry for entry in rows if entry.region not in protocol.body_composition]
        self._places = case_folders(self._folder, entries)
        claim_folder(self._folder, self._places.values(), settings.features, inputs)

    def write(self, measured: Collection[str], run: Run) -> MapOutcome:
        """Make the maps that the cases with the IDs `measured` lack."""
        jobs = self._jobs(measured, run)
        try:
            moved = set_aside(self._folder, {job.folder: job.key for job in jobs}, self._settings.features)
        except (OSError, InputError) as error:
            problem = f"Maps: those of an earlier run cannot be cleared ({error}). Give --maps another folder."
            return MapOutcome(dict.fromkeys(measured, problem), [])
        left = [rest for job in jobs if (rest := _unfinished(job))]
        problems: dict[str, str] = {}
        work, alone = partial(write_maps, protocol=self._protocol), len(jobs) == 1
        with closing(run.finish(work, left, description="Making maps", here=alone)) as finished:
            for position, failure in sorted(finished, key=lambda outcome: outcome[0]):
                job = left[position]
                if failure is not None or _unfinished(job):
                    problems.setdefault(job.entry.id, self._problem(job, str(failure or _UNSEEN)))
        return MapOutcome(problems, self._notes(len({job.entry.id for job in jobs} - problems.keys()), moved))

    def _jobs(self, measured: Collection[str], run: Run) -> list[MapJob]:
        settings, protocol = self._settings, self._protocol
        # Which other features are mapped changes no map.
        parameters = protocol.parameters | {"featureClass": None}
        method = [parameters, protocol.as_stored, settings.radius, settings.masked, settings.background]
        places = {entry: place for entry, place in self._places.items() if entry.id in measured}
        jobs = []
        with run.counting("Checking the maps" if len(places) > 1 else None, len(places)) as advance:
            for entry, place in places.items():
                run.check_cancelled()
                jobs.append(MapJob(entry, settings, place, content_key(entry, method)))
                advance()
        return jobs

    def _problem(self, job: MapJob, failure: str) -> str:
        entry = job.entry
        for path, private in self._private_paths().get((entry.id, spelling_key(entry.region)), ()):
            failure = without_words(failure, path, private)
        return f'Maps of region "{entry.region}": {failure}' if entry.region else f"Maps: {failure}"

    def _notes(self, cases: int, moved: int) -> list[str]:
        count = len(self._settings.features)
        notes = [f"Maps of each mask: {count}. Cases that have them all: {cases}. Folder: {self._folder}"]
        if self._settings.shortened:
            notes.append(
                f"The parameters give over {MOST_MAPS} features and have no voxelSetting, so only the usual ones were "
                "mapped. For others, give --params a file that lists them."
            )
        if self._protocol.engine != "builtin":
            notes.append("The maps come from the built-in engine, whichever engine measures the table.")
        if moved:
            notes.append(f"Maps of an earlier run that this one does not give were moved to {SUPERSEDED}: {moved:,}.")
        return notes


def _unfinished(job: MapJob) -> MapJob | None:
    """The job with only the maps that are not on disk, if there are any."""
    left = tuple(name for name in job.settings.features if not is_finished(job.folder / f"{name}{SUFFIX}", job.key))
    return replace(job, settings=replace(job.settings, features=left)) if left else None
