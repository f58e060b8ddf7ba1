"""Joined tables to the patients and predictors of a study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.cohort.account import column_table, reading_notes, timing_cautions
from radiomics_pipeline.cohort.exclusions import exclusion_steps
from radiomics_pipeline.cohort.follow_up import keeping_unfollowed, read_follow_up_option
from radiomics_pipeline.cohort.patients import find_patients, refuse_unmarked_repeats
from radiomics_pipeline.cohort.predictors import Predictors, read_predictors
from radiomics_pipeline.cohort.roles import ColumnOptions, Role, assign_roles, matching
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.kinds import read_outcome
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.origins import may_be_empty
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.study.about import resolve_about
from radiomics_pipeline.study.implausible import implausible_notes
from radiomics_pipeline.study.strata import Strata, read_strata
from radiomics_pipeline.tables.cells.categories import find_levels, natural_key
from radiomics_pipeline.tables.columns.deriving import Columns
from radiomics_pipeline.tables.headers.names import is_extracted
from radiomics_pipeline.tables.join.joined import Joined


@dataclass(frozen=True)
class Cohort:
    """The patients who can be analysed, with an account of every row and column of their tables."""

    ids: list[str]
    labels: pd.DataFrame  # how outputs name each patient
    sample: Sample
    marks: list[str] | None  # the cells of the --split column
    tables: dict[str, pd.DataFrame]  # what became of each row and column
    notes: list[str]
    gathered: JoinedTables
    strata: Strata
    predictors: Predictors
    options: ColumnOptions
    missing: tuple[str, ...] = ()  # the codes that the user says mean unknown
    known_beforehand: frozenset[str] = frozenset()  # the columns that the user vouches for, or that we measured
    about: About | None = None  # the recipe's, by the columns' own names
    cautions: tuple[str, ...] = ()  # whole sentences on predictors that may not be known in time
    follow_up: Survival | None = None  # that of --follow-up, which is unknown for some


def check_roles(joined: Joined, roles: ColumnOptions, recipe: Recipe) -> tuple[Outcome, str | None, str | None]:
    """Return every row's outcome, and the columns of --split and --patient."""
    column = joined.require(roles.outcome, "Give --outcome the name of the column to predict.", option="outcome")
    types = recipe.tables.types.items()
    levels = next((listed for name, listed in types if isinstance(listed, tuple) and joined.find(name) == column), ())
    outcome = read_outcome(
        joined,
        column,
        kind=roles.kind,
        time=roles.time,
        levels=levels,
        positive=roles.positive,
        negative=roles.negative,
    )
    if recipe.evaluation.cutoff == "log-rank" and not isinstance(outcome, Survival):
        raise InputError("The recipe's cut-off, log-rank, is for survival. Give --time, or choose another cut-off.")
    read_follow_up_option(joined, roles.follow_up)
    split = optional_column(joined, None if roles.split == "none" else roles.split, "--split")
    optional_column(joined, roles.folds if isinstance(roles.folds, str) else None, "--folds")
    patient = optional_column(joined, roles.patient, "--patient")
    # Their cells name the sets, folds and sites of the outputs, which no date may reach.
    times = outcome.labels.follow_up.columns if outcome.labels.follow_up else ()
    for option, name in {"split": split, "folds": roles.folds, "site": roles.site}.items():
        if isinstance(name, str) and joined.find(name) in times:
            raise InputError(f"--{option} names {name}, which --time takes. Name another column.", option=option)
    return outcome, split, patient


