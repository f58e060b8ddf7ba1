"""`extract`: a manifest to a table of features."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from radiomics_pipeline.batch import extract_table, read_manifest
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.files import read_settings, replacing
from radiomics_pipeline.tables import Table, TableSource, is_identifying, read_table, write_csv
from radiomics_pipeline.tables.names import is_diagnostic, is_feature
from radiomics_pipeline.workers import Workers


@dataclass(frozen=True)
class ExtractResult:
    features: pd.DataFrame  # as written: ID, the manifest's other columns, the features
    problems: dict[str, str]  # why a case has no row, by ID


@dataclass(frozen=True)
class _Outputs:
    features: Path
    params: Path
    problems: Path


def extract(
    manifest: TableSource,
    output: str | os.PathLike[str] | None = None,
    *,
    params: str | os.PathLike[str] = "ct-1130",
    jobs: int | None = None,
    any_units: bool = False,
) -> ExtractResult:
    """Measure every case of a manifest, a file or a DataFrame with the columns ID, Image and Mask.

    `output` names a .csv file; the parameters, and the problems if there are any, are written beside it. `params` is a
    preset's name or a PyRadiomics parameter file. `any_units` accepts scans that are not in Hounsfield units.

    A case that fails stops no other. If all fail, InputError is raised and an earlier table is left as it was.
    """
    workers = Workers(jobs)
    parameters = Parameters.from_mapping(read_settings(params, "params"))
    table = read_table(manifest)
    outputs = None if output is None else _prepare(Path(output), _inputs(manifest, table))
    extraction = extract_table(table, parameters, workers=workers, any_units=any_units)
    if outputs:
        _write_problems(extraction.problems, outputs.problems)
    if not len(extraction.features):
        case, problem = next(iter(extraction.problems.items()))
        listed = f" Every case is listed in {outputs.problems}." if outputs else ""
        raise InputError(f"No case of {table.name} could be measured. {case}: {problem}{listed}")
    features = _with_manifest_columns(extraction.features, table)
    if outputs:
        write_csv(features, outputs.features)
        if not _same_file(outputs.params, Path(params)):
            with replacing(outputs.params) as scratch:
                scratch.write_text(yaml.safe_dump(parameters.to_mapping(), sort_keys=False), encoding="utf-8")
    return ExtractResult(features, extraction.problems)


def _inputs(manifest: TableSource, table: Table) -> list[Path]:
    scans = [path for entry in read_manifest(table) for path in (entry.image, entry.mask) if path]
    return [*scans, *([] if isinstance(manifest, pd.DataFrame) else [Path(manifest)])]


def _prepare(output: Path, inputs: list[Path]) -> _Outputs:
    """Find out now, and not after an hour's work, whether the results can be written."""
    if output.suffix.lower() != ".csv":
        raise InputError(f"The output {output} does not end in .csv. Name a file such as features.csv.")
    outputs = _Outputs(output, output.with_suffix(".params.yaml"), output.with_suffix(".problems.csv"))
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output.parent).close()
        for path in filter(Path.exists, (outputs.features, outputs.params, outputs.problems)):
            if any(_same_file(path, source) for source in inputs):
                raise InputError(f"Writing {path} would overwrite an input. Choose another name for the output.")
            path.open("r+b").close()
    except OSError as error:
        raise InputError(
            f"{output} cannot be written ({error.strerror}: {error.filename}). "
            "Choose another place, or close the file if a spreadsheet has it open."
        ) from None
    return outputs


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return False


def _with_manifest_columns(features: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Measurements from an earlier run are dropped, so that none can pass for one of this run."""
    kept = [
        column
        for column in table.columns
        if not (column == table.id_column() or is_identifying(column) or is_feature(column) or is_diagnostic(column))
    ]
    cells = pd.DataFrame({column: table.text(column) for column in kept}, index=table.ids())
    return pd.concat([cells.loc[features.index], features], axis=1).reset_index(names="ID")


def _write_problems(problems: dict[str, str], path: Path) -> None:
    if problems:
        write_csv(pd.DataFrame(list(problems.items()), columns=["ID", "problem"]), path)
    else:
        path.unlink(missing_ok=True)
