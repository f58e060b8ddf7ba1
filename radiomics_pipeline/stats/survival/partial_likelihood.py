"""Cox's partial likelihood and its derivatives, from running sums over the sorted times.

An event's risk set is everyone whose time is not earlier. Under Efron's rule, the k-th of d tied events, counting from
0, finds k/d of each of those d patients gone. Under Breslow's, it finds them all still there.
"""

from functools import cached_property
from typing import Literal, Self

import numpy as np

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.regression.shrinkable import Likelihood

Ties = Literal["efron", "breslow"]
# Risk sets whose highest scores lie further apart than this are summed separately, lest the lower ones underflow.
_WIDEST_BAND = 300.0


class PartialLikelihood(Likelihood):
    """The risk sets of some rows. Arrays of [events] list the events from the earliest, as `event_rows` does."""

    def __init__(self, time: np.ndarray, event: np.ndarray, ties: Ties = "efron") -> None:
        self.time, self.event, self.ties = finite(time), binary(event), ties
        self.latest_first = np.argsort(-self.time, kind="stable")
        earliest_first = self.latest_first[::-1]
        self.event_rows = earliest_first[self.event[earliest_first] == 1]
        self.event_times = self.time[self.event_rows]
        self.times, self.first_tied, self.time_of, tied = np.unique(
            self.event_times, return_index=True, return_inverse=True, return_counts=True
        )
        place = np.arange(len(self.event_rows)) - self.first_tied[self.time_of]
        self.gone = place / tied[self.time_of] if ties == "efron" else np.zeros(len(place))
        self.at_risk = len(self.time) - np.searchsorted(self.time[earliest_first], self.event_times)
        self.events_seen = np.searchsorted(self.event_times, self.time, side="right")  # by each row
        self._latest: RiskSets | None = None

    def take(self, rows: np.ndarray) -> Self:
        """Return the partial likelihood of these rows alone."""
        return type(self)(self.time[rows], self.event[rows], self.ties)

    def null_intercepts(self) -> np.ndarray:
        """Return none, as the baseline hazard cancels."""
        return np.empty(0)

    def at(self, score: np.ndarray) -> RiskSets:
        """Return the risk sets, with each row weighing exp(score)."""
        return RiskSets(self, score)

    def loss(self, design: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> float:
        """Return minus the log partial likelihood."""
        return -self._at_step(offset + design @ beta).log_likelihood

    def derivatives(self, design: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of the log partial likelihood, and the information."""
        sets = self._at_step(offset + design @ beta)
        return sets.residuals @ design, sets.information(design)

    def tied_sums(self, values: np.ndarray) -> np.ndarray:
        """For each event, sum [events, columns] over the events of the same time."""
        return np.add.reduceat(values, self.first_tied)[self.time_of]

    def _at_step(self, score: np.ndarray) -> RiskSets:
        """A Newton step asks for the loss at its end, and the next for the derivatives and the loss there again."""
        latest = self._latest
        if latest is None or not np.array_equal(latest.score, score):
            latest = self._latest = self.at(score)
        return latest


class RiskSets:
    """The risk sets at one score. Each row has a share of each set: its chance to be the one who has the event."""

    def __init__(self, likelihood: PartialLikelihood, score: np.ndarray) -> None:
        self.likelihood, self.score = likelihood, score
        highest = np.maximum.accumulate(score[likelihood.latest_first])[likelihood.at_risk - 1]
        self.log_totals = np.empty(len(highest))  # of the weights in each event's risk set
        self._bands: list[tuple[slice, np.ndarray, np.ndarray]] = []
        start = 0
        while start < len(highest):
            band = slice(start, start + max(int(np.sum(highest[start:] >= highest[start] - _WIDEST_BAND)), 1))
            weights = np.exp(np.minimum(score - highest[start], 0))[:, None]
            totals = self._sums(weights)[band]
            self.log_totals[band] = np.log(totals[:, 0]) + highest[start]
            self._bands.append((band, weights, totals))
            start = band.stop

    @property
    def log_likelihood(self) -> float:
        """The log partial likelihood."""
        return float(np.sum(self.score[self.likelihood.event_rows] - self.log_totals))

    @cached_property
    def expected(self) -> np.ndarray:
        """The number of events that the score expects of each row, over its follow-up."""
        return self.shares(np.ones((len(self.log_totals), 1)))[:, 0]

    @property
    def residuals(self) -> np.ndarray:
        """The martingale residuals, which are also the log-likelihood's derivatives by each row's score."""
        return self.likelihood.event - self.expected

    def means(self, x: np.ndarray) -> np.ndarray:
        """Return the weighted means of [rows, columns] in each risk set, as [events, columns]."""
        means = np.empty((len(self.log_totals), x.shape[1]))
        for band, weights, totals in self._bands:
            means[band] = self._sums(weights * x)[band] / totals
        return means

    def shares(self, values: np.ndarray) -> np.ndarray:
        """Divide each event's values, [events, columns], among its risk set. Return each row's sum."""
        sets = self.likelihood
        shares = np.zeros((len(self.score), values.shape[1]))
        for band, weights, totals in self._bands:
            steps = np.zeros((len(values) + 1, values.shape[1]))
            steps[1:][band] = values[band] / totals
            received = np.cumsum(steps, axis=0)[sets.events_seen]
            received[sets.event_rows] -= sets.tied_sums(sets.gone[:, None] * steps[1:])
            shares += weights * received
        return shares

    def information(self, x: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the sum of the columns' covariances within the risk sets, each times its event's weight if given."""
        means = self.means(x)
        if weights is None:
            return (x.T * self.expected) @ x - means.T @ means
        return (x * self.shares(weights[:, None])).T @ x - (means.T * weights) @ means

    def score_residuals(self, x: np.ndarray) -> np.ndarray:
        """Return each row's part of the gradient, as [rows, columns]. Their spread gives the robust covariance."""
        sets, means = self.likelihood, self.means(x)
        parts = x * self.residuals[:, None] + self.shares(means)
        if len(means):
            parts[sets.event_rows] -= sets.tied_sums(means) / np.bincount(sets.time_of)[sets.time_of, None]
        return parts

    def log_baseline(self, times: np.ndarray) -> np.ndarray:
        """Return the log of the cumulative hazard at a score of 0, up to and including each time.

        It is minus infinity before the first event.
        """
        running = np.r_[-np.inf, np.logaddexp.accumulate(-self.log_totals)]
        return running[np.searchsorted(self.likelihood.event_times, times, side="right")]

    def baseline_shares(self, horizon: float) -> np.ndarray:
        """Return each event's share of the baseline at the horizon, which some event must precede."""
        early = self.likelihood.event_times <= horizon
        shares = np.zeros(len(early))
        shares[early] = np.exp(-self.log_totals[early] - self.log_baseline(np.array([horizon])))
        return shares

    def baseline_residuals(self, shares: np.ndarray) -> np.ndarray:
        """Return each row's influence on the log of a baseline with these `shares`, at a fixed score, as [rows, 1]."""
        sets, pulls = self.likelihood, -self.shares(shares[:, None])
        pulls[sets.event_rows] += sets.tied_sums(shares[:, None]) / np.bincount(sets.time_of)[sets.time_of, None]
        return pulls

    def _sums(self, values: np.ndarray) -> np.ndarray:
        sets = self.likelihood
        sums = np.cumsum(values[sets.latest_first], axis=0)[sets.at_risk - 1]
        if sets.gone.any():
            sums -= sets.gone[:, None] * sets.tied_sums(values[sets.event_rows])
        return sums
