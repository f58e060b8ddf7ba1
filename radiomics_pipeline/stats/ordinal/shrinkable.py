"""Proportional odds, as shrinkage takes a likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from radiomics_pipeline.stats.ordinal.cumulative import CumulativeLogits
from radiomics_pipeline.stats.ordinal.proportional_odds import null_thresholds, renumbered
from radiomics_pipeline.stats.regression.shrinkable import Likelihood


@dataclass(frozen=True)
class OrdinalLikelihood(Likelihood):
    """Each level that occurs, but the lowest, has an intercept."""

    level: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        """Return the likelihood of these rows alone."""
        return type(self)(self.level[rows])

    def null_intercepts(self) -> np.ndarray:
        """Return the log-odds of each level or more."""
        return null_thresholds(np.bincount(self._places))

    def loss(self, design: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> float:
        """Return minus the log-likelihood, which is infinite unless the intercepts fall."""
        count = self._places.max()
        score = offset + design[:, count:] @ beta[count:]
        return -CumulativeLogits.of(self._places, design[:, :0], offset=score).log_likelihood(beta[:count])

    def derivatives(self, design: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of the log-likelihood, and the information."""
        model = CumulativeLogits.of(self._places, design[:, self._places.max() :], offset=offset)
        gradients, information = model.derivatives(beta)
        return gradients.sum(axis=0), information

    @cached_property
    def _places(self) -> np.ndarray:
        return renumbered(self.level)
