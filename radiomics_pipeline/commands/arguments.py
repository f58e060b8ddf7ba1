"""Opening what the options name: tables, recipes, models and folders."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from radiomics_pipeline.batch.manifest import InferredManifest
from radiomics_pipeline.cohort.exclusions import read_exclusions
from radiomics_pipeline.commands.options.applying import ValidateOptions
from radiomics_pipeline.commands.options.training import FittingOptions, InspectOptions
from radiomics_pipeline.predictor import Predictor, load
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.tables import Table, TableSource, read_table
from radiomics_pipeline.tables.cells.missing_codes import without_codes, without_model_codes
from radiomics_pipeline.tables.cells.table import ID
from radiomics_pipeline.tables.files.layout import NoRows
from radiomics_pipeline.tables.files.reading import file_and_sheet
from radiomics_pipeline.tables.join.identifiers import with_ids
from radiomics_pipeline.tables.join.joined import Joined

if TYPE_CHECKING:  # It loads SciPy, which `predict` does not need.
    from radiomics_pipeline.cohort.roles import ColumnOptions

PathLike = str | os.PathLike[str]


@at_fault("model_file")
def opened_model(model_file: PathLike | Predictor) -> Predictor:
    """Load the model from its file, unless it is one already."""
    if isinstance(model_file, Predictor):
        return model_file
    if not isinstance(model_file, str | os.PathLike):
        raise InputError(
            f"The model is given as {type(model_file).__name__}. Give the path of model.zip, or results.predictor."
        )
    return load(model_file)


def column_options(options: FittingOptions | InspectOptions) -> ColumnOptions:
    """Gather the options that give columns their roles."""
    from radiomics_pipeline.cohort.roles import ColumnOptions

    given = {field.name: getattr(options, field.name) for field in fields(ColumnOptions)}
    given["outcome"] = options.outcome or ""
    roles = ColumnOptions(**given)
    roles.refuse_contradictions()
    return roles


@at_fault("recipe")
def loaded_recipe(recipe: PathLike | Mapping[str, Any] | Recipe, **changes: Any) -> Recipe:
    """Load the recipe that was named or given, with the `changes` that `Recipe.load` takes."""
    if not isinstance(recipe, str | os.PathLike | Mapping | Recipe):
        raise InputError(f"The recipe is given as {type(recipe).__name__}. Give its name, its file or a dict.")
    return Recipe.load(recipe.model_dump() if isinstance(recipe, Recipe) else recipe, **changes)


def read_tables(
    sources: Sequence[TableSource],
    id_column: str | None,
    *,
    encoding: str | None,
    missing: Sequence[str],
    repeats: bool,
    features: Sequence[str] = (),
    predictor: Predictor | None = None,
    by_name: bool = False,
) -> list[Table]:
    """The tables with their IDs found, and their codes for unknown emptied.

    A folder gives its manifest, in which a name alone may be an ID only with `by_name`.
    """
    protocol = (predictor.scan_protocol or predictor.extraction) if predictor else None
    regions = protocol.listed_regions if protocol else ()
    with at_fault("tables"):
        tables = [_read_source(source, id_column, encoding, regions, by_name=by_name) for source in sources]
    with at_fault("tables" if id_column is None else "id"):
        tables = with_ids(_with_like_folders(tables), id_column, repeats=repeats)
    with at_fault("missing"):
        if predictor is not None:
            return without_model_codes(tables, predictor, missing, id_column)
        return without_codes(tables, missing, id_column, features=features)


def read_study_tables(options: FittingOptions | InspectOptions, recipe: Recipe) -> list[Table]:
    """Read the tables that `train` learns from. `inspect` must see them in just the same way."""
    return read_tables(
        options.tables,
        options.id,
        encoding=options.encoding,
        missing=options.missing,
        features=options.radiomics,
        repeats=recipe.tables.repeated == "average" and options.patient is None,
    )


@at_fault("exclude")
def excluded_patients(options: FittingOptions | InspectOptions | ValidateOptions, joined: Joined) -> dict[str, str]:
    """Return the reason for each patient whom --exclude names, by ID."""
    if options.exclude is None:
        return {}
    try:
        table = read_table(options.exclude)
    except NoRows as empty:
        table = empty.table
    return read_exclusions(table, joined, options.id)


def input_tables(options: FittingOptions | InspectOptions | ValidateOptions) -> list[TableSource]:
    """List every table that the options name, none of which an output may replace."""
    return options.tables if options.exclude is None else [*options.tables, options.exclude]


def _read_source(
    source: TableSource, id_column: str | None, encoding: str | None, regions: Sequence[str], *, by_name: bool
) -> Table:
    if isinstance(source, pd.DataFrame) or not Path(source).is_dir():
        return read_table(source, encoding=encoding)
    from radiomics_pipeline.batch.discover import read_folder  # a study from tables needs no reader of scans

    table = read_folder(Path(source), regions=regions, by_name=by_name)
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
    """Return the cache that was named, or else the usual one in the output's folder. Without either there is none."""
    if cache is not None:
        return Path(cache)
    return None if output_folder is None else Path(output_folder) / ".radiomics-cache"


def protect_inputs(outputs: Sequence[Path], inputs: Sequence[TableSource]) -> None:
    """Refuse if any of the outputs is one of the inputs."""
    for output in outputs:
        for source in inputs:
            if not isinstance(source, pd.DataFrame) and output.resolve() == file_and_sheet(source)[0].resolve():
                raise InputError(f"{output} is an input, and would be overwritten. Give -o another place.")
