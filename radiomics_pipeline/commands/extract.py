"""`extract`: a manifest or a folder to a table of features."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from radiomics_pipeline.batch.discover import read_folder
from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.manifest import (
    PATH_COLUMNS,
    one_row_per_patient,
    read_manifest,
    region_names,
    regions_and_labels,
    unpaired_in,
)
from radiomics_pipeline.batch.maps.running import MapPlan
from radiomics_pipeline.batch.protocols import (
    ExtractionOptions,
    skipped_parameters,
    with_manifests_label,
)
from radiomics_pipeline.batch.regions.roles import read_tissues, tissue_notes, with_roles
from radiomics_pipeline.cohort.copying import columns_to_copy
from radiomics_pipeline.commands.arguments import (
    cache_folder,
)
from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.options.added_sources import added_sources
from radiomics_pipeline.commands.options.extracting import ExtractOptions
from radiomics_pipeline.commands.outputs.feature_files import claim_features, write_features, write_problems
from radiomics_pipeline.features.maps.settings import MapSettings
from radiomics_pipeline.files import read_settings
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import Rim, in_order
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import Table, TableSource, read_table
from radiomics_pipeline.tables.join.identifiers import with_ids


@dataclass(frozen=True)
class ExtractResult:
    """What `extract` measured, and what it could not."""

    features: pd.DataFrame  # as written: ID, the manifest's other columns, the features
    problems: dict[str, str]  # why a case has no row, by ID
    second_reader: pd.DataFrame | None  # ID and the features of Mask2
    second_reader_problems: dict[str, str]
    notes: tuple[str, ...] = ()  # whole sentences on the IDs, the phases, and what was passed over
    map_problems: dict[str, str] = field(default_factory=dict)  # why a case that has a row lacks maps, by ID


@command(ExtractOptions, positional=("manifest", "output"))
def extract(options: ExtractOptions, run: Run) -> ExtractResult:
    """Measure every case of a folder, or of a manifest: a file or a DataFrame with the columns ID, Image and Mask.

    `output` names a .csv file; the parameters, the quality page and any problems are written beside it.

    A case that fails stops no other. If all fail, InputError is raised and an earlier table is left as it was.

    >>> import nibabel as nib, numpy as np, pandas as pd
    >>> scan = np.random.default_rng(0).integers(-100, 200, (12, 12, 12), dtype=np.int16)
    >>> mask = np.pad(np.ones((6, 6, 6), np.uint8), 3)
    >>> nib.save(nib.Nifti1Image(scan, np.eye(4)), "ct.nii")
    >>> nib.save(nib.Nifti1Image(mask, np.eye(4)), "tumour.nii")
    >>> manifest = pd.DataFrame({"ID": ["P1"], "Image": ["ct.nii"], "Mask": ["tumour.nii"]})
    >>> extract(manifest, params="ct-107").features["original_shape_VoxelVolume"].tolist()
    [216.0]
    """
    manifest, target, id_column, params = options.manifest, options.output, options.id, options.params
    rims, added = _rims(options.rim, options.rim_range), added_sources(options)
    with at_fault("engine"):
        request = ExtractionOptions(params, options.as_stored, options.engine, options.any_units, rims, added)
    with at_fault("params"):
        protocol = request.protocol()
    scans = None if isinstance(manifest, pd.DataFrame) or not Path(manifest).is_dir() else Path(manifest)
    run.begin("Finding the cases")
    table = _read_cases(options, scans)
    protocol = with_roles(
        protocol.model_copy(update={"regions": region_names(table)}),
        [*protocol.changes, *options.change],
        [*protocol.body_composition.items(), *read_tissues(options.body_composition).items()],
    )
    shown = _showing_label(table, protocol.model_copy(update={"label": options.label}))
    inputs = _inputs(manifest, table, id_column) if target else []
    outputs = target and claim_features(target, inputs, shown, Path(params), inferred=bool(scans))
    patients = one_row_per_patient(shown, id_column)
    label = protocol.label if options.label is None else options.label
    protocol = protocol.model_copy(update={"label": label})
    protocol = with_manifests_label(protocol, [table])
    cache = cache_folder(options.cache, target.parent if target else None)
    maps = _plan_maps(options, table, protocol)
    found = extract_table(table, protocol, run=run, cache=cache, id_column=id_column, second_reader=True)

    problems = found.problems | unpaired_in(table)
    found = replace(found, problems=problems, with_maps=bool(maps))
    listed = [*problems.items(), *found.second_reader_problems.items()]
    run.emit_failures(dict(listed))
    if not len(found.features):
        if outputs:
            write_problems(outputs, listed)
        case, problem = next(item for item in problems.items() if item[0] not in unpaired_in(table))
        where = f" Every case is listed in {outputs.problems}." if outputs else ""
        hint = " --label NAME chooses for every case." if label is None and "Label column" in problem else ""
        raise InputError(f"No case of {table.name} could be measured. {case}: {problem}{hint}{where}")
    if scans or options.no_paths:
        # Exports often carry the patient's name in a file's name. The manifest keeps the paths.
        paths = set(map(patients.find, PATH_COLUMNS))
        patients = replace(patients, cells={name: cells for name, cells in patients.cells.items() if name not in paths})
    copied, notes = columns_to_copy(patients, id_column)
    copied = copied.drop(columns=found.features.columns, errors="ignore")  # an earlier run's, of any source
    features = pd.concat([copied.loc[found.features.index], found.features], axis=1).reset_index(names="ID")
    second = None if found.second_reader is None else found.second_reader.reset_index()
    if outputs:
        run.begin("Writing the features")
        write_features(outputs, features, found, protocol, listed)
    notes = [
        *(table.notes if scans else notes),
        *skipped_parameters(params, with_maps=bool(maps)),
        *tissue_notes(protocol),
    ]
    map_problems, map_notes = maps.write(set(found.features.index), run) if maps else ({}, [])
    run.emit_failures(map_problems)
    return ExtractResult(features, problems, second, found.second_reader_problems, (*notes, *map_notes), map_problems)


def _plan_maps(options: ExtractOptions, table: Table, protocol: Protocol) -> MapPlan | None:
    if options.maps is None:
        return None
    with at_fault("params"):
        settings = MapSettings.from_mapping(read_settings(options.params, "params"))
    inputs = _inputs(options.manifest, table, options.id)
    with at_fault("maps"):
        return MapPlan(Path(options.maps), settings, table, protocol, id_column=options.id, inputs=inputs)


@at_fault("manifest")
def _read_cases(options: ExtractOptions, scans: Path | None) -> Table:
    if scans is None:
        table = read_table(options.manifest, encoding=options.encoding)
        with at_fault("manifest" if options.id is None else "id"):
            return with_ids([table], options.id)[0]
    if options.id is not None:
        raise InputError(
            f"{scans} is a folder, whose IDs come from its names. Give --id only with a manifest.", option="id"
        )
    return read_folder(scans, options.output.parent if options.output else Path())


def _rims(widths: list[float], limits: tuple[float, float] | None) -> tuple[Rim, ...]:
    if limits and not any(width >= 0 for width in widths):
        raise InputError(
            "Give --rim a width above 0, or leave --rim-range out. "
            "The range is for a rim around the mask, as an inner one keeps every value.",
            option="rim_range" if widths else "rim",
        )
    try:
        return in_order(Rim(width=mm, hu_range=limits) if limits and mm > 0 else Rim(width=mm) for mm in widths)
    except ValueError as error:
        of_range = isinstance(error, ValidationError) and error.errors()[0]["loc"][0] == "hu_range"
        raise InputError(
            "Give --rim a width above 0 and up to 50 mm, or its negative for a rim inside the mask, "
            "and any --rim-range the lowest, then the highest HU to keep.",
            option="rim_range" if of_range else "rim",
        ) from None


def _showing_label(table: Table, protocol: Protocol) -> Table:
    """The manifest as the outputs show it, with --label in its empty cells. Measuring takes the protocol's label."""
    if protocol.label is None:
        return table
    cells = [label or protocol.label_of(region) for region, label in regions_and_labels(table)]
    return table.with_columns({table.find("Label") or "Label": pa.array(cells, pa.string())})


def _inputs(manifest: TableSource, table: Table, id_column: str | None) -> list[Path]:
    scans = [
        path for entry in read_manifest(table, id_column) for path in (entry.image, entry.mask, entry.mask2) if path
    ]
    return [*scans, *([] if isinstance(manifest, pd.DataFrame) else [Path(manifest)])]
