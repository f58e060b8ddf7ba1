"""How well risks foretell an event at or before one horizon, where some patients are censored sooner.

Errors come from each row's influence, which allows for the censoring curve being estimated from the same patients.
"""

from functools import cached_property
from math import nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from radiomics_pipeline.stats.columns import finite
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.calibration import CalibrationPoints, risk_groups, wilson_limits
from radiomics_pipeline.stats.metrics.decision import threshold_odds
from radiomics_pipeline.stats.metrics.variance import error_of_sum
from radiomics_pipeline.stats.survival.censoring import Censoring
from radiomics_pipeline.stats.survival.kaplan_meier import risks_by, survival_limits


class Figure(NamedTuple):
    """A figure, and each row's influence on it. `groups` numbers each row's patient, where patients have several."""

    value: float
    influence: np.ndarray

    def error(self, groups: np.ndarray | None = None) -> float:
        """The standard error."""
        patients = len(self.influence if groups is None else np.unique(groups))
        centred = self.influence - self.influence.mean()
        return error_of_sum(centred, groups) * sqrt(patients / (patients - 1)) if patients > 1 else nan

    def estimate(self, groups: np.ndarray | None = None) -> Estimate:
        """The figure with a symmetric interval."""
        return Estimate.normal(self.value, self.error(groups))

    def share(self, groups: np.ndarray | None = None) -> Estimate:
        """The same for a share, whose interval is symmetric in log-odds. A share of 0 or 1 gets no limits."""
        if not 1e-9 < self.value < 1 - 1e-9:
            return Estimate(float(np.round(self.value)), nan, nan)
        _, lower, upper = Estimate.normal(logit(self.value), self.error(groups) / (self.value * (1 - self.value)))
        return Estimate(self.value, min(float(expit(lower)), self.value), max(float(expit(upper)), self.value))

    def minus(self, other: Figure) -> Figure:
        """The difference between two figures of the same patients."""
        return Figure(self.value - other.value, self.influence - other.influence)


class Horizon:
    """Patients at one horizon. Cases have had the event by then, and controls are followed beyond it."""

    def __init__(self, time: np.ndarray, event: np.ndarray, horizon: float) -> None:
        self.time, self.event, self.horizon = time, event, horizon
        self._censoring = Censoring(time, event)
        self.reached = event * (time <= horizon)
        self.weights = self._censoring.weights(horizon)

    @cached_property
    def observed(self) -> Figure:
        """The Kaplan-Meier risk of all the patients."""
        return self.observed_in(np.ones(len(self.time), dtype=bool))

    def observed_in(self, members: np.ndarray) -> Figure:
        """The Kaplan-Meier risk of some of them."""
        risks, influence = risks_by(self.time, self.event, self.horizon, members[None])
        return Figure(float(risks[0]), influence[0])

    def auc(self, score: np.ndarray) -> Figure:
        """The chance that a case scores higher than a control. Ties count half."""
        ranks = np.unique(finite(score), return_inverse=True)[1]
        cases, controls = self._shares(self.reached), self._shares(1 - self.reached)
        cases_at, controls_at = np.bincount(ranks, cases), np.bincount(ranks, controls)
        controls_below = (controls_at.cumsum() - controls_at / 2)[ranks]
        cases_above = 1 - (cases_at.cumsum() - cases_at / 2)[ranks]
        value = float(cases @ controls_below)
        if not ranks.any():  # Rounding must not move a constant score off a half.
            return Figure(round(value, 9), np.zeros(len(ranks)))
        return self._weighted(value, cases * (controls_below - value) + controls * (cases_above - value))

    def brier(self, risk: np.ndarray) -> Figure:
        """The mean squared difference between outcome and risk."""
        terms = self.weights * (self.reached - finite(risk)) ** 2 / len(risk)
        return self._weighted(float(terms.sum()), terms)

    def share_among(self, side: np.ndarray, called: np.ndarray) -> Figure:
        """The share of one side, the cases or the controls, that is `called`."""
        shares = self._shares(side)
        value = float(shares @ called)
        return self._weighted(value, shares * (called - value))

    def observed_over_expected(self, risk: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
        """The Kaplan-Meier risk over the mean predicted one: 1 is ideal, and more means that the risks are too low."""
        observed, expected = self.observed, float(finite(risk).mean())
        if not (observed.value > 0 and expected > 0):
            return UNDEFINED
        influence = observed.influence / observed.value - (risk / expected - 1) / len(risk)
        return Estimate(*np.exp(Figure(np.log(observed.value / expected), influence).estimate(groups)).tolist())

    def calibration_points(self, risk: np.ndarray, count: int, groups: np.ndarray | None = None) -> CalibrationPoints:
        """The Kaplan-Meier risk of `count` groups, cut at the quantiles of risk, with its log-log limits.

        It is NaN where a group's follow-up ends before the horizon. A risk of 0 or 1 gets Wilson's limits, for the
        patients whose outcome is known.
        """
        group, patients = risk_groups(risk, count)
        members = group == np.arange(len(patients))[:, None]
        observed, influence = risks_by(self.time, self.event, self.horizon, members)
        most, least = survival_limits(1 - observed, np.array([error_of_sum(row, groups) for row in influence]))
        lower, upper, certain = 1 - least, 1 - most, np.isin(observed, (0, 1))
        if certain.any():
            known = members[certain] @ np.maximum(self.reached, self.time >= self.horizon)
            lower[certain], upper[certain] = wilson_limits(observed[certain], known)
        return CalibrationPoints(np.bincount(group, risk) / patients, observed, lower, upper, patients)

    def net_benefits(self, risk: np.ndarray, thresholds: np.ndarray) -> list[Figure]:
        """The net benefit of treating at or above each threshold, by the Kaplan-Meier risk of the treated.

        It is NaN where some are treated, but their follow-up ends before the horizon.
        """
        odds, treated = threshold_odds(thresholds), finite(risk) >= thresholds[:, None]
        share = treated.mean(axis=1)
        # Many thresholds treat the same patients, whose curve is found once.
        _, distinct, same = np.unique(share, return_index=True, return_inverse=True)
        found = risks_by(self.time, self.event, self.horizon, treated[distinct])
        observed, of_observed = found[0][same], np.nan_to_num(found[1])[same]
        worth = np.where(share > 0, observed * (1 + odds) - odds, 0)
        of_share = (treated - share[:, None]) / len(risk)
        influence = worth[:, None] * of_share + (share * (1 + odds))[:, None] * of_observed
        return [Figure(float(value), rows) for value, rows in zip(share * worth, influence, strict=True)]

    def _shares(self, side: np.ndarray) -> np.ndarray:
        weights = self.weights * side
        return np.asarray(weights / (weights.sum() or nan))

    def _weighted(self, value: float, terms: np.ndarray) -> Figure:
        return Figure(value, terms - terms.mean() + self._censoring.influence(terms, self.horizon))
