"""The columns that a saved model asks of a new patient."""

import pandas as pd

from radiomics_pipeline.predictor import FINAL, Input, Predictor
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.study.apply.predict import scores_taken

_FEATURES_SHOWN = 3


def inputs_template(predictor: Predictor) -> pd.DataFrame:
    """An empty table with the columns that `predict` needs for the final model."""
    needed = predictor.sources(predictor.model(FINAL).input_names)
    features = [item.name for item in needed if item.radiomic]
    if features and predictor.extraction is not None:
        features = ["Image", "Mask", "Region"] if predictor.extraction.regions else ["Image", "Mask"]
    return pd.DataFrame(columns=["ID", *(item.name for item in needed if not item.radiomic), *features])


def describe_inputs(predictor: Predictor, model: str) -> str:
    """One line for each column, with what it may hold."""
    needed = predictor.sources(predictor.model(model).input_names)
    columns = {"ID": "any text"} | {item.name: _values(item) for item in needed if not item.radiomic}
    features = [item.name for item in needed if item.radiomic]
    if features and predictor.extraction is None:
        columns["features"] = f"{len(features)} columns: {abridged(features, _FEATURES_SHOWN)}"
    elif features and predictor.extraction is not None:
        columns["Image"] = "the CT scan: a file or a DICOM folder, relative to the table"
        columns["Mask"] = "its tumour mask; if that holds several structures, name one in a column Label"
        if predictor.extraction.regions:
            columns["Region"] = f"a row for each of: {', '.join(predictor.extraction.regions)}"
    for score in scores_taken(predictor, model):
        columns[score] = "or, in place of what the scan gives, this score as predict wrote it"
    width = max(map(len, columns))
    return "\n".join(f"  {name:{width}}  {values}" for name, values in columns.items())


def _values(item: Input) -> str:
    if item.levels:
        return f"one of: {', '.join(item.levels)}"
    seen = "" if item.low is None else f"; {item.low:g} to {item.high:g} in training"
    return f"a number{f' in {item.unit}' if item.unit else ''}{seen}"
