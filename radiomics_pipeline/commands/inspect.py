"""The `inspect` command."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from radiomics_pipeline.batch.gathering import join_patients
from radiomics_pipeline.batch.manifest import is_manifest
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.commands.arguments import (
    Names,
    PathLike,
    Tables,
    column_name,
    listed_names,
    listed_tables,
    protect_inputs,
    read_tables,
)
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.inspection import inspect_tables
from radiomics_pipeline.tables import write_csv
from radiomics_pipeline.tables.join.identifiers import unnamed_rows_note


def inspect(
    tables: Tables,
    *,
    outcome: str | None = None,
    output: PathLike | None = None,
    recipe: PathLike | Mapping[str, Any] | Recipe = "default",
    id: str | None = None,
    positive: Names = None,
    negative: Names = None,
    radiomics: Names = None,
    predictors: Names = None,
    ignore: Names = None,
    missing: Names = None,
    split: str | None = None,
    patient: str | None = None,
    site: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """What `train` would do with each column, and with whom. It measures no scan and fits nothing.

    The arguments are `train`'s. The result has a row for each column: `column`, `role`, `read_as`, `reason`, `values`,
    `unit`, `missing` and `at_limit`. Its `attrs` hold two lists of sentences: `notes` on the patients and the values,
    and `refusals`, which say why `train` would stop.
    """
    method = Recipe.load(recipe.model_dump() if isinstance(recipe, Recipe) else recipe)
    options = ColumnOptions(
        outcome="" if outcome is None else column_name(outcome),
        positive=listed_names(positive),
        negative=listed_names(negative),
        radiomics=listed_names(radiomics),
        predictors=listed_names(predictors),
        ignore=listed_names(ignore),
        missing=listed_names(missing),
        split=split,
        patient=patient,
        site=site,
    )
    sources, repeats = listed_tables(tables), method.tables.repeated == "average"
    if output is not None:
        if Path(output).suffix.lower() != ".csv":
            raise InputError(f"The output {output} does not end in .csv. Name a file such as columns.csv.")
        protect_inputs([Path(output)], sources)
    read = read_tables(
        sources,
        id,
        encoding=encoding,
        missing=options.missing,
        features=options.radiomics,
        repeats=repeats and patient is None,
    )
    id_columns = list(dict.fromkeys(filter(None, (table.id_column(id) for table in read))))
    joined = join_patients(read, id, repeats=repeats)
    found = inspect_tables(joined, id_columns, options, method, scans=any(map(is_manifest, read)))
    columns = found.columns[["column", "role", "read_as", "reason", "values", "unit", "missing", "at_limit"]]
    if output is not None:
        write_csv(columns, Path(output))
    columns.attrs = {"notes": [*found.notes, *unnamed_rows_note(read[0], id)], "refusals": found.refusals}
    return columns
