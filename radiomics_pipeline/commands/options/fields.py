"""The kinds of value that options take, and the options that several commands share."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from radiomics_pipeline.commands.options.base import CommandLine
from radiomics_pipeline.runtime.errors import InputError


def _path_text(path: object) -> object:
    return os.fspath(path) if isinstance(path, os.PathLike) else path


def _listed_names(names: object) -> list[str]:
    """One name may be given without a list, and a number stands for its text."""
    if names is None:
        return []
    if isinstance(names, Mapping):
        raise InputError('Names and values are given as a list, not a dict: such as ["Age", "Size"] or ["Size=999"].')
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return [str(name) for name in names]


def _listed_horizons(horizons: object) -> list[float]:
    try:
        times = [float(horizon) for horizon in _listed_names(horizons)]
    except ValueError:
        raise InputError("A horizon is a number in the unit of the times, such as 36. Give it so.") from None
    if not all(0 < time < math.inf for time in times):
        raise InputError("A horizon is a time above zero, such as 36. Give one in the unit of the times.")
    return list(dict.fromkeys(times))


def _time_and_status(names: object) -> list[str]:
    if len(listed := _listed_names(names)) not in (0, 2):
        raise InputError('The follow-up is two columns, a time and then a status, such as ("OS (months)", "Dead").')
    return listed


def _column_name(outcome: object) -> str | None:
    if outcome is None:
        return None
    if not isinstance(outcome, str | int):
        raise InputError(f"The outcome is given as {type(outcome).__name__}. Put it in a table, and name its column.")
    return str(outcome)


def _table(source: object) -> object:
    import pandas as pd

    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise InputError(
            f"A table is a path or a DataFrame, not a {type(source).__name__}. "
            "Name one file or folder here or, for one patient, give pandas.DataFrame([values])."
        )
    return source


def _listed_tables(tables: object) -> list[object] | None:
    import pandas as pd

    if tables is None:
        return None
    if isinstance(tables, str | pd.DataFrame | pd.Series | Mapping) or not isinstance(tables, Iterable):
        return [_table(tables)]
    if not (sources := [_table(source) for source in tables]):
        raise InputError("No table was given. Name at least one file or DataFrame.")
    return sources


def _folds(folds: Any) -> object:
    if folds is None or hasattr(folds, "split"):  # a column's name, or a splitter
        if isinstance(folds, type):
            raise InputError(f"The folds are given as a class. Give a splitter, such as {folds.__name__}(5).")
        return folds
    if not isinstance(folds, Iterable):
        raise InputError(
            f"The folds are given as {type(folds).__name__}. Give a column's name, a scikit-learn splitter, or pairs "
            "of row numbers. The number of folds is the recipe's `design: {folds: N}`."
        )
    return list(folds)  # A generator could be read only once.


def _recipes(recipes: object) -> object:
    several: Any = []
    if isinstance(recipes, Mapping):
        several = {str(name): recipe for name, recipe in recipes.items()}
    elif isinstance(recipes, list | tuple):
        several = list(recipes)
    if len(several) < 2:
        raise InputError("A comparison needs two or more recipes. Repeat --recipe or, in Python, give a list of them.")
    return several


# Python callers may give more than these types say: any path-like object, a DataFrame, one name in place of a list.
AS_PATH = BeforeValidator(_path_text)
AS_COLUMN_NAME = BeforeValidator(_column_name)
AS_FOLDS = BeforeValidator(_folds)
AS_RECIPES = BeforeValidator(_recipes)
AS_TABLE = BeforeValidator(_table)
AS_TABLES = BeforeValidator(_listed_tables)
Names = Annotated[list[str], BeforeValidator(_listed_names)]

TABLES_HELP = "Clinical values, features, manifests or folders of scans, joined on their IDs."
PARAMS_HELP = "An extraction preset, or a PyRadiomics parameter file."

Tables = Annotated[
    list[Any], AS_TABLES, Field(description=TABLES_HELP), CommandLine("TABLE...", list[Path], argument=True)
]
ModelFile = Annotated[
    Any, Field(description="The model.zip that train wrote."), CommandLine("MODEL", Path, argument=True)
]
OutputFolder = Annotated[
    Path | None, AS_PATH, Field(description="The folder for the results."), CommandLine("DIR", short="-o")
]
OutputTable = Annotated[
    Path | None, AS_PATH, Field(description="The CSV file to write."), CommandLine("FILE", short="-o")
]
Id = Annotated[
    str | None, Field(description="Identifies the rows."), CommandLine("COLUMN", otherwise="ID, PatientID or the like")
]
Missing = Annotated[
    Names, Field(description="A code that means unknown, such as 999 or Size=999; repeatable."), CommandLine("VALUE")
]
Exclude = Annotated[
    Any,
    BeforeValidator(lambda source: None if source is None else _table(source)),
    Field(description="Patients to leave out: a table of ID and reason."),
    CommandLine("FILE", Path | None),
]
Negative = Annotated[
    Names, Field(description="With over two outcome values, each that is no event."), CommandLine("VALUE")
]
Time = Annotated[
    Names,
    Field(description="For survival: the time to the event or last contact. Twice, for a first and a last date."),
    CommandLine("COLUMN"),
]
Horizons = Annotated[
    list[float],
    BeforeValidator(_listed_horizons),
    Field(description="When risks are given, in the unit of --time; repeatable, the main one first."),
]
Ordered = Annotated[bool, Field(description="The outcome is ordered levels, such as N0 to N3.")]
FollowUp = Annotated[
    list[str],
    BeforeValidator(_time_and_status),
    Field(description="Also show the survival of the predicted groups. STATUS=VALUE names the event."),
    CommandLine("TIME STATUS", tuple[str, str] | None),
]
AsStored = Annotated[bool, Field(description="Keep each file's own axes and number type, as PyRadiomics does.")]
Engine = Annotated[str | None, Field(description="builtin or pyradiomics."), CommandLine("NAME", otherwise="builtin")]
AnyUnits = Annotated[bool, Field(description="Accept scans that are not in Hounsfield units.")]
Encoding = Annotated[
    str | None, Field(description="Of text tables, if they are misread: gbk, shift_jis..."), CommandLine("NAME")
]
Cache = Annotated[
    Path | None,
    AS_PATH,
    Field(description="Finished cases."),
    CommandLine("DIR", otherwise=".radiomics-cache in the output's folder"),
]
Jobs = Annotated[
    int | None, Field(description="Local workers."), CommandLine("N", otherwise="every usable core", minimum=1)
]
Scheduler = Annotated[
    str | None, Field(description="A Dask scheduler, in place of local workers."), CommandLine("ADDRESS")
]
Label = Annotated[
    str | None,
    BeforeValidator(lambda label: None if label is None else str(label)),
    Field(description="The structure to measure, such as GTV or 1, where no Label says."),
    CommandLine("NAME"),
]
