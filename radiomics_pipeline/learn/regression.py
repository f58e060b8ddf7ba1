"""Regressions over whole inputs: a category's columns enter and leave together."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from radiomics_pipeline.learn.stages import Terms
from radiomics_pipeline.outcomes.outcome import Outcome, Regression, Rows
from radiomics_pipeline.predictor import Coding, Linear, Model, Values
from radiomics_pipeline.recipe import ClinicalSettings
from radiomics_pipeline.stats.regression.logistic import aliased_columns

_Affordable = Callable[[Sequence[Coding]], bool]
# A stage with this many levels above its lowest is chosen by its trend.
_SUBSTAGES = 5
# The place of no candidate, which comes before all.
_NOTHING = -1
# Far more than rounding can move a BIC or its floor.
_FLOOR_MARGIN = 1e-3
_Dropped = tuple[tuple[str, int | None], ...]  # inputs, or levels of them


@dataclass(frozen=True)
class FittedRegression:
    """A regression as a model that can be saved, and as the fit that its statistics come from."""

    model: Model
    fit: Regression
    terms: Terms  # the columns of `fit`
    aliased: _Dropped
    flat: tuple[str, ...] = ()  # the stages that were dropped as all their levels were pooled
    opposed: tuple[str, ...] = ()  # the inputs that were dropped as they only undid another

    @property
    def width(self) -> int:
        """The number of coefficients, apart from the intercept."""
        return len(self.fit.part.weights)

    def weight(self, name: str) -> float:
        """Return a continuous input's coefficient, or 0 if the model lacks it."""
        spans = dict(zip(self.model.input_names, self.terms.spans, strict=True))
        return float(self.fit.part.weights[spans[name]][0]) if name in spans else 0.0

    def with_covariance(self, groups: Rows) -> Model:
        """Return the model with what its risks' intervals need. `groups` numbers the patient of each fitted row."""
        return self.model.model_copy(update={"covariance": self.terms.saved_covariance(self.fit.covariance(groups))})

    def bic(self, rows: int) -> float:
        """Return the Bayesian information criterion, given the number of rows that were fitted."""
        return float(np.log(rows) * self.width - 2 * self.fit.log_likelihood)


def fit_inputs(codings: Sequence[Coding], values: Values, outcome: Outcome) -> FittedRegression:
    """Regress the outcome on these inputs, without any column that is constant or repeats earlier ones."""
    terms, aliased = without_aliased(Terms(tuple(codings), {}), values, len(outcome))
    return as_fitted(terms, outcome.regress(terms.design(values, len(outcome))), values, outcome, aliased)


def without_aliased(terms: Terms, values: Values, count: int) -> tuple[Terms, _Dropped]:
    """Return the terms without the columns that are constant or repeat earlier ones, and what was dropped."""
    # A stage that loses a step pools two neighbours, and so keeps its order.
    aliased = aliased_columns(replace(terms, as_steps=True).design(values, count))
    dropped: list[tuple[str, int | None]] = []
    for coding, span in zip(terms.codings, terms.spans, strict=True):
        if aliased[span].all():
            dropped.append((coding.input, None))
        elif coding.input not in terms.stages:
            dropped += [(coding.input, at) for at, gone in zip(coding.indicators, aliased[span], strict=False) if gone]
    return terms.without(aliased), tuple(dropped)


def as_fitted(terms: Terms, fit: Regression, values: Values, outcome: Outcome, aliased: _Dropped) -> FittedRegression:
    """Return a fit of these terms together with the model that saves it."""
    part = fit.part
    link = outcome.link(part.score(terms.design(values, len(outcome))))
    saved = Linear(intercept=part.intercept, weights=terms.saved_weights(part.weights))
    return FittedRegression(Model(codings=terms.codings, part=saved, link=link), fit, terms, aliased)


def is_affordable(codings: Sequence[Coding], outcome: Outcome, settings: ClinicalSettings) -> bool:
    """Return whether the settings allow so many inputs, and the events can bear their coefficients."""
    affordable = max(outcome.effective_size() / settings.events_per_coefficient, 1)
    return len(codings) <= settings.most_inputs and sum(coding.width for coding in codings) <= affordable


