"""Tables of any kind to one joined table, extracting features from those that list scans."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from radiomics_pipeline.batch.manifest import is_manifest, one_row_per_patient, unpaired_in
from radiomics_pipeline.batch.measure.measurement import CUT_RIM
from radiomics_pipeline.batch.outlines import outline_table
from radiomics_pipeline.batch.overlap import dice_table
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.batch.resolve_protocol import model_protocol, regions_in, training_protocol, unchecked
from radiomics_pipeline.batch.scanners import scanner_table
from radiomics_pipeline.batch.side_files import SideFiles
from radiomics_pipeline.batch.unrecorded import refuse_contradictions
from radiomics_pipeline.features.sources.registry import feature_origins
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.origins import habitat_columns
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.protocol import Origin, Protocol
from radiomics_pipeline.recipe.regions import SeededPerturbations
from radiomics_pipeline.runtime.phrases import abridged, counted
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.join.joined import Joined
from radiomics_pipeline.tables.join.matching import join

if TYPE_CHECKING:
    from radiomics_pipeline.batch.extraction import Extraction

_IDS_SHOWN = 5


@dataclass(frozen=True)
class JoinedTables:
    """A command's tables as one, with their scans measured, and what is known of how that went."""

    joined: Joined
    problems: dict[str, str]  # by ID, why its scan gave no features
    extraction: Protocol | None  # how the features were measured, if known
    second_reader: pd.DataFrame | None = None  # the features of Mask2, indexed by ID
    second_reader_problems: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, dict[str, bytes]] = field(default_factory=dict)  # by ID and region, the outlined slice
    scan_notes: dict[str, str] = field(default_factory=dict)  # by ID, what to know of a scan that was measured
    perturbed: list[pd.DataFrame] = field(default_factory=list)  # the features under each perturbation, by ID
    doubts: tuple[str, ...] = ()  # whether all features were measured alike
    scanners: pd.DataFrame | None = None  # ID, region and what each scan's file states
    origins: dict[str, Origin] = field(default_factory=dict)  # by column, of the features that are on record
    outlines: pd.DataFrame | None = None  # ID, region, and each outline's slices, their spacing and the phase
    dice: pd.DataFrame | None = None  # ID, region, and the overlap of Mask and Mask2
    repeated: dict[str, str] = field(default_factory=dict)  # by the ID of a new patient, where it stood twice
    extractions: dict[int, Extraction] = field(default_factory=dict)  # of new patients' manifests, by position
    excluded: dict[str, str] = field(default_factory=dict)  # by ID, the user's reason to leave the patient out

    def rereadings(self, ids: list[str], columns: list[str]) -> Floats | None:
        """[patients, readings, columns]: the perturbations if there are any, and otherwise Mask2."""
        frames = self.perturbed or ([] if self.second_reader is None else [self.second_reader])
        readings = [frame.reindex(index=ids, columns=columns).to_numpy(float) for frame in frames]
        return np.stack(readings, axis=1) if readings else None

    def notes(self, ids: list[str]) -> list[str]:
        """What a study should say of these patients' scans."""
        # An empty habitat is no failure.
        needed = (frame.drop(columns=list(habitat_columns(frame.columns))) for frame in self.perturbed)
        spoilt = {case for frame in needed for case in frame.index[frame.isna().any(axis=1)]}
        findings = {
            "the scan's edge cuts off part of the rim, and the rest was measured": self.scan_notes.keys(),
            "a perturbation could not be measured; they stay in the study, but do not count in that ICC": spoilt,
        }
        counts = {text: len(cases & set(ids)) for text, cases in findings.items()}
        scans = [f"In {count} of {len(ids)} patients {text}." for text, count in counts.items() if count]
        if failed := [case for case in ids if case in self.second_reader_problems]:
            scans.append(
                f"The second reading failed in {counted(len(failed), 'patient')} ({abridged(failed, _IDS_SHOWN)}), "
                f"who stay in the study but count in no ICC. {failed[0]}: {self.second_reader_problems[failed[0]]}"
            )
        return [*self.doubts, *scans]


def join_patients(tables: Sequence[Table], id_column: str | None, *, repeats: bool) -> Joined:
    """The tables as they stand, with nothing measured."""
    return join(
        [one_row_per_patient(t, id_column) if is_manifest(t) else t for t in tables], id_column, repeats=repeats
    )


def gather_for_training(
    tables: Sequence[Table],
    request: ExtractionOptions,
    *,
    run: Run,
    id_column: str | None,
    cache: Path | None = None,
    repeats: bool = False,
    second_reader: bool = False,
    perturbations: SeededPerturbations | None = None,
) -> JoinedTables:
    """Join a study's tables, measuring any scans by the one protocol that their records and `request` settle."""
    protocol = training_protocol(tables, request, perturbations)
    if protocol is None:
        return JoinedTables(join(tables, id_column, repeats=repeats), {}, None)
    refuse_contradictions(tables, protocol, "this run")
    return _extract_and_join(tables, protocol, run, id_column, cache, repeats=repeats, second_reader=second_reader)


