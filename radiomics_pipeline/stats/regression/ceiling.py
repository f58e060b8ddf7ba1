"""How high a logistic likelihood could climb with further columns, found without fitting them.

Take any risks that give each column the same weighted sum as the outcomes do. No logistic model of those columns has a
log-likelihood above minus their entropy (Fenchel's inequality). One Newton step, taken on the scale of the risks, gives
such risks, and for a weak column the ceiling then lies just above the maximum.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import expit

# Any risks will do to start from. These keep the rows' weights within a factor of 250.
_LEAST_RISK = 1e-3
# A column of which the others leave less than this share may be aliased, and gets no ceiling.
_LEAST_SHARE = 1e-4


def likelihood_ceilings(x: np.ndarray, y: np.ndarray, score: np.ndarray, additions: Iterable[np.ndarray]) -> np.ndarray:
    """For each addition, (rows, columns), a log-likelihood that no regression on `x` and that addition exceeds.

    `score` is the log-odds of the regression on `x` alone. A ceiling is infinite where none is found, which includes
    every addition that has an aliased column.
    """
    risk = expit(score).clip(_LEAST_RISK, 1 - _LEAST_RISK)
    root = np.sqrt(risk * (1 - risk))
    residual = (y - risk) / root
    basis = np.linalg.qr(root[:, None] * np.column_stack([np.ones(len(y)), x - x.mean(axis=0)]))[0].T
    explained = (basis @ residual) @ basis

    def ceiling(addition: np.ndarray) -> float:
        known, step = [basis], explained
        for column in root * addition.T:
            rest = column
            for directions in known:
                rest = rest - (directions @ rest) @ directions
            if (square := rest @ rest) <= _LEAST_SHARE**2 * (column @ column):
                return np.inf
            known.append(rest[None] / np.sqrt(square))
            step = step + rest * (rest @ residual / square)
        moved = risk + root * step
        if not 0 < moved.min() <= moved.max() < 1:
            return np.inf
        return float(moved @ np.log(moved) + (1 - moved) @ np.log1p(-moved))

    return np.array([ceiling(addition) for addition in additions])
