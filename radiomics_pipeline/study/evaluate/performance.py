"""The metrics that a saved model carries with it."""

from collections.abc import Collection, Mapping
from math import isfinite

import numpy as np

from radiomics_pipeline.predictor.performance import Measurement, Performance
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.classification import cutoff_metrics
from radiomics_pipeline.stats.metrics.roc import youden_cutoff
from radiomics_pipeline.study.cohort import head_count
from radiomics_pipeline.study.evaluate.metrics import measure
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet

CALIBRATION_METRICS = ("calibration_slope", "calibration_intercept")
_STORED_METRICS = ("auc", "c_index", "sensitivity", "specificity", "ppv", "npv", *CALIBRATION_METRICS)
_STORED_FOR_EACH_ENDPOINT = ("auc", "calibration_intercept", "observed_expected")


def performance_of(
    scored: PredictionSet,
    cutoffs: Mapping[str, float],
    final: str,
    predicting: Collection[str] | None = None,
    *,
    by_youden: bool = False,
) -> dict[str, Performance]:
    """Measure each model that has a cut-off in one set of patients. The figures are those of metrics.csv.

    `predicting` names the models that beat chance, if the study has judged that. If these same patients chose
    the cut-offs `by_youden`, the figures at a cut-off are those of `_at_unseen_cutoffs`.
    """
    patients, events = head_count(scored.outcome, scored.groups)
    each = (name + suffix for suffix in scored.outcome.labels.suffixes for name in _STORED_FOR_EACH_ENDPOINT)
    stored, measured = [*_STORED_METRICS, *each], {}
    chose_cutoffs = by_youden and scored.folds and scored.outcome.labels.kind == "binary"
    for model, cutoff in cutoffs.items():
        found = measure(scored, model, cutoff)
        if chose_cutoffs and model not in scored.rankings:
            found |= _at_unseen_cutoffs(scored, model)
        compared = model != final and final in cutoffs
        measured[model] = Performance(
            set=scored.name,
            cross_validated=scored.cross_validated,
            patients=patients,
            events=events,
            metrics={name: _measurement(found[name]) for name in stored if isfinite(found.get(name, UNDEFINED).value)},
            beats_chance=None if predicting is None else model in predicting,
            opposite_to_final=_on_opposite_sides(scored, cutoffs, model, final) if compared else None,
        )
    return measured


def _at_unseen_cutoffs(scored: PredictionSet, model: str) -> dict[str, Estimate]:
    """Call each fold at the cut-off that the other folds choose. The best cut-off for all of them would flatter."""
    y, each = scored.outcome.as_binary(), []
    for risks, folds in zip(scored.repeats, scored.folds, strict=True):
        risk, called = risks[model], np.zeros(len(y), bool)
        for held in (folds == fold for fold in np.unique(folds)):
            called[held] = risk[held] >= youden_cutoff(y[~held], risk[~held])
        each.append(cutoff_metrics(y, called, scored.bootstrap, clustered=scored.clusters is not None))
    return {name: scored.summary((once[name] for once in each), 0, 1) for name in each[0]}


def _on_opposite_sides(scored: PredictionSet, cutoffs: Mapping[str, float], one: str, other: str) -> int:
    """Count the patients with any row that reaches the cut-off of just one of the two models."""
    differs = scored.called(one, cutoffs[one]) != scored.called(other, cutoffs[other])
    return len(np.unique(scored.groups[differs]))


def _measurement(estimate: Estimate) -> Measurement:
    # A few patients who are all ranked rightly give an interval of no width, which must not pass for certainty.
    if isfinite(estimate.lower) and isfinite(estimate.upper) and estimate.lower < estimate.upper:
        return Measurement(value=estimate.value, lower=estimate.lower, upper=estimate.upper)
    return Measurement(value=estimate.value)
