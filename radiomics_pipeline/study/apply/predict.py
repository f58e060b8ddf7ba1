"""A saved model on new patients."""

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.cohort.values.codes import cells_of, remedy
from radiomics_pipeline.predictor import FINAL, NOMOGRAM, RAD_SCORE, Model, Predictor, Values
from radiomics_pipeline.predictor.links import level_probabilities
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.origins import may_be_empty
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.preparing import prepare
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.apply.reading.cautions import before_limits, cautions
from radiomics_pipeline.study.apply.reading.inputs import Reading, needed_columns, read_patients
from radiomics_pipeline.study.apply.reading.new_inputs import impossible_values
from radiomics_pipeline.study.apply.unlike import unlike_patients
from radiomics_pipeline.tables.headers.names import is_feature
from radiomics_pipeline.tables.join.joined import Joined

# The column that says why a patient has no risk, and its values. It is empty for a patient who has one.
WITHHELD = "withheld"
BAD_INPUT = "bad-input"
UNLIKE_TRAINING = "unlike-training"
_EMPTY_ROW = "every input of the model is empty or unknown. Fill in this patient's values."


def score_patients(
    predictor: Predictor, name: str, gathered: JoinedTables, *, withhold: bool = True, extrapolate: bool = False
) -> pd.DataFrame:
    """Tabulate each patient's risk and note. The column `withheld` is BAD_INPUT or UNLIKE_TRAINING where no risk is.

    Unless `withhold`, an impossible value is imputed, as in a test set. With `extrapolate`, patients who are unlike
    the training set are scored.
    """
    joined, ids = gathered.joined, gathered.joined.ids
    serving = serving_model(predictor, name, joined)
    model = predictor.model(serving)
    needed = needed_columns(predictor, model, joined)
    reading = read_patients(predictor, needed, joined)
    given, values = reading.given, prepared(predictor, reading.given)
    _judge_values(predictor, model, reading, values, withhold=withhold)
    refusals = _empty_rows(predictor, needed, given, joined) | unmeasured(predictor, model, values, ids)
    unlike = unlike_patients(predictor, serving, gathered, given, values)
    remarks = cautions(predictor, model, given, values, len(ids))
    table = tabulate(predictor, serving, gathered, reading, values, refusals, unlike, remarks, extrapolate=extrapolate)

    scored = table[WITHHELD] == ""
    prediction = model.prediction(values, len(ids))
    columns = predictor.outcome.prediction_columns(prediction)
    lower, upper = model.risk_interval(values, len(ids)) or (np.nan, np.nan)
    for column, found in (columns | {"risk_lower": lower, "risk_upper": upper}).items():
        table[column] = np.where(scored, found, np.nan)
    if levels := predictor.outcome.levels:
        most_probable = level_probabilities(prediction[:, 1:]).argmax(axis=1)
        table["predicted"] = pd.Series([levels[level] for level in most_probable], dtype="str").where(scored)
    else:
        table["predicted"] = pd.Series(columns["risk"] >= model.cutoff, dtype="Int64").where(scored)
    if name == FINAL and serving != predictor.final:
        said = stand_in_note(predictor)
        table.loc[scored, "note"] = [f"{note}; {said}" if note else said for note in table.loc[scored, "note"]]
    return table


def tabulate(
    predictor: Predictor,
    name: str,
    gathered: JoinedTables,
    reading: Reading,
    values: Values,
    refusals: dict[str, str],
    unlike: dict[str, str],
    remarks: list[str],
    *,
    extrapolate: bool,
) -> pd.DataFrame:
    """Return the table of risks with its risks still empty: the scores, and who is withheld and why.

    `refusals` and `unlike` are reasons by ID, and `remarks` has a text for each patient.
    """
    joined, ids = gathered.joined, gathered.joined.ids
    faults = {ids[row]: " ".join(texts) for row, texts in reading.findings.faults.items()}
    refusals = refusals | faults | joined.unmatched | gathered.problems | gathered.repeated
    withheld = {} if extrapolate else unlike
    causes = dict.fromkeys(withheld, UNLIKE_TRAINING) | dict.fromkeys(refusals, BAD_INPUT)
    notes = []
    for row, case in enumerate(ids):
        parts = [unlike.get(case), gathered.scan_notes.get(case), *reading.findings.notes.get(row, ()), remarks[row]]
        notes.append(refusals.get(case) or withheld.get(case) or "; ".join(filter(None, parts)))
    # A score could be typed into the calculator, which cannot know that it has no grounds.
    groundless = np.array([case in withheld or case in gathered.repeated for case in ids], dtype=bool)
    scores = {}
    for score in (score for score in predictor.rad_scores if score.name in values):
        scores[score.name] = np.where(groundless, np.nan, values[score.name])
        scores[score.name][[row for feature in score.features for row in reading.spoilt.get(feature, ())]] = np.nan
    released = {
        "ID": joined.labels["ID"],
        RAD_SCORE: scores.pop(RAD_SCORE, np.nan),
        "risk": np.nan,
        "predicted": pd.array([None] * len(ids), dtype="Int64"),
        "note": notes,
        "model": name,
    }
    added: dict[str, object] = {
        "risk_lower": np.nan,
        "risk_upper": np.nan,
        WITHHELD: [causes.get(case, "") for case in ids],
    }
    # As with the scores, the calculator asks for them.
    added |= {
        name: np.where(groundless, np.nan, reading.given[name])
        for name in predictor.body_inputs
        if name in reading.given
    }
    if predictor.outcome.kind != "binary":
        added |= dict.fromkeys(["score", *(f"risk{suffix}" for suffix in predictor.outcome.suffixes)], np.nan)
    return pd.DataFrame(released | scores).join(joined.labels.drop(columns="ID")).join(pd.DataFrame(added))


