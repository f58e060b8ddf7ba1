"""Training a Kolmogorov-Arnold network. Its batches are so small that NumPy's calls would take most of the time.

All its parameters lie in one vector: the inner weights [inputs x functions, hidden], the inner biases, the outer
weights [hidden, functions] and the outer bias. The functions are those of `edge_basis`: a SiLU, then the B-splines.
"""

import math

import numpy as np

from radiomics_pipeline.predictor.parts.networks import GRID_REACH
from radiomics_pipeline.runtime.compiler import compiler

kernel = compiler(nogil=True)

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-8


@kernel
def _fill_basis(x: float, spacing: float, values: np.ndarray, slopes: np.ndarray) -> None:
    """The `edge_basis` of one value, and its derivatives."""
    gate = 1 / (1 + math.exp(-x))
    values[0], slopes[0] = x * gate, gate * (1 + x * (1 - gate))
    place = (x + GRID_REACH) / spacing + 1
    for spline in range(len(values) - 1):
        distance = abs(place - spline)
        outer, inner = max(2 - distance, 0.0), max(1 - distance, 0.0)
        values[1 + spline] = (outer * outer * outer - 4 * inner * inner * inner) / 6
        slopes[1 + spline] = math.copysign(0.5, place - spline) * (4 * inner * inner - outer * outer) / spacing


@kernel
def gradient(parameters: np.ndarray, basis: np.ndarray, y: np.ndarray, hidden: int, spacing: float) -> np.ndarray:
    """Of the mean log loss, laid out as `parameters` is. `basis` is the inputs', as [rows, inputs x functions]."""
    biases = basis.shape[1] * hidden
    outer = biases + hidden
    functions = (len(parameters) - 1 - outer) // hidden
    found, values, slopes = np.zeros(len(parameters)), np.empty((hidden, functions)), np.empty((hidden, functions))
    sums = np.dot(basis, parameters[:biases].reshape(-1, hidden))
    errors = np.zeros((len(y), hidden))
    for row in range(len(y)):
        log_odds = parameters[-1]
        for node in range(hidden):
            _fill_basis(sums[row, node] + parameters[biases + node], spacing, values[node], slopes[node])
            for k in range(functions):
                log_odds += parameters[outer + node * functions + k] * values[node, k]
        error = (1 / (1 + math.exp(-log_odds)) - y[row]) / len(y)
        found[-1] += error
        for node in range(hidden):
            for k in range(functions):
                found[outer + node * functions + k] += error * values[node, k]
                errors[row, node] += error * parameters[outer + node * functions + k] * slopes[node, k]
            found[biases + node] += errors[row, node]
    np.dot(basis.T, errors, found[:biases].reshape(-1, hidden))
    return found


@kernel
def adamw_step(
    parameters: np.ndarray, slopes: np.ndarray, moments: np.ndarray, step: int, rate: float, weight_decay: float
) -> None:
    """Move `parameters`. `moments` holds the running means of the slopes and of their squares; steps count from 1."""
    means, squares = moments[0], moments[1]
    mean_bias, square_bias = 1 - _MOMENTUM ** float(step), 1 - _SQUARES_MOMENTUM ** float(step)
    for at in range(len(parameters)):
        means[at] += (1 - _MOMENTUM) * (slopes[at] - means[at])
        squares[at] += (1 - _SQUARES_MOMENTUM) * (slopes[at] * slopes[at] - squares[at])
        spread = math.sqrt(squares[at] / square_bias) + _EPSILON
        parameters[at] -= rate * (means[at] / mean_bias / spread + weight_decay * parameters[at])
