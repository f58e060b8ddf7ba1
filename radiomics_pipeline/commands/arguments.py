"""What the public functions accept, brought to one form."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from radiomics_pipeline.batch.manifest import InferredManifest
from radiomics_pipeline.predictor import Predictor, load
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import Table, TableSource, read_table
from radiomics_pipeline.tables.cells.missing_codes import without_codes, without_model_codes
from radiomics_pipeline.tables.cells.table import ID
from radiomics_pipeline.tables.files.reading import file_and_sheet
from radiomics_pipeline.tables.join.identifiers import with_ids

PathLike = str | os.PathLike[str]
Tables = TableSource | Sequence[TableSource]
Names = str | int | Sequence[str | int] | None
_NOT_LISTS = (str, os.PathLike, pd.DataFrame, pd.Series, Mapping)


def listed_tables(tables: Tables) -> list[TableSource]:
    sources = [tables] if isinstance(tables, _NOT_LISTS) else list(tables)
    if not sources:
        raise InputError("No table was given. Name at least one file or DataFrame.")
    for source in sources:
        if not isinstance(source, str | os.PathLike | pd.DataFrame):
            raise InputError(
                f"A table is a path or a DataFrame, not a {type(source).__name__}. "
                "For one patient, give pandas.DataFrame([values])."
            )
    return sources


def opened_model(model_file: PathLike | Predictor) -> Predictor:
    if isinstance(model_file, Predictor):
        return model_file
    if not isinstance(model_file, str | os.PathLike):
        raise InputError(
            f"The model is given as {type(model_file).__name__}. Give the path of model.zip, or results.predictor."
        )
    return load(model_file)


def column_name(outcome: str) -> str:
    if not isinstance(outcome, str | int):
        raise InputError(f"The outcome is given as {type(outcome).__name__}. Put it in a table, and name its column.")
    return str(outcome)


def listed_names(names: Names) -> list[str]:
    return [] if names is None else [str(name) for name in ([names] if isinstance(names, str | int | float) else names)]


def read_tables(
    sources: Sequence[TableSource],
    id_column: str | None,
    *,
    encoding: str | None,
    missing: Sequence[str],
    repeats: bool,
    features: Sequence[str] = (),
    predictor: Predictor | None = None,
) -> list[Table]:
    """The tables with their IDs found, and their codes for unknown emptied. A folder gives its manifest."""
    regions = predictor.extraction.regions if predictor and predictor.extraction else ()
    tables = [_read_source(source, id_column, encoding, regions) for source in sources]
    tables = with_ids(_with_like_folders(tables), id_column, repeats=repeats)
    if predictor is not None:
        return without_model_codes(tables, predictor, missing, id_column)
    return without_codes(tables, missing, id_column, features=features)


def _read_source(source: TableSource, id_column: str | None, encoding: str | None, regions: Sequence[str]) -> Table:
    if isinstance(source, pd.DataFrame) or not Path(source).is_dir():
        return read_table(source, encoding=encoding)
    from radiomics_pipeline.batch.discover import read_folder  # a study from tables needs no reader of scans

    table = read_folder(Path(source), regions=regions)
    # --id names the other tables' column, and the folder's IDs join on it.
    return replace(table, cells={(id_column or ID) if name == ID else name: own for name, own in table.cells.items()})


def _with_like_folders(tables: list[Table]) -> list[Table]:
    """Only tables with the same columns are stacked, and one hospital's folder may have no second reader."""
    folders = [table for table in tables if isinstance(table, InferredManifest)]
    optional = [name for name in ("Mask2", "Series") if any(folder.find(name) for folder in folders)]
    return [
        table.with_columns({name: pa.nulls(len(table), pa.string()) for name in optional if not table.find(name)})
        if isinstance(table, InferredManifest)
        else table
        for table in tables
    ]


def cache_folder(cache: PathLike | None, output_folder: PathLike | None) -> Path | None:
    if cache is not None:
        return Path(cache)
    return None if output_folder is None else Path(output_folder) / ".radiomics-cache"


def protect_inputs(outputs: Sequence[Path], inputs: Sequence[TableSource]) -> None:
    for output in outputs:
        for source in inputs:
            if not isinstance(source, pd.DataFrame) and output.resolve() == file_and_sheet(source)[0].resolve():
                raise InputError(f"{output} is an input, and would be overwritten. Give -o another place.")
