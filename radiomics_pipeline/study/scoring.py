"""A saved model on new patients."""

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import Gathered
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor import FINAL, RAD_SCORE, Model, Predictor, Values
from radiomics_pipeline.predictor.radscore import with_scores
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.joining import Joined

# Rounding must not put a training patient outside the training range.
_RANGE_TOLERANCE = 1e-9


def score_patients(predictor: Predictor, name: str, gathered: Gathered) -> pd.DataFrame:
    model, ids = predictor.model(name), gathered.joined.ids
    values = _read_inputs(predictor, model, gathered.joined)
    risk = model.risk(values, len(ids))
    notes = _cautions(predictor, model, values, len(ids))
    refusals = _unmeasured(predictor, model, values, ids) | gathered.joined.unmatched | gathered.problems
    refused = np.array([case in refusals for case in ids])
    return pd.DataFrame({
        "ID": gathered.joined.labels["ID"],
        RAD_SCORE: values.get(RAD_SCORE, np.nan),
        "risk": np.where(refused, np.nan, risk),
        "predicted": pd.Series(risk >= model.cutoff, dtype="Int64").mask(refused),
        "note": [refusals.get(case, note) for case, note in zip(ids, notes, strict=True)],
        "model": predictor.final if name == FINAL else name,
    }).join(gathered.joined.labels.drop(columns="ID"))  # fmt: skip


def _read_inputs(predictor: Predictor, model: Model, table: Joined) -> dict[str, Floats]:
    """A rad-score comes from its features where the table has them all, and otherwise from a column of its own."""
    computable = [score for score in predictor.rad_scores if all(map(table.find, score.features))]
    ready = [score.name for score in predictor.rad_scores if score not in computable and table.find(score.name)]
    names = [item.name for item in predictor.sources(name for name in model.input_names if name not in ready)]
    if absent := [name for name in names if not table.find(name)]:
        listed = ", ".join(f'"{name}"' for name in absent[:5]) + (f" and {len(absent) - 5} more" * (len(absent) > 5))
        scans = predictor.extraction is not None and any(predictor.by_name[name].radiomic for name in absent)
        remedy = "Add Image and Mask columns, or the features" if scans else "Add what is missing"
        raise InputError(f"{table.name} has no column {listed}, which the model needs. {remedy}.")
    names += [*ready, *(feature for score in computable for feature in score.features)]
    columns = {name: table.require(name, "") for name in names}
    _refuse_shared_columns(columns, table)
    values = {name: table.read(column, predictor.by_name[name]).values for name, column in columns.items()}
    for derived in predictor.derived:
        if all(name in values for name in derived.of):
            values[derived.name] = derived.compute(values)
    values = with_scores(computable, values)
    for score in computable:
        values[score.name][np.isnan([values[feature] for feature in score.features]).all(axis=0)] = np.nan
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


def _cautions(predictor: Predictor, model: Model, values: Values, count: int) -> list[str]:
    features = (item.name for item in predictor.sources(model.input_names) if item.radiomic and item.name in values)
    imputed = {name: np.isnan(values[name]) for name in features}
    imputed |= {coding.input: coding.imputed(values[coding.input]) for coding in model.codings}
    outside = {}
    for item in map(predictor.by_name.__getitem__, model.input_names):
        if item.low is not None and item.high is not None:
            slack = _RANGE_TOLERANCE * (item.high - item.low)
            outside[item.name] = (values[item.name] < item.low - slack) | (values[item.name] > item.high + slack)
    notes: list[list[str]] = [[] for _ in range(count)]
    for caution, flags in [("imputed", imputed), ("outside the training range", outside)]:
        for row in np.flatnonzero(np.any(list(flags.values()), axis=0)):
            notes[row].append(f"{caution}: {', '.join(name for name, rows in flags.items() if rows[row])}")
    return ["; ".join(note) for note in notes]
