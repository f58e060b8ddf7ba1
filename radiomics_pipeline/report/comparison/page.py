"""One page: the verdict, each recipe's AUC or C-index, the paired tests, and how the recipes differ."""

from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable, Row, listing
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.runtime.templates import templates_of
from radiomics_pipeline.study.compare.comparison import Comparison
from radiomics_pipeline.study.results import CV, CV_SELECTED
from radiomics_pipeline.tables import write_csv

# The comparison has its own split and folds, and runs none of a recipe's further analyses.
_UNUSED_SETTINGS = {"about", "design", "evaluation", "variants"}


def write_comparison_report(comparison: Comparison, folder: Path) -> None:
    """Write report.html and tables/."""
    for name, table in comparison.tables.items():
        write_csv(table, folder / "tables" / f"{name}.csv")
    tables = [_finals(comparison), _pairs(comparison), _all_models(comparison), _settings(comparison)]
    template = templates_of("radiomics_pipeline.report").get_template("comparison/comparison.html")
    page = template.render(
        comparison=comparison,
        wording=wording,
        event=wording.target_name(comparison.outcome),
        cautions=[*comparison.cautions, *_cautions(comparison)],
        tables=[table for table in tables if table.rows],
        methods=" ".join(_methods(comparison)),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _rows_by(table: pd.DataFrame, *columns: str) -> dict[tuple[str, ...], Row]:
    return {tuple(row[column] for column in columns): row for row in table.to_dict("records")}


def _figures(comparison: Comparison, table: pd.DataFrame, caption: str, *, note: str, main: bool) -> ReportTable:
    """List these models, each named by `recipe` and `model`, with their concordance and cross-validated Brier score."""
    estimates = _rows_by(comparison.metrics, "recipe", "model", "set", "metric")

    def cell(name: str, metric: str) -> Any:
        return lambda row: wording.row_interval(estimates[row["recipe"], row["model"], name, metric], "value", 3)

    outcome = comparison.outcome
    numbers = {
        f"{outcome.concordance_name}, {wording.set_name(name)}": cell(name, outcome.concordance_metric)
        for name in (CV, *comparison.test_sets)
    }
    of = "" if outcome.kind == "binary" else f" ({outcome.endpoints[0]})"
    numbers[f"Brier score{of}, cross-validation"] = cell(CV, f"brier{outcome.suffixes[0]}")
    texts = {"Recipe": "recipe", "Model": "model"}
    return listing(table, caption, texts, numbers, note=note, main=main, secondary=not main)


def _finals(comparison: Comparison) -> ReportTable:
    finals = comparison.tables["recipes"].rename(columns={FINAL: "model"})
    note = (
        f"In brackets, 95% intervals. A higher {comparison.outcome.concordance_name} ranks patients better, and a "
        "lower Brier score gives truer risks."
    )
    return _figures(comparison, finals, "Each recipe's final model", note=note, main=True)


def _all_models(comparison: Comparison) -> ReportTable:
    models = comparison.metrics.loc[comparison.metrics["model"] != FINAL, ["recipe", "model"]].drop_duplicates()
    note = "These are not tested against each other. To test one, make it the `final` of a recipe."
    return _figures(comparison, models, "Every model of every recipe", note=note, main=False)


def _pairs(comparison: Comparison) -> ReportTable:
    tests = _rows_by(comparison.comparisons, "set", "recipe", "against")
    measure = comparison.outcome.concordance_name

    def cells(name: str) -> dict[str, Any]:
        def test(row: Row) -> Row:
            return tests[name, row["recipe"], row["against"]]

        where = wording.set_name(name)
        return {
            f"Difference in {measure}, {where}": lambda row: wording.row_interval(test(row), "auc_difference", 3),
            f"Holm's p, {where}": lambda row: wording.p_value(test(row)["p_holm"]),
        }

    pairs = comparison.comparisons[comparison.comparisons["set"] == CV].sort_values("auc_difference", ascending=False)
    numbers = {heading: cell for name in (CV, *comparison.test_sets) for heading, cell in cells(name).items()}
    note = (
        "In cross-validation the difference is the mean over the folds, and so not quite that of the pooled figures "
        "above. Each 95% interval is for its own pair alone."
    )
    return listing(pairs, "Each pair of recipes", {"Recipe": "recipe", "Against": "against"}, numbers, note=note)


def _settings(comparison: Comparison) -> ReportTable:
    flat = [dict(_flat(recipe.model_dump(exclude=_UNUSED_SETTINGS))) for recipe in comparison.recipes.values()]
    keys = dict.fromkeys(key for own in flat for key in own)
    rows = [[key, *(own.get(key, wording.UNDEFINED) for own in flat)] for key in keys]
    header, differing = ["Setting", *comparison.recipes], [row for row in rows if len(set(row[1:])) > 1]
    return ReportTable("How the recipes differ", header, differing, len(header), secondary=True)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif value not in (None, ()):
            yield f"{prefix}{key}", ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _cautions(comparison: Comparison) -> Iterator[str]:
    metrics, recipes = comparison.metrics, comparison.tables["recipes"]
    ranking = metrics[metrics["metric"] == comparison.outcome.concordance_metric]
    finals = ranking[(ranking["model"] == FINAL) & ranking["set"].isin([CV, CV_SELECTED])]
    if not (finals["lower"] > 0.5).any():
        measure = comparison.outcome.concordance_name
        yield f"In cross-validation, every recipe's interval reaches 0.5, the {measure} of chance."
    if chosen := recipes.loc[recipes["chosen"], "recipe"].tolist():
        yield (
            f"The final model of {listed(chosen)} was chosen on these same folds, which flatters it a little. "
            "Naming `final` in the recipe avoids that."
        )


def _methods(comparison: Comparison) -> Iterator[str]:
    levels = comparison.outcome.levels
    counted = f"above {levels[0]}" if levels else "with the event"
    sizes = [
        f"{wording.set_name(row['set'])} had {row['patients']:,} patients ({row['events']:,} {counted})"
        for row in comparison.tables["sets"].to_dict("records")
    ]
    yield f"The recipes were compared on the same patients: {listed(sizes)}."
    yield f"All shared the same {comparison.design}. Every step that learns from data was repeated within each fold."
    yield (
        f"The final models were compared by their {comparison.outcome.concordance_name}, fold by fold, with Nadeau and "
        "Bengio's t-test, which allows for overlapping training sets, and with Holm's correction over all pairs."
    )
    if comparison.test_sets:
        test = "DeLong's test" if comparison.outcome.kind == "binary" else "a paired test with jackknife errors"
        yield f"Held-out patients took no part in fitting or in the verdict; there, {test} was used."
    yield f"The analysis used radiomics-pipeline {metadata.version('radiomics-pipeline')}."
