"""Saved models, unchanged, on a new cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.cohort.follow_up import keeping_unfollowed, read_follow_up_option
from radiomics_pipeline.cohort.patients import find_patients, refuse_unmarked_repeats
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows
from radiomics_pipeline.predictor import Input, Predictor, Values
from radiomics_pipeline.predictor.inputs import with_gaps
from radiomics_pipeline.predictor.parts import HardVote
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.analyses.acquisition import scanner_tables
from radiomics_pipeline.study.analyses.follow_up import follow_up_tables
from radiomics_pipeline.study.analyses.unnamed_sites import by_source
from radiomics_pipeline.study.apply import recalibration
from radiomics_pipeline.study.apply.cohort_scores import CohortScores, score_cohort
from radiomics_pipeline.study.apply.own_patients import find_own_patients
from radiomics_pipeline.study.apply.patient_record import PatientRecord
from radiomics_pipeline.study.apply.predict import prepared
from radiomics_pipeline.study.apply.reading.new_inputs import new_code_notes
from radiomics_pipeline.study.apply.reading.new_outcome import read_new_outcome
from radiomics_pipeline.study.apply.selection import Selection, select_patients, with_exclusions
from radiomics_pipeline.study.apply.shift import shift_table
from radiomics_pipeline.study.apply.transport import benefit_table, range_table, transport_table
from radiomics_pipeline.study.cohort import (
    comparable,
    filled_cells,
    follow_patients,
    is_synthetic,
    optional_column,
    sets_table,
)
from radiomics_pipeline.study.evaluate.baseline import baseline_table, rows_by_outcome
from radiomics_pipeline.study.evaluate.curves import all_curves
from radiomics_pipeline.study.evaluate.metrics import evaluate
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.evaluate.subgroups import strata_tables
from radiomics_pipeline.study.implausible import implausible_notes
from radiomics_pipeline.study.model_roles import describe_models
from radiomics_pipeline.study.paper.equation import equation_tables
from radiomics_pipeline.study.results import EXTERNAL, Results
from radiomics_pipeline.study.strata import Strata, read_strata
from radiomics_pipeline.tables.cells.categories import find_levels
from radiomics_pipeline.tables.columns.deriving import Columns
from radiomics_pipeline.tables.headers.names import is_identifying
from radiomics_pipeline.tables.join.joined import Joined

MOST_LEVELS = 30


def check_request(
    predictor: Predictor, joined: Joined, roles: ColumnOptions, subgroups: Sequence[str], *, recalibrate: bool
) -> None:
    """Refuse whatever can be refused before any scan is measured."""
    outcome, _ = read_new_outcome(joined, roles, predictor)
    read_follow_up_option(joined, roles.follow_up)
    if optional_column(joined, roles.patient, "--patient") is None:
        refuse_unmarked_repeats(joined)
    dict(_levels(joined, subgroups))
    if recalibrate:
        known = outcome.take(outcome.known())
        recalibration.check_enough(known, np.arange(len(known)))


def validate_models(
    predictor: Predictor,
    gathered: JoinedTables,
    roles: ColumnOptions,
    subgroups: Sequence[str],
    *,
    record: PatientRecord | None = None,
    recalibrate: bool = False,
    extrapolate: bool = False,
) -> Results:
    """Measure the final model and the nomogram in a new cohort, and recalibrate them if that is asked for.

    `record` is that of the study's own patients, without which they cannot be noticed.
    """
    used = [roles.outcome, roles.patient, *(item.name for item in predictor.inputs)]
    joined = keeping_unfollowed(gathered.joined, roles.follow_up, [gathered.joined.find(name) for name in used if name])
    gathered = replace(gathered, joined=joined)
    outcome, outcome_notes = read_new_outcome(joined, roles, predictor)
    follow_up = read_follow_up_option(joined, roles.follow_up)
    scores = score_cohort(predictor, gathered, need_both=recalibrate)
    names, given = tuple(scores.risks), scores.given
    scorable, tables = _scorable(gathered, outcome, scores)
    own = find_own_patients(record, predictor, joined, given, outcome, scorable) if record else None
    chosen = select_patients(scorable, outcome, own, scores.outside, extrapolate=extrapolate)
    rows, everyone = chosen.rows, chosen.everyone
    tables = with_exclusions(tables, chosen.exclusions, joined.ids)
    # A model file records no roles. Of the models that it can hold, only the regions' scores have names of their own.
    region_scores = [name for name in names if name.startswith("rad-score ")]
    compared = describe_models(names, region_scores=region_scores, kind=predictor.outcome.kind)
    cutoffs = {name: predictor.models[name].cutoff for name in names}
    choices = Choices(predictor.final, False, cutoffs, compared=compared)
    values = prepared(predictor, given)
    patient = optional_column(joined, roles.patient, "--patient")
    typed = [item for item in predictor.inputs if item.name in given]
    marks = filled_cells(joined, patient, everyone) if patient else None
    patients = find_patients(joined, everyone, typed, given, marks, outcome=comparable(outcome))
    votes = (name for name, m in predictor.models.items() if isinstance(m.part, HardVote) and not m.part.correction)
    rankings = frozenset(votes)

    def set_of(some: Rows) -> PredictionSet:
        return PredictionSet(
            chosen.name,
            joined.labels.iloc[some].reset_index(drop=True),
            outcome.take(some),
            np.unique(patients.groups[np.isin(everyone, some)], return_inverse=True)[1],
            [{name: risk[some] for name, risk in scores.risks.items()}],
            rankings=rankings,
            draws=predictor.evaluation.bootstraps,
        )

    scored = set_of(rows)
    strata = _strata(predictor, joined, values, subgroups, outcome, rows)
    tables |= evaluate([scored], choices) | strata_tables([(scored, np.arange(len(rows)))], strata, choices)
    tables["transport"] = transport_table(predictor, tables["metrics"], independent=chosen.name == EXTERNAL)
    if chosen.facts.outside:
        sides = {"within-range": set_of(chosen.within), "all": set_of(everyone)}
        tables["range-metrics"] = range_table(predictor, sides)
    tables |= _patient_tables(predictor, scored.outcome, values, given, chosen)
    tables["sets"] = sets_table({chosen.name: (scored.outcome, scored.groups)})
    tables["net-benefit-at-cutoff"] = benefit_table(scored, choices)
    tables |= follow_up_tables(follow_up, [(scored, rows)], choices)
    if strata.skipped:
        tables["skipped"] = pd.DataFrame(strata.skipped, columns=["column", "reason"])
    ids = [joined.ids[row] for row in rows]
    tables |= scanner_tables(gathered.scanners, {chosen.name: ids}) | equation_tables(predictor)
    notes = [*joined.notes, *gathered.notes(ids), *scores.notes, *new_code_notes(predictor, given, joined)]
    if predictor.limits:
        notes += implausible_notes(
            predictor.inputs, given, everyone, [joined.ids[at] for at in everyone], predictor.limits
        )
    sites = by_source([scored], predictor.final)
    tables, notes = tables | sites.tables, [*notes, *sites.notes]
    update = None
    if recalibrate:
        update, found = recalibration.recalibrated(predictor, scored)
        tables |= found
    curves, endpoint_curves = all_curves([scored])
    return Results(
        predictor=predictor,
        recipe=None,
        compared=compared,
        test_sets=(chosen.name,),
        tables={name: table for name, table in tables.items() if len(table) or name == "left-out"},
        curves=curves,
        endpoint_curves=endpoint_curves,
        lasso=None,
        notes=(*notes, *patients.notes, *outcome_notes, *_notes(predictor)),
        problems=gathered.problems,
        recalibrated=update,
        validated=chosen.facts,
        follow_up=None if follow_up is None else follow_up.labels,
        synthetic_patients=is_synthetic(scored.labels),
    )


def _scorable(gathered: JoinedTables, outcome: Outcome, scores: CohortScores) -> tuple[Rows, dict[str, pd.DataFrame]]:
    """The rows with an outcome and a risk, and the account of the others."""
    rows, tables = follow_patients(
        gathered, outcome, featureless=scores.featureless, why="the features behind a score are empty"
    )
    unusable = {row: scores.unusable[row] for row in rows.tolist() if row in scores.unusable}
    tables = with_exclusions(tables, {"Unusable values": unusable}, gathered.joined.ids)
    rows = np.setdiff1d(rows, list(unusable)).astype(np.intp)
    if not outcome.take(rows).informative_count():
        remedy = "`predict` needs no outcome."
        if len(tables["left-out"]):
            remedy = "Restore those left out; the first is {}: {}".format(*tables["left-out"].iloc[0])
        raise InputError(
            f"The {len(rows)} patients who can be scored all have the same outcome, and validation needs both. {remedy}"
        )
    return rows, tables


def _strata(
    predictor: Predictor, joined: Joined, values: Values, subgroups: Sequence[str], outcome: Outcome, rows: Rows
) -> Strata:
    """The recipe's subgroups and comparators, then the levels of the columns asked for."""
    columns = Columns(joined.name, derived=[column for column in predictor.derived if column.name in values])
    for column in columns.derived:
        columns.add(predictor.by_name[column.name], values[column.name])
    strata = read_strata(joined, columns, predictor.evaluation, outcome, rows)
    strata.members |= {name: members[rows] for name, members in _levels(joined, subgroups) if members[rows].any()}
    return strata


