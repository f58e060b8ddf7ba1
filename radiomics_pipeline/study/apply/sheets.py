"""All that one patient's sheet shows."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.explain import explain
from radiomics_pipeline.predictor import NOMOGRAM, Predictor
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.apply.predict import prepared, read_inputs


@dataclass(frozen=True)
class Patient:
    """One patient's risk, with the values and effects behind it."""

    id: str
    model: str
    risk: float  # NaN if there is none; the note says why
    note: str
    values: dict[str, float]  # of the inputs, as given
    used: dict[str, float]  # the same as the models take them, with a stray held to its limit
    effects: dict[str, float]  # Shapley values
    scale: str
    pictures: dict[str, bytes]  # by region, a JPEG of its largest slice


def describe_patients(predictor: Predictor, risks: pd.DataFrame, gathered: JoinedTables) -> list[Patient]:
    """Gather what each patient's sheet shows. `risks` is the table that `score_patients` gave."""
    model, joined = risks["model"].iloc[0], gathered.joined
    given = read_inputs(predictor, predictor.model(model), joined)
    with suppress(InputError):  # the sheet then says that the nomogram's inputs are lacking
        given |= read_inputs(predictor, predictor.model(NOMOGRAM), joined)
    values = prepared(predictor, given)
    scored = np.flatnonzero(risks["risk"].notna()).tolist()
    explained = explain(predictor, model, {name: column[scored] for name, column in values.items()}, len(scored))
    effects = {
        row: dict(zip(explained.inputs, own.tolist(), strict=True))
        for row, own in zip(scored, explained.shapley, strict=True)
    }
    shown = {name for one in predictor.models.values() for name in one.input_names}
    shown |= {item.name for item in predictor.sources(shown) if not item.radiomic}
    columns = {name: column for name, column in (values | given).items() if name in shown}
    return [
        Patient(
            id=case,
            model=model,
            risk=float(risk),
            note=note,
            values={name: float(column[row]) for name, column in columns.items()},
            used={name: float(values[name][row]) for name in columns},
            effects=effects.get(row, {}),
            scale=explained.scale,
            pictures=gathered.pictures.get(case, {}),
        )
        for row, (case, risk, note) in enumerate(zip(joined.ids, risks["risk"], risks["note"], strict=True))
    ]
