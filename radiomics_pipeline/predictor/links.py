"""Links: how a model's score becomes a risk of each endpoint. A file tells them apart by their `kind`."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from radiomics_pipeline.predictor.parts.base import logistic, logit
from radiomics_pipeline.predictor.record import Floats, Record


class BaseLink(Record):
    """A rising curve from the score to a risk, shifted for each endpoint. Endpoint 0 is the main one."""

    @property
    @abstractmethod
    def endpoint_count(self) -> int:
        """The number of risks that it gives for one score."""

    @abstractmethod
    def risk(self, score: ArrayLike, endpoint: int = 0) -> Floats:
        """Return a risk from 0 to 1 for each score. Infinite scores give exactly 0 and 1."""

    @abstractmethod
    def score_at(self, risk: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the score that gives each risk."""

    def prediction(self, score: Floats) -> Floats:
        """Return [patients, 1 + endpoints]: the score, then each endpoint's risk."""
        return np.column_stack([score, *(self.risk(score, endpoint) for endpoint in range(self.endpoint_count))])


class LogisticLink(BaseLink):
    """The link of a binary outcome. The score is the log-odds of the event, with the intercept included."""

    kind: Literal["logistic"] = "logistic"

    @property
    def endpoint_count(self) -> int:
        """The event is the only endpoint."""
        return 1

    def risk(self, score: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the risk of the event."""
        return logistic(np.asarray(score, dtype=float))

    def score_at(self, risk: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the log-odds."""
        return logit(np.asarray(risk, dtype=float))

    def prediction(self, score: Floats) -> Floats:
        """Return the risks alone, [patients], since they say all that the scores do."""
        return self.risk(score)


class ThresholdLink(BaseLink):
    """Proportional odds: the log-odds of reaching a level are the score plus that level's intercept."""

    kind: Literal["thresholds"] = "thresholds"
    intercepts: tuple[float, ...] = Field(min_length=1)  # for each level but the lowest

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if (np.diff(self.intercepts) > 0).any():
            raise ValueError("a higher level cannot be reached more often than a lower one")
        return self

    @property
    def endpoint_count(self) -> int:
        """Each level but the lowest is an endpoint."""
        return len(self.intercepts)

    def risk(self, score: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the risk of this level or a higher one."""
        return logistic(np.asarray(score, dtype=float) + self.intercepts[endpoint])

    def score_at(self, risk: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the log-odds, less the level's intercept."""
        return logit(np.asarray(risk, dtype=float)) - self.intercepts[endpoint]


class SurvivalLink(BaseLink):
    """Proportional hazards: the score is the logarithm of the hazard's ratio to the baseline."""

    kind: Literal["survival"] = "survival"
    log_hazards: tuple[float, ...] = Field(min_length=1)  # the baseline's cumulative hazard at each horizon

    @property
    def endpoint_count(self) -> int:
        """Each horizon is an endpoint."""
        return len(self.log_hazards)

    def risk(self, score: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the risk of the event by this horizon."""
        with np.errstate(over="ignore"):
            return -np.expm1(-np.exp(np.asarray(score, dtype=float) + self.log_hazards[endpoint]))

    def score_at(self, risk: ArrayLike, endpoint: int = 0) -> Floats:
        """Return the logarithm of the cumulative hazard, less the baseline's."""
        with np.errstate(divide="ignore"):
            return np.log(-np.log1p(-np.asarray(risk, dtype=float))) - self.log_hazards[endpoint]


def level_probabilities(risks: Floats) -> Floats:
    """Return each level's own probability, [..., levels], from the risks of reaching each level but the lowest."""
    return -np.diff(risks, prepend=1, append=0)


Link = Annotated[LogisticLink | ThresholdLink | SurvivalLink, Field(discriminator="kind")]
