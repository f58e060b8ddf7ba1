"""Climbing the logistic likelihood, plain or with Firth's penalty. A `design` includes its column of ones."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.special import expit, log_expit

MAX_STEPS = 300
MAX_HALVINGS = 50
# The change in log-odds at which a fit has converged.
TOLERANCE = 1e-9
# Steps after which a fit that has shown neither overlap nor separation is handed to a linear programme.
TRIAL_STEPS = 12
# Keeps the information matrix invertible where risks have reached 0 or 1.
LEAST_WEIGHT = 1e-100


def log_likelihood(design: np.ndarray, y: np.ndarray, beta: np.ndarray, *, firth: bool = False) -> float:
    """The log-likelihood at the coefficients `beta`, with Firth's penalty if that is asked for."""
    eta = design @ beta
    value = log_expit((2 * y - 1) * eta).sum()
    if firth:
        with np.errstate(divide="ignore"):
            value += np.log(np.abs(np.diag(_root(design, _weights(eta))))).sum()
    return float(value)


def covariance(design: np.ndarray, beta: np.ndarray, *, firth: bool) -> np.ndarray:
    """The inverse information. Firth's penalty counts, as in logistf, as extra rows weighted by their leverage."""
    weights = _weights(design @ beta)
    if firth:
        weights = weights * (1 + (_basis(design, weights) ** 2).sum(axis=1))
    inverse = np.linalg.inv(_root(design, weights))
    return inverse @ inverse.T


def maximise(design: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """The maximum likelihood coefficients, or None if separation puts them at infinity."""
    beta = np.zeros(design.shape[1])
    steps = _climb(design, y, beta, np.ones(len(beta), dtype=bool), firth=False)
    for beta, change in islice(steps, TRIAL_STEPS):
        if ((2 * y - 1) * (design @ beta) > 1e-6).all():
            return None
        # A Newton step that moves no log-odds by 1 yields positive row weights under which the classes' sums are
        # equal, which proves that they overlap (Stiemke's lemma).
        if np.abs(change).max() < 0.5:
            break
    else:
        if separable(design, y):
            return None
    return _last(steps, beta)


def maximise_firth(design: np.ndarray, y: np.ndarray, start: np.ndarray, *, hold: int | None = None) -> np.ndarray:
    """The coefficients of greatest penalised likelihood, with coefficient `hold` kept at its start."""
    return _last(_climb(design, y, start, np.arange(len(start)) != hold, firth=True), start)


def _last(steps: Iterator[tuple[np.ndarray, np.ndarray]], beta: np.ndarray) -> np.ndarray:
    return [beta, *(reached for reached, _ in steps)][-1]


def _climb(
    design: np.ndarray, y: np.ndarray, beta: np.ndarray, free: np.ndarray, *, firth: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The coefficients after each Newton step, and the change in log-odds that the undamped step asked for."""
    height = log_likelihood(design, y, beta, firth=firth)
    for _ in range(MAX_STEPS):
        eta = design @ beta
        step = np.zeros(len(beta))
        step[free] = _firth_step(design, y, eta, free) if firth else _plain_step(design[:, free], y, eta)
        change = design @ step
        relative = (np.abs(change) / (1 + np.abs(eta))).max()
        if firth and relative > 5:
            step *= 5 / relative
        for _ in range(MAX_HALVINGS):
            reached = log_likelihood(design, y, beta + step, firth=firth)
            if reached >= height - 1e-12 * (1 + abs(height)):
                break
            step /= 2
        else:
            return
        beta, height = beta + step, reached
        yield beta, change
        if relative < TOLERANCE:
            return


def _weights(eta: np.ndarray) -> np.ndarray:
    return np.maximum(expit(eta) * expit(-eta), LEAST_WEIGHT)


def _errors(y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    """Outcome minus risk, without the cancellation of 1 - risk."""
    sign = 2 * y - 1
    return sign * expit(-sign * eta)


def _root(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """R such that R'R is the information. Forming the information itself would square its condition number."""
    return np.asarray(np.linalg.qr(np.sqrt(weights)[:, None] * design, mode="r"))


def _basis(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.linalg.qr(np.sqrt(weights)[:, None] * design)[0]


def _plain_step(design: np.ndarray, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    inverse = np.linalg.inv(_root(design, _weights(eta)))
    return inverse @ (inverse.T @ (_errors(y, eta) @ design))


def _firth_step(design: np.ndarray, y: np.ndarray, eta: np.ndarray, free: np.ndarray) -> np.ndarray:
    weights, skew = _weights(eta), 1 - 2 * expit(eta)
    basis = _basis(design, weights)
    leverage = (basis**2).sum(axis=1)
    # In these coordinates the information of the augmented rows is the identity.
    inverse = np.linalg.pinv(_root(design[:, free], weights * (1 + leverage)), rcond=1e-15)
    x = design[:, free] @ inverse
    score = (_errors(y, eta) + leverage * skew / 2) @ x
    slopes = np.array([((basis.T * (skew * column)) @ basis).ravel() for column in x.T])
    curvature = (x.T * (weights - leverage * (1 - 6 * weights) / 2)) @ x + slopes @ slopes.T / 2
    # The penalised likelihood is not concave everywhere; the absolute curvature still leads uphill.
    values, vectors = np.linalg.eigh(curvature)
    return inverse @ (vectors @ (score @ vectors / np.maximum(np.abs(values), 1e-3)))


def separable(design: np.ndarray, y: np.ndarray) -> bool:
    """Whether some direction puts no row on the wrong side, and some row on the right one (Konis, 2007)."""
    from scipy.optimize import linprog

    rows = design * ((2 * y - 1) / np.abs(design).max(axis=1))[:, None]
    best = linprog(
        -rows.sum(axis=0),
        A_ub=-rows,
        b_ub=np.zeros(len(y)),
        bounds=(-1, 1),
        options={"primal_feasibility_tolerance": 1e-10},
    )
    return not best.success or -best.fun > 1e-7
