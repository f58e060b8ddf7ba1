"""The kinds of part that fitted learners convert to."""

from typing import Literal

import numpy as np

from radiomics_pipeline.predictor.record import Array, Floats, Record


def logistic(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


class Linear(Record):
    kind: Literal["linear"] = "linear"
    intercept: float
    weights: Array

    def accepts(self, width: int) -> bool:
        return self.weights.shape == (width,)

    def log_odds(self, design: Floats) -> Floats:
        return self.intercept + design @ self.weights
