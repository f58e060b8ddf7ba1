"""One yes-or-no question about the patients, to which every kind of outcome can be reduced."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics import calibration, decision
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap


@dataclass(frozen=True)
class Endpoint:
    """Who reached an endpoint, and how much each answer counts. Both arrays are [rows].

    `reached` is 1 or 0. A weight is 1 unless follow-up is incomplete: a patient whose answer is unknown then weighs 0,
    and those who stand in for them weigh more. Such an endpoint is a `CensoredEndpoint`, with methods of its own.
    `groups` numbers the patient of each row, and is None where each patient has one row.
    """

    reached: Floats
    weights: Floats

    def unweighted(self) -> Floats:
        """Return `reached` for a method that knows no weights, and refuse if that would give a wrong number."""
        if (self.weights != 1).any():
            raise ValueError("This method takes no weights, but the endpoint's follow-up is incomplete.")
        return self.reached

    def can_be_judged(self, groups: NDArray[np.intp] | None = None) -> bool:
        """Return whether the patients were followed well enough for figures and curves."""
        return True

    def stacked(self, repeats: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
        """Return the answer, risk and weight of each row whose answer is known, for one repeat after another."""
        known = self.weights > 0
        reached, weights = (np.tile(values[known], len(repeats)) for values in (self.reached, self.weights))
        return reached, np.concatenate([risk[known] for risk in repeats]), weights

    def calibration_points(
        self, risk: Floats, count: int, groups: NDArray[np.intp] | None = None
    ) -> calibration.CalibrationPoints:
        """Return the predicted and the observed risk in at most `count` groups."""
        return calibration.calibration_points(self.unweighted(), risk, groups=count)

    def decision_curve(self, repeats: Sequence[Floats], thresholds: Floats) -> Floats:
        """Return the net benefit at each threshold, as the mean over the repeats' risks."""
        return decision.net_benefit(np.tile(self.unweighted(), len(repeats)), np.concatenate(repeats), thresholds)

    def net_benefits(
        self, risk: Floats, thresholds: Floats, bootstrap: Bootstrap, groups: NDArray[np.intp] | None = None
    ) -> list[Estimate]:
        """Return the net benefit at each threshold, with its interval."""
        return decision.net_benefits(self.unweighted(), risk, thresholds, bootstrap)
