"""How predictions of survival are judged."""

from functools import cached_property

import numpy as np

from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows
from radiomics_pipeline.outcomes.survival.endpoint import CensoredEndpoint
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.metrics.roc import AucComparison
from radiomics_pipeline.stats.survival import calibration, concordance
from radiomics_pipeline.stats.survival.concordance import Concordance
from radiomics_pipeline.stats.survival.horizon import Figure, Horizon
from radiomics_pipeline.stats.survival.partial_likelihood import PartialLikelihood

# Each is followed by its horizon, as in `auc_36`.
HORIZON_METRICS = ("auc", "brier", "observed", "expected", "observed_expected", "calibration_slope", "ici")
_CUTOFF_METRICS = ("sensitivity", "specificity", "ppv", "npv")


class SurvivalJudging(Outcome):
    """The half of `Survival` that judges predictions. A prediction of one column is a ranking, and holds no risks."""

    time: Floats
    event: Floats

    @property
    def horizons(self) -> tuple[float, ...]:
        """The times by which a model gives risks, one for each of the `endpoints`."""
        return self.labels.follow_up.horizons if self.labels.follow_up else ()

    @cached_property
    def likelihood(self) -> PartialLikelihood:
        """The partial likelihood of these rows."""
        return PartialLikelihood(self.time, self.event)

    @cached_property
    def _at(self) -> dict[str, CensoredEndpoint]:
        each = (CensoredEndpoint.of(self.time, self.event, horizon) for horizon in self.horizons)
        return dict(zip(self.endpoints, each, strict=True))

    def at(self, endpoint: str) -> CensoredEndpoint:
        """Return who had the event by this horizon, with weights that make up for those censored sooner."""
        return self._at[endpoint]

    def loss(self, prediction: Floats) -> Floats:
        """Return minus each row's log-likelihood under the score, with the baseline hazard that fits these rows best.

        The sum is minus the log partial likelihood, plus the number of events. Unlike a loss at the horizons, it uses
        every event, and needs no weights for censoring.
        """
        if not self.event.any():
            return np.zeros(len(self))
        sets, rows = self.likelihood.at(self.ranking(prediction)), self.likelihood.event_rows
        # Tied events share their terms evenly, so that their order does not matter.
        totals = self.likelihood.tied_sums(np.column_stack([sets.log_totals, np.ones(len(rows))]))
        loss = sets.expected.copy()
        loss[rows] += totals[:, 0] / totals[:, 1] - sets.score[rows]
        return loss

    def concordance(self, prediction: Floats, *, groups: Rows | None = None) -> Estimate:
        """Return Harrell's C, with the interval of the infinitesimal jackknife."""
        return self.pairs(prediction).estimate(groups)

    def concordance_within(
        self, prediction: Floats, strata: Rows, *, groups: Rows | None = None
    ) -> tuple[Estimate, Estimate]:
        """Return the C-index within strata, and what pooling them adds."""
        return concordance.within_strata(self.time, self.event, self.ranking(prediction), strata, groups=groups)

    def compare_concordance(self, first: Floats, second: Floats, *, groups: Rows | None = None) -> AucComparison:
        """Compare Harrell's C in the same patients."""
        return self.pairs(first).minus(self.pairs(second), groups)

    def lead_over_chance(self, prediction: Floats, *, groups: Rows | None = None) -> tuple[float, float]:
        """Return Harrell's C less 0.5, with the larger of the jackknife's error and that over all permutations."""
        return concordance.lead_over_chance(self.time, self.event, self.ranking(prediction), groups=groups)

    def metrics(
        self, prediction: Floats, bootstrap: Bootstrap, *, groups: Rows | None, cutoff: float | None, is_risk: bool
    ) -> dict[str, Estimate]:
        """Return both C-indices, the score's slope, each horizon's `HORIZON_METRICS`, and any figures at the cut-off.

        Those of a horizon that cannot be judged are undefined. The cut-off's are those of the main horizon.
        """
        time, event, score = self.time, self.event, self.ranking(prediction)
        found = {
            "c_index": self.concordance(prediction, groups=groups),
            "c_index_uno": concordance.uno(time, event, score).estimate(groups),
            "calibration_slope": (
                calibration.calibration_slope(time, event, score, groups=groups) if is_risk else UNDEFINED
            ),
        }
        for endpoint, suffix in zip(self.endpoints, self.labels.suffixes, strict=True):
            at, risk, figures = self.at(endpoint), self.risk_at(endpoint, prediction), {}
            if at.can_be_judged(groups):
                figures["auc"] = at.horizon.auc(risk).share(groups)
                figures |= _risk_metrics(at.horizon, risk, groups) if is_risk else {}
            found |= {name + suffix: figures.get(name, UNDEFINED) for name in HORIZON_METRICS}
        if cutoff is not None:
            main = self.at(self.endpoints[0])
            found |= dict.fromkeys(_CUTOFF_METRICS, UNDEFINED)
            if main.can_be_judged(groups):
                found |= _cutoff_metrics(main.horizon, self.main_risk(prediction) >= cutoff, groups)
        return found

    def pairs(self, prediction: Floats) -> Concordance:
        """Count the pairs in which one row is known to have had the event first."""
        return concordance.harrell(self.time, self.event, self.ranking(prediction))


def _risk_metrics(at: Horizon, risk: Floats, groups: Rows | None) -> dict[str, Estimate]:
    return {
        "brier": at.brier(risk).share(groups),
        "observed": at.observed.share(groups),
        "expected": Figure(float(risk.mean()), risk / len(risk)).share(groups),
        "observed_expected": at.observed_over_expected(risk, groups),
        "calibration_slope": calibration.slope_to_horizon(at.time, at.event, risk, at.horizon, groups=groups),
        "ici": calibration.smooth_calibration(at.time, at.event, risk, at.horizon, groups=groups).ici,
    }


def _cutoff_metrics(at: Horizon, high: Mask, groups: Rows | None) -> dict[str, Estimate]:
    """The predictive values are those of the two groups' Kaplan-Meier curves."""
    missed = at.observed_in(~high)
    return {
        "sensitivity": at.share_among(at.reached, high).share(groups),
        "specificity": at.share_among(1 - at.reached, ~high).share(groups),
        "ppv": at.observed_in(high).share(groups),
        "npv": Figure(1 - missed.value, -missed.influence).share(groups),
    }
