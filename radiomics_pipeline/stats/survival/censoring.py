"""The chance of still being followed, and the weights that make up for patients who were not."""

import numpy as np

from radiomics_pipeline.stats.columns import binary, finite


class Censoring:
    """The reverse Kaplan-Meier curve of some patients. Events leave before the censorings of their time."""

    def __init__(self, time: np.ndarray, event: np.ndarray) -> None:
        self.time, self.event = finite(time), binary(event)
        self.times, self._place, leaving = np.unique(self.time, return_inverse=True, return_counts=True)
        self._censored = np.bincount(self._place, 1 - self.event)
        staying = len(self.time) - leaving.cumsum()
        self._at_risk = staying + leaving
        self._followed = np.r_[1, np.cumprod(1 - self._censored / np.maximum(staying + self._censored, 1))]

    def followed_beyond(self, time: float | np.ndarray) -> np.ndarray:
        """The chance of not being censored at or before each time."""
        return self._followed[np.searchsorted(self.times, time, side="right")]

    def event_weights(self) -> np.ndarray:
        """For each event, 1 over the chance of being followed until it. Censored rows weigh 0."""
        return self.event / self._followed[self._place]

    def weights(self, horizon: float) -> np.ndarray:
        """Each row's weight in the question of an event at or before the horizon. It is 0 if the answer is unknown."""
        weights, beyond = self.event_weights(), self.time > horizon
        if beyond.any():
            weights[beyond] = 1 / self.followed_beyond(horizon)
        return weights

    def influence(self, terms: np.ndarray, horizon: float) -> np.ndarray:
        """Each row's influence, through the estimate of this curve, on a sum of `terms` that hold the `weights`."""
        # A censoring raises the weight of all who stay beyond it.
        later = terms.sum() - np.bincount(self._place, terms).cumsum()
        per_censoring = np.where(self.times <= horizon, later / self._at_risk, 0)
        expected = np.cumsum(per_censoring * self._censored / self._at_risk)
        return (1 - self.event) * per_censoring[self._place] - expected[self._place]
