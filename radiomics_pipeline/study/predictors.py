"""Which columns are predictors, and of what kind."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from radiomics_pipeline.cohort.values import read_values
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor import RAD_SCORE, Input
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.tables.deriving import Columns, derive, edges_of
from radiomics_pipeline.tables.joining import Joined
from radiomics_pipeline.tables.kinds import describe, excluded_by_name
from radiomics_pipeline.tables.matching import SOURCE
from radiomics_pipeline.tables.names import (
    MANIFEST_COLUMNS,
    is_diagnostic,
    is_feature,
    spelling_key,
)


def read_predictors(
    joined: Joined, recipe: Recipe, *, radiomics: Sequence[str], ignore: Sequence[str], reserved: Collection[str | None]
) -> tuple[Columns, pd.DataFrame, list[str]]:
    """The columns with their values, and an account of how each column but the features was read."""
    ignored = matching(joined, ignore, "--ignore")
    features = matching(joined, radiomics, "--radiomics") or set(filter(is_feature, joined.columns))
    declared = {
        joined.require(name, "Correct the recipe's `types`."): kind for name, kind in recipe.tables.types.items()
    }
    columns, account = Columns(joined.name), dict[str, tuple[str, str | None, int | None, int | None]]()
    edges = edges_of(recipe)

    notes: list[str] = []

    def read(*items: Input) -> None:
        for found in read_values(joined, items, edges):
            item = found.input
            columns.add(item, found.values)
            notes.extend(found.notes)
            if not item.radiomic:
                account[item.name] = (item.kind, item.unit, int(np.isnan(found.values).sum()), found.at_limit)

    def fetch(name: str) -> None:
        column = joined.find(name)
        if column and column not in reserved and isinstance(item := describe(joined, column), Input):
            read(item)
            columns.auxiliary.add(column)

    of_cases = [group.column for group in recipe.evaluation.subgroups.values() if group.against_all_controls]
    unread = {column for column in map(joined.find, of_cases) if column and column not in reserved}
    inputs = []
    for column in joined.columns:
        if column in reserved or column in ignored or column in unread or _is_bookkeeping(joined, column):
            continue
        if column in features and not excluded_by_name(column):
            inputs.append(Input(name=column, radiomic=True))
        elif isinstance(item := describe(joined, column, declared.get(column)), Input):
            inputs.append(item)
        else:
            account[column] = (f"not a predictor: {item}", None, None, None)
    read(*inputs)
    derive(columns, recipe, fetch)
    for derived in columns.derived:
        missing = int(np.isnan(columns.cells[derived.name]).sum())
        account[derived.name] = (f"{derived.operation} of {', '.join(derived.of)}", None, missing, 0)
    columns.auxiliary |= {name for name in columns.cells if any(_fits(name, pattern) for pattern in ignore)}
    telling = _kin(columns, [column for column in map(columns.find, of_cases) if column])
    columns.auxiliary |= telling
    account |= dict.fromkeys(sorted(unread | telling), ("not a predictor: describes cases only", None, None, None))

    if not set(columns.cells) - columns.auxiliary:
        raise InputError(f"{joined.name} holds no predictor. Add clinical columns, features, or Image and Mask.")
    if features and RAD_SCORE in map(spelling_key, columns.cells):
        raise InputError(f"{joined.name} holds both features and a {RAD_SCORE} column. --ignore one or the other.")
    listing = pd.DataFrame(
        [(name, *row) for name, row in account.items()], columns=["column", "read_as", "unit", "missing", "at_limit"]
    )
    return columns, listing.astype({"missing": "Int64", "at_limit": "Int64"}), notes


def matching(joined: Joined, patterns: Sequence[str], option: str) -> set[str]:
    columns: set[str] = set()
    for pattern in patterns:
        # A header may hold * or brackets itself.
        literal = pattern in joined.cells or not set(pattern) & set("*?[")
        matches = [] if literal else [column for column in joined.columns if _fits(column, pattern)]
        columns.update(
            matches or [joined.require(pattern, f"Give {option} a column's name or a pattern that fits one.")]
        )
    return columns


def _kin(columns: Columns, names: Sequence[str]) -> set[str]:
    """These columns, those that they come from, and whatever else is derived from either."""
    made_of = ingredients(columns.derived, ())
    roots = set(lineage(names, made_of))
    return roots | {name for name in made_of if roots.intersection(lineage([name], made_of))}


def _fits(column: str, pattern: str) -> bool:
    return fnmatchcase(spelling_key(column), spelling_key(pattern))


def _is_bookkeeping(joined: Joined, column: str) -> bool:
    """Beside scans, Label and Region say what to measure. Elsewhere they may be anything."""
    key, tables = spelling_key(column), (holder.table for holder in joined.cells[column])
    manifest = key in MANIFEST_COLUMNS and (key != "region" or any(t.find("Image") or t.find("Mask") for t in tables))
    return manifest or is_diagnostic(column) or (column == SOURCE and SOURCE in joined.labels)
