"""What the public functions accept, brought to one form."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.tables import TableSource
from radiomics_pipeline.tables.reading import file_and_sheet

PathLike = str | os.PathLike[str]
Tables = TableSource | Sequence[TableSource]
Names = str | int | Sequence[str | int] | None


def listed_tables(tables: Tables) -> list[TableSource]:
    sources = [tables] if isinstance(tables, str | os.PathLike | pd.DataFrame) else list(tables)
    if not sources:
        raise InputError("No table was given. Name at least one file or DataFrame.")
    return sources


def listed_names(names: Names) -> list[str]:
    return [] if names is None else [str(name) for name in ([names] if isinstance(names, str | int) else names)]


def cache_folder(cache: PathLike | None, output_folder: PathLike | None) -> Path | None:
    if cache is not None:
        return Path(cache)
    return None if output_folder is None else Path(output_folder) / ".radiomics-cache"


def protect_inputs(outputs: Sequence[Path], inputs: Sequence[TableSource]) -> None:
    for output in outputs:
        for source in inputs:
            if not isinstance(source, pd.DataFrame) and output.resolve() == file_and_sheet(source)[0].resolve():
                raise InputError(f"{output} is an input, and would be overwritten. Give -o another place.")
