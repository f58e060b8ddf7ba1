"""All that one patient's sheet shows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.explain import explain
from radiomics_pipeline.predictor import Model, Predictor, Values
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.study.apply.predict import prepared, read_inputs
from radiomics_pipeline.tables.join.joined import Joined


@dataclass(frozen=True)
class Entry:
    """One input of one patient, from the table to the model. A category's number is its position among the levels."""

    typed: tuple[str, ...]  # The patient's different cells. A computed input has none.
    given: float  # NaN if the cell is empty or cannot be read.
    used: float  # After limits and filling. It is NaN only for a gap that enters through a derived input.
    filled: bool  # Whether `used` stands in for a value that the model lacks or cannot take.


@dataclass(frozen=True)
class Patient:
    """One patient's risk, with the values and effects behind it."""

    id: str
    model: str
    risk: float  # NaN if there is none; the note says why
    interval: tuple[float, float] | None
    note: str
    entries: dict[str, Entry]  # the model's inputs, then the clinical columns that those are computed from
    effects: dict[str, float]  # Shapley values
    pictures: dict[str, bytes]  # by region, a JPEG of its largest slice
    risks: tuple[float, ...] = ()  # at each horizon or level, in the link's order


def describe_patients(predictor: Predictor, risks: pd.DataFrame, gathered: JoinedTables) -> list[Patient]:
    """Gather what each patient's sheet shows. `risks` is the table that `score_patients` gave."""
    name, joined = risks["model"].iloc[0], gathered.joined
    model = predictor.model(name)
    given = read_inputs(predictor, model, joined)
    values = prepared(predictor, given)
    scored = np.flatnonzero(risks["risk"].notna()).tolist()
    of_scored = {key: column[scored] for key, column in values.items()}
    explained = explain(predictor, name, of_scored, len(scored))
    effects = {
        row: dict(zip(explained.inputs, own.tolist(), strict=True))
        for row, own in zip(scored, explained.shapley, strict=True)
    }
    ends = model.risk_interval(of_scored, len(scored))
    intervals = {row: (float(ends[0][k]), float(ends[1][k])) for k, row in enumerate(scored)} if ends else {}
    behind = lineage(model.input_names, ingredients(predictor.derived, predictor.rad_scores))
    shown = [*model.input_names, *(key for key in behind if not predictor.by_name[key].radiomic and key in values)]
    entries = {key: _entries(predictor, model, key, joined, given, values) for key in dict.fromkeys(shown)}
    by_endpoint = risks[[f"risk{suffix}" for suffix in predictor.outcome.suffixes]].to_numpy(float)
    return [
        Patient(
            id=case,
            model=name,
            risk=float(risk),
            interval=intervals.get(row),
            note=note,
            entries={key: column[row] for key, column in entries.items()},
            effects=effects.get(row, {}),
            pictures=gathered.pictures.get(case, {}),
            risks=tuple(by_endpoint[row].tolist()),
        )
        for row, (case, risk, note) in enumerate(zip(joined.ids, risks["risk"], risks["note"], strict=True))
    ]


def _entries(
    predictor: Predictor, model: Model, name: str, joined: Joined, given: Values, values: Values
) -> list[Entry]:
    """One input's entry for each patient."""
    used, read = values[name], given.get(name, values[name])
    filled = np.isnan(read) & ~np.isnan(used)
    for coding in model.codings:
        if coding.input == name:
            gaps = coding.imputed(used)
            used, filled = np.where(gaps, coding.fill, used), filled | gaps
    typed: list[dict[str, None]] = [{} for _ in joined.ids]
    if name in given and not predictor.by_name[name].radiomic and (column := joined.find(name)):
        rows = np.concatenate([source.patients for source in joined.cells[column]]).tolist()
        for row, cell in zip(rows, joined.typed(column), strict=True):
            if cell:
                typed[row][cell] = None
    columns = map(tuple, typed), read.tolist(), used.tolist(), filled.tolist()
    return [Entry(*fields) for fields in zip(*columns, strict=True)]
