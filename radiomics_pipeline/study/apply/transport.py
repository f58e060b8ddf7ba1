"""A saved model's figures in a new cohort: beside those that it stores, and with and without unusual patients."""

from collections.abc import Mapping
from math import hypot, nan

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor import FINAL, Predictor
from radiomics_pipeline.study.cohort import head_count
from radiomics_pipeline.study.evaluate.metrics import ESTIMATE, measure
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet

# Each kind of outcome has some of these, for each of its endpoints.
_OF_AN_ENDPOINT = ("auc", "calibration_intercept", "observed_expected")
_AT_CUTOFF = ("sensitivity", "specificity", "ppv", "npv")
_STORED = ["stored", "stored_lower", "stored_upper"]
_CHANGE = ["change", "change_lower", "change_upper"]


def transport_table(predictor: Predictor, metrics: pd.DataFrame, *, independent: bool) -> pd.DataFrame:
    """Set the final model's `metrics` beside the stored ones. Only `independent` patients give a change.

    The change's interval combines the two intervals, by Zou's recovery of variances.
    """
    performance = (predictor.performance or {}).get(predictor.final)
    here = metrics[metrics["model"] == FINAL].set_index("metric")[ESTIMATE]
    each = (name + suffix for name in _OF_AN_ENDPOINT for suffix in predictor.outcome.suffixes)
    wanted = dict.fromkeys([predictor.outcome.concordance_metric, "calibration_slope", *each, *_AT_CUTOFF])
    here = here.loc[[metric for metric in wanted if metric in here.index]]
    rows = []
    for metric, value, lower, upper in here.itertuples():
        found = performance.metrics.get(metric) if performance else None
        stored = [found.value, found.lower, found.upper] if found else [None] * 3
        was, least, most = (nan if figure is None else figure for figure in stored)
        change = value - was if independent else nan
        limits = change - hypot(value - lower, most - was), change + hypot(upper - value, was - least)
        rows.append((metric, value, lower, upper, was, least, most, change, *limits))
    return pd.DataFrame(rows, columns=["metric", *ESTIMATE, *_STORED, *_CHANGE])


def range_table(predictor: Predictor, sets: Mapping[str, PredictionSet]) -> pd.DataFrame:
    """Measure the final model in each of these selections of patients whose outcomes differ."""
    rows = []
    for name, scored in sets.items():
        if scored.outcome.informative_count():
            counts = head_count(scored.outcome, scored.groups)
            found = measure(scored, predictor.final, predictor.model(FINAL).cutoff)
            rows += [(name, *counts, metric, *estimate) for metric, estimate in found.items()]
    return pd.DataFrame(rows, columns=["selection", "patients", "events", "metric", *ESTIMATE])


def benefit_table(scored: PredictionSet, choices: Choices) -> pd.DataFrame:
    """Tabulate each model's net benefit at its stored cut-off, which applies to the main endpoint."""
    main, rows = scored.outcome.endpoints[0], []
    endpoint = scored.outcome.at(main)
    for model in scored.risks if main in scored.judged_endpoints else ():
        if model in scored.rankings or not 0 < (cutoff := choices.cutoffs[model]) < 1:
            continue
        at, (risk,) = np.array([cutoff]), scored.risks_at(main, model)
        (over_none,) = endpoint.net_benefits(risk, at, scored.bootstrap, scored.clusters)
        # Treating all differs from the model by treating those whom it spares.
        spared = (risk < cutoff).astype(float)
        ((value, lower, upper),) = endpoint.net_benefits(spared, at, scored.bootstrap, scored.clusters)
        rows += [(model, cutoff, "treat-none", *over_none), (model, cutoff, "treat-all", -value, -upper, -lower)]
    return pd.DataFrame(rows, columns=["model", "cutoff", "against", *ESTIMATE])
