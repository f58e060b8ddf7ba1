"""The rad-score: a weighted sum of standardised features."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from pydantic import model_validator

from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.record import Array, Floats, Record

RAD_SCORE = "rad_score"


class RadScore(Record):
    """The sum of weight x (feature - mean) / SD: log-odds, centred on the training patients."""

    name: str = RAD_SCORE
    features: tuple[str, ...]
    fills: Array
    means: Array
    deviations: Array
    weights: Array

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        arrays = (self.fills, self.means, self.deviations, self.weights)
        if any(array.shape != (len(self.features),) for array in arrays) or (self.deviations <= 0).any():
            raise ValueError("the rad-score needs a fill, a mean, a positive SD and a weight for each feature")
        return self

    def score(self, features: Floats) -> Floats:
        """`features` has shape [patients, len(self.features)]."""
        return ((np.where(np.isnan(features), self.fills, features) - self.means) / self.deviations) @ self.weights


def with_scores(scores: Iterable[RadScore], values: Values) -> dict[str, Floats]:
    """The values, and each rad-score whose features are among them."""
    computed = {
        score.name: score.score(np.column_stack([values[feature] for feature in score.features]))
        for score in scores
        if all(feature in values for feature in score.features)
    }
    return {**values, **computed}
