"""The inputs and settings of the clinical model, the blend and the learners: how many, which, and how often."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, listing
from radiomics_pipeline.report.figures.bars import funnel_chart, share_bars
from radiomics_pipeline.report.figures.chart import Chart, add_legend, framed
from radiomics_pipeline.report.figures.style import BLUE, GREY, INK, VERMILION, model_line
from radiomics_pipeline.report.section import Concern, MethodsStep, Section
from radiomics_pipeline.report.sections import selections
from radiomics_pipeline.report.sections.learner_methods import fitting_sentences, named_learners
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import Results

_GINI = "Gini importance"
_MEASURES = {
    **dict.fromkeys(["decision-tree", "extra-trees", "random-forest", "adaboost"], _GINI),
    **dict.fromkeys(["xgboost", "lightgbm"], "total gain"),
    "gbdt": "decrease in squared error",
    "catboost": "mean change in the prediction",
}
_METRICS = {"auc": "AUC", "accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
_CHOSEN = "The dashed line marks the number with the lowest log loss, which was chosen."
_TOP_K = "Figures are cross-validated under one small XGBoost model, with the inputs ranked again in each fold."
_CUTOFF = "The cut-off is the training prevalence."


def input_charts(results: Results) -> Iterator[Chart]:
    """Yield the figures of the learners' funnel, the number of inputs and their importance."""
    tables, synthetic = results.tables, results.synthetic
    if len(tables.get("learner-funnel", ())) > 1:
        title = "The learners' inputs after each step"
        funnel = funnel_chart("learner-funnel", title, tables["learner-funnel"], "inputs", synthetic=synthetic)
        yield replace(funnel, caption="Each bar counts the inputs left after a step, on the whole training set.")
    if "top-k" in tables:
        title = "AUC against the number of top inputs"
        figure, axes = framed(title, synthetic=synthetic, legend_rows=1)
        _draw_top_k(axes, tables["top-k"])
        add_legend(figure)
        yield Chart("top-k", title, figure, caption=f"Dots are AUCs, and the band is their 95% CI. {_CHOSEN} {_TOP_K}")
        title = "Five metrics against the number of top inputs"
        figure, axes = framed(title, synthetic=synthetic, legend_rows=2)
        _draw_top_k_metrics(axes, tables["top-k"])
        figure.legend(loc="lower center", ncols=3, frameon=False)
        yield Chart("top-k-metrics", title, figure, caption=f"Each line is one metric. {_CHOSEN} {_TOP_K} {_CUTOFF}")
    if "importances" in tables:
        table, final = tables["importances"], results.predictor.final
        rated = list(table["model"].unique())
        model = final if final in rated else next((n for n in rated[::-1] if _measure(n) == _GINI), rated[-1])
        own, title = table[table["model"] == model], f"Importance to {model}"
        figure, axes = share_bars(title, own["input"], own["relative"], model_line(model)["color"], synthetic)
        axes.set_xlabel("Relative to the largest")
        caption = f"Each bar is an input's {_measure(model)} in the training set, divided by the largest."
        yield Chart("importances", title, figure, caption=caption)


def _measure(model: str) -> str:
    return _MEASURES.get(model, "importance by the learner's own measure")


