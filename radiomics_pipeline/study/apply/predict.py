"""A saved model on new patients."""

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.cohort.values.codes import remedy
from radiomics_pipeline.predictor import FINAL, NOMOGRAM, RAD_SCORE, Model, Predictor, Values
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.preparing import limited, prepare
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.study.apply.new_inputs import impossible_values, new_codes, read_new_input
from radiomics_pipeline.study.apply.unlike import unlike_patients
from radiomics_pipeline.tables.cells.categories import level_key
from radiomics_pipeline.tables.join.joined import Joined
from radiomics_pipeline.tables.join.matching import SOURCE

# The column that says why a patient has no risk, and its values. It is empty for a patient who has one.
WITHHELD = "withheld"
BAD_INPUT = "bad-input"
UNLIKE_TRAINING = "unlike-training"
# Rounding must not put a training patient outside the training range.
_RANGE_TOLERANCE = 1e-9
_NAMES_SHOWN = 20
_HELD = "counted as the most extreme value that the model trusts"
_LISTING = "`radiomics-pipeline predict MODEL`, with no table, lists the columns."


def score_patients(
    predictor: Predictor, name: str, gathered: JoinedTables, *, withhold: bool = True, extrapolate: bool = False
) -> pd.DataFrame:
    """Tabulate each patient's risk and note. The column `withheld` is BAD_INPUT or UNLIKE_TRAINING where no risk is.

    Unless `withhold`, an impossible value is imputed, as in a test set. With `extrapolate`, patients who are unlike
    the training set are scored.
    """
    joined, ids = gathered.joined, gathered.joined.ids
    name = _serving_model(predictor, name, joined)
    model = predictor.model(name)
    given = read_inputs(predictor, model, joined)
    values = prepared(predictor, given)
    risk = model.risk(values, len(ids))
    notes = _cautions(predictor, model, given, values, len(ids))
    doubts = {
        ids[row]: reason for row, reason in impossible_values(predictor, _before_limits(predictor, given, values))
    }
    for found in new_codes(predictor, given, joined):
        cell = f"{found.name} {found.code.value:.10g}"
        for row in found.patients:
            notes[row] = "; ".join(filter(None, [f"{cell} was read as unknown", notes[row]]))
            if not found.code.sure:
                doubts[ids[row]] = f"{cell} may be a code. {remedy(found.name, found.code.value)}"
    unlike = unlike_patients(predictor, name, gathered, given, values)
    notes = [
        "; ".join(filter(None, [unlike.get(case), gathered.scan_notes.get(case), note]))
        for case, note in zip(ids, notes, strict=True)
    ]
    refusals = (doubts if withhold else {}) | _unmeasured(predictor, model, values, ids)
    refusals |= joined.unmatched | gathered.problems
    causes = dict.fromkeys(() if extrapolate else unlike, UNLIKE_TRAINING) | dict.fromkeys(refusals, BAD_INPUT)
    refusals = ({} if extrapolate else unlike) | refusals
    refused = np.array([case in refusals for case in ids])
    scores = {score.name: values[score.name] for score in predictor.rad_scores if score.name in values}
    columns = {
        "ID": joined.labels["ID"],
        RAD_SCORE: scores.pop(RAD_SCORE, np.nan),
        "risk": np.where(refused, np.nan, risk),
        "predicted": pd.Series(risk >= model.cutoff, dtype="Int64").mask(refused),
        "note": [refusals.get(case, note) for case, note in zip(ids, notes, strict=True)],
        "model": name,
    }
    return pd.DataFrame(columns | scores | {WITHHELD: [causes.get(case, "") for case in ids]}).join(
        joined.labels.drop(columns="ID")
    )


def _serving_model(predictor: Predictor, name: str, table: Joined) -> str:
    """A ready rad-score and no features is what the printed nomogram takes, so that model serves if final cannot."""
    if name != FINAL:
        return name
    needed = [i for i in predictor.sources(predictor.model(FINAL).input_names) if i.radiomic]
    ready = all(table.find(n) for n in predictor.model(FINAL).input_names if predictor.by_name[n].radiomic)
    sparse = any(table.find(score.name) for score in predictor.rad_scores if not score.knots)
    if ready or any(table.find(item.name) for item in needed) or not sparse:
        return predictor.final
    return NOMOGRAM


def read_inputs(predictor: Predictor, model: Model, table: Joined) -> dict[str, Floats]:
    """Read the model's inputs from the table, by name.

    A rad-score comes from its features where the table has them all, and otherwise from a column of its own.
    """
    computable = [score for score in predictor.rad_scores if all(map(table.find, score.features))]
    ready = [s.name for s in predictor.rad_scores if table.find(s.name) and not all(map(table.find, s.features))]
    names = [item.name for item in predictor.sources(name for name in model.input_names if name not in ready)]
    site = predictor.harmoniser.site if predictor.harmoniser else None
    if absent := [name for name in names if name != site and not table.find(name)]:
        absent.sort(key=lambda name: predictor.by_name[name].radiomic)  # a thousand features would hide the rest
        listed = abridged((f'"{name}"' for name in absent), 5)
        scans = predictor.extraction is not None and any(predictor.by_name[name].radiomic for name in absent)
        remedy = "Add Image and Mask columns, or the features" if scans else "Add what is missing"
        raise InputError(f"{table.name} has no column {listed}, which the model needs. {remedy}. {_LISTING}")
    names += [*ready, *(feature for score in computable for feature in score.features)]
    columns = {name: table.require(name, "") for name in names if name != site}
    _refuse_shared_columns(columns, table)
    edges = {edge for column in predictor.derived for edge in column.edges}
    given = {
        name: read_new_input(predictor, predictor.by_name[name], table, column, edges)
        for name, column in columns.items()
    }
    return given | _read_sites(predictor, given, table)


