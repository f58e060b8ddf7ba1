"""Parts made of parts: recalibration, votes and stacking."""

from abc import abstractmethod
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
    kind: Literal["calibrated"] = "calibrated"
    part: Annotated[Single, Field(discriminator="kind")]
    intercept: float
    slope: NonNegativeFloat

    @property
    def needs_rows(self) -> bool:
        return self.part.needs_rows

    def accepts(self, width: int) -> bool:
        return self.part.accepts(width)

    def score(self, design: Floats) -> Floats:
        return self._corrected_score(self.part.risk(design))

    def corrected(self, risk: Floats) -> Floats:
        return logistic(self._corrected_score(risk))

    def _corrected_score(self, risk: Floats) -> Floats:
        return self.intercept + self.slope * bounded_log_odds(risk)


Member = Single | Calibrated


class _Ensemble(BasePart):
    members: dict[str, Annotated[Member, Field(discriminator="kind")]] = Field(min_length=1)  # by learner

    @property
    def needs_rows(self) -> bool:
        return any(member.needs_rows for member in self.members.values())

    def accepts(self, width: int) -> bool:
        return all(member.accepts(width) for member in self.members.values())

    def member_risks(self, design: Floats) -> Floats:
        """Shape [patients, members]."""
        return np.column_stack([member.risk(design) for member in self.members.values()])


class _Vote(_Ensemble):
    correction: Linear | None = None  # from recalibration on a new cohort, over the tally's bounded log-odds

    @abstractmethod
    def tally(self, risks: Floats) -> Floats:
        """`risks` has the members on its last axis."""

    def accepts(self, width: int) -> bool:
        return super().accepts(width) and (self.correction is None or self.correction.accepts(1))

    def score(self, design: Floats) -> Floats:
        tally = self.tally(self.member_risks(design))
        return logit(tally) if self.correction is None else self.correction.score(bounded_log_odds(tally)[:, None])


class HardVote(_Vote):
    """The share of members whose risk is above the threshold."""

    kind: Literal["hard-vote"] = "hard-vote"
    threshold: float = Field(ge=0, le=1)

    @property
    def majority(self) -> float:
        """The least share that wins the vote. A tie loses."""
        return (len(self.members) // 2 + 1) / len(self.members)

    def tally(self, risks: Floats) -> Floats:
        return (risks > self.threshold).mean(axis=-1)


class SoftVote(_Vote):
    kind: Literal["soft-vote"] = "soft-vote"

    def tally(self, risks: Floats) -> Floats:
        return risks.mean(axis=-1)


class Stack(_Ensemble):
    kind: Literal["stack"] = "stack"
    meta: Linear  # over the members' bounded log-odds

    def accepts(self, width: int) -> bool:
        return super().accepts(width) and self.meta.accepts(len(self.members))

    def score(self, design: Floats) -> Floats:
        return self.meta.score(bounded_log_odds(self.member_risks(design)))


Part = Annotated[Member | HardVote | SoftVote | Stack, Field(discriminator="kind")]
