"""Links: how a model's score becomes a risk. A file tells them apart by their `kind`."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from radiomics_pipeline.predictor.parts.base import logistic, logit
from radiomics_pipeline.predictor.record import Floats, Record


class LogisticLink(Record):
    """The link of a binary outcome. The score is the log-odds of the event, with the intercept included."""

    kind: Literal["logistic"] = "logistic"

    def risk(self, score: ArrayLike) -> Floats:
        """Return a risk from 0 to 1 for each score. Infinite scores give exactly 0 and 1."""
        return logistic(np.asarray(score, dtype=float))

    def score_at(self, risk: ArrayLike) -> Floats:
        """Return the score that gives each risk."""
        return logit(np.asarray(risk, dtype=float))
