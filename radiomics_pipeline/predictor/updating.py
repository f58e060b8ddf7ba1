"""A model with a new intercept and slope. Each kind of part takes them in its own terms, so it stays that kind."""

import numpy as np

from radiomics_pipeline.predictor.links import Link
from radiomics_pipeline.predictor.model import Model
from radiomics_pipeline.predictor.parts import Calibrated, HardVote, Linear, MetaStack, Part, SoftVote, Stack
from radiomics_pipeline.predictor.parts.base import logistic, logit
from radiomics_pipeline.predictor.parts.combined import bounded_log_odds
from radiomics_pipeline.predictor.record import Floats

_LEAST_RISK = 1e-15
# A patient exactly at the old cut-off must not fall below the new one by rounding.
_ROUNDING = 1e-12


def log_odds_to_update(part: Part, risk: Floats) -> Floats:
    """Return the log-odds that a new slope multiplies. They are bounded for parts whose risks can be 0 and 1."""
    corrected_vote = isinstance(part, HardVote | SoftVote | MetaStack) and part.correction is not None
    if not (corrected_vote or isinstance(part, Linear | Stack | Calibrated)):
        return bounded_log_odds(risk)
    return logit(risk.clip(_LEAST_RISK, 1 - _LEAST_RISK))


def score_to_update(part: Part, prediction: Floats) -> Floats:
    """Return what a new slope multiplies, from a model's prediction of any kind of outcome."""
    return log_odds_to_update(part, prediction if prediction.ndim == 1 else logistic(prediction[:, 0]))


def updated(model: Model, intercept: float, slope: float, link: Link | None = None) -> Model:
    """Return the model whose score is `intercept` plus `slope` times this one's, with any new `link`.

    The cut-off moves with the risks, so the same patients reach it. A slope of 0 leaves one risk for everyone.
    """
    link = link or model.link
    if slope == 0:
        return Model(codings=(), part=Linear(intercept=intercept, weights=np.empty(0)), link=link, cutoff=model.cutoff)
    at_cutoff = np.array([model.cutoff])
    if model.link.kind != "logistic":
        at_cutoff = model.link.prediction(model.link.score_at(at_cutoff))
    (cutoff,) = link.risk(intercept + slope * score_to_update(model.part, at_cutoff))
    part = _updated(model.part, intercept, slope)
    return Model(codings=model.codings, part=part, link=link, cutoff=cutoff * (1 - _ROUNDING))


def _updated(part: Part, intercept: float, slope: float) -> Part:
    def rescaled(line: Linear) -> Linear:
        return Linear(intercept=intercept + slope * line.intercept, weights=slope * line.weights)

    if isinstance(part, Linear):
        return rescaled(part)
    if isinstance(part, Stack):
        return part.model_copy(update={"meta": rescaled(part.meta)})
    if isinstance(part, HardVote | SoftVote | MetaStack):
        earlier = part.correction or Linear(intercept=0, weights=np.ones(1))
        return part.model_copy(update={"correction": rescaled(earlier)})
    if isinstance(part, Calibrated):
        return Calibrated(part=part.part, intercept=intercept + slope * part.intercept, slope=slope * part.slope)
    return Calibrated(part=part, intercept=intercept, slope=slope)