def choose_inputs(
    always: Sequence[Coding],
    candidates: Sequence[Coding],
    values: Values,
    outcome: Outcome,
    settings: ClinicalSettings,
    forced: Collection[str] = (),
    stages: Collection[str] = (),
) -> list[Coding]:
    """Return `always`, the `forced` candidates, and as many others as the settings choose and the events can bear."""
    fixed = [coding for coding in candidates if coding.input in forced]
    always, candidates = [*always, *fixed], [coding for coding in candidates if coding.input not in forced]

    def fits(chosen: Sequence[Coding]) -> bool:
        return is_affordable([*always, *chosen], outcome, settings)

    if settings.selection == "univariable-multivariable":
        _, together = independence_tests(fixed, candidates, values, outcome, fits, settings.selection_p)
        chosen = [coding for coding in candidates if together.get(coding.input, 1) < settings.selection_p]
    elif fits(candidates):  # choosing costs accuracy, so it is done only where the events demand it
        chosen = list(candidates)
    else:
        chosen = _forward_by_bic(always, candidates, values, outcome, fits, stages)
    return [*always, *(coding for coding in candidates if coding in chosen)]


def _forward_by_bic(
    always: Sequence[Coding],
    candidates: Sequence[Coding],
    values: Values,
    outcome: Outcome,
    fits: _Affordable,
    stages: Collection[str],
) -> list[Coding]:
    def judged(coding: Coding) -> Coding:
        # Paying for each substage would lose the strongest predictor, which acts in one direction anyway.
        by_trend = coding.input in stages and coding.width >= _SUBSTAGES
        return coding.model_copy(update={"indicators": ()}) if by_trend else coding

    def fitted(places: Sequence[int]) -> FittedRegression:
        return fit_inputs([*always, *(judged(candidates[at]) for at in places)], values, outcome)

    rows, columns = len(outcome), [judged(coding).columns(values[coding.input]) for coding in candidates]
    chosen, best = list[int](), fitted([])
    while True:
        taken = [candidates[at] for at in chosen]
        left = [at for at, new in enumerate(candidates) if at not in chosen and fits([*taken, new])]
        x, added = best.terms.design(values, rows), [columns[at] for at in left]
        ceilings = outcome.likelihood_ceilings(x, best.fit.part.score(x), added)
        floors = np.log(rows) * (best.width + np.array([new.shape[1] for new in added])) - 2 * ceilings
        # Only a candidate whose BIC could be the lowest is fitted. A tie goes to no addition, then to the earliest.
        winner = _NOTHING
        for floor, at in sorted(zip(floors.tolist(), left, strict=True)):
            if floor > best.bic(rows) + _FLOOR_MARGIN:
                break
            trial = fitted([*chosen, at])
            if (trial.bic(rows), at) < (best.bic(rows), winner):
                best, winner = trial, at
        if winner == _NOTHING:
            return taken
        chosen.append(winner)


def independence_tests(
    fixed: Sequence[Coding],
    candidates: Sequence[Coding],
    values: Values,
    outcome: Outcome,
    fits: _Affordable,
    limit: float,
) -> tuple[dict[str, float], dict[str, float]]:
    """Take the inputs that are significant alone, strongest first, then drop the weakest until all are together.

    Returns each candidate's p alone, and the last p of each that was taken. Those whose last is below `limit` stay.
    """
    empty = fit_inputs([], values, outcome)
    alone = [(_ratio_test(fit_inputs([coding], values, outcome), empty), coding) for coding in candidates]
    chosen: list[Coding] = []
    for p, coding in sorted(alone, key=lambda trial: trial[0]):
        if p < limit and fits([*chosen, coding]):
            chosen.append(coding)
    last: dict[str, float] = {}
    while chosen:
        together = [*fixed, *chosen]
        full = fit_inputs(together, values, outcome)
        ps = [_ratio_test(full, fit_inputs([c for c in together if c is not gone], values, outcome)) for gone in chosen]
        last |= {coding.input: p for coding, p in zip(chosen, ps, strict=True)}
        if max(ps) < limit:
            break
        del chosen[int(np.argmax(ps))]
    return {coding.input: p for p, coding in alone}, last


def _ratio_test(larger: FittedRegression, smaller: FittedRegression) -> float:
    freedom = larger.width - smaller.width
    gain = larger.fit.log_likelihood - smaller.fit.log_likelihood
    return float(chdtrc(freedom, 2 * max(gain, 0))) if freedom else 1.0
