"""The regression behind a nomogram: its stages are in order, no two inputs undo each other, and a ruler can read it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from radiomics_pipeline.learn.redundancy import opposed_pairs
from radiomics_pipeline.learn.regression import FittedRegression, as_fitted, without_aliased
from radiomics_pipeline.learn.stages import Terms, in_order, terms_of
from radiomics_pipeline.outcomes.outcome import Outcome, Regression
from radiomics_pipeline.predictor import Coding, Linear, Model, Values
from radiomics_pipeline.predictor.inputs import column_spans, design_matrix
from radiomics_pipeline.predictor.points import MOST_AXES
from radiomics_pipeline.predictor.record import Floats

# In log-odds. With 100 points for the widest axis, the risks from 10% to 90% then span at least 25 points.
WIDEST_EFFECT = 17.5
# Shrinking a steep effect that the data clearly show would make risks wrong, so it may be up to this wide.
WIDEST_PROVEN_EFFECT = 2 * WIDEST_EFFECT
_PROVEN_P = 0.001
# Axes that are longer than this together are a sign of near-separation too, though each is short enough.
_LONGEST_TOTAL = 40.0
# The ridge penalties to try. The first expects an axis of about 5 log-odds, and moves no weight that the data fix.
_PENALTIES = 5.0**-2 * 1.2 ** np.arange(100)


def fit_readable(
    codings: Sequence[Coding], stages: Mapping[str, int], values: Values, outcome: Outcome, *, keep: Collection[str]
) -> FittedRegression:
    """Regress the outcome on these inputs. `stages` counts each stage's levels, and no rival displaces `keep`."""
    fitted = _fit_in_order(codings, stages, values, outcome)
    effects = _effects(fitted.terms, fitted.terms.design(values, len(outcome)), fitted.fit)
    names = fitted.model.input_names
    opposed = {names[at] for pair in opposed_pairs(effects) for at in pair} - set(keep)
    rests = {name: [coding for coding in codings if coding.input != name] for name in names if name in opposed}
    bics = {name: _fit_in_order(rest, stages, values, outcome).bic(len(outcome)) for name, rest in rests.items()}
    # The difference between two measurements can be the very thing that predicts. Such a pair stays.
    if not bics or min(bics.values()) > fitted.bic(len(outcome)):
        return fitted
    weakest = min(bics, key=bics.__getitem__)
    simpler = fit_readable(rests[weakest], stages, values, outcome, keep=keep)
    return replace(simpler, opposed=(weakest, *simpler.opposed))


def _fit_in_order(
    codings: Sequence[Coding], stages: Mapping[str, int], values: Values, outcome: Outcome
) -> FittedRegression:
    def regress(terms: Terms) -> Regression:
        return _regress_within_reach(terms, terms.design(values, len(outcome)), outcome)

    free, aliased = without_aliased(terms_of(codings, stages, values, outcome), values, len(outcome))
    terms = in_order(free, lambda terms: regress(terms).part.weights)
    fitted = as_fitted(terms, regress(terms), values, outcome, aliased)
    return replace(fitted, flat=tuple(name for name in free.stages if name not in terms.stages))


def _regress_within_reach(terms: Terms, design: Floats, outcome: Outcome) -> Regression:
    """The ordinary fit or, if its axes would be too long, one with a ridge penalty that shortens them enough.

    The penalty is on the axes' lengths, so it falls on a nearly separating or long-tailed input and spares the others.
    """

    def lengths(fit: Regression) -> Floats:
        return np.ptp(_effects(terms, design, fit), axis=0)

    fit = outcome.regress(design)
    if (axes := lengths(fit)).max(initial=0) <= WIDEST_EFFECT and axes.sum() <= _LONGEST_TOTAL:
        return fit
    shrunk = next(ridge for ridge in _ridge_fits(design, outcome) if lengths(ridge).max() <= WIDEST_EFFECT)
    refuted = chdtrc(design.shape[1], 2 * max(fit.log_likelihood - shrunk.log_likelihood, 0)) < _PROVEN_P
    return fit if refuted and not fit.firth and axes.max() <= WIDEST_PROVEN_EFFECT else shrunk


def flattened(model: Model, values: Values, outcome: Outcome) -> Model | None:
    """Return a linear model with all its weights scaled down alike, if it is drawn and too steep to be read.

    Patients keep their order. The covariance no longer describes the weights, and goes.
    """
    if not isinstance(model.part, Linear) or len(model.codings) > MOST_AXES:
        return None
    design, weights = design_matrix(model.codings, values, len(outcome)), model.part.weights
    widest = max((np.ptp(design[:, span] @ weights[span]) for span in column_spans(model.codings)), default=0)
    if widest <= WIDEST_PROVEN_EFFECT:
        return None
    score = (design @ weights)[:, None]
    parts = (fit.part for fit in _ridge_fits(score, outcome))
    scaling = next(part for part in parts if part.weights[0] * widest <= WIDEST_EFFECT)
    part = Linear(intercept=scaling.intercept, weights=scaling.weights[0] * weights)
    return Model(codings=model.codings, part=part, link=outcome.link(scaling.score(score)))


def _ridge_fits(design: Floats, outcome: Outcome) -> Iterator[Regression]:
    return (outcome.regress(design, penalty * np.ptp(design, axis=0) ** 2) for penalty in _PENALTIES)


def _effects(terms: Terms, design: Floats, fit: Regression) -> Floats:
    """Each input's part of each row's score, as [rows, inputs]."""
    weights = fit.part.weights
    return np.column_stack([design[:, :0], *(design[:, span] @ weights[span] for span in terms.spans)])
