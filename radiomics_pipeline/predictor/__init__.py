"""The fitted model as plain data. It computes with NumPy alone."""

from radiomics_pipeline.predictor.inputs import Coding, Input, Values
from radiomics_pipeline.predictor.model import FINAL, NOMOGRAM, Model, Predictor
from radiomics_pipeline.predictor.outcome_labels import OutcomeLabels
from radiomics_pipeline.predictor.parts import Linear
from radiomics_pipeline.predictor.steps.derived import Derived
from radiomics_pipeline.predictor.steps.radscore import RAD_SCORE, RadScore
from radiomics_pipeline.predictor.storage import load, save

__all__ = [
    "FINAL",
    "NOMOGRAM",
    "RAD_SCORE",
    "Coding",
    "Derived",
    "Input",
    "Linear",
    "Model",
    "OutcomeLabels",
    "Predictor",
    "RadScore",
    "Values",
    "load",
    "save",
]