def gather_for_model(
    tables: Sequence[Table],
    predictor: Predictor,
    *,
    run: Run,
    id_column: str | None,
    cache: Path | None = None,
    any_units: bool = False,
) -> JoinedTables:
    """Join new patients' tables, measuring any scans as the model's were. Features measured otherwise are refused."""
    protocol, repeats = model_protocol(tables, predictor, any_units=any_units), predictor.average_repeats
    if protocol is None:
        return JoinedTables(join_patients(tables, id_column, repeats=repeats), {}, None)
    refuse_contradictions(tables, protocol, "the model")
    kept: dict[int, Extraction] = {}
    gathered = _extract_and_join(
        tables, protocol, run, id_column, cache, repeats=repeats, second_reader=False, kept=kept
    )
    return replace(gathered, extractions=kept)


def _extract_and_join(
    tables: Sequence[Table],
    protocol: Protocol,
    run: Run,
    id_column: str | None,
    cache: Path | None,
    *,
    repeats: bool,
    second_reader: bool,
    kept: dict[int, Extraction] | None = None,
) -> JoinedTables:
    """Each manifest's extraction is put into `kept`. A study has no use for it, and spares the memory."""
    join_patients(tables, id_column, repeats=repeats)  # IDs that do not match should not wait for the extraction
    filled, problems, second_problems, readings = list(tables), {}, {}, {}
    previews, perturbed, scanners, outlines, dice = {}, {}, {}, {}, {}
    origins = feature_origins(protocol)
    for at, table in enumerate(tables):
        if is_manifest(table):
            from radiomics_pipeline.batch.extraction import extract_table  # a study from tables needs no reader

            patients = one_row_per_patient(table, id_column)
            own = protocol.keeping(regions_in(table, protocol))
            found = extract_table(table, own, run=run, cache=cache, id_column=id_column, second_reader=second_reader)
            if kept is not None:
                kept[at] = found
            problems[at], second_problems[at] = found.problems | unpaired_in(table), found.second_reader_problems
            readings[at], previews[at] = found.second_reader, found.previews
            perturbed[at], scanners[at] = found.perturbed, scanner_table(found.previews)
            outlines[at], dice[at] = outline_table(found.previews, found.phases), dice_table(found.previews)
            features = found.features.reindex(patients.ids(id_column))
            columns = zip(features.columns, features.to_numpy(dtype=float).T, strict=True)
            filled[at] = patients.with_columns({name: pa.array(values, from_pandas=True) for name, values in columns})
        elif table.beside("params.yaml"):
            recorded = SideFiles(table, id_column)
            scanners[at], outlines[at], dice[at] = recorded.scanners(), recorded.outlines(), recorded.dice()
            if second_reader:
                readings[at], second_problems[at] = recorded.second_reader(origins), recorded.second_reader_problems()
    joined = join(filled, id_column, repeats=repeats)

    def by_patient(by_table: dict[int, dict[str, str]]) -> dict[str, str]:
        return {joined.renamed[at][case]: text for at, own in by_table.items() for case, text in own.items()}

    def as_one(by_table: dict[int, pd.DataFrame]) -> pd.DataFrame:
        frames = [frame.rename(index=joined.renamed[at]) for at, frame in by_table.items()]
        return pd.concat(frames).groupby(level=0).first()

    def stacked(by_table: dict[int, pd.DataFrame]) -> pd.DataFrame | None:
        frames = [frame.assign(ID=frame["ID"].map(joined.renamed[at])) for at, frame in by_table.items() if len(frame)]
        return pd.concat(frames, ignore_index=True) if frames else None

    read_twice = {at: frame for at, frame in readings.items() if frame is not None}
    second = as_one(read_twice) if read_twice else None
    again = [as_one(dict(zip(perturbed, frames, strict=True))) for frames in zip(*perturbed.values(), strict=True)]
    pictures: dict[str, dict[str, bytes]] = {}
    cut: dict[str, float] = {}
    for at, own_previews in previews.items():
        for (case, region), preview in own_previews.items():
            patient = joined.renamed[at][case]
            if preview.tumour:
                pictures.setdefault(patient, {})[region] = preview.picture
            cut[patient] = max(cut.get(patient, 0), preview.rim_beyond_scan)
    notes = {patient: CUT_RIM.format(share) for patient, share in cut.items() if share}
    protocol = protocol.model_copy(update={"perturbations": None})
    failed, failed_again = by_patient(problems), by_patient(second_problems)
    doubts, facts = tuple(unchecked(tables)), stacked(scanners)
    return JoinedTables(
        joined,
        failed,
        protocol,
        second,
        failed_again,
        pictures,
        notes,
        again,
        doubts,
        facts,
        origins,
        stacked(outlines),
        stacked(dice),
    )
