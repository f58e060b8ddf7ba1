"""The rad-score: a weighted sum of standardised features."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.record import Array, Floats, Record

RAD_SCORE = "rad_score"
DENSE_SCORE = "dense_score"


class LinearTerms(Record):
    """The sum of weight x (feature - mean) / SD, in which no feature counts for more than `limit` SDs either way."""

    features: tuple[str, ...]
    means: Array
    deviations: Array
    weights: Array
    limit: PositiveFloat

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        arrays = (self.means, self.deviations, self.weights)
        if any(array.shape != (len(self.features),) for array in arrays) or (self.deviations <= 0).any():
            raise ValueError("linear terms need a mean, a positive SD and a weight for each feature")
        return self

    def total(self, names: Sequence[str], x: Floats) -> Floats:
        """Return each patient's sum. `x` has no gaps, and a column for each of `names`, which include the features."""
        own = x[:, [names.index(feature) for feature in self.features]]
        return ((own - self.means) / self.deviations).clip(-self.limit, self.limit) @ self.weights


class RadScore(Record):
    """The sum of weight x (feature - mean) / SD: log-odds, centred on the training patients.

    With `knots`, a feature's place among them stands in for its value, and `means` and `deviations` are of the places.
    """

    name: str = RAD_SCORE
    features: tuple[str, ...]
    fills: Array
    means: Array
    deviations: Array
    weights: Array
    knots: tuple[Array, ...] = ()  # rising quantiles, each with a value for every feature
    linear: LinearTerms | None = None  # what a dense score adds from the values of a few of its features

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        arrays = (self.fills, self.means, self.deviations, self.weights)
        if any(array.shape != (len(self.features),) for array in arrays) or (self.deviations <= 0).any():
            raise ValueError("the rad-score needs a fill, a mean, a positive SD and a weight for each feature")
        misshapen = len(self.knots) == 1 or any(knot.shape != (len(self.features),) for knot in self.knots)
        if misshapen or any((high < low).any() for low, high in pairwise(self.knots)):
            raise ValueError("a score on ranks needs two or more knots for each feature, in rising order")
        if self.linear and not set(self.linear.features) <= set(self.features):
            raise ValueError("a linear term names a feature that its score lacks")
        return self

    def score(self, features: Floats) -> Floats:
        """Return each patient's score. `features` has shape [patients, len(self.features)]."""
        filled = np.where(np.isnan(features), self.fills, features)
        placed = places(filled, self.knots) if self.knots else filled
        total = ((placed - self.means) / self.deviations) @ self.weights
        return total + self.linear.total(self.features, filled) if self.linear else total

    def lacks(self, values: Values) -> np.ndarray:
        """Mark the patients with too many gaps to score: in every feature or, for a dense score, in over half."""
        gaps = np.isnan([values[feature] for feature in self.features]).mean(axis=0)
        return np.asarray(gaps > 0.5 if self.knots else gaps == 1)


def places(features: Floats, knots: Iterable[Floats]) -> Floats:
    """Approximate ranks: 0 up to a feature's first knot, rising evenly by 1 to each next distinct knot, then level."""
    total = np.zeros(features.shape)
    for low, high in pairwise(knots):
        total += (features.clip(low, high) - low) / np.where(high > low, high - low, 1)
    return total


def with_scores(scores: Iterable[RadScore], values: Values) -> dict[str, Floats]:
    """Return the values, and each rad-score whose features are among them."""
    computed = {
        score.name: score.score(np.column_stack([values[feature] for feature in score.features]))
        for score in scores
        if all(feature in values for feature in score.features)
    }
    return {**values, **computed}
