"""Kaplan-Meier curves, with Greenwood's errors. A curve includes the events at its own time."""

from dataclasses import dataclass
from math import nan
from typing import Literal

import numpy as np

from radiomics_pipeline.stats.columns import binary, finite
from radiomics_pipeline.stats.estimate import UNDEFINED, Z95, Estimate

Scale = Literal["log-log", "log"]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class KaplanMeier:
    """One entry for each distinct time of an event or a censoring."""

    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    error: np.ndarray

    def limits(self, scale: Scale = "log-log") -> tuple[np.ndarray, np.ndarray]:
        """The curve's lower and upper 95% limits."""
        return survival_limits(self.survival, self.error, scale)

    def at(self, time: float) -> Estimate:
        """The share who are free of the event beyond a time within the follow-up, with its log-log limits."""
        passed = np.searchsorted(self.time, time, side="right")
        return Estimate(*(float(np.r_[1, curve][passed]) for curve in (self.survival, *self.limits())))

    def median(self, scale: Scale = "log-log") -> Estimate:
        """When the curve and its limits fall to a half. NaN stands for a time that was not reached."""
        return Estimate(*(self._halved(curve) for curve in (self.survival, *self.limits(scale))))

    def restricted_mean(self, horizon: float) -> Estimate:
        """The mean time free of the event, up to the horizon. It is undefined if follow-up ends sooner."""
        if self.time[-1] < horizon and self.survival[-1] > 0:
            return UNDEFINED
        areas = np.r_[1, self.survival] * np.diff(np.minimum(np.r_[0, self.time, horizon], horizon))
        remaining = areas.sum() - areas.cumsum()[:-1]
        return Estimate.normal(areas.sum(), np.sqrt(remaining**2 @ _greenwood_terms(self.events, self.at_risk)))

    def _halved(self, curve: np.ndarray) -> float:
        """Where the curve rests at exactly a half, this is the middle of that stretch."""
        reached, passed = self.time[curve <= 0.5 + _ROUNDING], self.time[curve < 0.5 - _ROUNDING]
        if not len(reached):
            return nan
        return float(reached[0] + (passed[0] if len(passed) else self.time[-1])) / 2


def kaplan_meier(time: np.ndarray, event: np.ndarray, *, groups: np.ndarray | None = None) -> KaplanMeier:
    """The curve of some patients. Where they have several rows, `groups` numbers the patient of each.

    >>> kaplan_meier(np.array([1, 2, 2, 4]), np.array([1, 0, 1, 0])).survival.round(2)
    array([0.75, 0.5 , 0.5 ])
    """
    times, place, leaving = np.unique(finite(time), return_inverse=True, return_counts=True)
    events = np.bincount(place, binary(event)).astype(int)
    at_risk = len(time) - leaving.cumsum() + leaving
    survival = np.cumprod(1 - events / at_risk)
    terms = _greenwood_terms(events, at_risk)
    variance = terms.cumsum()
    if groups is not None:
        own = event / np.maximum(at_risk - events, 1)[place]
        # Each row's influence on the logarithm of the curve, summed by patient, gives a sandwich in Greenwood's place.
        variance = np.array(
            [
                np.sum(np.bincount(groups, own * (place <= at) - variance[np.minimum(place, at)]) ** 2)
                for at in range(len(times))
            ]
        )
    return KaplanMeier(times, at_risk, events, leaving - events, survival, survival * np.sqrt(variance))


def survival_limits(survival: np.ndarray, error: np.ndarray, scale: Scale = "log-log") -> tuple[np.ndarray, np.ndarray]:
    """The 95% limits of shares that survive. A share of 0 has none, and one of 1 is its own."""
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = np.where(survival > 0, Z95 * error / survival, nan)
        if scale == "log":
            return survival * np.exp(-reach), np.minimum(survival * np.exp(reach), 1)
        power = np.exp(-reach / np.log(survival))
        return survival**power, survival ** (1 / power)


def risks_by(time: np.ndarray, event: np.ndarray, horizon: float, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The risk of the event by the horizon in each of several groups, and each row's influence on it.

    `members` and the influences are [groups, rows], and the squares of a group's influences sum to Greenwood's
    variance. The risk is NaN in a group without members, or whose follow-up ends before the horizon.
    """
    counted = binary(event) * (finite(time) <= horizon)
    times, place = np.unique(np.minimum(time, horizon), return_inverse=True)
    order = np.argsort(place)
    starts = np.searchsorted(place[order], np.arange(len(times)))
    leaving, events = (np.add.reduceat((members * rows)[:, order], starts, axis=1) for rows in (1.0, counted))
    at_risk = leaving[:, ::-1].cumsum(axis=1)[:, ::-1]
    survival = np.prod(1 - events / np.maximum(at_risk, 1), axis=1)
    survival[(survival > 0) & ~members[:, time >= horizon].any(axis=1)] = nan
    own = counted / np.maximum(at_risk - events, 1)[:, place]
    expected = _greenwood_terms(events, at_risk).cumsum(axis=1)[:, place]
    return 1 - survival, survival[:, None] * members * (own - expected)


def median_follow_up(time: np.ndarray, event: np.ndarray) -> float:
    """The median time to censoring, by the reverse Kaplan-Meier method. It is NaN if that was not reached."""
    return kaplan_meier(time, 1 - binary(event)).median().value


def _greenwood_terms(events: np.ndarray, at_risk: np.ndarray) -> np.ndarray:
    """Where no one is left the curve is 0, and so is its error."""
    return np.asarray(events / np.maximum(at_risk * (at_risk - events), 1))
