"""What is learned from out-of-fold risks: each learner's recalibration, and the ensembles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from radiomics_pipeline.learn.learners.learner import FittedLearner, Training, fit_learner
from radiomics_pipeline.learn.learners.scaled import ridge_logistic
from radiomics_pipeline.learn.learners.search import Fold, out_of_fold_outputs
from radiomics_pipeline.learn.sample import Mask
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.predictor.parts import (
    Calibrated,
    HardVote,
    InMemory,
    Linear,
    Member,
    MetaStack,
    Part,
    Single,
    SoftVote,
    Stack,
)
from radiomics_pipeline.predictor.parts.base import logit
from radiomics_pipeline.predictor.parts.combined import MetaInput, bounded_log_odds
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.learner_registry import LEARNERS
from radiomics_pipeline.recipe.learners import GREEDY_ROUNDS, EnsembleName, LearnerSettings

# The members' risks are nearly collinear. A ridge penalty draws their weights together.
STACKING_C = 0.2
# Risks that differ by less are equal but for rounding.
SAME_RISK = 1e-6
# Keeps a score finite where its probability has been rounded to 0 or 1.
_LEAST_RISK = 1e-15


def recalibrate(part: Single, out_of_fold: Floats, y: Outcome | Floats) -> Calibrated:
    """A learner that ranks unseen patients no better than chance is left with the prevalence."""
    intercept, slope = _recalibration(out_of_fold, y if isinstance(y, Outcome) else Binary(y))
    return Calibrated(part=part, intercept=intercept, slope=slope)


def _recalibration(out_of_fold: Floats, outcome: Outcome) -> tuple[float, float]:
    varies = np.ptp(out_of_fold) > SAME_RISK
    return outcome.recalibration(bounded_log_odds(out_of_fold) if varies else np.zeros(len(outcome)))


@dataclass(frozen=True)
class FittedMember:
    """A fitted learner with all that an ensemble may ask of it."""

    part: Member
    trained: FittedLearner
    out_of_fold: Mapping[MetaInput, Floats] = field(default_factory=dict)  # empty where nothing needs them

    def with_out_of_fold(self, risks: Floats, margins: Floats, outcome: Outcome, recalibrated: bool) -> Self:
        """Return the member with these out-of-fold outputs, and if asked, recalibrated on them."""
        part = self.part
        if recalibrated and not isinstance(part, Calibrated):
            part = recalibrate(part, risks, outcome)
            risks = part.corrected(risks)
        outputs: dict[MetaInput, Floats] = {"risk": risks, "log-odds": bounded_log_odds(risks), "margin": margins}
        return replace(self, part=part, out_of_fold=outputs)


def combine(
    name: EnsembleName,
    members: Mapping[str, FittedMember],
    inputs: Training,
    held_out: Sequence[Mask],
    settings: LearnerSettings,
) -> Part:
    """Fit one ensemble. `inputs` holds the rows before any resampling, and `held_out` marks those of each fold."""
    parts, y = {learner: member.part for learner, member in members.items()}, inputs.y
    weights = tuple(settings.vote_weights.get(one, 1.0) for one in parts) if settings.vote_weights else None
    if name == "hard-vote" and settings.recalibrate:
        # At 0.5, recalibrated learners would hardly ever vote for a rare event.
        return HardVote(members=parts, threshold=y.mean() + SAME_RISK, weights=weights)
    if name == "hard-vote":
        # An estimator's own prediction need not be the side of 0.5 that its probability lies on.
        own = {one: votes for one, member in members.items() if (votes := member.trained.votes)}
        voters = parts | {one: InMemory(width=inputs.x.shape[1], risks=votes) for one, votes in own.items()}
        return HardVote(members=voters, threshold=0.5, weights=weights)
    if name == "soft-vote":
        vote = SoftVote(members=parts, weights=weights)
        if inputs.non_binary is None or not settings.recalibrate:
            return vote
        tally = vote.tally([member.out_of_fold["risk"] for member in members.values()])
        intercept, slope = _recalibration(tally, inputs.non_binary)
        return vote.model_copy(update={"correction": Linear(intercept=intercept, weights=np.array([slope]))})
    risks = np.column_stack([member.out_of_fold["risk"] for member in members.values()])
    if name == "greedy":
        counts = greedy_counts(risks, y)
        picked = {one: part for (one, part), count in zip(parts.items(), counts, strict=True) if count}
        return SoftVote(members=picked, weights=tuple(counts[counts > 0] / counts.sum()))
    if inputs.non_binary is not None:
        meta = inputs.non_binary.regress(Stack.meta_inputs(risks), np.full(len(parts), 1 / STACKING_C))
        return Stack(members=parts, meta=meta.part)
    if settings.meta_learner is None and not settings.passthrough:
        return ridge_stack(parts, risks, y)
    return _meta_stack(members, inputs, held_out, settings)


def out_of_fold_score(part: Part, members: Sequence[FittedMember]) -> Floats:
    """Return each row's score from a learner, a soft vote or a stack, whose `members` were fitted without the row."""
    risks = [member.out_of_fold["risk"].clip(_LEAST_RISK, 1 - _LEAST_RISK) for member in members]
    return part.score_from(risks) if isinstance(part, SoftVote | Stack) else logit(risks[0])


