"""A part taken apart: the single learners within it, and the way from their outputs to its log-odds."""

from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.predictor.parts import (
    Calibrated,
    HardVote,
    InMemory,
    Kernel,
    Layers,
    Linear,
    Member,
    MetaStack,
    Neighbours,
    Part,
    Single,
    SoftVote,
    Splines,
    Stack,
    Trees,
)
from radiomics_pipeline.predictor.parts.base import logit
from radiomics_pipeline.predictor.record import Floats

# Votes, neighbours and bare forests give risks of 0 and 1, whose log-odds are infinite.
SMALLEST_RISK = 1e-6
_LARGEST_LOG_ODDS = np.log((1 - SMALLEST_RISK) / SMALLEST_RISK)
_LARGEST_EXPONENT = 700
# A user's own estimator can only be asked for risks. This is the effort of scikit-learn's forest of 100 trees.
_UNKNOWN_EFFORT = 1000


def singles(part: Part) -> list[Single | MetaStack]:
    """The single learners within a part, without their recalibration. A meta-learner's stack counts as one."""
    return [member.part if isinstance(member, Calibrated) else member for member in _members(part)]


def sums_log_odds(part: Part) -> bool:
    """Whether the part's log-odds are a plain sum over its terms or its trees."""
    return isinstance(part, Linear) or (isinstance(part, Trees) and part.output == "log-odds")


def log_odds(part: Part, outputs: Sequence[Floats]) -> Floats:
    """`outputs` has an array for each single: the sum of a linear part or of trees, and the risk of any other."""
    if sums_log_odds(part):
        return outputs[0]
    if isinstance(part, Calibrated):
        return part.score_from(_risk(part.part, outputs[0]))
    risks = [_risk(member, output) for member, output in zip(_members(part), outputs, strict=True)]
    if isinstance(part, Stack) or (isinstance(part, HardVote | SoftVote) and part.correction is not None):
        return part.score_from(risks)
    score = part.score_from(risks) if isinstance(part, HardVote | SoftVote) else logit(risks[0])
    return score.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)


def effort(single: Single | MetaStack) -> float:
    """Roughly the time that one coalition takes, in tens of nanoseconds."""
    if isinstance(single, MetaStack):
        inner = [one for member in (*single.members.values(), single.meta) for one in singles(member)]
        # Its trees are walked afresh for every coalition.
        return sum(15 * len(one.roots) if isinstance(one, Trees) else effort(one) for one in inner)
    if isinstance(single, InMemory):
        return _UNKNOWN_EFFORT
    if isinstance(single, Neighbours | Kernel):
        return 10 + single.rows.size / 4 + len(single.rows)
    if isinstance(single, Splines):
        return 2 * sum(layer.weights[..., 0].size for layer in single.layers)
    if isinstance(single, Layers):
        return 10 + sum(layer.weights.size for layer in single.layers) / 20
    return 3 if isinstance(single, Trees) else 6


def _members(part: Part) -> list[Member | MetaStack]:
    return list(part.members.values()) if isinstance(part, HardVote | SoftVote | Stack) else [part]


def _risk(member: Member | MetaStack, output: Floats) -> Floats:
    if isinstance(member, Calibrated):
        output = log_odds(member, [output])
    elif not sums_log_odds(member):
        return output.clip(0, 1)
    # Several times as fast as the predictor's own logistic, and most of an explanation's time is spent here.
    return 1 / (1 + np.exp(np.minimum(-output, _LARGEST_EXPONENT)))
