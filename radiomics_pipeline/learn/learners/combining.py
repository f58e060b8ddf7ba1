"""What is learned from out-of-fold risks: each learner's recalibration, and the ensembles."""

import numpy as np

from radiomics_pipeline.learn.learners.scaled import ridge_logistic
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor.parts import Calibrated, HardVote, Linear, Member, Part, Single, SoftVote, Stack
from radiomics_pipeline.predictor.parts.combined import bounded_log_odds
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.learners import EnsembleName

# The members' risks are nearly collinear. A ridge penalty draws their weights together.
STACKING_C = 0.2
# Risks that differ by less are equal but for rounding.
SAME_RISK = 1e-6


def recalibrate(part: Single, out_of_fold: Floats, y: Floats) -> Calibrated:
    """A learner that ranks unseen patients no better than chance is left with the prevalence."""
    log_odds = bounded_log_odds(out_of_fold) if np.ptp(out_of_fold) > SAME_RISK else np.zeros(len(y))
    intercept, slope = Binary(y).recalibration(log_odds)
    return Calibrated(part=part, intercept=intercept, slope=slope)


def combine(name: EnsembleName, members: dict[str, Member], out_of_fold: Floats, y: Floats) -> Part:
    """`out_of_fold` has a column for each member."""
    if name == "hard-vote":
        # At 0.5, recalibrated learners would hardly ever vote for a rare event.
        return HardVote(members=members, threshold=y.mean() + SAME_RISK)
    if name == "soft-vote":
        return SoftVote(members=members)
    meta = ridge_logistic(STACKING_C).fit(Stack.meta_inputs(out_of_fold), y)
    return Stack(members=members, meta=Linear(intercept=meta.intercept_[0], weights=meta.coef_[0]))
