"""A saved model's slope and baseline, fitted again on a new cohort, and how well that holds in cross-validation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.outcomes.survival.endpoint import FEWEST_AT_RISK
from radiomics_pipeline.predictor import OutcomeLabels, Predictor
from radiomics_pipeline.predictor.links import Link
from radiomics_pipeline.predictor.model import Recalibration
from radiomics_pipeline.predictor.performance import Performance
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.updating import score_to_update, updated
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.cohort import head_count
from radiomics_pipeline.study.evaluate.metrics import ESTIMATE, measure
from radiomics_pipeline.study.evaluate.performance import performance_of
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.results import CV

FOLDS = 10
# The update keeps the order of the risks, and with it the concordance and the calls at the cut-off.
_AFFECTED = ("brier", "log_loss", "calibration", "observed_expected")


def check_enough(outcome: Outcome, groups: Rows) -> None:
    """Refuse a cohort that is too small to cross-validate a recalibration."""
    counts = [len(np.unique(groups[outcome.strata() == at])) for at in range(len(outcome.strata_names))]
    if isinstance(outcome, Survival):
        if _updatable(outcome, groups).endpoints:
            return
        needs = (
            f"{FOLDS} patients with the event by one of the model's horizons, and {FEWEST_AT_RISK} followed beyond it"
        )
    elif min(counts) >= FOLDS:
        return
    elif outcome.labels.levels:
        needs = f"{FOLDS} patients at each level, and {outcome.strata_names[np.argmin(counts)]} has {min(counts)}"
    else:
        needs = f"{FOLDS} patients with the event and {FOLDS} without it, and the rarer outcome has {min(counts)}"
    raise InputError(f"--recalibrate needs at least {needs}. Add patients, or leave the option out.")


def recalibrated(predictor: Predictor, scored: PredictionSet) -> tuple[Predictor, dict[str, pd.DataFrame]]:
    """Return the predictor with each model's slope and baseline fitted again, and the tables on that update."""
    check_enough(scored.outcome, scored.groups)
    outcome = _updatable(scored.outcome, scored.groups)
    folds = stratified_folds(outcome.fold_strata(), scored.groups, FOLDS, scored.seed)
    models, fitted, updates, metrics, predictions = {}, {}, [], [], []
    for name, model in predictor.models.items():
        score = score_to_update(model.part, scored.risks[name])
        intercept, slope, link = _fit(outcome, score)
        models[name] = updated(model, intercept, slope, link)
        if slope > 0:
            fitted[name] = link.prediction(intercept + slope * score)
        updates.append((name, intercept, slope, model.cutoff, models[name].cutoff))
        held_out = {name: _out_of_fold(score, outcome, folds)}
        judged = replace(scored, outcome=outcome, repeats=[held_out], rankings=frozenset(), cross_validated=True)
        found = measure(judged, name, None)
        metrics += [(name, CV, metric, *found[metric]) for metric in found if metric.startswith(_AFFECTED)]
        predictions.append(scored.labels.assign(fold=folds + 1, model=name, **judged.columns(name)))
    patients, events = head_count(outcome, scored.groups)
    after = replace(scored, outcome=outcome, repeats=[fitted], rankings=frozenset())
    changes = {
        "outcome": _with_horizons_of(outcome, predictor.outcome),
        "models": models,
        "recalibration": Recalibration(patients=patients, events=events, of=predictor.fingerprint),
        "performance": _performance(after, {name: models[name].cutoff for name in fitted}, predictor.final) or None,
        "former_fingerprint": None,
    }
    return predictor.model_copy(update=changes), {
        "recalibration": pd.DataFrame(updates, columns=["model", "intercept", "slope", "cutoff", "new_cutoff"]),
        "recalibration-metrics": pd.DataFrame(metrics, columns=["model", "set", "metric", *ESTIMATE]),
        "recalibration-predictions": pd.concat(predictions, ignore_index=True),
    }


def _updatable(outcome: Outcome, groups: Rows) -> Outcome:
    """Drop the horizons at which these patients cannot give a baseline. The last one's would pass for a later one's."""
    if not isinstance(outcome, Survival):
        return outcome

    counts = zip(outcome.horizons, (outcome.at(name).counts(groups) for name in outcome.endpoints), strict=True)
    return outcome.with_horizons([horizon for horizon, at in counts if at.well_followed and at.events >= FOLDS])


def _with_horizons_of(outcome: Outcome, trained: OutcomeLabels) -> OutcomeLabels:
    if not isinstance(outcome, Survival) or trained.follow_up is None:
        return trained
    return trained.model_copy(update={"follow_up": trained.follow_up.model_copy(update={"horizons": outcome.horizons})})


def _performance(scored: PredictionSet, cutoffs: dict[str, float], final: str) -> dict[str, Performance]:
    """Calibration is left out: that before the update no longer holds, and that after it is perfect by construction."""
    kept = {}
    for name, found in performance_of(scored, cutoffs, final).items():
        metrics = {key: figure for key, figure in found.metrics.items() if not key.startswith(_AFFECTED)}
        kept[name] = found.model_copy(update={"metrics": metrics})
    return kept


def _fit(outcome: Outcome, score: Floats) -> tuple[float, float, Link]:
    intercept, slope = outcome.recalibration(score)
    return intercept, slope, outcome.link(intercept + slope * score)


def _out_of_fold(score: Floats, outcome: Outcome, folds: Rows) -> Floats:
    prediction = outcome.null_prediction(len(outcome))
    for fold in np.unique(folds):
        held = folds == fold
        intercept, slope, link = _fit(outcome.take(~held), score[~held])
        prediction[held] = link.prediction(intercept + slope * score[held])
    return prediction
