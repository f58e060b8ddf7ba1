"""What became of each column, as a table and in sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.cohort.predictors import Predictors
from radiomics_pipeline.cohort.roles import Role
from radiomics_pipeline.runtime.phrases import abridged, counted

_NAMES_SHOWN, _LEFT_OUT_SHOWN, _LEVELS_SHOWN = 30, 12, 8
_FIELDS = ["column", "read_as", "unit", "missing", "at_limit", "role", "reason", "values"]


def column_table(predictors: Predictors, id_columns: Sequence[str] = ()) -> pd.DataFrame:
    """Return one row for each column. `id_columns` are the headers of the IDs that the user gave or named."""
    rows: list[dict[str, object]] = [
        {"column": name, "read_as": "not a predictor: IDs", "role": Role.ID.value, "reason": "It identifies the rows."}
        for name in id_columns
        if name not in predictors.roles
    ]
    for name, role in predictors.roles.items():
        is_read = role.role in (Role.CLINICAL, Role.FEATURE) or role.ingredient
        read_as = role.holds if is_read else f"not a predictor: {role.holds}"
        row: dict[str, object] = {"column": name, "read_as": read_as, "role": role.role.value, "reason": role.reason}
        if is_read and name in predictors.columns.cells:
            item, values = predictors.columns.inputs[name], predictors.columns.cells[name]
            known = values[~np.isnan(values)]
            span = f"{known.min():.6g} to {known.max():.6g}" if len(known) else None
            row |= {
                "unit": item.unit,
                "missing": len(values) - len(known),
                "at_limit": predictors.at_limit.get(name, 0),
                "values": abridged(item.levels, _LEVELS_SHOWN) if item.levels else span,
            }
        rows.append(row)
    return pd.DataFrame(rows, columns=_FIELDS).astype({"missing": "Int64", "at_limit": "Int64"})


def roles_in_short(predictors: Predictors) -> Iterator[str]:
    """Yield a line for each role, which `train` prints before it fits."""
    by_role = {role: [name for name, own in predictors.roles.items() if own.role is role] for role in Role}
    for name in by_role[Role.ID]:
        yield f"ID: {name}."
    for name in by_role[Role.OUTCOME]:
        yield f"Outcome: {name}. {predictors.roles[name].reason}"
    yield f"Clinical predictors: {abridged(by_role[Role.CLINICAL], _NAMES_SHOWN) or 'none'}."
    if features := by_role[Role.FEATURE]:
        yield f"Image features: {counted(len(features), 'column')}, such as {features[0]}."
    for holds, names in _left_out(predictors).items():
        yield f"Left out ({holds}): {abridged(names, _LEFT_OUT_SHOWN)}."
    yield "`radiomics-pipeline inspect` gives the reasons; --predictors and --ignore overrule them."


def reading_notes(predictors: Predictors) -> Iterator[str]:
    """Yield notes on what reading did to the values."""
    if counts := [f"{name} ({count})" for name, count in predictors.at_limit.items() if count]:
        yield f"Results beyond a limit, such as <0.5, were read as the limit: {', '.join(counts)}."
    yield from predictors.notes


def timing_cautions(predictors: Predictors) -> Iterator[str]:
    """Yield a caution if some predictors may have become known only after surgery."""
    if names := [f'"{name}"' for name, role in predictors.roles.items() if role.doubtful]:
        yield (
            f"Nothing marks when these became known: {abridged(names, _NAMES_SHOWN)}. If they come from the operation "
            "or its specimen, the model cannot be used before surgery and looks better than it would be there: leave "
            "them out with --ignore. If they are known beforehand, name them with --predictors."
        )


def _left_out(predictors: Predictors) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name, role in predictors.roles.items():
        if role.role is Role.LEFT_OUT:
            groups["used by the recipe" if role.ingredient else role.holds].append(name)
    return groups
