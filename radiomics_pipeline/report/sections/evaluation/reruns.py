"""The study repeated on other splits and with other settings."""

from collections.abc import Iterator

import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, Row, listing
from radiomics_pipeline.report.metric_columns import BRACKETS, CALLS, CONFUSION, OF_BOTH_CLASSES, by_metric, in_brief
from radiomics_pipeline.report.section import Aspect, MethodsStep, Section
from radiomics_pipeline.report.sections.supplement.rerun_plots import rerun_roc_charts, variant_auc_charts
from radiomics_pipeline.report.wording import row_set, terms
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.results import CV, Results


def rerun_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the further splits and of the recipe's variants."""
    tables = results.tables
    if "splits-summary" in tables:
        rows, columns = by_metric(
            results,
            _held_out(tables["splits-summary"]),
            ["set", "model"],
            in_brief(results, ["auc", *OF_BOTH_CLASSES]),
            cell=_mean_and_sd,
        )
        note = "Mean ± sample SD. The model named final is whichever each split chose."
        yield listing(rows, "Over the repeated splits", {"Set": row_set, "Model": "model"}, columns, note=note)
    for name, key, caption in [("splits", "seed", "each split"), ("variants", "variant", "each variant")]:
        if name in tables:
            table = _held_out(tables[name])
            metrics = in_brief(results, ["auc", "brier", "sensitivity", "specificity"])
            rows, columns = by_metric(results, table[table["model"] == FINAL], [key, "set", "final"], metrics)
            texts: dict[str, Cell] = {key.capitalize(): key, "Set": row_set}
            yield listing(rows, f"The final model in {caption}", texts | {"Model": "final"}, columns, note=BRACKETS)
            rows, columns = by_metric(results, table[table["model"] != FINAL], [key, "set", "model"], metrics)
            yield listing(
                rows, f"Every model in {caption}", texts | {"Model": "model"}, columns, note=BRACKETS, secondary=True
            )
    if "splits-confusion" in tables:
        texts = {"Seed": "seed", "Set": row_set, "Model": "model"}
        table = _held_out(tables["splits-confusion"])
        yield listing(table, "Confusion matrices of each split", texts, CONFUSION, note=CALLS, secondary=True)


def split_verdict(results: Results, name: str) -> list[str]:
    """Return the sentence on the final model's AUC in the set `name`, over the further splits."""
    if (table := results.tables.get("splits-summary")) is None:
        return []
    words = terms(results)
    rows = table[(table["model"] == FINAL) & (table["set"] == name) & (table["metric"] == words.metric)]
    return [
        f"With the whole study repeated on {counted(row['splits'], 'further split')}, the final model's "
        f"{words.concordance} averages {wording.number(row['mean'])} (SD {wording.number(row['sd'])})."
        for row in rows.to_dict("records")
        if row["splits"]
    ]


def _mean_and_sd(row: Row) -> str:
    return f"{wording.number(row['mean'], 3)} ± {wording.number(row['sd'], 3)}"


def _held_out(table: pd.DataFrame) -> pd.DataFrame:
    """The test sets' rows or, if there are none, cross-validation's under one name."""
    in_folds = table["set"].isin(wording.listed_as(CV))
    return table.assign(set=CV) if in_folds.all() else table[~in_folds]


def _methods(results: Results) -> Iterator[str]:
    if "splits" in results.tables:
        yield f"The whole study was repeated with the seeds {listed(map(str, results.trained_by.design.split_seeds))}."


SECTION = Section(
    "reruns",
    "Other splits and settings",
    "These show how firm the figures are. They played no part in choosing the saved model.",
    charts=[rerun_roc_charts, variant_auc_charts],
    blocks=[rerun_listings],
    verdicts={Aspect.STABILITY: split_verdict},
    methods={MethodsStep.CHOICE: _methods},
)
