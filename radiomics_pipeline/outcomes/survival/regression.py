"""A Cox fit, as the study uses the regression of any kind of outcome."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from radiomics_pipeline.outcomes.outcome import Rows, centred_part
from radiomics_pipeline.predictor import Linear
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.regression.logistic import OddsRatios
from radiomics_pipeline.stats.survival.cox import CoxFit, hazard_ratios

if TYPE_CHECKING:
    from radiomics_pipeline.outcomes.survival.survival import Survival


@dataclass(frozen=True)
class CoxRegression:
    """A Cox fit with its data, from which the hazard ratios' limits are found only when they are asked for."""

    fit: CoxFit
    x: Floats
    outcome: Survival

    @property
    def shrunk(self) -> bool:
        """Whether the fit had a ridge penalty."""
        return self.fit.ridge is not None

    @property
    def part(self) -> Linear:
        """The log hazard ratios, and the intercept that gives the fitted rows a mean score of 0."""
        return centred_part(self.x, self.fit.coefficients)

    @property
    def log_likelihood(self) -> float:
        """The log partial likelihood, without any penalty."""
        return self.fit.log_likelihood

    @property
    def firth(self) -> bool:
        """Whether Firth's correction was needed."""
        return self.fit.firth

    def covariance(self, groups: Rows) -> Floats | None:
        """Return what `Survival.covariance` does for this fit."""
        priors = None if self.fit.ridge is None else 1 / self.fit.ridge
        return self.outcome.covariance(self.x, self.part.score(self.x), groups, priors)

    def ratios(self) -> OddsRatios:
        """Return the hazard ratios."""
        return self._ratios

    @cached_property
    def _ratios(self) -> OddsRatios:
        """Several tables show them, and the profile limits of a Firth fit are slow."""
        return hazard_ratios(self.fit, self.x, self.outcome.time, self.outcome.event)
