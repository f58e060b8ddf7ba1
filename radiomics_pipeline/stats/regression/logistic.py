"""Logistic regression, with Firth's correction when the classes are separated."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from radiomics_pipeline.stats.columns import binary, constant_columns, finite
from radiomics_pipeline.stats.estimate import Z95
from radiomics_pipeline.stats.regression.likelihood import covariance, log_likelihood, maximise, maximise_firth

# A column is aliased when the earlier ones leave less than this share of its length unexplained. R's lm has the same.
ALIAS_TOLERANCE = 1e-7
MAX_PROFILE_STEPS = 60


@dataclass(frozen=True)
class LogisticFit:
    """`covariance` has the intercept first. `log_likelihood` never includes Firth's penalty."""

    intercept: float
    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    firth: bool


class OddsRatios(NamedTuple):
    """For one unit of each column, with 95% limits."""

    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p: np.ndarray


def aliased_columns(x: np.ndarray) -> np.ndarray:
    """Which columns are constant, or a combination of earlier columns and the intercept."""
    x = finite(x)
    aliased = constant_columns(x)
    centred = x - x.mean(axis=0)
    directions, count = np.empty((1 + min(x.shape), len(x))), 1
    directions[0] = len(x) ** -0.5
    for column in np.flatnonzero(~aliased):
        basis, rest = directions[:count], centred[:, column] / np.linalg.norm(centred[:, column])
        for _ in range(2):  # The second pass removes what rounding left of the first.
            rest = rest - (basis @ rest) @ basis
        length = np.linalg.norm(rest)
        if length < ALIAS_TOLERANCE:
            aliased[column] = True
        else:
            directions[count], count = rest / length, count + 1
    return aliased


def fit_logistic(x: np.ndarray, y: np.ndarray) -> LogisticFit:
    """Maximum likelihood, or Firth's penalised likelihood under complete or quasi-complete separation.

    `x` may have no columns, but no aliased ones.
    """
    x, y = finite(x), binary(y)
    if (aliased := aliased_columns(x)).any():
        raise ValueError(f"Columns {np.flatnonzero(aliased).tolist()} are aliased. Drop them before fitting.")
    design, unscale = scaled_design(x)
    beta = maximise(design, y)
    firth = beta is None
    if beta is None:
        beta = maximise_firth(design, y, np.zeros(design.shape[1]))
    original = unscale @ beta
    return LogisticFit(
        intercept=float(original[0]),
        coefficients=original[1:],
        covariance=unscale @ covariance(design, beta, firth=firth) @ unscale.T,
        log_likelihood=log_likelihood(design, y, beta),
        firth=firth,
    )


def wald_limits(coefficients: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The coefficients' lower and upper 95% limits, and their two-sided p."""
    return coefficients - Z95 * errors, coefficients + Z95 * errors, 2 * ndtr(-np.abs(coefficients) / errors)


def odds_ratios(fit: LogisticFit, x: np.ndarray, y: np.ndarray) -> OddsRatios:
    """Wald's limits and p; under Firth's correction, those of the profile penalised likelihood."""
    errors = np.sqrt(np.diag(fit.covariance))[1:]
    lower, upper, p = wald_limits(fit.coefficients, errors)
    if fit.firth:
        design, unscale = scaled_design(finite(x))
        beta = np.linalg.solve(unscale, np.r_[fit.intercept, fit.coefficients])
        for column, unit in enumerate(np.diag(unscale)[1:]):
            profile = _Profile(design, binary(y), beta, column + 1)
            lower[column], upper[column] = (unit * profile.limit(side * errors[column] / unit) for side in (-1, 1))
            p[column] = chdtrc(1, max(profile.deviance(0), 0))
    with np.errstate(over="ignore"):
        return OddsRatios(np.exp(fit.coefficients), np.exp(lower), np.exp(upper), p)


def scaled_design(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ones and the rescaled columns, and the matrix that takes their coefficients back to the input's scale.

    Medians set the scale, since one wild value would squeeze all the others of a standardised column together.
    """
    centre = np.sort(x, axis=0)[len(x) // 2]
    centred = x - centre
    distances = np.sort(np.abs(centred), axis=0)
    scale = distances[(len(x) + (distances == 0).sum(axis=0)) // 2, np.arange(x.shape[1])]
    unscale = np.diag(np.r_[1, 1 / scale])
    unscale[0, 1:] = -centre / scale
    return np.column_stack([np.ones(len(x)), centred / scale]), unscale


class _Profile:
    """The penalised likelihood as a function of one coefficient, with the others at their best."""

    def __init__(self, design: np.ndarray, y: np.ndarray, beta: np.ndarray, index: int) -> None:
        self.design, self.y, self.beta, self.index = design, y, beta, index
        self.top = log_likelihood(design, y, beta, firth=True)
        self.visited = [beta]

    def deviance(self, value: float) -> float:
        """Twice the drop from the top."""
        # There can be several ridges, so climb from the nearest point known, and from it rescaled (or from zero).
        nearest = min(self.visited, key=lambda beta: abs(beta[self.index] - value))
        held = np.arange(len(self.beta)) == self.index
        starts = [np.where(held, value, nearest), np.where(held, value, 0.0)]
        if nearest[self.index] * value > 0:
            starts[1] = nearest * value / nearest[self.index]
        ends = [maximise_firth(self.design, self.y, start, hold=self.index) for start in starts]
        heights = [log_likelihood(self.design, self.y, end, firth=True) for end in ends]
        self.visited.append(ends[np.argmax(heights)])
        return 2 * (self.top - max(heights))

    def limit(self, stride: float) -> float:
        """The 95% limit on the side of the estimate that `stride` points to."""
        from scipy.optimize import brentq

        inner = self.beta[self.index]
        excess = cache(lambda value: self.deviance(value) - Z95**2)
        for _ in range(MAX_PROFILE_STEPS):
            if excess(inner + stride) > 0:
                return brentq(excess, inner, inner + stride, xtol=1e-9 * abs(stride))
            inner, stride = inner + stride, 1.5 * stride
        return np.copysign(np.inf, stride)
