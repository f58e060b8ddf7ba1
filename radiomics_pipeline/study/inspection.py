"""What a study would make of its tables, with nothing measured and nothing fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.cohort.account import column_table, timing_cautions
from radiomics_pipeline.cohort.predictors import read_predictors
from radiomics_pipeline.cohort.roles import ColumnOptions, assign_roles
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.protocol import Origin
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged, counted
from radiomics_pipeline.study.analyses.leaks import refuse_leaks
from radiomics_pipeline.study.cohort import build_cohort, check_roles, follow_patients
from radiomics_pipeline.study.splits import split_cohort, with_horizons
from radiomics_pipeline.tables.join.joined import Joined

_IDS_SHOWN = 5


@dataclass(frozen=True)
class Inspection:
    """What `train` would do with each column, and what it would say or refuse."""

    columns: pd.DataFrame
    notes: list[str]  # on the patients and the values, in whole sentences
    refusals: list[str]  # why `train` would stop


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
    outcome = check_roles(joined, options, recipe)[0] if options.outcome else None
    predictors = read_predictors(joined, assign_roles(joined, options, recipe, outcome, origins), options, recipe)
    gathered = JoinedTables(joined, {}, None, origins=origins, excluded=excluded)
    notes = [*_patients(gathered, outcome)]
    refusals = [role.problem for role in predictors.roles.values() if role.problem]
    read = [*joined.notes, *predictors.notes]
    if outcome is not None and not refusals and (predictors.columns.cells or not scans):
        try:
            cohort = build_cohort(gathered, options, recipe)
            read = cohort.notes
            split = split_cohort(cohort, recipe, hold_out=options.split != "none")
            sets = {"training": split.train, **split.tests}
            notes.append(f"Sets: {', '.join(f'{name} {len(rows):,}' for name, rows in sets.items())}.")
            cohort = with_horizons(cohort, split.train)
            if follow_up := cohort.sample.outcome.labels.follow_up:
                notes.append(f"Horizons: {', '.join(map(follow_up.span, follow_up.horizons))}.")
            refuse_leaks(cohort.sample.take(split.train), keep=cohort.known_beforehand)
        except InputError as error:
            refusals.append(str(error))
    if outcome is None:
        notes.append("Give --outcome to see which columns restate it, and which pathology may stay.")
    return Inspection(column_table(predictors, id_columns), [*notes, *read, *timing_cautions(predictors)], refusals)


def _patients(gathered: JoinedTables, outcome: Outcome | None) -> Iterator[str]:
    count = len(gathered.joined.ids)
    rows, tables = follow_patients(gathered, outcome, featureless=np.zeros(count, bool))
    events = "" if outcome is None else f", {outcome.take(rows).events().sum():,} of them with the event"
    if outcome is not None and (levels := outcome.labels.levels):
        counts = np.bincount(outcome.take(rows).strata(), minlength=len(levels))
        events = f": {', '.join(f'{count:,} with {level}' for count, level in zip(counts, levels, strict=True))}"
    yield f"{counted(len(rows), 'patient')} of {count:,} can be analysed{events}."
    for reason, ids in tables["left-out"].groupby("reason", sort=False)["ID"]:
        yield f"Left out ({reason}): {abridged(ids, _IDS_SHOWN)}."