def serving_model(predictor: Predictor, name: str, table: Joined) -> str:
    """Return the model that gives the risks. The nomogram stands in for final where only its ready score is given."""
    if name != FINAL:
        return name
    needed = [i for i in predictor.sources(predictor.model(FINAL).input_names) if i.radiomic]
    ready = all(table.find(n) for n in predictor.model(FINAL).input_names if predictor.by_name[n].radiomic)
    sparse = any(table.find(score.name) for score in predictor.rad_scores if not score.knots)
    if ready or any(table.find(item.name) for item in needed) or not sparse:
        return predictor.final
    return NOMOGRAM


def scores_taken(predictor: Predictor, name: str) -> list[str]:
    """Return the imaging scores that are all that a model takes of the scan. There are none if it takes features."""
    measured = [one for one in predictor.model(name).input_names if predictor.by_name[one].radiomic]
    return measured if set(measured) <= {score.name for score in predictor.rad_scores} else []


def stand_in_note(predictor: Predictor) -> str:
    """Say that the nomogram gave a risk in place of the final model, and what that one needs."""
    scores = scores_taken(predictor, FINAL)
    needs = f"{listed(scores)}, or the scan" if scores else "the scan or its features"
    return f"the simpler nomogram stands in for the final model, which needs {needs}"


def read_inputs(predictor: Predictor, model: Model, table: Joined) -> dict[str, Floats]:
    """Read the model's inputs from the table, by name. A cell that cannot be read is missing.

    A rad-score comes from its features where the table has them all, and otherwise from a column of its own.
    """
    return read_patients(predictor, needed_columns(predictor, model, table), table).given


def prepared(predictor: Predictor, given: Values) -> dict[str, Floats]:
    """Return the given values as the models take them. A score is NaN where its features are lacking.

    A tumour may be too small for its habitats, so their score is never lacking.
    """
    values = prepare(
        given, predictor.limits, predictor.imputer, predictor.harmoniser, predictor.derived, predictor.rad_scores
    )
    for score in predictor.rad_scores:
        if score.name in values and score.name not in given and not may_be_empty(predictor.by_name[score.features[0]]):
            values[score.name][score.lacks(given)] = np.nan
    return values


def unmeasured(predictor: Predictor, model: Model, values: Values, ids: list[str]) -> dict[str, str]:
    """Return, by ID, what the scan should have given and did not.

    A score is never imputed. Single features are, as in training, unless the patient lacks over half of them.
    """
    inputs = map(predictor.by_name.__getitem__, model.input_names)
    gaps = {item.name: np.isnan(values[item.name]) for item in inputs if item.radiomic and not may_be_empty(item)}
    if features := gaps.keys() - {score.name for score in predictor.rad_scores}:
        most = np.mean([gaps[name] for name in features], axis=0) > 0.5
        gaps |= {name: gaps[name] & most for name in features}
    return {ids[row]: f"{name} is missing" for name, lacking in gaps.items() for row in np.flatnonzero(lacking)}


def _empty_rows(predictor: Predictor, needed: list[str], given: Values, table: Joined) -> dict[str, str]:
    """Imputing every input would give the risk of nobody in particular."""
    site = predictor.harmoniser.site if predictor.harmoniser else None
    if not (gaps := [np.isnan(given[name]) for name in needed if name != site]):
        return {}
    empty = np.all(gaps, axis=0)
    if empty.any() and all(may_be_empty(predictor.by_name[name]) for name in needed if name != site):
        # Any other feature shows that the tumour was measured, and that only these habitats were too small.
        for column in table.columns:
            if empty.any() and (is_feature(column) or column.endswith("_share")):
                empty[cells_of(table, column).patients[~np.isnan(cells_of(table, column).numbers)]] = False
    return {table.ids[row]: _EMPTY_ROW for row in np.flatnonzero(empty)}


def _judge_values(predictor: Predictor, model: Model, reading: Reading, values: Values, *, withhold: bool) -> None:
    """Add the codes for unknown, and the impossible values of what the model uses, to the reading's findings."""
    findings = reading.findings
    for found in reading.codes:
        cell = f"{found.name} {found.code.value:.10g}"
        for row in found.patients.tolist():
            if found.sure_alone or (found.code.sure and not withhold):
                findings.note(row, f"{cell} was read as unknown")
            else:
                findings.fault(row, f"{cell} may be a code. {remedy(found.name, found.code.value)}")
    if withhold:
        used = {*lineage(model.input_names, ingredients(predictor.derived, predictor.rad_scores)), *reading.given}
        typed = {name: own for name, own in before_limits(predictor, reading.given, values).items() if name in used}
        for row, reason in impossible_values(predictor, typed):
            findings.fault(row, reason)
