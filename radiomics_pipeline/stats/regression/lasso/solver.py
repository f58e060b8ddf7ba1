"""The LASSO at one lambda, by proximal Newton steps on a working set of columns.

`z` is (columns, rows), so that each standardised column is contiguous. The loops are written out because NumPy
expressions take numba many times longer to compile.
"""

import math
from collections.abc import Callable

import numpy as np

from radiomics_pipeline.runtime.compiler import compiler
from radiomics_pipeline.stats.regression.lasso.inner_product import dot

# Without fastmath: with it, a kernel that another calls gives other last digits in the run that compiles it.
kernel = compiler(nogil=True)

MAX_NEWTON_STEPS = 200
MAX_SWEEPS = 5000
MAX_HALVINGS = 40
# Keeps the quadratic model curved where a risk has reached 0 or 1. It shapes the steps, not the solution.
LEAST_WEIGHT = 1e-9
# Logarithms are slow, so their arguments are multiplied together until the product reaches this.
LARGEST_PRODUCT = 1e100
# The sweeps that one Anderson extrapolation combines.
MEMORY = 6


@kernel
def add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    """Add a multiple of `source` to `target`."""
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def _copy(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def _l1(beta: np.ndarray) -> float:
    total = 0.0
    for j in range(len(beta)):
        total += abs(beta[j])
    return total


@kernel
def _sweep(
    a: np.ndarray, norms: np.ndarray, residual: np.ndarray, beta: np.ndarray, penalty: float, active_only: bool
) -> float:
    """One pass of coordinate descent on |residual|^2 / 2 + penalty |beta|. Returns the largest gradient removed."""
    largest = 0.0
    for j in range(len(beta)):
        if active_only and beta[j] == 0.0:
            continue
        pull = dot(a[j], residual) + norms[j] * beta[j]
        change = math.copysign(max(abs(pull) - penalty, 0.0), pull) / norms[j] - beta[j]
        if change != 0.0:
            beta[j] += change
            add(residual, -change, a[j])
            largest = max(largest, abs(change) * norms[j])
    return largest


@kernel
def _anderson_weights(betas: np.ndarray) -> np.ndarray:
    """The mixture of the last sweeps whose steps cancel best, by Gauss-Jordan elimination."""
    system = np.empty((MEMORY, MEMORY + 1))
    for s in range(MEMORY):
        for t in range(s + 1):
            total = 0.0
            for j in range(betas.shape[1]):
                total += (betas[s + 1, j] - betas[s, j]) * (betas[t + 1, j] - betas[t, j])
            system[s, t] = system[t, s] = total
        system[s, s] *= 1 + 1e-10
        system[s, MEMORY] = 1.0
    for s in range(MEMORY):
        for t in range(MEMORY):
            if t != s:
                add(system[t], -system[t, s] / system[s, s], system[s])
    weights = np.empty(MEMORY)
    total = 0.0
    for s in range(MEMORY):
        weights[s] = system[s, MEMORY] / system[s, s]
        total += weights[s]
    for s in range(MEMORY):
        weights[s] /= total
    return weights


@kernel
def _extrapolate(a: np.ndarray, betas: np.ndarray, residual: np.ndarray, beta: np.ndarray, penalty: float) -> None:
    """Jump to where the sweeps are heading, if that is lower. Correlated columns make them crawl."""
    weights = _anderson_weights(betas)
    trial, trial_residual = np.empty(len(beta)), np.empty(len(residual))
    _copy(trial_residual, residual)
    for j in range(len(beta)):
        value = 0.0
        for s in range(MEMORY):
            value += weights[s] * betas[s + 1, j]
        trial[j] = value if value * beta[j] > 0.0 else 0.0
        if trial[j] != beta[j]:
            add(trial_residual, beta[j] - trial[j], a[j])
    if dot(trial_residual, trial_residual) - dot(residual, residual) < 2 * penalty * (_l1(beta) - _l1(trial)):
        _copy(beta, trial)
        _copy(residual, trial_residual)


@kernel
def least_squares_lasso(
    a: np.ndarray, residual: np.ndarray, beta: np.ndarray, penalty: float, tolerance: float
) -> None:
    """Move `beta` to the minimum of |residual|^2 / 2 + penalty |beta|. A rise in beta[j] takes a[j] off `residual`."""
    norms = np.empty(len(beta))
    for j in range(len(beta)):
        norms[j] = dot(a[j], a[j])
    betas = np.empty((MEMORY + 1, len(beta)))
    for sweep in range(MAX_SWEEPS):
        slot = sweep % (MEMORY + 1)
        settled = _sweep(a, norms, residual, beta, penalty, slot > 0) < tolerance
        if settled:
            return
        _copy(betas[slot], beta)
        if slot == MEMORY:
            _extrapolate(a, betas, residual, beta, penalty)


@kernel
def fill_scores(scores: np.ndarray, z: np.ndarray, columns: np.ndarray, beta: np.ndarray, intercept: float) -> None:
    """Write each row's linear predictor into `scores`."""
    for i in range(len(scores)):
        scores[i] = intercept
    for j in range(len(columns)):
        if beta[j] != 0.0:
            add(scores, beta[j], z[columns[j]])


@kernel
def _violation(z: np.ndarray, columns: np.ndarray, error: np.ndarray, beta: np.ndarray, penalty: float) -> float:
    """How far the conditions for a minimum are from holding."""
    worst = 0.0
    for j in range(len(columns)):
        pull = dot(z[columns[j]], error)
        worst = max(worst, abs(pull) - penalty if beta[j] == 0.0 else abs(pull - math.copysign(penalty, beta[j])))
    return worst


@kernel
def start_ahead(pull: np.ndarray, bar: float, beta: np.ndarray, earlier: np.ndarray, working: np.ndarray) -> None:
    """Prepare the next lambda. `working` marks the columns that are in the model, or are pulled as hard as `bar`.

    The path is smooth between the points where a column enters or leaves, so `beta` moves on as it came from `earlier`,
    which takes its place.
    """
    for j in range(len(beta)):
        working[j] = beta[j] != 0.0 or pull[j] >= bar
        ahead = 2 * beta[j] - earlier[j]
        earlier[j] = beta[j]
        beta[j] = ahead if ahead * beta[j] > 0 else 0.0


@kernel
def admit_missed(z: np.ndarray, error: np.ndarray, bar: float, pull: np.ndarray, working: np.ndarray) -> bool:
    """Update each column's `pull`, add to `working` those pulled harder than `bar`, and return whether any was new."""
    missed = False
    for j in range(len(pull)):
        pull[j] = abs(dot(z[j], error)) / len(error)
        if pull[j] > bar and not working[j]:
            working[j] = missed = True
    return missed


# Numba cannot keep a kernel on disk that is handed other kernels, so this one is pasted into each family's own.
@compiler(inline="always")
def minimise(
    evaluate: Callable[..., tuple[float, float]],
    newton_target: Callable[..., None],
    outcome: object,
    z: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    intercepts: np.ndarray,
    error: np.ndarray,
    penalty: float,
    tolerance: float,
) -> None:
    """Minimise negative log-likelihood + penalty |beta| over `columns`, starting from `beta` and `intercepts`.

    Updates those two (`beta` has one value for each of `columns`) and `error`. The family's `evaluate` fills `error`,
    and returns the negative log-likelihood and its steepest slope in an intercept. Its `newton_target` moves `beta` to
    the minimum of the quadratic model at the point last evaluated, and fills in the intercepts' shifts.
    """
    loss, slope = evaluate(outcome, z, columns, beta, intercepts, error)
    objective = loss + penalty * _l1(beta)
    trial, shifts, shifted = np.empty(len(beta)), np.empty(len(intercepts)), np.empty(len(intercepts))
    for _ in range(MAX_NEWTON_STEPS):
        violation = max(slope, _violation(z, columns, error, beta, penalty))
        if violation < tolerance:
            break
        _copy(trial, beta)
        newton_target(outcome, z, columns, trial, shifts, error, penalty, max(0.3 * tolerance, 0.01 * violation))
        for _ in range(MAX_HALVINGS):
            for k in range(len(shifts)):
                shifted[k] = intercepts[k] + shifts[k]
            loss, slope = evaluate(outcome, z, columns, trial, shifted, error)
            reached = loss + penalty * _l1(trial)
            if reached <= objective * (1 + 1e-12):
                break
            for k in range(len(shifts)):
                shifts[k] /= 2
            for j in range(len(beta)):
                trial[j] = (trial[j] + beta[j]) / 2
        _copy(beta, trial)
        add(intercepts, 1.0, shifts)
        objective = reached
