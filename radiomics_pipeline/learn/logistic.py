"""Logistic models over whole inputs: a category's columns enter and leave together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from radiomics_pipeline.predictor import Coding, Linear, Model, Values
from radiomics_pipeline.predictor.inputs import column_spans, design_matrix
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import ClinicalSettings
from radiomics_pipeline.stats.regression.logistic import LogisticFit, aliased_columns, fit_logistic

_Affordable = Callable[[Sequence[Coding]], bool]


@dataclass(frozen=True)
class FittedLogistic:
    model: Model
    fit: LogisticFit
    design: Floats
    aliased: tuple[tuple[str, int | None], ...]  # the inputs, or levels of them, that were dropped

    def weight(self, name: str) -> float:
        """Of a continuous input; 0 if the model lacks it."""
        spans = dict(zip(self.model.input_names, column_spans(self.model.codings), strict=True))
        return float(self.fit.coefficients[spans[name]][0]) if name in spans else 0.0


def fit_inputs(codings: Sequence[Coding], values: Values, y: Floats) -> FittedLogistic:
    design = design_matrix(codings, values, len(y))
    aliased = aliased_columns(design)
    kept: list[Coding] = []
    dropped: list[tuple[str, int | None]] = []
    for coding, span in zip(codings, column_spans(codings), strict=True):
        if aliased[span].all():
            dropped.append((coding.input, None))
            continue
        lost = [level for level, gone in zip(coding.indicators, aliased[span], strict=False) if gone]
        dropped += [(coding.input, level) for level in lost]
        kept.append(coding.model_copy(update={"indicators": tuple(i for i in coding.indicators if i not in lost)}))
    design = design[:, ~aliased]
    fit = fit_logistic(design, y)
    model = Model(codings=tuple(kept), part=Linear(intercept=fit.intercept, weights=fit.coefficients))
    return FittedLogistic(model, fit, design, tuple(dropped))


def choose_inputs(
    always: Sequence[Coding], candidates: Sequence[Coding], values: Values, y: Floats, settings: ClinicalSettings
) -> list[Coding]:
    affordable = max(min(y.sum(), len(y) - y.sum()) / settings.events_per_coefficient, 1)

    def fits(chosen: Sequence[Coding]) -> bool:
        codings = [*always, *chosen]
        return len(codings) <= settings.most_inputs and sum(coding.width for coding in codings) <= affordable

    if settings.selection == "univariable-multivariable":
        chosen = _independent(candidates, values, y, fits, settings.selection_p)
    elif fits(candidates):  # choosing costs accuracy, so it is done only where the events demand it
        chosen = list(candidates)
    else:
        chosen = _forward_by_bic(always, candidates, values, y, fits)
    return [*always, *(coding for coding in candidates if coding in chosen)]


def _forward_by_bic(
    always: Sequence[Coding], candidates: Sequence[Coding], values: Values, y: Floats, fits: _Affordable
) -> list[Coding]:
    def bic(codings: Sequence[Coding]) -> float:
        fitted = fit_inputs([*always, *codings], values, y)
        return float(np.log(len(y)) * fitted.design.shape[1] - 2 * fitted.fit.log_likelihood)

    chosen: list[Coding] = []
    best = bic(chosen)
    while trials := [(bic([*chosen, new]), new) for new in candidates if new not in chosen and fits([*chosen, new])]:
        score, new = min(trials, key=lambda trial: trial[0])
        if score >= best:
            break
        chosen, best = [*chosen, new], score
    return chosen


def _independent(
    candidates: Sequence[Coding], values: Values, y: Floats, fits: _Affordable, limit: float
) -> list[Coding]:
    """Those significant alone, strongest first as far as the events allow; then the weakest go until all hold."""
    empty = fit_inputs([], values, y)
    alone = [(_ratio_test(fit_inputs([coding], values, y), empty), coding) for coding in candidates]
    chosen: list[Coding] = []
    for p, coding in sorted(alone, key=lambda trial: trial[0]):
        if p < limit and fits([*chosen, coding]):
            chosen.append(coding)
    while chosen:
        full = fit_inputs(chosen, values, y)
        ps = [_ratio_test(full, fit_inputs([c for c in chosen if c is not gone], values, y)) for gone in chosen]
        if max(ps) < limit:
            break
        del chosen[int(np.argmax(ps))]
    return chosen


def _ratio_test(larger: FittedLogistic, smaller: FittedLogistic) -> float:
    freedom = larger.design.shape[1] - smaller.design.shape[1]
    gain = larger.fit.log_likelihood - smaller.fit.log_likelihood
    return float(chdtrc(freedom, 2 * max(gain, 0))) if freedom else 1.0
