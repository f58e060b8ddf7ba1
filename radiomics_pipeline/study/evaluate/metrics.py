"""Risks and outcomes to figures of merit. `RESULT_TABLES` describes the tables."""

from collections.abc import Sequence
from math import inf, nan

import numpy as np
import pandas as pd

from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.groups import chi_square
from radiomics_pipeline.stats.metrics import calibration, classification
from radiomics_pipeline.stats.metrics.decision import net_benefits
from radiomics_pipeline.stats.metrics.dependence import chi_square_p, reaching_chance
from radiomics_pipeline.study.evaluate.comparisons import comparisons_table, reclassification_table
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.results import CV, CV_SELECTED

ESTIMATE = ["value", "lower", "upper"]
# The values that a metric can take. Every other lies between 0 and 1.
_RANGES = {"log_loss": (0, inf), "calibration_slope": (-inf, inf), "calibration_intercept": (-inf, inf)}
_THRESHOLDS = np.arange(1, 20) / 20


def evaluate(sets: Sequence[PredictionSet], choices: Choices) -> dict[str, pd.DataFrame]:
    """Return the tables of performance of every model in every set, by their file names."""
    return {
        "metrics": metrics_table(sets, choices),
        "predictions": predictions_table(sets, choices),
        "confusion": confusion_table(sets, choices),
        "hosmer-lemeshow": _hosmer_lemeshow_table(sets, choices),
        "net-benefit": _net_benefit_table(sets),
        "comparisons": comparisons_table(sets, choices),
        "reclassification": reclassification_table(sets, choices),
    }


def measure(scored: PredictionSet, model: str, cutoff: float | None) -> dict[str, Estimate]:
    """Return every metric of one model, by name.

    Each repeat is measured alone, since averaged risks would be an ensemble that nobody saves.
    """
    is_risk = model not in scored.rankings
    each = [
        scored.outcome.metrics(risks[model], scored.bootstrap, groups=scored.clusters, cutoff=cutoff, is_risk=is_risk)
        for risks in scored.repeats
    ]
    found = {metric: scored.summary((once[metric] for once in each), *range_of(metric)) for metric in each[0]}
    if scored.cross_validated and scored.folds:
        found["auc"] = reaching_chance(found["auc"])
    return found


def range_of(metric: str) -> tuple[float, float]:
    """Return the least and the most that a metric can be."""
    return _RANGES.get(metric, (0, 1))


def metrics_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    """Tabulate each metric with its 95% limits, by model and set."""
    rows = []
    for scored in sets:
        measured = {model: measure(scored, model, choices.cutoffs[model]) for model in scored.risks}
        for shown, name, model in choices.listings(scored):
            for metric, estimate in measured[model].items():
                at_cutoff = metric in classification.CUTOFF_METRICS
                rows.append((shown, _cutoff_set(name) if at_cutoff else name, metric, *estimate))
    return pd.DataFrame(rows, columns=["model", "set", "metric", *ESTIMATE])


def confusion_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    """Tabulate the right and wrong calls at each model's cut-off, with their chi-square test."""
    rows = []
    for scored in sets:
        for shown, name, model in choices.listings(scored):
            cutoff = choices.cutoffs[model]
            counts = classification.confusion_counts(scored.outcome.as_binary(), scored.risks[model] >= cutoff)
            statistic, p = chi_square(counts.reshape(2, 2))
            if scored.cross_validated:
                p = chi_square_p(statistic, 1)
            rows.append((shown, _cutoff_set(name), cutoff, *counts, statistic, _if_independent(scored, p)))
    return pd.DataFrame(rows, columns=["model", "set", "cutoff", "tn", "fp", "fn", "tp", "chi_square", "p"])


def predictions_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    """Tabulate each patient's risk under each model, in the first of any repeats."""
    frames = [
        scored.labels.assign(set=name, model=shown, **scored.outcome.as_columns(), risk=scored.risks[model]).assign(
            **{"fold": scored.fold_labels()} if scored.folds else {}
        )
        for scored in sets
        for shown, name, model in choices.listings(scored)
    ]
    table = pd.concat(frames, ignore_index=True)
    first = ["ID", "set", "model", *sets[0].outcome.as_columns(), "risk"]
    return table[[*first, *table.columns.drop(first)]]


def _hosmer_lemeshow_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    rows = []
    for scored in sets:
        for shown, name, model in choices.listings(scored):
            if model not in scored.rankings:
                test = calibration.hosmer_lemeshow(scored.outcome.as_binary(), scored.risks[model])
                rows.append((shown, name, test.chi_square, test.df, _if_independent(scored, test.p)))
    return pd.DataFrame(rows, columns=["model", "set", "chi_square", "df", "p"])


def _net_benefit_table(sets: Sequence[PredictionSet]) -> pd.DataFrame:
    rows = []
    for scored in sets:
        endpoint = scored.outcome.endpoints[0]
        y, curves = scored.outcome.at(endpoint).unweighted(), {}
        for model in scored.risks:
            if model not in scored.rankings:
                each = [
                    net_benefits(y, risk, _THRESHOLDS, scored.bootstrap) for risk in scored.risks_at(endpoint, model)
                ]
                curves[model] = [scored.summary(repeats, most=1) for repeats in zip(*each, strict=True)]
        curves["treat-all"] = net_benefits(y, np.ones(len(y)), _THRESHOLDS, scored.bootstrap)
        for model, curve in curves.items():
            rows += [(model, scored.name, at, *benefit) for at, benefit in zip(_THRESHOLDS, curve, strict=True)]
    return pd.DataFrame(rows, columns=["model", "set", "threshold", *ESTIMATE])


def _cutoff_set(name: str) -> str:
    return CV_SELECTED if name == CV else name


def _if_independent(scored: PredictionSet, p: float) -> float:
    """A chi-square would count a patient's several rows as several patients."""
    return p if scored.clusters is None else nan
