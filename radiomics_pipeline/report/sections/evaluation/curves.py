"""ROC, calibration, decision and precision-recall curves for each set of patients, and the verdict on calibration."""

import math
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report.blocks import ReportTable, listing
from radiomics_pipeline.report.figures.chart import Chart, add_legend, file_suffixes, framed
from radiomics_pipeline.report.figures.style import GREY, INK, model_line
from radiomics_pipeline.report.metric_columns import (
    CONFUSION,
    model_column,
)
from radiomics_pipeline.report.section import Aspect, Section
from radiomics_pipeline.report.wording import (
    evaluated_sets,
    interval,
    judged,
    metric,
    row_p,
    row_set,
    set_name,
)
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import (
    CV,
    Results,
)

_UNIT_RANGE = (-0.02, 1.02)
# Calibration and decision curves cross so often that more would hide each other.
_MOST_CROSSING = 6
_LANDMARKS = (ModelRole.NOMOGRAM, ModelRole.CLINICAL, ModelRole.BLEND, ModelRole.VOTE, ModelRole.STACK)


def curve_charts(results: Results) -> Iterator[Chart]:
    """Yield each set's ROC, calibration, decision and precision-recall curves."""
    families = [
        ("roc", "ROC curves", _draw_roc, 0),
        ("calibration", "Calibration", _draw_calibration, 1),
        ("decision", "Decision curves", _draw_decision, 2),
        ("precision-recall", "Precision-recall curves", _draw_precision, 0),
    ]
    for patients, suffix in file_suffixes(evaluated_sets(results)).items():
        for name, heading, draw, references in families:
            curves = _shown(results, patients, name.replace("-", "_"))
            if not curves or (draw is _draw_precision and patients not in judged(results)):
                continue
            title = f"{heading} in {set_name(patients)}"
            figure, axes = framed(title, synthetic=results.synthetic, legend_rows=len(curves) + references)
            draw(axes, curves, results, patients)
            add_legend(figure)
            yield Chart(f"{name}-{suffix}", title, figure)


def _shown(results: Results, patients: str, kind: str) -> dict[str, pd.DataFrame]:
    found = {model: getattr(results.curves.get((patients, model)), kind, None) for model in results.models}
    curves = {model: curve for model, curve in found.items() if curve is not None}
    if kind == "roc" or len(curves) <= _MOST_CROSSING:
        return curves
    landmarks = [model for model in results.models_with(*_LANDMARKS) if results.compared[model].gives_risk]
    return {model: curve for model, curve in curves.items() if model in (results.predictor.final, *landmarks)}


def mean_roc_charts(results: Results) -> Iterator[Chart]:
    """Yield the final model's mean ROC curve over the folds of a repeated cross-validation."""
    if (table := results.tables.get("mean-roc")) is None:
        return
    final, title = results.predictor.final, "Mean ROC curve over the folds"
    curve, line = table[table["model"] == final], model_line(final)
    figure, axes = framed(title, synthetic=results.synthetic, legend_rows=2)
    _draw_roc(axes, {}, results, CV)
    label = f"{final}: pooled AUC {interval(metric(results, final, CV, 'auc'))}"
    axes.plot(curve["false_positive_rate"], curve["sensitivity"], label=label, **line)
    band = curve["false_positive_rate"], curve["lower"], curve["upper"]
    axes.fill_between(*band, color=line["color"], alpha=0.2, linewidth=0, label="± 1 SD between folds")
    add_legend(figure)
    yield Chart("mean-roc", title, figure)


def _draw_precision(axes: Axes, curves: dict[str, pd.DataFrame], results: Results, patients: str) -> None:
    for model, curve in curves.items():
        label = f"{model}: AP {interval(metric(results, model, patients, 'average_precision'))}"
        recall, precision = [0, *curve["recall"]], [*curve["precision"][:1], *curve["precision"]]
        axes.plot(recall[: len(precision)], precision, drawstyle="steps-pre", label=label, **model_line(model))
    axes.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE, xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")


