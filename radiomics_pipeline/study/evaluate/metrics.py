"""Risks and outcomes to figures of merit. `RESULT_TABLES` describes the tables."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from math import inf, nan

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor.links import level_probabilities
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.groups import chi_square
from radiomics_pipeline.stats.metrics import calibration, classification
from radiomics_pipeline.stats.metrics.dependence import chi_square_p, reaching_chance
from radiomics_pipeline.study.evaluate.comparisons import comparisons_table, reclassification_table, uno_tables
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.evaluate.survival import survival_tables
from radiomics_pipeline.study.results import CV, CV_SELECTED

ESTIMATE = ["value", "lower", "upper"]
# The values that a metric can take, by the start of its name. Every other lies between 0 and 1.
_RANGES = {"log_loss": (0, inf), "observed_expected": (0, inf), "calibration_": (-inf, inf)}
_THRESHOLDS = np.arange(1, 20) / 20


def evaluate(sets: Sequence[PredictionSet], choices: Choices) -> dict[str, pd.DataFrame]:
    """Return the tables of performance of every model in every set, by their file names."""
    tables = {
        "metrics": metrics_table(sets, choices),
        "predictions": predictions_table(sets, choices),
        "net-benefit": _net_benefit_table(sets),
        "comparisons": comparisons_table(sets, choices),
    }
    if sets[0].outcome.labels.kind != "binary":
        tables |= survival_tables(sets, choices) | uno_tables(sets, tables["comparisons"])
        return tables | level_tables(sets, choices.final)
    return tables | {
        "confusion": confusion_table(sets, choices),
        "hosmer-lemeshow": _hosmer_lemeshow_table(sets, choices),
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
        found |= {name: reaching_chance(found[name]) for name in found if name.startswith(("auc", "c_index"))}
    return found


def range_of(metric: str) -> tuple[float, float]:
    """Return the least and the most that a metric can be."""
    return next((limits for start, limits in _RANGES.items() if metric.startswith(start)), (0, 1))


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


def level_tables(sets: Sequence[PredictionSet], final: str) -> dict[str, pd.DataFrame]:
    """Return the table `predicted-levels`, if the outcome is ordered."""
    if not (levels := sets[0].outcome.labels.levels):
        return {}
    rows = []
    for scored in sets:
        true, predicted = scored.outcome.strata(), level_probabilities(scored.risks[final][:, 1:]).argmax(axis=1)
        for (row, one), (column, other) in product(enumerate(levels), repeat=2):
            rows.append((scored.name, one, other, np.count_nonzero((true == row) & (predicted == column))))
    return {"predicted-levels": pd.DataFrame(rows, columns=["set", "outcome", "predicted", "patients"])}


def predictions_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    """Tabulate each patient's risk under each model, in the first of any repeats."""
    frames = [
        scored.labels.assign(set=name, model=shown, **scored.columns(model)).assign(
            **{"fold": scored.fold_labels()} if scored.folds else {}
        )
        for scored in sets
        for shown, name, model in choices.listings(scored)
    ]
    table = pd.concat(frames, ignore_index=True)
    first = ["ID", "set", "model", *sets[0].columns(choices.final)]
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
        for endpoint in scored.judged_endpoints:
            for model, curve in _net_benefits(scored, endpoint).items():
                benefits = zip(_THRESHOLDS, curve, strict=True)
                rows += [(model, scored.name, endpoint, at, *benefit) for at, benefit in benefits]
    table = pd.DataFrame(rows, columns=["model", "set", "endpoint", "threshold", *ESTIMATE])
    return table.drop(columns="endpoint") if sets[0].outcome.labels.kind == "binary" else table


def _net_benefits(scored: PredictionSet, endpoint: str) -> dict[str, list[Estimate]]:
    at, curves = scored.outcome.at(endpoint), {}
    benefits = partial(at.net_benefits, thresholds=_THRESHOLDS, bootstrap=scored.bootstrap, groups=scored.clusters)
    for model in scored.risks:
        if model not in scored.rankings:
            each = map(benefits, scored.risks_at(endpoint, model))
            curves[model] = [scored.summary(repeats, most=1) for repeats in zip(*each, strict=True)]
    return curves | {"treat-all": benefits(np.ones(len(scored.outcome)))}


def _cutoff_set(name: str) -> str:
    return CV_SELECTED if name == CV else name


def _if_independent(scored: PredictionSet, p: float) -> float:
    """A chi-square would count a patient's several rows as several patients."""
    return p if scored.clusters is None else nan
