"""The columns and notes that the tables of several sections share."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, Row
from radiomics_pipeline.report.wording import row_interval, row_p
from radiomics_pipeline.study.results import Results

OF_BOTH_CLASSES = ("balanced_accuracy", "macro_precision", "macro_recall", "macro_f1", "fpr", "fnr")
COUNTS: dict[str, Cell] = {"Patients": "patients", "Events": "events"}
CONFUSION: dict[str, Cell] = {
    "Cut-off": lambda row: wording.percent(row["cutoff"]),
    **{count.upper(): count for count in ("tp", "fp", "fn", "tn")},
    "χ²": lambda row: wording.number(row["chi_square"]),
    "p": row_p,
}
BRACKETS = "Brackets hold 95% confidence intervals. A dash is a figure that these patients leave undefined."
WIDENED = "Intervals are widened, since folds share training patients."
CALLS = "TP, FP, FN, TN: true and false positives and negatives. χ²: Pearson's, of predicted against true."


def difference_columns(name: str) -> dict[str, Cell]:
    """Return the columns of a paired test of the concordance that is so named."""
    return {
        f"Difference in {name} (95% CI)": lambda row: row_interval(row, "auc_difference", 3),
        "p": row_p,
        "Holm's p": lambda row: wording.p_value(row["p_holm"]),
    }


def in_brief(results: Results, binary: Sequence[str]) -> Sequence[str]:
    """Return the metrics of a short table: these for a binary outcome, and otherwise those of ranking."""
    outcome = results.predictor.outcome
    return binary if outcome.kind == "binary" else ["c_index", *(f"auc{suffix}" for suffix in outcome.suffixes)]


def by_metric(
    results: Results,
    table: pd.DataFrame,
    keys: Sequence[str],
    metrics: Sequence[str],
    *,
    cell: Callable[[Row], str] | None = None,
) -> tuple[pd.DataFrame, dict[str, Cell]]:
    """Widen a long table to a row for each of `keys` and a column of text for each metric.

    Returns it with those columns by heading, as `listing` takes them.
    """
    formats = {metric: wording.metric_format(results.predictor.outcome, metric) for metric in metrics}
    rows: dict[tuple[object, ...], dict[str, str]] = {}
    for row in table[table["metric"].isin(metrics)].to_dict("records"):
        cells = rows.setdefault(tuple(row[key] for key in keys), dict.fromkeys(metrics, wording.UNDEFINED))
        cells[row["metric"]] = cell(row) if cell else row_interval(row, "value", formats[row["metric"]][1])
    wide = pd.DataFrame([[*key, *cells.values()] for key, cells in rows.items()], columns=[*keys, *metrics])
    return wide, {formats[metric][0]: metric for metric in metrics}


def model_column(results: Results) -> Mapping[str, Cell]:
    """Return the column of the models' names, in which the final one is marked."""
    final = results.predictor.final
    return {"Model": lambda row: f"{final} (final)" if row["model"] == final else row["model"]}
