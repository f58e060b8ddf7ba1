"""Parts made of parts: recalibration, votes and stacking."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from radiomics_pipeline.predictor.parts.base import BasePart, Linear, logistic, logit
from radiomics_pipeline.predictor.parts.distances import Kernel, Neighbours
from radiomics_pipeline.predictor.parts.networks import Layers, Splines
from radiomics_pipeline.predictor.parts.trees import Trees
from radiomics_pipeline.predictor.record import Floats

RISK_MARGIN = 0.005

Single = Linear | Trees | Layers | Splines | Neighbours | Kernel


def bounded_log_odds(risk: Floats) -> Floats:
    """Finite at risks of 0 and 1, which trees and neighbours give. Unlike clipping, it keeps the order of risks."""
    squeezed = RISK_MARGIN + (1 - 2 * RISK_MARGIN) * risk
    return np.log(squeezed / (1 - squeezed))


class Calibrated(BasePart):
    """A single learner whose log-odds get a new intercept and slope."""

    kind: Literal["calibrated"] = "calibrated"
    part: Annotated[Single, Field(discriminator="kind")]
    intercept: float
    slope: NonNegativeFloat

    @property
    def needs_rows(self) -> bool:
        """Whether the part holds training patients' rows."""
        return self.part.needs_rows

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        return self.part.accepts(width)

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        return self.score_from(self.part.risk(design))

    def corrected(self, risk: Floats) -> Floats:
        """The recalibrated risks, from the learner's own."""
        return logistic(self.score_from(risk))

    def score_from(self, risk: Floats) -> Floats:
        """Return the recalibrated log-odds for the inner part's risks, which may have any shape."""
        return self.intercept + self.slope * bounded_log_odds(risk)


Member = Single | Calibrated


class _Ensemble(BasePart):
    members: dict[str, Annotated[Member, Field(discriminator="kind")]] = Field(min_length=1)  # by learner

    @property
    def needs_rows(self) -> bool:
        return any(member.needs_rows for member in self.members.values())

    def accepts(self, width: int) -> bool:
        return all(member.accepts(width) for member in self.members.values())

    def score(self, design: Floats) -> Floats:
        return self.score_from(self.member_risks(design))

    @abstractmethod
    def score_from(self, risks: Sequence[Floats]) -> Floats:
        """Return the ensemble's log-odds. `risks` has an array for each member, all of one shape."""

    def member_risks(self, design: Floats) -> list[Floats]:
        """Return each member's risks, of shape [patients], in the order of `members`."""
        return [member.risk(design) for member in self.members.values()]


class _Vote(_Ensemble):
    correction: Linear | None = None  # from recalibration on a new cohort, over the tally's bounded log-odds

    @abstractmethod
    def tally(self, risks: Sequence[Floats]) -> Floats:
        """Count the vote, as a number from 0 to 1. `risks` has an array for each member, all of one shape."""

    def accepts(self, width: int) -> bool:
        return super().accepts(width) and (self.correction is None or self.correction.accepts(1))

    def score_from(self, risks: Sequence[Floats]) -> Floats:
        tally = self.tally(risks)
        return logit(tally) if self.correction is None else self.correction.score(bounded_log_odds(tally)[..., None])


class HardVote(_Vote):
    """The share of members whose risk is above the threshold."""

    kind: Literal["hard-vote"] = "hard-vote"
    threshold: float = Field(ge=0, le=1)

    @property
    def majority(self) -> float:
        """The least share that wins the vote. A tie loses."""
        return (len(self.members) // 2 + 1) / len(self.members)

    def tally(self, risks: Sequence[Floats]) -> Floats:
        """Each patient's vote, from the members' risks."""
        return np.greater(risks, self.threshold).mean(axis=0)


class SoftVote(_Vote):
    """The mean of the members' risks."""

    kind: Literal["soft-vote"] = "soft-vote"

    def tally(self, risks: Sequence[Floats]) -> Floats:
        """Each patient's vote, from the members' risks."""
        return np.mean(risks, axis=0)


class Stack(_Ensemble):
    """A logistic regression on the members' log-odds."""

    kind: Literal["stack"] = "stack"
    meta: Linear  # over the members' bounded log-odds

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        return super().accepts(width) and self.meta.accepts(len(self.members))

    def score_from(self, risks: Sequence[Floats]) -> Floats:
        """Return the stack's log-odds. `risks` has an array for each member, all of one shape."""
        terms = (weight * self.meta_inputs(risk) for weight, risk in zip(self.meta.weights, risks, strict=True))
        return np.add(self.meta.intercept, sum(terms))

    @staticmethod
    def meta_inputs(risks: Floats) -> Floats:
        """Return what the meta-learner sees of its members' risks, in the same shape."""
        return bounded_log_odds(risks)


Part = Annotated[Member | HardVote | SoftVote | Stack, Field(discriminator="kind")]