def _draw_roc(axes: Axes, curves: dict[str, pd.DataFrame], results: Results, patients: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    for model, curve in curves.items():
        label = f"{model}: AUC {interval(metric(results, model, patients, 'auc'))}"
        line = model_line(model)
        if len(curves) > _MOST_CROSSING:
            line |= {"linewidth": 1.8, "zorder": 3} if model == results.predictor.final else {"linewidth": 0.8}
        axes.plot(curve["false_positive_rate"], curve["sensitivity"], label=label, **line)
    axes.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE, xlabel="1 − specificity", ylabel="Sensitivity")


def _draw_calibration(axes: Axes, curves: dict[str, pd.DataFrame], results: Results, patients: str) -> None:
    for model, groups in curves.items():
        line = model_line(model)
        label = f"{model}: slope {interval(metric(results, model, patients, 'calibration_slope'))}"
        # Every model's intervals together would hide the curves.
        chosen = model == results.predictor.final
        if chosen:
            axes.vlines(groups["risk"], groups["lower"], groups["upper"], color=line["color"], linewidth=0.7)
        line |= {"markersize": 3.5} if chosen else {"markersize": 2, "linewidth": 0.8}
        axes.plot(groups["risk"], groups["observed"], marker="o", label=label, **line)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6, label="Ideal", zorder=1)
    axes.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE, xlabel="Predicted risk", ylabel="Observed share of events")


def _draw_decision(axes: Axes, curves: dict[str, pd.DataFrame], results: Results, patients: str) -> None:
    for model, curve in curves.items():
        axes.plot(curve["threshold"], curve["net_benefit"], label=model, **model_line(model))
    reference = next(iter(curves.values()))
    axes.plot(reference["threshold"], reference["treat_all"], color=GREY, linewidth=0.7, label="Treat all", zorder=1)
    axes.axhline(0, color=INK, linewidth=0.7, label="Treat none", zorder=1)
    top = max(0.05, *(curve[["net_benefit", "treat_all"]].to_numpy().max() for curve in curves.values()))
    axes.set(xlim=(0, 1), ylim=(-0.2 * top, 1.08 * top), xlabel="Risk threshold", ylabel="Net benefit")
    axes.locator_params(axis="y", nbins=7, steps=[1, 2, 5, 10])


def calibration_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of Hosmer-Lemeshow tests."""
    if (table := results.tables.get("hosmer-lemeshow")) is not None:
        yield listing(
            table[table["model"] != FINAL],
            "Hosmer-Lemeshow tests",
            {"Set": row_set, **model_column(results)},
            {"χ²": CONFUSION["χ²"], "Degrees of freedom": "df", "p": row_p},
            note="A small p means miscalibration. A large one in few patients is no proof of the opposite.",
            secondary=True,
        )


def _verdict(results: Results, name: str) -> list[str]:
    """A model without inputs gives everyone the same risk, which has no calibration slope."""
    return [_calibration(results, name)] if results.predictor.model(FINAL).codings else []


def calibration_faults(results: Results, name: str) -> list[str]:
    """Return what the intervals show the final model's risks to be in this set, such as "too extreme"."""
    slope, shift = _slope_and_intercept(results, name)
    faults = {
        "too high on average": shift[2] < 0,
        "too low on average": shift[1] > 0,
        "reversed": slope[2] < 0,
        "too extreme": 0 <= slope[2] < 1,
        "too close to the average": slope[1] > 1,
    }
    return [fault for fault, shown in faults.items() if shown]


def _slope_and_intercept(results: Results, name: str) -> list[tuple[float, float, float]]:
    return [metric(results, results.predictor.final, name, f"calibration_{part}") for part in ("slope", "intercept")]


def _calibration(results: Results, name: str) -> str:
    slope, shift = _slope_and_intercept(results, name)
    figures = f"calibration slope {interval(slope)}, ideally 1; intercept {interval(shift)}, ideally 0"
    if found := calibration_faults(results, name):
        return f"Its risks are {' and '.join(found)}: {figures}."
    if math.isnan(slope[0]):
        return "Its calibration cannot be judged on these patients."
    return f"Its risks show no clear miscalibration: {figures}."


SECTION = Section(
    "curves",
    "Curves",
    "In a calibration plot, each point is a group of patients of similar risk, with 95% intervals for the final "
    "model. In a decision curve, a model is useful at the thresholds where it lies above both treating all and "
    "treating none.",
    charts=[curve_charts, mean_roc_charts],
    blocks=[calibration_listings],
    verdicts={Aspect.CALIBRATION: _verdict},
)
