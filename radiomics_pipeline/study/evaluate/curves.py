"""The points of the ROC, precision-recall, calibration and decision curves."""

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics import calibration, roc
from radiomics_pipeline.stats.metrics.classification import precision_recall_curve
from radiomics_pipeline.stats.metrics.decision import net_benefit
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.results import Curves

_THRESHOLDS = np.arange(1, 100) / 100
_RATES = np.arange(101) / 100
_PATIENTS_PER_CALIBRATION_POINT = 15


def curves_of(scored: PredictionSet, model: str, endpoint: str) -> Curves:
    """Return one model's curves for one of the outcome's endpoints.

    The repeats are stacked, which averages their counts at each threshold. The calibration curve is the first repeat's,
    since its limits need each patient once.
    """
    reached, repeats = scored.outcome.at(endpoint).unweighted(), scored.risks_at(endpoint, model)
    y, risk = np.tile(reached, len(repeats)), np.concatenate(repeats)
    rates = _rates(y, risk)
    precision = pd.DataFrame(precision_recall_curve(y, risk)._asdict())
    if model in scored.rankings:
        return Curves(rates, precision, None, None)
    groups = int(np.clip(len(reached) // _PATIENTS_PER_CALIBRATION_POINT, 2, 10))
    points = calibration.calibration_points(reached, repeats[0], groups=groups)
    shares = zip(points.observed, points.lower, points.upper, strict=True)
    _, lower, upper = np.transpose([scored.summary([Estimate(*share)], 0, 1) for share in shares])
    points = points._replace(lower=lower, upper=upper)
    benefit, treat_all = (net_benefit(y, risks, _THRESHOLDS) for risks in (risk, np.ones(len(y))))
    return Curves(
        rates,
        precision,
        pd.DataFrame(points._asdict()).rename(columns={"predicted": "risk"}),
        pd.DataFrame({"threshold": _THRESHOLDS, "net_benefit": benefit, "treat_all": treat_all}),
    )


def roc_points(scored: PredictionSet, model: str, scores: Floats | None = None) -> pd.DataFrame:
    """Return the corners of the ROC curve of a model, or of other `scores`. It is empty without both outcomes."""
    endpoint = scored.outcome.endpoints[0]
    repeats = scored.risks_at(endpoint, model) if scores is None else [scores]
    rates = _rates(np.tile(scored.outcome.at(endpoint).unweighted(), len(repeats)), np.concatenate(repeats)).dropna()
    within_a_line = (rates.shift(1) == rates.shift(-1)).any(axis=1)
    return rates[~within_a_line]


def _rates(y: Floats, risk: Floats) -> pd.DataFrame:
    curve = roc.roc_curve(y, risk)
    return pd.DataFrame({"false_positive_rate": 1 - curve.specificity[::-1], "sensitivity": curve.sensitivity[::-1]})


def mean_roc_table(scored: PredictionSet, endpoint: str) -> pd.DataFrame:
    """Return the mean of the folds' ROC curves for one endpoint, in a band of one SD."""
    frames = []
    for model in scored.risks:
        folds = [
            (held.at(endpoint).unweighted(), held.risk_at(endpoint, prediction))
            for held, prediction in scored.by_fold(model)
        ]
        heights = pd.DataFrame([roc.sensitivity_at(y, risk, _RATES) for y, risk in folds if np.ptp(y)])
        mean, sd = heights.mean(), heights.std()
        band = {"sensitivity": mean, "lower": (mean - sd).clip(0, 1), "upper": (mean + sd).clip(0, 1)}
        frames.append(pd.DataFrame({"model": model, "false_positive_rate": pd.Series(_RATES), **band}))
    return pd.concat(frames, ignore_index=True)
