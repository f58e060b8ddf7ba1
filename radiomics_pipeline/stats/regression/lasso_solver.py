"""The binomial LASSO at one lambda, by proximal Newton steps on a working set of columns.

`z` is (columns, rows), so that each standardised column is contiguous. The loops are written out because NumPy
expressions take numba many times longer to compile.
"""

import math

import numpy as np

from radiomics_pipeline.runtime.compiler import compiler

# Sums may be reordered, which vectorises them; infinities and NaN keep their meaning.
kernel = compiler(nogil=True, fastmath={"reassoc", "contract"})

MAX_NEWTON_STEPS = 200
MAX_SWEEPS = 5000
MAX_HALVINGS = 40
# Keeps the quadratic model curved where a risk has reached 0 or 1. It shapes the steps, not the solution.
LEAST_WEIGHT = 1e-9
# The sweeps that one Anderson extrapolation combines.
MEMORY = 6


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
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
        pull = _dot(a[j], residual) + norms[j] * beta[j]
        change = math.copysign(max(abs(pull) - penalty, 0.0), pull) / norms[j] - beta[j]
        if change != 0.0:
            beta[j] += change
            _add(residual, -change, a[j])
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
                _add(system[t], -system[t, s] / system[s, s], system[s])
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
            _add(trial_residual, beta[j] - trial[j], a[j])
    if _dot(trial_residual, trial_residual) - _dot(residual, residual) < 2 * penalty * (_l1(beta) - _l1(trial)):
        _copy(beta, trial)
        _copy(residual, trial_residual)


@kernel
def _least_squares_lasso(
    a: np.ndarray, residual: np.ndarray, beta: np.ndarray, penalty: float, tolerance: float
) -> None:
    norms = np.empty(len(beta))
    for j in range(len(beta)):
        norms[j] = _dot(a[j], a[j])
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
def _evaluate(
    z: np.ndarray, y: np.ndarray, columns: np.ndarray, beta: np.ndarray, intercept: float, error: np.ndarray
) -> float:
    """The negative log-likelihood. `error` receives outcome minus risk."""
    for i in range(len(y)):
        error[i] = intercept
    for j in range(len(columns)):
        if beta[j] != 0.0:
            _add(error, beta[j], z[columns[j]])
    loss = 0.0
    for i in range(len(y)):
        sign = 2 * y[i] - 1
        margin = sign * error[i]
        odds = math.exp(-abs(margin))
        loss += math.log(1 + odds) + max(-margin, 0.0)
        error[i] = sign * (odds if margin > 0 else 1.0) / (1 + odds)
    return loss


@kernel
def _newton_target(
    z: np.ndarray, columns: np.ndarray, error: np.ndarray, beta: np.ndarray, penalty: float, tolerance: float
) -> float:
    """Move `beta` to the minimum of the quadratic model, and return the intercept's change."""
    n = len(error)
    weight, root, residual = np.empty(n), np.empty(n), np.empty(n)
    total_error = 0.0
    for i in range(n):
        weight[i] = max(abs(error[i]) * (1 - abs(error[i])), LEAST_WEIGHT)
        root[i] = math.sqrt(weight[i])
        residual[i] = error[i] / root[i]
        total_error += error[i]
    total_weight = _dot(root, root)
    # Columns centred on their weighted means leave the intercept out of the descent.
    a, means = np.empty((len(columns), n)), np.empty(len(columns))
    for j in range(len(columns)):
        column = z[columns[j]]
        mean = means[j] = _dot(weight, column) / total_weight
        for i in range(n):
            a[j, i] = root[i] * (column[i] - mean)
    before = _dot(means, beta)
    _least_squares_lasso(a, residual, beta, penalty, tolerance)
    return total_error / total_weight + before - _dot(means, beta)


@kernel
def _violation(z: np.ndarray, columns: np.ndarray, error: np.ndarray, beta: np.ndarray, penalty: float) -> float:
    """How far the conditions for a minimum are from holding."""
    total = 0.0
    for i in range(len(error)):
        total += error[i]
    worst = abs(total)
    for j in range(len(columns)):
        pull = _dot(z[columns[j]], error)
        worst = max(worst, abs(pull) - penalty if beta[j] == 0.0 else abs(pull - math.copysign(penalty, beta[j])))
    return worst


@kernel
def minimise(
    z: np.ndarray,
    y: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    intercept: float,
    error: np.ndarray,
    penalty: float,
    tolerance: float,
) -> float:
    """Minimise negative log-likelihood + penalty |beta| over `columns`, starting from `beta` and `intercept`.

    Updates `beta` (one value for each of `columns`) and `error` (outcome minus risk), and returns the intercept.
    """
    objective = _evaluate(z, y, columns, beta, intercept, error) + penalty * _l1(beta)
    trial = np.empty(len(beta))
    for _ in range(MAX_NEWTON_STEPS):
        violation = _violation(z, columns, error, beta, penalty)
        if violation < tolerance:
            break
        _copy(trial, beta)
        shift = _newton_target(z, columns, error, trial, penalty, max(0.3 * tolerance, 0.01 * violation))
        for _ in range(MAX_HALVINGS):
            reached = _evaluate(z, y, columns, trial, intercept + shift, error) + penalty * _l1(trial)
            if reached <= objective * (1 + 1e-12):
                break
            shift /= 2
            for j in range(len(beta)):
                trial[j] = (trial[j] + beta[j]) / 2
        _copy(beta, trial)
        intercept += shift
        objective = reached
    return intercept
