"""The maximal correlation coefficients (MCC) of many small co-occurrence matrices, found side by side.

The method is that of `families.eigenvalues`. A small matrix has no loop long enough to be vectorised, so here the
innermost loop runs over matrices of one size.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.eigenvalues import ranked_magnitude
from radiomics_pipeline.features.kernels import kernel

_LANES = 128
_LARGEST = 24  # a matrix with more rows is faster alone
_HALVINGS = 24  # as many as a map's float32 has bits


class Matrices(NamedTuple):
    """Symmetric matrices whose largest eigenvalue is 1, each as a list of its entries on one side of the diagonal."""

    sizes: NDArray
    starts: NDArray  # of each one's entries, and the end of the last
    rows: NDArray
    columns: NDArray
    values: NDArray


@kernel
def ranked_magnitudes(matrices: Matrices, count: int, rank: int) -> NDArray:
    """The `ranked_magnitude` of each of the first `count` matrices."""
    sizes, starts, rows, columns, values = matrices
    found, chosen, room = np.zeros(count), np.empty(count + 1, np.int64), np.empty(_LARGEST**2 * _LANES)
    for matrix in range(count if rank == 2 else 0):
        if sizes[matrix] <= 3:  # beside the eigenvalue 1 there are at most two, which their sum and squares give
            total = squares = -1.0
            for k in range(starts[matrix], starts[matrix + 1]):
                total += values[k] * (rows[k] == columns[k])
                squares += values[k] ** 2 * (1 + (rows[k] != columns[k]))
            found[matrix] = (abs(total) + math.sqrt(max(2 * squares - total**2, 0.0))) / 2
    for size in range(4, _LARGEST + 2):
        alike = 0
        for matrix in range(count):
            chosen[alike] = matrix
            alike += min(sizes[matrix], _LARGEST + 1) == size
        for first in range(0, alike, _LANES if size <= _LARGEST else 1):
            side, lanes = sizes[chosen[first]], min(alike - first, _LANES) if size <= _LARGEST else 1
            cells = room[: side**2 * lanes] if size <= _LARGEST else np.empty(side**2)
            cells.fill(0.0)
            stack = cells.reshape(side, side, lanes)
            for lane in range(lanes):
                matrix = chosen[first + lane]
                for k in range(starts[matrix], starts[matrix + 1]):
                    stack[rows[k], columns[k], lane] = stack[columns[k], rows[k], lane] = values[k]
            if size > _LARGEST:
                found[chosen[first]] = ranked_magnitude(cells.reshape(side, side), rank)
                continue
            for lane, magnitude in enumerate(_search(stack, _tridiagonalise(stack), rank)):
                found[chosen[first + lane]] = magnitude
    return found


@kernel
def _tridiagonalise(a: NDArray) -> NDArray:
    """Reduce each of `a` [rows, columns, matrices] in place; return the squares of the entries left of the diagonal."""
    side, _, lanes = a.shape
    beside, v, w = np.zeros((side, lanes)), np.empty((side, lanes)), np.empty((side, lanes))
    scale, overlap = np.empty(lanes), np.empty(lanes)
    for n in range(side - 1, 0, -1):
        for j in range(n):
            for k in range(lanes):
                v[j, k], w[j, k] = a[n, j, k], 0.0
                beside[n, k] += a[n, j, k] ** 2
        if n == 1:
            break
        for k in range(lanes):
            norm, last = beside[n, k], v[n - 1, k]
            length = math.copysign(math.sqrt(norm), last)
            v[n - 1, k], scale[k], overlap[k] = last + length, 1 / (norm + length * last + 1e-200), 0.0
        for i in range(n):
            for j in range(n):
                row, column = max(i, j), min(i, j)  # only the lower half is kept up
                for k in range(lanes):
                    w[i, k] += a[row, column, k] * v[j, k]
            for k in range(lanes):
                w[i, k] *= scale[k]
                overlap[k] += w[i, k] * v[i, k]
        for i in range(n):
            for k in range(lanes):
                w[i, k] -= scale[k] * overlap[k] / 2 * v[i, k]
            for j in range(i + 1):
                for k in range(lanes):
                    a[i, j, k] -= v[i, k] * w[j, k] + w[i, k] * v[j, k]
    return beside


@kernel
def _search(a: NDArray, beside: NDArray, rank: int) -> NDArray:
    """By halving, with Sturm's count of the eigenvalues above a probe and below its negative."""
    side, _, lanes = a.shape
    low, upper, lower, beyond = np.zeros(lanes), np.ones(lanes), np.ones(lanes), np.zeros(lanes)
    width = 1.0
    for _ in range(_HALVINGS):
        width /= 2
        for row in range(side):
            for k in range(lanes):
                probe, centre, coupling = low[k] + width, a[row, row, k], beside[row, k] + 1e-200  # never 0 / 0
                above, below = probe - centre - coupling / upper[k], probe + centre - coupling / lower[k]
                upper[k], lower[k] = above, below
                beyond[k] += (1.0 if above < 0 else 0.0) + (1.0 if below < 0 else 0.0)
        for k in range(lanes):
            low[k] += width if beyond[k] >= rank else 0.0
            upper[k], lower[k], beyond[k] = 1.0, 1.0, 0.0
    return low