def _levels(joined: Joined, names: Sequence[str]) -> Iterator[tuple[str, Mask]]:
    for name in names:
        column = joined.require(name, "Give --subgroup the name of a column.", option="subgroup")
        if is_identifying(column):
            raise InputError(
                f"{column} identifies patients, whom no report names. Give --subgroup another column.",
                option="subgroup",
            )
        levels, _ = find_levels(joined.typed(column))
        if not 0 < len(levels) <= MOST_LEVELS:
            raise InputError(
                f"{joined.name}: {column} has {len(levels)} different values, and --subgroup takes 1 to {MOST_LEVELS}. "
                "Add a column that groups them.",
                option="subgroup",
            )
        codes = joined.read(column, Input(name=column, kind="categorical", levels=levels)).values
        yield from ((f"{column} = {level}", codes == code) for code, level in enumerate(levels))
        yield f"{column} is missing", np.isnan(codes)


def _patient_tables(
    predictor: Predictor, outcome: Outcome, values: Values, given: Values, chosen: Selection
) -> dict[str, pd.DataFrame]:
    # Sites that are new to the model have no level in it.
    site = predictor.harmoniser.site if predictor.harmoniser else None
    seen = {name: with_gaps(column, given.get(name)) for name, column in values.items() if name != site}
    clinical = [item for item in predictor.inputs if not item.radiomic and item.name in seen]
    analysed = {name: column[chosen.rows] for name, column in seen.items()}
    # The shift is what explains the patients outside the known range, so it includes them.
    compared = ({name: column[chosen.everyone] for name, column in side.items()} for side in (seen, given))
    return {
        "baseline-by-outcome": baseline_table(clinical, analysed, rows_by_outcome(outcome)),
        "shift": shift_table(predictor, *compared),
    }


def _notes(predictor: Predictor) -> Iterator[str]:
    if any(item.summary is None for item in predictor.inputs):
        yield "The model file holds no summary of its training inputs, so their shift is unknown."
    if predictor.harmoniser is not None and predictor.harmoniser.new_site_patients is not None:
        yield "At any site new to the model, ComBat learned from these patients' features, without their outcomes."
    if (update := predictor.recalibration) is not None:
        yield (
            f"This model was recalibrated on {update.patients:,} patients. If these are the same ones, its calibration "
            "here is right by construction."
        )
