"""The tables of performance, and their methods, for an outcome with several endpoints."""

from collections.abc import Iterator

import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import MOST_MAIN_ROWS, Cell, ReportTable, listing
from radiomics_pipeline.report.metric_columns import BRACKETS, WIDENED, by_metric, model_column
from radiomics_pipeline.report.sections.evaluation.horizons import HORIZON_RULE, unjudged
from radiomics_pipeline.report.terms import capitalised
from radiomics_pipeline.study.results import CV, Results

# By the kind of outcome: a table's metrics, and what its note says of them.
_OVERALL = {
    "survival": (
        ("c_index", "c_index_uno", "calibration_slope"),
        "The C-index is Harrell's. Uno's C weighs each pair for censoring. The calibration slope is ideally 1.",
    ),
    "ordered": (
        ("c_index", "brier", "log_loss", "calibration_slope"),
        "The Brier score is the mean over the thresholds. The calibration slope is ideally 1.",
    ),
}
_OF_EACH_ENDPOINT = {
    "survival": (
        ("auc", "brier", "observed_expected", "ici"),
        "The AUC and Brier score are weighted for censoring. Observed / expected is the Kaplan-Meier risk over the "
        "mean predicted risk, ideally 1. ICI: integrated calibration index, the mean gap between predicted and "
        "smoothed observed risk, ideally 0.",
    ),
    "ordered": (
        ("auc", "brier", "calibration_slope", "calibration_intercept"),
        "Each row sets those who reach a level against those below it. The slope is ideally 1, and the intercept 0.",
    ),
}
_MEASURES = {
    "survival": "We assessed discrimination by Harrell's and Uno's C-index, with 95% intervals by the infinitesimal "
    "jackknife. At each horizon we computed the cumulative/dynamic AUC and the Brier score, with inverse probability "
    "of censoring weights from a Kaplan-Meier curve. Calibration was assessed by the score's slope in a Cox "
    "regression, the ratio of observed to expected risk, the integrated calibration index and plots of Kaplan-Meier "
    "against predicted risk, and usefulness by decision curves. " + HORIZON_RULE,
    "ordered": "We assessed discrimination by the C-index over pairs of patients at different levels, with a 95% "
    "interval by the infinitesimal jackknife, and calibration by the score's slope in a proportional-odds regression. "
    "At each threshold we computed the AUC with DeLong's interval, the Brier score, the calibration slope and "
    "intercept, and decision curves.",
}


def endpoint_listings(results: Results, name: str) -> Iterator[ReportTable]:
    """Yield the tables of the set `name`: each model over all endpoints, then at each one."""
    outcome, is_judged = results.predictor.outcome, name in wording.judged(results)
    own = results.metrics[(results.metrics["model"] != FINAL) & (results.metrics["set"] == name)]
    brackets = f"{BRACKETS} {WIDENED}" if name == CV else BRACKETS
    metrics, note = _OVERALL[outcome.kind]
    rows, columns = by_metric(results, own, ["model"], metrics)
    caption = f"Performance in {wording.set_name(name)} ({wording.set_size(results, name)})"
    yield listing(rows, caption, model_column(results), columns, note=f"{note} {brackets}", main=is_judged)

    (metrics, note), lacking = _OF_EACH_ENDPOINT[outcome.kind], unjudged(results, name)
    each = [
        own.assign(endpoint=at, metric=own["metric"].map({stem + outcome.suffixes[at]: stem for stem in metrics}))
        for at in wording.endpoint_order(outcome)
        if at not in lacking
    ]
    if each:
        rows, columns = by_metric(results, pd.concat(each), ["endpoint", "model"], metrics)
        word = "horizon" if outcome.follow_up else "threshold"
        texts: dict[str, Cell] = {capitalised(word): lambda row: wording.endpoint_name(outcome, row["endpoint"])}
        yield listing(
            rows,
            f"{wording.set_heading(name)}, at each {word}",
            {**texts, **model_column(results)},
            columns,
            note=" ".join([note, brackets, *lacking.values()]),
            main=is_judged and len(rows) <= MOST_MAIN_ROWS,
        )


def endpoint_measures(results: Results) -> Iterator[str]:
    """Yield the methods' sentences on the measures."""
    yield _MEASURES[results.predictor.outcome.kind]
