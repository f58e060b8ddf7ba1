"""Percentile intervals. A resample is a row of weights, so that all resamples are a few matrix operations."""

from collections.abc import Callable

import numpy as np

from radiomics_pipeline.stats.estimate import Estimate

_CELLS_AT_ONCE = 2**21


class Bootstrap:
    """Resamples of patients, each with all of their rows. `groups` numbers the patient of each row."""

    def __init__(self, groups: np.ndarray, *, draws: int, seed: int) -> None:
        names, self._patient = np.unique(groups, return_inverse=True)
        rng, count = np.random.default_rng(seed), len(names)
        self._step = max(_CELLS_AT_ONCE // len(groups), 1)
        self._counts = np.empty((draws, count), dtype=np.uint8)
        for start in range(0, draws, self._step):
            block = self._counts[start : start + self._step]
            picks = rng.integers(count, size=block.shape) + count * np.arange(len(block))[:, None]
            block[:] = np.bincount(picks.ravel(), minlength=block.size).reshape(block.shape)

    def resampled(self, statistic: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return a row for each resample. `statistic` takes weights [resamples, rows] to such rows."""
        blocks = (self._counts[start : start + self._step] for start in range(0, len(self._counts), self._step))
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.concatenate([statistic(block[:, self._patient].astype(float)) for block in blocks])

    def estimates(self, statistic: Callable[[np.ndarray], np.ndarray]) -> list[Estimate]:
        """`statistic` takes weights [resamples, rows] to [resamples, figures]. NaN resamples are passed over."""
        with np.errstate(invalid="ignore", divide="ignore"):
            values = statistic(np.ones((1, len(self._patient))))[0]
        drawn = self.resampled(statistic)
        drawn.sort(axis=0)
        last = np.maximum(np.count_nonzero(~np.isnan(drawn), axis=0) - 1, 0)
        figures = np.arange(len(values))
        lower = np.minimum(drawn[np.floor(0.025 * last).astype(int), figures], values)
        upper = np.maximum(drawn[np.ceil(0.975 * last).astype(int), figures], values)
        return [Estimate(*row) for row in np.column_stack([values, lower, upper]).tolist()]
