"""Models of survival and of ordered levels whose risks can be worked out by hand, with synthetic patients."""

import datetime

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor import Coding, Input, Linear, Model, OutcomeLabels, Predictor
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.links import SurvivalLink, ThresholdLink
from radiomics_pipeline.predictor.outcome_labels import FollowUp

LEVELS = ("N0", "N1", "N2", "N3")
# The last patient has no values, and so gets no risk.
PATIENTS = pd.DataFrame({"ID": list("abcde"), "Age": [38, 52, 68, 76, None], "Size": [10, 20, 25, 35, None]})


def _predictor(outcome, link):
    codings = (Coding(input="Age", fill=60), Coding(input="Size", fill=20))
    model = Model(codings=codings, part=Linear(intercept=-5, weights=[0.05, 0.1]), link=link, cutoff=0.3)
    return Predictor(
        outcome=outcome,
        inputs=(Input(name="Age", low=30, high=85), Input(name="Size", low=5, high=45)),
        models={"nomogram": model},
        final="nomogram",
        background=Background(values={"Age": [60.0], "Size": [20.0]}, weights=[1.0]),
        patients=200,
        events=90,
        trained=datetime.date(2026, 1, 1),
        synthetic=True,
    )


def survival_model():
    """At a score of 0, 70%, 90% and 55% are free of the event at 36, 12 and 60 months."""
    follow_up = FollowUp(columns=("OS (months)",), unit="months", horizons=(36, 12, 60))
    link = SurvivalLink(log_hazards=np.log(-np.log([0.7, 0.9, 0.55])).tolist())
    return _predictor(OutcomeLabels(name="OS", positive="1", negative="0", follow_up=follow_up), link)


def ordered_model(levels=LEVELS):
    outcome = OutcomeLabels(name="N stage", positive=levels[-1], negative=levels[0], levels=levels)
    return _predictor(outcome, ThresholdLink(intercepts=(1.5, 0, -1.6)))
