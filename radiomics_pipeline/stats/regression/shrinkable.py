"""What shrinkage needs of a likelihood, and the logistic one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit


class Likelihood(ABC):
    """The likelihood of some rows' outcomes, which is concave in `beta`: the intercepts, then the coefficients.

    A `design` starts with a column of ones for each intercept. `offset` is added to each row's score.
    """

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """Return the likelihood of these rows alone."""

    @abstractmethod
    def null_intercepts(self) -> np.ndarray:
        """Return the intercepts of the model without predictors. There may be one, several or none."""

    @abstractmethod
    def loss(self, design: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> float:
        """Return minus the log-likelihood, which is infinite where `beta` is not allowed."""

    @abstractmethod
    def derivatives(self, design: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of the log-likelihood, and the information."""

    def design(self, x: np.ndarray) -> np.ndarray:
        """Return the columns, after those of the intercepts."""
        return np.column_stack([np.ones((len(x), len(self.null_intercepts()))), x])

    def saved_intercept(self, score: np.ndarray, fitted: np.ndarray | None = None) -> float:
        """Return what a saved model adds to this score. `fitted` holds the intercepts, if they were fitted with it.

        Where the link holds the baseline, this only centres the score.
        """
        return -float(score.mean())


@dataclass(frozen=True)
class LogisticLikelihood(Likelihood):
    """`y` is 1 for the event, and 0 for its absence."""

    y: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        """Return the likelihood of these rows alone."""
        return type(self)(self.y[rows])

    def null_intercepts(self) -> np.ndarray:
        """Return the log-odds of the prevalence."""
        return np.array([logit(self.y.mean())])

    def loss(self, design: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> float:
        """Return the summed log loss."""
        log_odds = offset + design @ beta
        return float(np.sum(np.logaddexp(0, log_odds) - self.y * log_odds))

    def derivatives(self, design: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of the log-likelihood, and the information."""
        risk = expit(offset + design @ beta)
        weighted = design * np.sqrt(risk * (1 - risk))[:, None]
        return design.T @ (self.y - risk), weighted.T @ weighted

    def saved_intercept(self, score: np.ndarray, fitted: np.ndarray | None = None) -> float:
        """Return the intercept at which the mean risk is the prevalence."""
        from scipy.optimize import brentq

        if fitted is not None:
            return float(fitted[0])
        prevalence = self.y.mean()
        base, reach = logit(prevalence), np.abs(score).max() + 1
        return brentq(lambda trial: expit(trial + score).mean() - prevalence, base - reach, base + reach)
