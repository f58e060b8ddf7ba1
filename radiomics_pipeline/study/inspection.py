"""What a study would make of its tables, with nothing measured and nothing fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.cohort.account import column_table, timing_cautions
from radiomics_pipeline.cohort.distributions import Distribution, distributions
from radiomics_pipeline.cohort.predictors import read_predictors
from radiomics_pipeline.cohort.roles import ColumnOptions, assign_roles
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.protocol import Origin
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.phrases import abridged, counted
from radiomics_pipeline.study.analyses.leaks import refuse_leaks
from radiomics_pipeline.study.cohort import build_cohort, check_roles, featureless_rows, follow_patients
from radiomics_pipeline.study.splits import split_cohort, with_horizons
from radiomics_pipeline.tables.join.joined import Joined

_IDS_SHOWN = 5


@dataclass(frozen=True)
class Refusal:
    """One reason why `train` would stop."""

    message: str
    option: str | None = None  # the option that mends it, if that is known
    column: str | None = None  # the column that cannot be read


@dataclass(frozen=True)
class Inspection:
    """What `train` would do with each column, and what it would say or refuse."""

    columns: pd.DataFrame
    distributions: dict[str, Distribution]
    meanings: dict[str, str]  # by value of the outcome as it is typed: "event", "no event", "unknown" or its level
    headcount: list[str]  # who can be analysed, and then who is left out for each reason, in whole sentences
    left_out: dict[str, str]  # by ID, the reason
    notes: list[str]  # on the sets and the values, in whole sentences
    cautions: list[str]  # on predictors that may not be known in time
    refusals: list[Refusal]

    def with_role(self, role: str) -> list[str]:
        """List the columns that have this role."""
        return self.columns.loc[self.columns["role"] == role, "column"].tolist()


def inspect_tables(
    joined: Joined,
    id_columns: list[str],
    options: ColumnOptions,
    recipe: Recipe,
    origins: dict[str, Origin],
    *,
    scans: bool,
    excluded: dict[str, str],
) -> Inspection:
    """Inspect the tables. With `scans`, features are yet to be measured, so the tables need hold no predictor."""
    if scans:  # it may name features that do not exist yet
        options = replace(options, radiomics=())
    with at_fault("outcome"):
        outcome = check_roles(joined, options, recipe)[0] if options.outcome else None
    predictors = read_predictors(joined, assign_roles(joined, options, recipe, outcome, origins), options, recipe)
    gathered = JoinedTables(joined, {}, None, origins=origins, excluded=excluded)
    featureless = np.zeros(len(joined.ids), bool) if scans else featureless_rows(predictors.columns, len(joined.ids))
    rows, tables = follow_patients(gathered, outcome, featureless=featureless)
    notes = list[str]()
    refusals = [Refusal(role.problem, column=name) for name, role in predictors.roles.items() if role.problem]
    read = [*joined.notes, *predictors.notes]
    if outcome is not None and not refusals and (predictors.columns.cells or not scans):
        try:
            cohort = build_cohort(gathered, options, recipe, predictors)
            read = cohort.notes
            with at_fault("split"):
                split = split_cohort(cohort, recipe, hold_out=options.split != "none")
            sets = {"training": split.train, **split.tests}
            notes.append(f"Sets: {', '.join(f'{name} {len(rows):,}' for name, rows in sets.items())}.")
            cohort = with_horizons(cohort, split.train)
            if follow_up := cohort.sample.outcome.labels.follow_up:
                notes.append(f"Horizons: {', '.join(map(follow_up.span, follow_up.horizons))}.")
            with at_fault("ignore"):
                refuse_leaks(cohort.sample.take(split.train), keep=cohort.known_beforehand)
        except InputError as error:
            refusals.append(Refusal(str(error), error.option))
    if outcome is None:
        notes.append("Give --outcome to see which columns restate it, and which pathology may stay.")
    follow_up = None if outcome is None else outcome.labels.follow_up
    dates = follow_up.columns if follow_up and len(options.time) > 1 else ()
    return Inspection(
        columns=column_table(predictors, id_columns),
        distributions=distributions(joined, predictors, dates=dates),
        meanings={} if outcome is None else _meanings(joined, outcome),
        headcount=list(_headcount(len(joined.ids), rows, tables["left-out"], outcome)),
        left_out=dict(tables["left-out"].itertuples(index=False)),
        notes=[*notes, *read],
        cautions=list(timing_cautions(predictors)),
        refusals=refusals,
    )


def _meanings(joined: Joined, outcome: Outcome) -> dict[str, str]:
    cells, rows, levels = joined.text(outcome.labels.name), np.flatnonzero(outcome.known()), outcome.labels.levels
    known = outcome.take(rows)
    if levels:
        read = [f"level {place + 1} of {len(levels)}" for place in known.strata()]
    else:
        read = ["event" if event else "no event" for event in known.events()]
    return dict.fromkeys(cells, "unknown") | {cells[row]: meaning for row, meaning in zip(rows, read, strict=True)}


def _headcount(count: int, rows: Rows, left_out: pd.DataFrame, outcome: Outcome | None) -> Iterator[str]:
    events = "" if outcome is None else f", {outcome.take(rows).events().sum():,} of them with the event"
    if outcome is not None and (levels := outcome.labels.levels):
        counts = np.bincount(outcome.take(rows).strata(), minlength=len(levels))
        events = f": {', '.join(f'{count:,} with {level}' for count, level in zip(counts, levels, strict=True))}"
    yield f"{counted(len(rows), 'patient')} of {count:,} can be analysed{events}."
    for reason, ids in left_out.groupby("reason", sort=False)["ID"]:
        yield f"Left out ({reason}): {abridged(ids, _IDS_SHOWN)}."
