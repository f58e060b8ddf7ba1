"""The figures of merit of a prediction of ordered levels."""

from math import inf

from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics import calibration, classification, roc
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.ordinal import scoring, uncertainty

THRESHOLD_METRICS = {
    "brier": calibration.brier_score,
    "calibration_slope": calibration.calibration_slope,
    "calibration_intercept": calibration.calibration_in_the_large,
}


def ordered_metrics(
    outcome: Outcome,
    prediction: Floats,
    bootstrap: Bootstrap,
    *,
    groups: Rows | None,
    cutoff: float | None,
    is_risk: bool,
) -> dict[str, Estimate]:
    """Return the figures over all levels, those of each threshold, and any at the main endpoint's cut-off.

    `brier` is the mean of the thresholds' Brier scores, which is also called the ranked probability score.
    """
    level, score = outcome.strata(), outcome.ranking(prediction)
    found = {"c_index": outcome.concordance(prediction, groups=groups)}
    found |= dict.fromkeys(("brier", "log_loss", "calibration_slope"), UNDEFINED)
    if is_risk:
        squares = scoring.squared_errors(level, prediction[:, 1:])
        found["brier"] = calibration.mean_loss(squares, groups).within(0, 1)
        found["log_loss"] = calibration.mean_loss(outcome.loss(prediction), groups).within(0, inf)
        found["calibration_slope"] = uncertainty.calibration_slope(level, score, groups=groups)
    for endpoint, suffix in zip(outcome.endpoints, outcome.labels.suffixes, strict=True):
        reached, risk = outcome.at(endpoint).reached, outcome.risk_at(endpoint, prediction) if is_risk else score
        found[f"auc{suffix}"] = roc.auc(reached, risk, groups=groups)
        for name, metric in THRESHOLD_METRICS.items():
            found[name + suffix] = metric(reached, risk, groups=groups) if is_risk else UNDEFINED
    if cutoff is not None:
        called = (outcome.main_risk(prediction) if prediction.ndim > 1 else score) >= cutoff
        found |= classification.cutoff_metrics(outcome.events(), called, bootstrap, clustered=groups is not None)
    return found