def build_cohort(
    gathered: JoinedTables, roles: ColumnOptions, recipe: Recipe, predictors: Predictors | None = None
) -> Cohort:
    """Read the outcome and the predictors, leave out the patients who lack either, and find who is who.

    `predictors` are given if they have been read already, with the same arguments. They are left as they are.
    """
    joined = gathered.joined
    outcome, split, patient = check_roles(joined, roles, recipe)
    if patient is None:
        refuse_unmarked_repeats(joined, matching(joined, roles.ignore, "--ignore"))
    site = optional_column(joined, roles.site, "--site")
    if predictors is None:
        assigned = assign_roles(joined, roles, recipe, outcome, gathered.origins)
        predictors = read_predictors(joined, assigned, roles, recipe)
    predictors.require_usable()
    columns = predictors.columns
    if site:
        columns = replace(columns, cells={**columns.cells}, inputs={**columns.inputs}, auxiliary={*columns.auxiliary})
        predictors = replace(predictors, columns=columns)
        levels, _ = find_levels(joined.typed(site))
        item = Input(name=site, kind="categorical", levels=levels)
        columns.add(item, joined.read(site, item).values)
        columns.auxiliary.add(site)
    inputs, x = tuple(columns.inputs.values()), np.column_stack(list(columns.cells.values()))

    used = [column for column, role in predictors.assigned.items() if role.role not in (Role.ID, Role.LEFT_OUT)]
    joined = keeping_unfollowed(joined, roles.follow_up, [*used, split, patient, site])
    gathered = replace(gathered, joined=joined)
    rows, tables = follow_patients(gathered, outcome, featureless=featureless_rows(columns, len(joined.ids)))
    ids = [joined.ids[row] for row in rows]
    if site and len(unplaced := rows[np.isnan(columns.cells[site][rows])]):
        finding = f"{joined.ids[unplaced[0]]}: the column {site} is empty."
        raise InputError(f"{finding} Every patient needs a site.", option="site")
    derived = {column.name for column in columns.derived}
    typed = [item for item in inputs if item.name not in derived]
    with at_fault("patient"):
        marks = filled_cells(joined, patient, rows) if patient else None
    with at_fault("split"):
        sets = filled_cells(joined, split, rows) if split else None
    patients = find_patients(joined, rows, typed, columns.cells, marks, outcome=comparable(outcome), sets=sets)
    rereadings = gathered.rereadings(ids, list(columns.inputs))
    account = column_table(predictors)
    tables["columns"] = account[account["role"] != Role.FEATURE].drop(columns="values").reset_index(drop=True)
    strata = read_strata(joined, columns, recipe.evaluation, outcome, rows, recipe.supplement.baseline_by)
    if skipped := [*columns.skipped.items(), *strata.skipped]:
        tables["skipped"] = pd.DataFrame(skipped, columns=["column", "reason"])
    labels = joined.labels.iloc[rows].reset_index(drop=True)
    notes = [*joined.notes, *gathered.notes(ids), *reading_notes(predictors), *patients.notes]
    notes += implausible_notes(typed, columns.cells, rows, ids)
    measured = {*gathered.origins, *filter(is_extracted, columns.cells)} if gathered.extraction else set()
    follow_up = read_follow_up_option(joined, roles.follow_up)
    return Cohort(
        ids=ids,
        labels=labels,
        sample=Sample(
            inputs,
            x[rows],
            outcome.take(rows),
            patients.groups,
            tuple(columns.derived),
            frozenset(columns.auxiliary),
            rereadings,
            site,
            id_ranks=np.argsort(sorted(range(len(ids)), key=lambda row: (natural_key(ids[row]), ids[row]))),
        ),
        marks=sets,
        tables=tables,
        notes=notes,
        gathered=gathered,
        strata=strata,
        predictors=predictors,
        options=roles,
        missing=tuple(roles.missing),
        known_beforehand=frozenset(name for name, role in predictors.roles.items() if role.named or name in measured),
        about=resolve_about(recipe.about, joined, columns),
        cautions=tuple(timing_cautions(predictors)),
        follow_up=None if follow_up is None else follow_up.take(rows),
    )


