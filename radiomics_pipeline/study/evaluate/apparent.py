"""Each model on the patients that it was fitted on. Papers print these figures, but they are optimistic."""

from dataclasses import replace

import pandas as pd

from radiomics_pipeline.study.evaluate.metrics import confusion_table, metrics_table, predictions_table
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet, Risks
from radiomics_pipeline.study.results import APPARENT


def apparent_set(out_of_fold: PredictionSet, risks: Risks) -> PredictionSet:
    """Return the training patients with the `risks` that the models fitted on all of them give."""
    return replace(out_of_fold, name=APPARENT, repeats=[risks], folds=(), cross_validated=False)


def apparent_tables(apparent: PredictionSet, choices: Choices) -> dict[str, pd.DataFrame]:
    """Return tables of their own, so that no program takes these rows for a test set's."""
    tables = {
        "apparent-metrics": metrics_table([apparent], choices),
        "apparent-predictions": predictions_table([apparent], choices),
    }
    if apparent.outcome.labels.kind == "binary":
        tables["apparent-confusion"] = confusion_table([apparent], choices).drop(columns=["chi_square", "p"])
    return tables
