"""A scan's scores without the clinical columns, for radiology to hand over."""

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.phrases import abridged, listed
from radiomics_pipeline.study.apply.predict import prepared, scores_taken, tabulate, unmeasured
from radiomics_pipeline.study.apply.reading.inputs import read_patients
from radiomics_pipeline.study.apply.unlike import unlike_patients
from radiomics_pipeline.tables.join.joined import Joined

_COLUMNS_SHOWN = 5


def holds_scans_alone(predictor: Predictor, name: str, table: Joined) -> bool:
    """Tell whether the table has all that the model's scores are made of, and none of its clinical columns."""
    clinical, measured = _columns(predictor, name)
    if not clinical or not scores_taken(predictor, name):
        return False
    return not any(map(table.find, clinical)) and all(map(table.find, measured))


def score_scans(predictor: Predictor, name: str, gathered: JoinedTables, *, extrapolate: bool) -> pd.DataFrame:
    """Tabulate each scan's scores, in the columns that `score_patients` gives. Nobody has a risk."""
    joined, ids, model = gathered.joined, gathered.joined.ids, predictor.model(name)
    clinical, _ = _columns(predictor, name)
    needed = [item.name for item in predictor.sources(model.input_names) if item.name not in clinical]
    reading = read_patients(predictor, needed, joined)
    values = prepared(predictor, {column: np.full(len(ids), np.nan) for column in clinical} | reading.given)
    refusals = unmeasured(predictor, model, values, ids)
    unlike = unlike_patients(predictor, name, gathered, reading.given, values)
    remarks = [handover_note(predictor, name)] * len(ids)
    return tabulate(predictor, name, gathered, reading, values, refusals, unlike, remarks, extrapolate=extrapolate)


def handover_note(predictor: Predictor, name: str) -> str:
    """Say what to do with the scores."""
    clinical, measured = _columns(predictor, name)
    handed = [*scores_taken(predictor, name), *(column for column in predictor.body_inputs if column in measured)]
    return (
        f"no risk without the clinical columns. Hand over {listed(handed)}, for the calculator "
        f"or for predict with a table of {abridged(clinical, _COLUMNS_SHOWN)}"
    )


def _columns(predictor: Predictor, name: str) -> tuple[list[str], list[str]]:
    """The clinical columns and the features that the model needs. ComBat's site belongs to the scan."""
    site = predictor.harmoniser.site if predictor.harmoniser else None
    needed = [item for item in predictor.sources(predictor.model(name).input_names) if item.name != site]
    measured = [item.name for item in needed if predictor.is_measured(item)]
    return [item.name for item in needed if not predictor.is_measured(item)], measured