def _read_sites(predictor: Predictor, given: Values, table: Joined) -> dict[str, Floats]:
    """Sites that the model lacks are numbered after its own. ComBat is tried here, where they still have names."""
    harmoniser = predictor.harmoniser
    if harmoniser is None or not (features := [name for name in harmoniser.features if name in given]):
        return {}
    if harmoniser.site == SOURCE and not table.find(SOURCE):  # one file, of a model that was trained on several
        cells = [table.cells[table.require(features[0], "")][0].table.stem] * len(table.ids)
    else:
        cells = table.text(table.require(harmoniser.site, "The model harmonises features by site: add that column."))
    if "" in cells:
        case = table.ids[cells.index("")]
        raise InputError(f"{case} has no site. The model harmonises features by it: fill the column {harmoniser.site}.")
    levels = {level_key(level): level for level in harmoniser.levels}
    for cell in cells:
        levels.setdefault(level_key(cell), cell)
    codes = {key: float(code) for code, key in enumerate(levels)}
    sites = {harmoniser.site: np.array([codes[level_key(cell)] for cell in cells])}
    harmoniser.model_copy(update={"levels": tuple(levels.values())}).adjust({**given, **sites})
    return sites


def prepared(predictor: Predictor, given: Values) -> dict[str, Floats]:
    """Return the given values as the models take them. A score is NaN where its features are lacking."""
    values = prepare(
        given, predictor.limits, predictor.imputer, predictor.harmoniser, predictor.derived, predictor.rad_scores
    )
    for score in predictor.rad_scores:
        if score.name in values and score.name not in given:
            values[score.name][score.lacks(given)] = np.nan
    return values


def _refuse_shared_columns(columns: dict[str, str], table: Joined) -> None:
    """Loose spelling must not let one column stand in for two inputs, as PT could for pT."""
    owners = {column: name for name, column in columns.items() if name == column}
    for name, column in columns.items():
        if owners.setdefault(column, name) != name:
            raise InputError(f'{table.name} has no column "{name}" apart from "{column}". The model needs both.')


def _unmeasured(predictor: Predictor, model: Model, values: Values, ids: list[str]) -> dict[str, str]:
    """What the scan should have given is never imputed."""
    measured = (name for name in model.input_names if predictor.by_name[name].radiomic)
    return {ids[row]: f"{name} is missing" for name in measured for row in np.flatnonzero(np.isnan(values[name]))}


def _cautions(predictor: Predictor, model: Model, given: Values, values: Values, count: int) -> list[str]:
    filled = set(predictor.imputer.inputs if predictor.imputer else ())
    behind = lineage(model.input_names, ingredients(predictor.derived, predictor.rad_scores))
    imputed = {n: np.isnan(given[n]) for n in behind if n in given and (n in filled or predictor.by_name[n].radiomic)}
    imputed |= {c.input: c.imputed(values[c.input]) for c in model.codings if c.input not in filled}
    outside = {}
    # The dense score ranks features, so a wild one shows only in the rad-score.
    scores = [score.name for score in predictor.rad_scores if score.name in values]
    typed = [name for name in behind if name in given and not predictor.by_name[name].radiomic]
    for item in map(predictor.by_name.__getitem__, [*model.input_names, *scores, *typed]):
        if item.low is not None and item.high is not None:
            slack = _RANGE_TOLERANCE * (item.high - item.low)
            outside[item.name] = (values[item.name] < item.low - slack) | (values[item.name] > item.high + slack)
    held = _held(predictor, given, values, behind)
    outside |= {name: rows | outside.get(name, False) for name, rows in held.items()}
    notes: list[list[str]] = [[] for _ in range(count)]
    for caution, flags in [("imputed", imputed), ("outside the training range", outside), (_HELD, held)]:
        for row in np.flatnonzero(np.any(list(flags.values()), axis=0)):
            names = [name for name, rows in flags.items() if rows[row]]
            notes[row].append(f"{caution}: {abridged(names, _NAMES_SHOWN)}")
    return ["; ".join(note) for note in notes]


def _held(predictor: Predictor, given: Values, values: Values, behind: list[str]) -> dict[str, np.ndarray]:
    """By input, the patients whose value was moved to a limit. That is nothing to a feature that is only ranked."""
    weighed = {name for score in predictor.rad_scores if not score.knots for name in score.features}
    ranked = {name for score in predictor.rad_scores if score.knots for name in score.features} - weighed
    before = _before_limits(predictor, given, values)
    return {
        name: (after != before[name]) & ~np.isnan(before[name])
        for name, after in limited(before, predictor.limits, predictor.harmoniser).items()
        if name in weighed or (name in behind and name not in ranked)
    }


def _before_limits(predictor: Predictor, given: Values, values: Values) -> dict[str, Floats]:
    """The given columns, after the derived ones as they were computed."""
    return {**{column.name: column.compute(values) for column in predictor.derived if column.name in values}, **given}
