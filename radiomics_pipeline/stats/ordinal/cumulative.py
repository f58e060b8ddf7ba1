"""The likelihood of cumulative logits, and its maximum.

A row's probability is that of reaching its own level, less that of reaching the next. Its logarithm is the sum of two
logistic terms and one of the gap between the two log-odds, none of which loses digits far out in the tails.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, log_expit

MOST_STEPS, MOST_HALVINGS = 60, 40
# A fit has converged when a step moves no log-odds by more than this. Under separation, each moves some by about 1.
TOLERANCE = 1e-7
_ROUNDING = 1e-12


@dataclass(frozen=True)
class CumulativeLogits:
    """Each row's log-odds of reaching its own level and the next, as linear functions of the parameters."""

    own: np.ndarray  # [rows, parameters]
    following: np.ndarray
    own_offset: np.ndarray  # [rows]; infinite at the lowest level, which everyone reaches
    following_offset: np.ndarray  # minus infinity at the highest
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        level: np.ndarray,
        common: np.ndarray,
        *,
        separate: np.ndarray | None = None,
        offset: np.ndarray | float = 0.0,
        weights: np.ndarray | None = None,
    ) -> Self:
        """Order the parameters as the thresholds, each threshold's own for each `separate` column, then the `common`.

        Every level up to the highest must occur.
        """
        top = level.max()
        varying = [np.ones(len(level)), *(() if separate is None else separate.T)]
        own, following = (
            np.column_stack([*(np.eye(top + 1, top, shift)[level] * column[:, None] for column in varying), common])
            for shift in (-1, 0)
        )
        offsets = np.where(level == 0, np.inf, offset), np.where(level == top, -np.inf, offset)
        return cls(own, following, *offsets, np.ones(len(level)) if weights is None else weights)

    def log_likelihood(self, parameters: np.ndarray) -> float:
        """Return minus infinity if any row's probability is not positive."""
        own, following = self._log_odds(parameters)
        if not (own > following).all():
            return -np.inf
        return float(self.weights @ (log_expit(own) + log_expit(-following) + np.log(-np.expm1(following - own))))

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's gradient, as [rows, parameters], and the observed information."""
        own, following = self._log_odds(parameters)
        missed, passed = expit(-own), expit(following)
        with np.errstate(over="ignore"):
            push = 1 / np.expm1(own - following)
        gradients = self.own * (missed + push)[:, None] - self.following * (passed + push)[:, None]
        curvatures = missed * expit(own), passed * expit(-following), push * (1 + push)
        designs = self.own, self.following, self.own - self.following
        parts = [(x.T * (self.weights * curvature)) @ x for x, curvature in zip(designs, curvatures, strict=True)]
        return gradients * self.weights[:, None], np.sum(parts, axis=0)

    def maximise(self, start: np.ndarray, precisions: np.ndarray | float = 0.0) -> tuple[np.ndarray, bool]:
        """Climb by Newton's method under normal priors about 0. Return the end, and whether it is a finite maximum."""

        def height(trial: np.ndarray) -> float:
            return self.log_likelihood(trial) - float(np.sum(precisions * trial**2)) / 2

        parameters, reached = start, height(start)
        for _ in range(MOST_STEPS):
            gradients, information = self.derivatives(parameters)
            information[np.diag_indices(len(start))] += precisions
            try:
                step = np.linalg.solve(information, gradients.sum(axis=0) - precisions * parameters)
            except np.linalg.LinAlgError:
                break
            if np.abs(self.own @ step).max(initial=0) < TOLERANCE:
                return parameters + step, True
            for _ in range(MOST_HALVINGS):
                if (higher := height(parameters + step)) >= reached - _ROUNDING * abs(reached):
                    break
                step /= 2
            else:
                break
            parameters, reached = parameters + step, higher
        return parameters, False

    def _log_odds(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.own @ parameters + self.own_offset, self.following @ parameters + self.following_offset
