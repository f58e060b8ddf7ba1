"""The columns that a saved model asks of a new patient."""

import pandas as pd

from radiomics_pipeline.batch.needed import given_by_scans
from radiomics_pipeline.predictor import FINAL, Input, Predictor
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.study.apply.predict import scores_taken

_FEATURES_SHOWN = 3


def inputs_template(predictor: Predictor) -> pd.DataFrame:
    """An empty table with the columns that `predict` needs for the final model."""
    needed = predictor.sources(predictor.model(FINAL).input_names)
    measured, features = given_by_scans(predictor, needed)
    if measured and (protocol := predictor.scan_protocol):
        features = ["Image", "Mask", *(["Region"] if protocol.listed_regions else []), *features]
    return pd.DataFrame(columns=["ID", *(item.name for item in needed if not predictor.is_measured(item)), *features])


def describe_inputs(predictor: Predictor, model: str) -> str:
    """One line for each column, with what it may hold."""
    needed = predictor.sources(predictor.model(model).input_names)
    columns = {"ID": "any text"} | {
        item.name: _values(item, predictor.unseen_levels(item.name))
        for item in needed
        if not predictor.is_measured(item)
    }
    measured, features = given_by_scans(predictor, needed)
    if features:
        columns["features"] = f"{len(features)} columns: {abridged(features, _FEATURES_SHOWN)}"
    if measured and (protocol := predictor.scan_protocol):
        columns["Image"] = "the CT scan: a file or a DICOM folder, relative to the table"
        whose = "the region's" if protocol.body_composition else "its tumour"
        columns["Mask"] = f"{whose} mask; if that holds several structures, name one in a column Label"
        if protocol.listed_regions:
            columns["Region"] = f"a row for each of: {', '.join(protocol.listed_regions)}"
        for name in predictor.body_inputs:
            region, _ = protocol.body_columns[name]
            columns[name] = f"or, in place of the row for {region}, {_values(predictor.by_name[name])}"
    for score in scores_taken(predictor, model):
        columns[score] = "or, in place of what the scan gives, this score as predict wrote it"
    width = max(map(len, columns))
    return "\n".join(f"  {name:{width}}  {values}" for name, values in columns.items())


def _values(item: Input, unseen: tuple[int, ...] = ()) -> str:
    if item.levels:
        return f"one of: {', '.join(level for at, level in enumerate(item.levels) if at not in unseen)}"
    seen = "" if item.low is None else f"; {item.low:g} to {item.high:g} in training"
    return f"a number{f' in {item.unit}' if item.unit else ''}{seen}"
