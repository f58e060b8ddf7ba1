"""Parts made of parts: recalibration, votes and stacking."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from radiomics_pipeline.predictor.parts.base import BasePart, Linear, logistic, logit
from radiomics_pipeline.predictor.parts.distances import TIE_TOLERANCE, Kernel, Neighbours
from radiomics_pipeline.predictor.parts.in_memory import InMemory
from radiomics_pipeline.predictor.parts.networks import Layers, Splines
from radiomics_pipeline.predictor.parts.trees import Trees
from radiomics_pipeline.predictor.record import Floats

RISK_MARGIN = 0.005
# Members' risks that agree to so many decimals take the same branch of a meta-learner's trees, on any machine.
_META_DECIMALS = 12

Single = Linear | Trees | Layers | Splines | Neighbours | Kernel | InMemory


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

    @property
    def can_be_saved(self) -> bool:
        """Whether a model file can hold the learner."""
        return self.part.can_be_saved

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


class _OfMembers(BasePart):
    members: dict[str, Annotated[Member, Field(discriminator="kind")]] = Field(min_length=1)  # by learner

    @property
    def needs_rows(self) -> bool:
        return any(member.needs_rows for member in self.members.values())

    @property
    def can_be_saved(self) -> bool:
        return all(member.can_be_saved for member in self.members.values())

    def accepts(self, width: int) -> bool:
        return all(member.accepts(width) for member in self.members.values())


class _Ensemble(_OfMembers):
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
    weights: tuple[NonNegativeFloat, ...] | None = None  # one for each member; None weighs them equally

    @abstractmethod
    def tally(self, risks: Sequence[Floats]) -> Floats:
        """Count the vote, as a number from 0 to 1. `risks` has an array for each member, all of one shape."""

    def accepts(self, width: int) -> bool:
        if self.weights is not None and (len(self.weights) != len(self.members) or not any(self.weights)):
            return False
        return super().accepts(width) and (self.correction is None or self.correction.accepts(1))

    def _mean(self, votes: Floats) -> Floats:
        if self.weights is None:
            return votes.mean(axis=0)
        return (np.tensordot(self.weights, votes, 1) / sum(self.weights)).clip(0, 1)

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
        if self.weights is not None:
            return 0.5 + 2 * TIE_TOLERANCE
        return (len(self.members) // 2 + 1) / len(self.members)

    def tally(self, risks: Sequence[Floats]) -> Floats:
        """Each patient's vote, from the members' risks."""
        return self._mean(np.greater(risks, self.threshold).astype(float))


class SoftVote(_Vote):
    """The mean of the members' risks."""

    kind: Literal["soft-vote"] = "soft-vote"

    def tally(self, risks: Sequence[Floats]) -> Floats:
        """Each patient's vote, from the members' risks."""
        return self._mean(np.asarray(risks))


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


MetaInput = Literal["log-odds", "risk", "margin"]


class MetaStack(_OfMembers):
    """Any learner on the members' outputs, and with `passthrough` on the inputs too."""

    kind: Literal["meta-stack"] = "meta-stack"
    takes: tuple[MetaInput, ...]  # what the meta-learner sees of each member; log-odds are bounded
    passthrough: bool = False
    meta: Annotated[Member, Field(discriminator="kind")]
    correction: Linear | None = None  # from recalibration on a new cohort, over the meta-learner's bounded log-odds

    @property
    def needs_rows(self) -> bool:
        """Whether a member or the meta-learner holds training patients' rows."""
        return super().needs_rows or self.meta.needs_rows

    @property
    def can_be_saved(self) -> bool:
        """Whether a model file can hold the members and the meta-learner."""
        return super().can_be_saved and self.meta.can_be_saved

    def accepts(self, width: int) -> bool:
        """Whether the arrays are whole, and fit an input of so many columns."""
        count = len(self.members)
        whole = len(self.takes) == count and (self.correction is None or self.correction.accepts(1))
        return whole and super().accepts(width) and self.meta.accepts(count + (width if self.passthrough else 0))

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        outputs = np.column_stack(
            [_seen(m, kind, design) for m, kind in zip(self.members.values(), self.takes, strict=True)]
        )
        if isinstance(self.meta.part if isinstance(self.meta, Calibrated) else self.meta, Trees):
            outputs = outputs.round(_META_DECIMALS)
        seen = np.hstack([outputs, design]) if self.passthrough else outputs
        if self.correction is None:
            return self.meta.score(seen)
        return self.correction.score(bounded_log_odds(self.meta.risk(seen))[:, None])


def _seen(member: Member, kind: MetaInput, design: Floats) -> Floats:
    if kind == "margin":
        return member.score(design)
    return member.risk(design) if kind == "risk" else bounded_log_odds(member.risk(design))


Part = Annotated[Member | HardVote | SoftVote | Stack | MetaStack, Field(discriminator="kind")]


def as_saved(part: Part) -> Part:
    """Return the part with each estimator that is held in memory replaced by its export."""
    if isinstance(part, InMemory):
        if part.export is None:
            raise TypeError("This part calls a user's estimator, and cannot be saved.")
        return part.export
    changes: dict[str, object] = {}
    if isinstance(part, Calibrated):
        changes["part"] = as_saved(part.part)
    if isinstance(part, _OfMembers):
        changes["members"] = {name: as_saved(member) for name, member in part.members.items()}
    if isinstance(part, MetaStack):
        changes["meta"] = as_saved(part.meta)
    return part.model_copy(update=changes)