def featureless_rows(columns: Columns, count: int) -> NDArray[np.bool_]:
    """Mark those of the `count` rows whose image features are all empty, if there are any such columns.

    Where the habitats' are the only features, a row without them is that of a tumour too small to divide.
    """
    features = [item for item in columns.inputs.values() if item.radiomic]
    if all(map(may_be_empty, features)):
        return np.zeros(count, bool)
    return np.all([np.isnan(columns.cells[item.name]) for item in features], axis=0)


def comparable(outcome: Outcome) -> Floats:
    """Return a number for each row that two rows share if their outcomes agree, and NaN where it is unknown."""
    known, numbers = outcome.known(), np.full(len(outcome), np.nan)
    numbers[known] = outcome.take(known).strata()
    return numbers


def follow_patients(
    gathered: JoinedTables, outcome: Outcome | None, *, featureless: ArrayLike, why: str = "every feature is empty"
) -> tuple[Rows, dict[str, pd.DataFrame]]:
    """Return the rows to analyse, and tables that account for every other. `featureless` marks rows to leave out."""
    ids = gathered.joined.ids
    unknown = [] if outcome is None else np.flatnonzero(~outcome.known()).tolist()
    untimed = np.flatnonzero(np.isnan(outcome.time)).tolist() if isinstance(outcome, Survival) else []
    exclusions = {
        **exclusion_steps(gathered.excluded),
        "Not in every table": gathered.joined.unmatched,
        "Scan failed": gathered.problems,
        "No features": {ids[row]: why for row in np.flatnonzero(featureless)},
        "No follow-up time": {ids[row]: "the time is empty, or a code for unknown" for row in untimed},
        "No outcome": {ids[row]: "the outcome is empty" for row in unknown},
    }
    flow, left_out = [("In the tables", len(ids))], dict[str, str]()
    for step, reasons in exclusions.items():
        if new := {case: reason for case, reason in reasons.items() if case not in left_out}:
            flow.append((step, len(new)))
            left_out |= new
    rows = np.array([row for row, case in enumerate(ids) if case not in left_out], dtype=np.intp)
    if not len(rows):
        case, reason = next(iter(left_out.items()))
        raise InputError(f"No patient is left to learn from. The first of {len(left_out)} is {case}: {reason}")
    return rows, {
        "flow": pd.DataFrame([*flow, ("Analysed", len(rows))], columns=["step", "patients"]),
        "left-out": pd.DataFrame(left_out.items(), columns=["ID", "reason"]),
    }


def sets_table(sets: Mapping[str, tuple[Outcome, Rows]]) -> pd.DataFrame:
    """Count each set's patients and events, from its outcomes and the patient of each row.

    A patient with both kinds of row counts on both sides.
    """
    counts = [
        (name, *head_count(outcome, groups), len(outcome), len(np.unique(groups[~outcome.events()])))
        for name, (outcome, groups) in sets.items()
    ]
    table = pd.DataFrame(counts, columns=["set", "patients", "events", "rows", "non_events"])
    return table.drop(columns=["rows", "non_events"]) if table["rows"].equals(table["patients"]) else table


def head_count(outcome: Outcome, groups: Rows) -> tuple[int, int]:
    """Count the patients, and those with the event in any of their rows."""
    return len(np.unique(groups)), len(np.unique(groups[outcome.events()]))


def is_synthetic(labels: pd.DataFrame) -> bool:
    """Tell whether every ID marks its patient as synthetic."""
    return all(case.upper().startswith("SYNTHETIC") for case in labels["ID"])


def optional_column(joined: Joined, name: str | None, option: str) -> str | None:
    """Return the column that an option names, or None if the option was not given."""
    if name is None:
        return None
    return joined.require(name, f"Give {option} the name of a column.", option=option.removeprefix("--"))


def filled_cells(joined: Joined, column: str, rows: Rows) -> list[str]:
    """Return the column's text in these rows, and refuse an empty cell."""
    cells = joined.text(column)
    for row in rows:
        if not cells[row]:
            raise InputError(f"{joined.ids[row]}: the column {column} is empty. Every patient needs a value there.")
    return [cells[row] for row in rows]