def ridge_stack(members: dict[str, Member], out_of_fold: Floats, y: Floats) -> Stack:
    """Fit the default stack. `out_of_fold` has a column of risks for each member."""
    meta = ridge_logistic(STACKING_C).fit(Stack.meta_inputs(out_of_fold), y)
    return Stack(members=members, meta=Linear(intercept=meta.intercept_[0], weights=meta.coef_[0]))


def greedy_counts(out_of_fold: Floats, y: Floats) -> Floats:
    """Count how often ensemble selection (Caruana et al. 2004) picks each column of risks, with replacement.

    Each round adds the learner that leaves the mean risk with the least loss, and the best round's ensemble is kept.
    """
    outcome, counts = Binary(y), np.zeros(out_of_fold.shape[1])
    best, least = counts, np.inf
    for size in range(1, GREEDY_ROUNDS + 1):
        losses = [outcome.loss((out_of_fold @ counts + risks) / size).mean() for risks in out_of_fold.T]
        counts = counts + (np.arange(len(counts)) == np.argmin(losses))
        if size == 1 or min(losses) < least - 1e-12:
            best, least = counts, min(losses)
    return best


def _meta_stack(
    members: Mapping[str, FittedMember], inputs: Training, held_out: Sequence[Mask], settings: LearnerSettings
) -> MetaStack:
    takes: list[MetaInput] = ["log-odds"] * len(members)
    if not isinstance(settings.meta_learner, str | None):
        # A user's estimator sees what it would in scikit-learn's StackingClassifier.
        takes = ["margin" if one.trained.margins and not settings.recalibrate else "risk" for one in members.values()]
    x = np.column_stack([member.out_of_fold[kind] for member, kind in zip(members.values(), takes, strict=True)])
    # Like 0/1 columns, the members' outputs are not scaled: that would blow up those of a learner that knows nothing.
    unscaled = np.ones(len(members), dtype=bool)
    if settings.passthrough:
        x, unscaled = np.hstack([x, inputs.x]), np.r_[unscaled, inputs.categorical]
    learner, rows = settings.meta or LEARNERS["logistic"], Training(x, inputs.y, unscaled, inputs.seed)
    options = settings.options_of(learner) if settings.meta else {"C": STACKING_C}
    trained = fit_learner(learner, rows, options)
    meta: Member = (single := trained.checked_export(x))
    if settings.recalibrate and not learner.calibrated:
        columns = np.arange(x.shape[1])
        folds = [Fold(replace(rows, x=x[~held], y=rows.y[~held]), held, x[held], columns) for held in held_out]
        meta = recalibrate(single, out_of_fold_outputs(learner, options, folds)[0], rows.y)
    parts = {name: member.part for name, member in members.items()}
    return MetaStack(members=parts, takes=tuple(takes), passthrough=settings.passthrough, meta=meta)
