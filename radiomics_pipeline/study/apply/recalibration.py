"""A saved model's intercept and slope, fitted again on a new cohort, and how well that holds in cross-validation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.folds import rarer_outcome_count, stratified_folds
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.model import Recalibration
from radiomics_pipeline.predictor.parts import logistic
from radiomics_pipeline.predictor.performance import Performance
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.updating import log_odds_to_update, updated
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.cohort import head_count
from radiomics_pipeline.study.evaluate.metrics import ESTIMATE, measure
from radiomics_pipeline.study.evaluate.performance import CALIBRATION_METRICS, performance_of
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.results import CV

FOLDS = 10
# The update keeps the order of the risks, and with it the AUC and the calls at the cut-off.
_AFFECTED = ("brier", "log_loss", "calibration_slope", "calibration_intercept")


def check_enough(outcome: Outcome, groups: Rows) -> None:
    """Refuse a cohort that is too small to cross-validate a recalibration."""
    if (rarer := rarer_outcome_count(outcome.fold_strata(), groups)) < FOLDS:
        raise InputError(
            f"--recalibrate needs at least {FOLDS} patients with the event and {FOLDS} without it, and the rarer "
            f"outcome has {rarer}. Add patients, or leave the option out."
        )


def recalibrated(predictor: Predictor, scored: PredictionSet) -> tuple[Predictor, dict[str, pd.DataFrame]]:
    """Return the predictor with each model's intercept and slope fitted again, and the tables on that update."""
    check_enough(scored.outcome, scored.groups)
    folds = stratified_folds(scored.outcome.fold_strata(), scored.groups, FOLDS, scored.seed)
    models, still_valid, updates, metrics, predictions = {}, {}, [], [], []
    for name, model in predictor.models.items():
        log_odds = log_odds_to_update(model.part, scored.risks[name])
        intercept, slope = scored.outcome.recalibration(log_odds)
        models[name] = updated(model, intercept, slope)
        if slope > 0:  # The order and the calls are then unchanged, so the figures before the update still hold.
            still_valid[name] = model.cutoff
        updates.append((name, intercept, slope, model.cutoff, models[name].cutoff))
        risk = _out_of_fold(log_odds, scored.outcome, folds)
        found = measure(replace(scored, repeats=[{name: risk}], rankings=frozenset(), cross_validated=True), name, None)
        metrics += [(name, CV, metric, *found[metric]) for metric in _AFFECTED]
        predictions.append(scored.labels.assign(fold=folds + 1, model=name, **scored.outcome.as_columns(), risk=risk))
    patients, events = head_count(scored.outcome, scored.groups)
    record = Recalibration(patients=patients, events=events, of=predictor.fingerprint)
    changes = {
        "models": models,
        "recalibration": record,
        "performance": _performance(scored, still_valid, predictor.final) or None,
        "former_fingerprint": None,
    }
    return predictor.model_copy(update=changes), {
        "recalibration": pd.DataFrame(updates, columns=["model", "intercept", "slope", "cutoff", "new_cutoff"]),
        "recalibration-metrics": pd.DataFrame(metrics, columns=["model", "set", "metric", *ESTIMATE]),
        "recalibration-predictions": pd.concat(predictions, ignore_index=True),
    }


def _performance(scored: PredictionSet, cutoffs: dict[str, float], final: str) -> dict[str, Performance]:
    """Calibration is left out: that before the update no longer holds, and that after it is perfect by construction."""
    kept = {}
    for name, found in performance_of(scored, cutoffs, final).items():
        metrics = {key: figure for key, figure in found.metrics.items() if key not in CALIBRATION_METRICS}
        kept[name] = found.model_copy(update={"metrics": metrics})
    return kept


def _out_of_fold(log_odds: Floats, outcome: Outcome, folds: Rows) -> Floats:
    risk = np.empty(len(outcome))
    for fold in np.unique(folds):
        held = folds == fold
        intercept, slope = outcome.take(~held).recalibration(log_odds[~held])
        risk[held] = logistic(intercept + slope * log_odds[held])
    return risk
