"""Joined tables to the patients and predictors of a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from radiomics_pipeline.batch.gathering import Gathered
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import RAD_SCORE, Input, Outcome
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.columns import MOST_LEVELS, describe, read_values
from radiomics_pipeline.tables.names import MANIFEST_COLUMNS, is_diagnostic, is_feature, is_identifying, spelling_key
from radiomics_pipeline.tables.outcome import read_outcome


@dataclass(frozen=True)
class Roles:
    """What the user says of the columns."""

    outcome: str
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    radiomics: Sequence[str] = ()
    ignore: Sequence[str] = ()
    split: str | None = None
    patient: str | None = None


@dataclass(frozen=True)
class Cohort:
    ids: list[str]
    sample: Sample
    outcome: Outcome
    marks: list[str] | None  # the cells of the --split column
    flow: list[tuple[str, int]]
    left_out: dict[str, str]  # by ID, the reason
    notes: list[str]
    gathered: Gathered


def check_roles(table: Table, roles: Roles) -> tuple[Outcome, Floats, str | None, str | None]:
    """The outcome, its values, and the columns of --split and --patient."""
    column = table.require(roles.outcome, "Give --outcome the name of the column to predict.")
    outcome, y = read_outcome(table, column, positive=roles.positive, negative=roles.negative)
    split = _optional(table, None if roles.split == "none" else roles.split, "--split")
    return outcome, y, split, _optional(table, roles.patient, "--patient")


def build_cohort(gathered: Gathered, roles: Roles) -> Cohort:
    joined, table = gathered.joined, gathered.joined.table
    outcome, y, split, patient = check_roles(table, roles)
    inputs, notes = _predictors(table, roles, reserved={outcome.name, split, patient})
    x = np.column_stack([read_values(table, item.name, item) for item in inputs])

    radiomic = np.array([item.radiomic for item in inputs])
    featureless = np.isnan(x[:, radiomic]).all(axis=1) & radiomic.any()
    exclusions = {
        "Not in every table": joined.unmatched,
        "Scan failed": gathered.problems,
        "No features": {joined.ids[row]: "every feature is empty" for row in np.flatnonzero(featureless)},
        "No outcome": {joined.ids[row]: "the outcome is empty" for row in np.flatnonzero(np.isnan(y))},
    }
    flow, left_out = [("In the tables", len(joined.ids))], dict[str, str]()
    for step, reasons in exclusions.items():
        if new := {case: reason for case, reason in reasons.items() if case not in left_out}:
            flow.append((step, len(new)))
            left_out |= new
    rows = np.array([row for row, case in enumerate(joined.ids) if case not in left_out], dtype=np.intp)
    if not len(rows):
        case, reason = next(iter(left_out.items()))
        raise InputError(f"No patient is left to learn from. The first of {len(left_out)} is {case}: {reason}")
    flow.append(("Analysed", len(rows)))

    ids, table = [joined.ids[row] for row in rows], table.take(rows)
    groups = np.unique(_filled(table, patient) if patient else ids, return_inverse=True)[1]
    sample = Sample(tuple(inputs), x[rows], y[rows], groups)
    return Cohort(ids, sample, outcome, _filled(table, split) if split else None, flow, left_out, notes, gathered)


def _optional(table: Table, name: str | None, option: str) -> str | None:
    return None if name is None else table.require(name, f"Give {option} the name of a column.")


def _filled(table: Table, column: str) -> list[str]:
    cells = table.text(column)
    if "" in cells:
        raise InputError(f"{table.where(cells.index(''), column)} is empty. Every patient needs a value here.")
    return cells


def _predictors(table: Table, roles: Roles, *, reserved: set[str | None]) -> tuple[list[Input], list[str]]:
    ignored = _matching(table, roles.ignore, "--ignore")
    features = _matching(table, roles.radiomics, "--radiomics") or set(filter(is_feature, table.columns))
    inputs, identifying, free_text = [], [], []
    for column in table.columns:
        if column in reserved or column in ignored or is_diagnostic(column) or spelling_key(column) in MANIFEST_COLUMNS:
            continue
        if is_identifying(column):
            identifying.append(column)
        elif column in features:
            inputs.append(Input(name=column, radiomic=True))
        elif item := describe(table, column):
            inputs.append(item)
        else:
            free_text.append(column)
    if not inputs:
        raise InputError(f"{table.name} holds no predictor. Add clinical columns, features, or Image and Mask.")
    if features and RAD_SCORE in [spelling_key(item.name) for item in inputs]:
        raise InputError(f"{table.name} holds both features and a {RAD_SCORE} column. --ignore one or the other.")
    reasons = {"identify patients": identifying, f"hold over {MOST_LEVELS} different texts": free_text}
    return inputs, [f"Not predictors, as they {why}: {', '.join(names)}." for why, names in reasons.items() if names]


def _matching(table: Table, patterns: Sequence[str], option: str) -> set[str]:
    columns: set[str] = set()
    for pattern in patterns:
        key = spelling_key(pattern)
        matches = [] if table.find(pattern) else [c for c in table.columns if fnmatchcase(spelling_key(c), key)]
        columns.update(
            matches or [table.require(pattern, f"Give {option} a column's name or a pattern that fits one.")]
        )
    return columns