def input_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the number of inputs, their importance and the tuned settings."""
    tables = results.tables
    if "top-k" in tables:
        numbers: dict[str, Cell] = {
            "AUC (95% CI)": lambda row: wording.row_interval(row, "auc", 3),
            "Log loss": lambda row: wording.number(row["log_loss"], 3),
            **{_METRICS[name]: partial(_metric, name) for name in list(_METRICS)[1:]},
        }
        yield listing(
            tables["top-k"],
            "Cross-validated performance by number of inputs",
            {"Inputs": lambda row: f"{row['inputs']} (chosen)" if row["chosen"] else str(row["inputs"])},
            numbers,
            note=f"{_TOP_K} The log loss chooses. {_CUTOFF}",
        )
    if "importances" in tables:
        yield listing(
            tables["importances"],
            "Importance of each input",
            {"Model": "model", "Measure": lambda row: _measure(row["model"]), "Input": "input"},
            {
                "Importance": lambda row: wording.number(row["importance"], 3),
                "Relative to the largest": lambda row: wording.number(row["relative"]),
            },
            note="Each learner has its own measure, so compare inputs within a model only.",
        )
    if "tuned" in tables:
        texts = {"Model": "model", "Setting": "setting"}
        note = "The values that the search chose on the whole training set. Each fold made its own search."
        yield listing(tables["tuned"], "Tuned settings", texts, {"Value": lambda r: _setting(r["value"])}, note=note)


def _metric(name: str, row: Any) -> str:
    return wording.number(row[name])


def _setting(text: str) -> str:
    try:
        return f"{float(text):.4g}"
    except ValueError:
        return text


def _draw_top_k(axes: Axes, table: pd.DataFrame) -> None:
    axes.fill_between(table["inputs"], table["lower"], table["upper"], color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(table["inputs"], table["auc"], "o-", color=BLUE, markersize=3)
    for count in table["inputs"][table["chosen"]]:
        axes.axvline(count, color=INK, linewidth=0.8, linestyle="--", label=f"Chosen by log loss: {count}")
    axes.set(xlabel="Inputs, ranked by SHAP", ylabel="Cross-validated AUC (95% CI)")
    axes.locator_params(axis="x", integer=True)
    axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])


def _draw_top_k_metrics(axes: Axes, table: pd.DataFrame) -> None:
    looks = zip((INK, BLUE, VERMILION, GREY, "#009e73"), "os^vD", strict=True)
    for (name, label), (colour, marker) in zip(_METRICS.items(), looks, strict=True):
        axes.plot(table["inputs"], table[name], color=colour, marker=marker, markersize=3, linewidth=1, label=label)
    axes.axvline(table["inputs"][table["chosen"]].iloc[0], color=INK, linewidth=0.8, linestyle="--")
    axes.set(xlabel="Inputs, ranked by SHAP", ylabel="Cross-validated value")
    axes.locator_params(axis="x", integer=True)
    axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])


def _model_methods(results: Results) -> Iterator[str]:
    if results.recipe is not None:
        yield from _blend(results)
        yield from selections.methods(results)
        yield from _learners(results)


def _blend(results: Results) -> Iterator[str]:
    if results.models_with(ModelRole.BLEND):
        parts = []
        if results.models_with(ModelRole.CLINICAL):
            parts.append("the usable clinical variables, under a shrinking Student's t prior")
        scores = results.tables["dense-score"]["score"].nunique() if "dense-score" in results.tables else 0
        if scores:
            each = f" for each of {scores} groups of features (by region and source)" if scores > 1 else ""
            parts.append(f"a cross-fitted dense score{each}")
        yield f"The blend is a {wording.terms(results).regression} on {', and on '.join(parts) or 'no input'}."
        if scores:
            yield (
                "A dense score is the mean of the LASSO rad-score (zero where there is none), a LASSO on the features' "
                "ranks, and a ridge on those ranks in which each feature's penalty falls with its association with "
                "the outcome. The last two took all usable features."
            )


def _learners(results: Results) -> Iterator[str]:
    learners, selection = results.trained_by.learners, results.trained_by.selection
    if not learners.names:
        return
    steps = {
        "the nomogram's selection": selection.start == "nomogram",
        "leaving out derived columns": selection.start == "measured",
        f"pruning at a correlation of {selection.correlation_limit}": selection.correlation_limit is not None,
        f"L1-penalised {wording.terms(results).regression} (C = {selection.l1_c})": selection.l1_c is not None,
        "keeping those above the median mean absolute SHAP value": selection.shap_above_median,
        "ranking by SHAP values": bool(selection.top_k),
    }
    how = [step for step, ran in steps.items() if ran]
    count = counted(results.tables["learner-funnel"]["inputs"].iloc[-1], "input")
    yield f"We fitted {named_learners(learners)} on {count}{f', left after {listed(how)}' if how else ''}."
    kind, on_features = results.predictor.outcome.kind, selection.start == "features"
    yield from fitting_sentences(learners, wording.terms(results), on_features=on_features, kind=kind)


SECTION = Section(
    "inputs",
    "Inputs and settings",
    "Any selection is repeated in every fold. An input that few folds keep may owe its place to chance.",
    charts=[input_charts, selections.frequency_charts],
    blocks=[input_listings, selections.frequency_listings],
    cautions={Concern.TRAINING: selections.unstable},
    methods={MethodsStep.MODELS: _model_methods},
)
