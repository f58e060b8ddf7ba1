"""The few columns of a table that, between them, tell the outcomes apart."""

from collections.abc import Callable, Sequence

import numpy as np

from radiomics_pipeline.stats.columns import standardise
from radiomics_pipeline.stats.metrics.roc import area

_MOST_ADDED = 3
# A standardised column with less variance than this left, beside those already taken, repeats them.
_LEAST_VARIANCE = 1e-9


def carrying_columns(
    x: np.ndarray,
    y: np.ndarray,
    *,
    first: Sequence[int],
    target: float,
    judge: Callable[[np.ndarray], float] | None = None,
) -> tuple[list[int], float]:
    """The columns whose least-squares score reaches the AUC `target`, none of them spare, and that AUC.

    The search starts from the columns `first`, since two columns can give an outcome away by their difference while
    neither does alone. If the target is out of reach, the AUC returned is below it.
    Where `y` is not 0 or 1, `judge` gives a score's concordance in place of its AUC.
    """

    def joint(columns: list[int]) -> float:
        score = z[:, columns] @ np.linalg.lstsq(z[:, columns], y - y.mean())[0]
        return judge(score) if judge else area(y, score)

    z, taken = standardise(x)[0], list(first)
    for _ in range(_MOST_ADDED):
        if taken and joint(taken) >= target:
            break
        left = z - z[:, taken] @ np.linalg.lstsq(z[:, taken], z)[0]
        variance = left.var(axis=0)
        gain = np.where(variance > _LEAST_VARIANCE, (y @ left) ** 2 / np.maximum(variance, _LEAST_VARIANCE), 0)
        if gain.any():
            taken.append(int(gain.argmax()))
    while len(taken) > 1:
        fewer = ([column for column in taken if column != spare] for spare in taken)
        best = max(fewer, key=joint)
        if joint(best) < target:
            break
        taken = best
    return taken, joint(taken)
