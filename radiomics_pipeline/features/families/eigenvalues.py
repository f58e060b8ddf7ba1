"""The one eigenvalue that the maximal correlation coefficient needs.

A case has 156 small matrices. LAPACK, which finds every eigenvalue, took longer on them than all else together.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import inlined, kernel

_PROBES = 16  # per round of the search, which the processor tries side by side
_ROUNDS = 11  # 16**-11 is 6e-14


@kernel
def ranked_magnitude(matrix: NDArray, rank: int) -> float:
    """The size of the `rank`-th largest eigenvalue, or 0. The matrix is symmetric, and has none over 1."""
    diagonal, beside_squared = _tridiagonalise(matrix)
    probes, pivots, below = np.empty(2 * _PROBES), np.empty(2 * _PROBES), np.empty(2 * _PROBES)
    low, width = 0.0, 1.0
    for _ in range(_ROUNDS):
        width /= _PROBES
        for k in range(_PROBES):
            probes[k], probes[_PROBES + k] = low + (k + 1) * width, -low - (k + 1) * width
        for k in range(len(probes)):
            pivots[k], below[k] = 1.0, 0.0
        for row in range(len(diagonal)):  # Sturm: as many eigenvalues lie below a probe as it has negative pivots
            centre, coupling = diagonal[row], beside_squared[row] + 1e-300  # never 0 / 0
            for k in range(len(probes)):
                pivots[k] = centre - probes[k] - coupling / pivots[k]
                below[k] += 1.0 if pivots[k] < 0 else 0.0
        for k in range(_PROBES):
            if len(diagonal) - below[k] + below[_PROBES + k] >= rank:  # so many are larger in size than this probe
                low = probes[k]
    return min(low, 1.0)


@inlined
def _tridiagonalise(matrix: NDArray) -> tuple[NDArray, NDArray]:
    """Householder's reduction, from the last row up: the diagonal, and the square of the entry left of it.

    The loops take four rows and four columns at a time. Past the rows that are left, `v` is 0 and the rest is unused.
    """
    size = len(matrix)
    a = np.zeros((size + 3, size + 3))
    for i in range(size):
        for j in range(size):
            a[i, j] = matrix[i, j]
    diagonal, beside_squared = np.empty(size), np.zeros(size)
    v, w = np.zeros(size + 3), np.zeros(size + 3)
    for n in range(size - 1, 0, -1):
        norm, v[n], fours = 0.0, 0.0, (n + 3) // 4
        for j in range(n):
            v[j] = a[n, j]
            norm += v[j] * v[j]
        diagonal[n], beside_squared[n] = a[n, n], norm
        if norm < 1e-200:
            continue
        length = math.copysign(math.sqrt(norm), v[n - 1])
        scale = 1 / (norm + length * v[n - 1])
        v[n - 1] += length
        for j in range(4 * fours):
            w[j] = 0.0
        for four in range(fours):  # the matrix is symmetric, so its rows serve as columns, which can be vectorised
            i = 4 * four
            v0, v1, v2, v3 = scale * v[i], scale * v[i + 1], scale * v[i + 2], scale * v[i + 3]
            for j in range(4 * fours):
                w[j] += a[i, j] * v0 + a[i + 1, j] * v1 + a[i + 2, j] * v2 + a[i + 3, j] * v3
        overlap = 0.0
        for j in range(n):
            overlap += w[j] * v[j]
        for j in range(n):
            w[j] -= scale * overlap / 2 * v[j]
        for i in range(n):
            v_i, w_i = v[i], w[i]
            for j in range(4 * fours):
                a[i, j] -= v_i * w[j] + w_i * v[j]
    diagonal[0] = a[0, 0]
    return diagonal, beside_squared
