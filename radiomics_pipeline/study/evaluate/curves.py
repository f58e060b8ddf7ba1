"""The points of the ROC, precision-recall, calibration and decision curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics import roc
from radiomics_pipeline.stats.metrics.classification import PrecisionRecall, precision_recall_curve
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.results import Curves

_THRESHOLDS = np.arange(1, 100) / 100
_RATES = np.arange(101) / 100
_PATIENTS_PER_CALIBRATION_POINT = 15


def all_curves(
    sets: Sequence[PredictionSet],
) -> tuple[dict[tuple[str, str], Curves], dict[tuple[str, str, str], Curves]]:
    """Return `Results.curves` and `Results.endpoint_curves`. A binary outcome has only the first."""
    main = {}
    each: dict[tuple[str, str, str], Curves] = {}
    for scored in sets:
        endpoints = scored.outcome.endpoints
        judged = [] if scored.outcome.labels.kind == "binary" else scored.judged_endpoints
        for model in scored.risks:
            each |= {(scored.name, model, endpoint): curves_of(scored, model, endpoint) for endpoint in judged}
            drawn = each.get((scored.name, model, endpoints[0]))
            main[scored.name, model] = drawn or curves_of(scored, model, endpoints[0])
    return main, each


def curves_of(scored: PredictionSet, model: str, endpoint: str) -> Curves:
    """Return one model's curves for one of the outcome's endpoints. They are empty if it cannot be judged.

    The repeats are stacked, which averages their counts at each threshold. The calibration curve is the first repeat's,
    since its limits need each patient once.
    """
    at, repeats = scored.outcome.at(endpoint), scored.risks_at(endpoint, model)
    rates = _rates(scored, endpoint, repeats)
    if not at.can_be_judged(scored.clusters):
        return Curves(rates, pd.DataFrame(columns=PrecisionRecall._fields, dtype=float), None, None)
    precision = pd.DataFrame(precision_recall_curve(*at.stacked(repeats))._asdict())
    if model in scored.rankings:
        return Curves(rates, precision, None, None)
    count = int(np.clip(np.count_nonzero(at.weights) // _PATIENTS_PER_CALIBRATION_POINT, 2, 10))
    points = at.calibration_points(repeats[0], count, scored.clusters)
    shares = zip(points.observed, points.lower, points.upper, strict=True)
    _, lower, upper = np.transpose([scored.summary([Estimate(*share)], 0, 1) for share in shares])
    points = points._replace(lower=lower, upper=upper)
    benefit, treat_all = (at.decision_curve(list(risks), _THRESHOLDS) for risks in (repeats, np.ones_like(repeats)))
    return Curves(
        rates,
        precision,
        pd.DataFrame(points._asdict()).rename(columns={"predicted": "risk"}),
        pd.DataFrame({"threshold": _THRESHOLDS, "net_benefit": benefit, "treat_all": treat_all}),
    )


def roc_points(scored: PredictionSet, model: str, scores: Floats | None = None) -> pd.DataFrame:
    """Return the corners of the ROC curve of a model, or of other `scores`. It is empty without both outcomes."""
    endpoint = scored.outcome.endpoints[0]
    rates = _rates(scored, endpoint, scored.risks_at(endpoint, model) if scores is None else [scores]).dropna()
    within_a_line = (rates.shift(1) == rates.shift(-1)).any(axis=1)
    return rates[~within_a_line]


def _rates(scored: PredictionSet, endpoint: str, repeats: Sequence[Floats]) -> pd.DataFrame:
    at = scored.outcome.at(endpoint)
    if not at.can_be_judged(scored.clusters):
        return pd.DataFrame(columns=["false_positive_rate", "sensitivity"], dtype=float)
    curve = roc.roc_curve(*at.stacked(repeats))
    return pd.DataFrame({"false_positive_rate": 1 - curve.specificity[::-1], "sensitivity": curve.sensitivity[::-1]})


def mean_roc_table(scored: PredictionSet, endpoint: str) -> pd.DataFrame:
    """Return the mean of the folds' ROC curves for one endpoint, in a band of one SD."""
    frames = []
    for model in scored.risks:
        folds = [held.at(endpoint).stacked([held.risk_at(endpoint, risks)]) for held, risks in scored.by_fold(model)]
        heights = pd.DataFrame(
            [roc.sensitivity_at(y, risk, _RATES, weights) for y, risk, weights in folds if len(np.unique(y)) == 2]
        )
        mean, sd = heights.mean(), heights.std()
        band = {"sensitivity": mean, "lower": (mean - sd).clip(0, 1), "upper": (mean + sd).clip(0, 1)}
        frames.append(pd.DataFrame({"model": model, "false_positive_rate": pd.Series(_RATES), **band}))
    return pd.concat(frames, ignore_index=True)
