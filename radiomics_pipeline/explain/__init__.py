"""Why a model gives a patient this risk: Shapley values, in log-odds, against a summary of the training patients."""

from radiomics_pipeline.explain.explanation import LOG_ODDS, Explanation, explain, explain_learners, explain_model
from radiomics_pipeline.explain.interactions import Interactions, interactions
from radiomics_pipeline.explain.summary import summarise

__all__ = [
    "LOG_ODDS",
    "Explanation",
    "Interactions",
    "explain",
    "explain_learners",
    "explain_model",
    "interactions",
    "summarise",
]
