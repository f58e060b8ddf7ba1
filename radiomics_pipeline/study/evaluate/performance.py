"""The metrics that a saved model carries with it."""

from math import isfinite

from radiomics_pipeline.predictor.performance import Measurement, Performance
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.study.cohort import head_count
from radiomics_pipeline.study.evaluate.metrics import measure
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet

_STORED_METRICS = ("auc", "sensitivity", "specificity", "ppv", "npv")


def performance_of(scored: PredictionSet, model: str, cutoff: float) -> Performance:
    """Measure one model in one set of patients. The figures are those of metrics.csv."""
    found = measure(scored, model, cutoff)
    patients, events = head_count(scored.outcome, scored.groups)
    return Performance(
        set=scored.name,
        cross_validated=scored.cross_validated,
        patients=patients,
        events=events,
        metrics={name: _measurement(found[name]) for name in _STORED_METRICS if isfinite(found[name].value)},
    )


def _measurement(estimate: Estimate) -> Measurement:
    if isfinite(estimate.lower) and isfinite(estimate.upper):
        return Measurement(value=estimate.value, lower=estimate.lower, upper=estimate.upper)
    return Measurement(value=estimate.value)
