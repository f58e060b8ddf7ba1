"""A proportional odds fit, as the study takes any regression."""

from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.outcomes.outcome import Rows, centred_part
from radiomics_pipeline.predictor import Linear
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.ordinal.proportional_odds import OrdinalFit
from radiomics_pipeline.stats.ordinal.uncertainty import first_threshold_covariance
from radiomics_pipeline.stats.regression.logistic import OddsRatios, wald_limits


@dataclass(frozen=True)
class OrdinalRegression:
    """A fit with its data."""

    fit: OrdinalFit
    x: Floats
    level: Floats

    @property
    def part(self) -> Linear:
        """The coefficients, with the intercept that centres the score. The link holds the thresholds."""
        return centred_part(self.x, self.fit.coefficients)

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood, without any penalty."""
        return self.fit.log_likelihood

    @property
    def firth(self) -> bool:
        """Never: separated data get a ridge penalty instead."""
        return False

    @property
    def shrunk(self) -> bool:
        """Whether the fit had a ridge penalty, as asked or because the data were separated."""
        return self.fit.penalties is not None

    def covariance(self, groups: Rows) -> Floats | None:
        """Return Wald's covariance or, under a ridge penalty, the posterior's. It is the main endpoint's."""
        priors = None if self.fit.penalties is None else 1 / self.fit.penalties
        return first_threshold_covariance(self.x, self.part.score(self.x), self.level, groups, priors)

    def ratios(self) -> OddsRatios:
        """Return the common odds ratios, with Wald's limits."""
        lower, upper, p = wald_limits(self.fit.coefficients, self.fit.errors)
        with np.errstate(over="ignore"):
            return OddsRatios(np.exp(self.fit.coefficients), np.exp(lower), np.exp(upper), p)
