"""`extract`: a manifest or a folder to a table of features."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from radiomics_pipeline.batch.discover import read_folder
from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.manifest import (
    PATH_COLUMNS,
    one_row_per_patient,
    read_manifest,
    region_names,
    unpaired_in,
)
from radiomics_pipeline.batch.protocols import (
    DEFAULT_PRESET,
    ExtractionOptions,
    skipped_parameters,
    with_manifests_label,
)
from radiomics_pipeline.cohort.copying import columns_to_copy
from radiomics_pipeline.commands.arguments import PathLike, cache_folder
from radiomics_pipeline.commands.outputs.feature_files import claim_features, write_features, write_problems
from radiomics_pipeline.recipe.regions import Rim
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import Table, TableSource, read_table
from radiomics_pipeline.tables.join.identifiers import with_ids


@dataclass(frozen=True)
class ExtractResult:
    features: pd.DataFrame  # as written: ID, the manifest's other columns, the features
    problems: dict[str, str]  # why a case has no row, by ID
    second_reader: pd.DataFrame | None  # ID and the features of Mask2
    second_reader_problems: dict[str, str]
    notes: tuple[str, ...] = ()  # whole sentences on the IDs, the phases, and what was passed over


def extract(
    manifest: TableSource,
    output: PathLike | None = None,
    *,
    params: PathLike = DEFAULT_PRESET,
    id: str | None = None,
    label: str | int | None = None,
    as_stored: bool = False,
    engine: str | None = None,
    any_units: bool = False,
    rim: float | None = None,
    rim_range: tuple[float, float] | None = None,
    encoding: str | None = None,
    cache: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> ExtractResult:
    """Measure every case of a folder, or of a manifest: a file or a DataFrame with the columns ID, Image and Mask.

    `output` names a .csv file; the parameters, the quality page and any problems are written beside it. The other
    arguments mean what the command line's options of the same names mean.

    A case that fails stops no other. If all fail, InputError is raised and an earlier table is left as it was.
    """
    protocol = ExtractionOptions(params, as_stored, engine, any_units, _rim(rim, rim_range)).protocol()
    target = None if output is None else Path(output)
    scans = None if isinstance(manifest, pd.DataFrame) or not Path(manifest).is_dir() else Path(manifest)
    if scans:
        if id is not None:
            raise InputError(f"{scans} is a folder, whose IDs come from its names. Give --id only with a manifest.")
        table = _labelled(read_folder(scans, target.parent if target else Path()), label)
    else:
        table = _labelled(with_ids([read_table(manifest, encoding=encoding)], id)[0], label)
    outputs = target and claim_features(target, _inputs(manifest, table, id), table, Path(params), inferred=bool(scans))
    patients = one_row_per_patient(table, id)
    label = protocol.label if label is None else str(label)
    protocol = protocol.model_copy(update={"regions": region_names(table), "label": label})
    protocol = with_manifests_label(protocol, [table])
    with Run(jobs, scheduler) as run:
        folder = cache_folder(cache, target.parent if target else None)
        found = extract_table(table, protocol, run=run, cache=folder, id_column=id, second_reader=True)

    problems = found.problems | unpaired_in(table)
    found = replace(found, problems=problems)
    listed = [*problems.items(), *found.second_reader_problems.items()]
    if not len(found.features):
        if outputs:
            write_problems(outputs, listed)
        case, problem = next(item for item in problems.items() if item[0] not in unpaired_in(table))
        where = f" Every case is listed in {outputs.problems}." if outputs else ""
        hint = " --label NAME chooses for every case." if label is None and "Label column" in problem else ""
        raise InputError(f"No case of {table.name} could be measured. {case}: {problem}{hint}{where}")
    copied, notes = columns_to_copy(patients, id)
    features = pd.concat([copied.loc[found.features.index], found.features], axis=1).reset_index(names="ID")
    if scans:
        # Exports often carry the patient's name in a file's name. The inferred manifest keeps the paths.
        features = features.drop(columns=features.columns.intersection(PATH_COLUMNS))
    second = None if found.second_reader is None else found.second_reader.reset_index()
    if outputs:
        write_features(outputs, features, found, protocol, listed)
    notes = [*(table.notes if scans else notes), *skipped_parameters(params)]
    return ExtractResult(features, problems, second, found.second_reader_problems, tuple(notes))


def _rim(width: float | None, limits: tuple[float, float] | None) -> Rim | None:
    if width is None and limits is None:
        return None
    try:
        return Rim.model_validate({"width": width} | ({"hu_range": limits} if limits else {}))
    except ValueError:
        raise InputError(
            "Give --rim a width above 0 and up to 50 mm, and any --rim-range the lowest, then the highest HU to keep."
        ) from None


def _labelled(table: Table, label: str | int | None) -> Table:
    if label is None:
        return table
    column = table.find("Label")
    cells = table.text(column) if column else [""] * len(table)
    return table.with_columns({column or "Label": pa.array([cell or str(label) for cell in cells], pa.string())})


def _inputs(manifest: TableSource, table: Table, id_column: str | None) -> list[Path]:
    scans = [
        path for entry in read_manifest(table, id_column) for path in (entry.image, entry.mask, entry.mask2) if path
    ]
    return [*scans, *([] if isinstance(manifest, pd.DataFrame) else [Path(manifest)])]
