"""The event by one horizon, of patients who may be censored sooner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from radiomics_pipeline.outcomes.endpoint import Endpoint
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.metrics.calibration import CalibrationPoints
from radiomics_pipeline.stats.metrics.concordance import FEWEST_FOR_INTERVAL
from radiomics_pipeline.stats.survival.horizon import Horizon

# Fewer patients than this cannot stand in for a larger number who were censored before the horizon.
FEWEST_AT_RISK = 20


class HorizonCounts(NamedTuple):
    """The patients who had the event by a horizon, who were censored by then, and who were followed beyond it."""

    events: int
    censored: int
    at_risk: int

    @property
    def well_followed(self) -> bool:
        """Whether enough patients are at risk for the share who survive to be trusted."""
        return self.at_risk >= max(FEWEST_FOR_INTERVAL, min(FEWEST_AT_RISK, self.censored))

    @property
    def can_be_judged(self) -> bool:
        """Whether there are enough events too."""
        return self.well_followed and self.events >= FEWEST_FOR_INTERVAL


@dataclass(frozen=True)
class CensoredEndpoint(Endpoint):
    """Its weights are the inverse chances of being followed, and its observed risks are Kaplan and Meier's."""

    horizon: Horizon

    @classmethod
    def of(cls, time: Floats, event: Floats, horizon: float) -> Self:
        """Return the endpoint of these rows. Their own censoring gives the weights."""
        at = Horizon(time, event, horizon)
        return cls(at.reached, at.weights, at)

    def counts(self, groups: Rows | None = None) -> HorizonCounts:
        """Count the patients by what is known of them at the horizon."""
        patients = np.arange(len(self.reached)) if groups is None else groups
        sides = self.reached == 1, self.weights == 0, (self.reached == 0) & (self.weights > 0)
        return HorizonCounts(*(len(np.unique(patients[side])) for side in sides))

    def can_be_judged(self, groups: Rows | None = None) -> bool:
        """Return whether enough patients had the event, and enough were followed beyond the horizon."""
        return self.counts(groups).can_be_judged

    def calibration_points(self, risk: Floats, count: int, groups: Rows | None = None) -> CalibrationPoints:
        """Return the points of those groups that are followed to the horizon."""
        points = self.horizon.calibration_points(risk, count, groups)
        return CalibrationPoints(*(values[~np.isnan(points.observed)] for values in points))

    def decision_curve(self, repeats: Sequence[Floats], thresholds: Floats) -> Floats:
        """Return the net benefits, which are NaN where the treated are not followed to the horizon."""
        each = [[benefit.value for benefit in self.horizon.net_benefits(risk, thresholds)] for risk in repeats]
        return np.asarray(np.mean(each, axis=0))

    def net_benefits(
        self, risk: Floats, thresholds: Floats, bootstrap: Bootstrap, groups: Rows | None = None
    ) -> list[Estimate]:
        """Return the net benefits with intervals from each patient's influence, which need no resamples."""
        return [benefit.estimate(groups).within(-np.inf, 1) for benefit in self.horizon.net_benefits(risk, thresholds)]
