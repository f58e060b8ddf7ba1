"""The figures of ROC, calibration, decision and precision-recall curves, with their captions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from radiomics_pipeline.report.figures.chart import Chart, add_legend, file_suffixes, framed, legend_label
from radiomics_pipeline.report.figures.overlays import MOST_OVERLAID, Overlay, overlays
from radiomics_pipeline.report.figures.style import GREY, INK, PALETTE, model_line
from radiomics_pipeline.report.metric_columns import WIDENED
from radiomics_pipeline.report.wording import (
    evaluated_sets,
    interval,
    judged,
    metric,
    set_caption,
    set_heading,
    set_name,
)
from radiomics_pipeline.study.results import APPARENT, CV, Results

_UNIT_RANGE = (-0.02, 1.02)
_DIAGONAL = "The grey diagonal is chance."
_AUC = "AUC: area under the curve, with its 95% confidence interval."


@dataclass(frozen=True)
class CurveKind:
    """One kind of curve: how it is drawn, named and explained."""

    name: str
    heading: str
    draw: Callable[[Axes, Overlay, dict[str, str]], None]
    marks: str
    figure: tuple[str, str] | None = None  # the metric in the legend, and its name there
    references: int = 0  # further rows of the legend

    def of_repeats(self, results: Results, patients: str) -> Iterator[str]:
        """Yield a caption's sentence on how the repeats of a cross-validation are shown."""
        if patients == CV and results.repeats > 1:
            yield "The points are those of the first repeat." if self is CALIBRATION else "The curves pool all repeats."


def curve_charts(results: Results) -> Iterator[Chart]:
    """Yield each set's curves. Only the judged sets, and ROC curves, get further figures for models that do not fit."""
    for patients, suffix in file_suffixes(_drawn_sets(results)).items():
        is_judged = patients in judged(results)
        for kind in (ROC, CALIBRATION, DECISION, _PRECISION):
            if kind is _PRECISION and not is_judged and patients != APPARENT:
                continue
            field = kind.name.replace("-", "_")
            found = {model: getattr(results.curves.get((patients, model)), field, None) for model in results.models}
            plots = overlays(results, {model: curve for model, curve in found.items() if curve is not None})
            continued = is_judged or kind is ROC
            if patients == APPARENT:
                continued = results.trained_by.supplement.apparent_curves
            for plot in plots if continued else plots[:1]:
                title = plot.title(f"{kind.heading} in {set_name(patients)}")
                labels = {model: _label(results, plot, model, kind, patients) for model in plot.curves}
                rows = sum(label.count("\n") + 1 for label in labels.values()) + kind.references
                figure, axes = framed(title, synthetic=results.synthetic, legend_rows=rows)
                kind.draw(axes, plot, labels)
                add_legend(figure)
                sentences = [set_caption(results, patients), plot.caption(continued=continued), kind.marks]
                caption = " ".join(filter(None, [*sentences, *_of_folds(results, kind, patients)]))
                main = is_judged and plot.number == 1 and kind is not _PRECISION
                yield Chart(plot.name(kind.name, suffix), title, figure, caption=caption, main=main)


def sets_roc_charts(results: Results) -> Iterator[Chart]:
    """Yield the final model's ROC curves in all the sets of a training run, together."""
    final = results.predictor.final
    sets = [name for name in _drawn_sets(results) if (name, final) in results.curves]
    if APPARENT not in sets:
        return
    for number, start in enumerate(range(0, len(sets), MOST_OVERLAID), start=1):
        shown = sets[start : start + MOST_OVERLAID]
        title = f"ROC curves of the final model ({final}) across the sets" + (f" ({number})" if start else "")
        labels = [legend_label(f"{set_heading(s)}: AUC {interval(metric(results, final, s, 'auc'))}") for s in shown]
        rows = sum(label.count("\n") + 1 for label in labels)
        figure, axes = framed(title, synthetic=results.synthetic, legend_rows=rows)
        _frame_roc(axes)
        for name, label, colour in zip(shown, labels, PALETTE, strict=False):
            curve, dashes = results.curves[name, final].roc, {APPARENT: ":", CV: "--"}.get(name, "-")
            axes.plot(curve["false_positive_rate"], curve["sensitivity"], label=label, color=colour, linestyle=dashes)
        add_legend(figure)
        lines = [
            *(["A solid line is a set of held-out patients."] if set(shown) - {CV, APPARENT} else []),
            *(["The dashed line is from the training patients' out-of-fold risks."] if CV in shown else []),
            *(["The dotted line is from the patients that the model was fitted on."] if APPARENT in shown else []),
        ]
        yield Chart(f"sets-roc{number if start else ''}", title, figure, caption=" ".join([*lines, _DIAGONAL, _AUC]))


def mean_roc_charts(results: Results) -> Iterator[Chart]:
    """Yield the final model's mean ROC curve over the folds of the cross-validation."""
    if (table := results.tables.get("mean-roc")) is None:
        return
    final, title = results.predictor.final, "Mean ROC curve over the folds"
    curve, line = table[table["model"] == final], model_line(final)
    label = legend_label(f"{final} (final): pooled AUC {interval(metric(results, final, CV, 'auc'))}")
    figure, axes = framed(title, synthetic=results.synthetic, legend_rows=label.count("\n") + 2)
    _frame_roc(axes)
    axes.plot(curve["false_positive_rate"], curve["sensitivity"], label=label, **line)
    band = curve["false_positive_rate"], curve["lower"], curve["upper"]
    axes.fill_between(*band, color=line["color"], alpha=0.2, linewidth=0, label="± 1 SD between folds")
    add_legend(figure)
    caption = (
        f"{set_caption(results, CV)} The line is the final model's mean sensitivity at each specificity, over the "
        f"folds{' of every repeat' if results.repeats > 1 else ''}. "
        f"The band is ± 1 SD between folds, and not a confidence interval. {_DIAGONAL} {_AUC}"
    )
    yield Chart("mean-roc", title, figure, caption=caption)


def _drawn_sets(results: Results) -> tuple[str, ...]:
    return (*evaluated_sets(results), *([APPARENT] if (APPARENT, results.predictor.final) in results.curves else []))


def _label(results: Results, plot: Overlay, model: str, kind: CurveKind, patients: str) -> str:
    if kind.figure is None:
        return legend_label(plot.label(model))
    name, shown = kind.figure
    return legend_label(f"{plot.label(model)}: {shown} {interval(metric(results, model, patients, name))}")


def _of_folds(results: Results, kind: CurveKind, patients: str) -> Iterator[str]:
    yield from kind.of_repeats(results, patients)
    if patients == CV and kind.figure:
        yield WIDENED


def _frame_roc(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    axes.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE, xlabel="1 − specificity", ylabel="Sensitivity")


def _draw_roc(axes: Axes, plot: Overlay, labels: dict[str, str]) -> None:
    _frame_roc(axes)
    for model, curve in plot.curves.items():
        axes.plot(curve["false_positive_rate"], curve["sensitivity"], label=labels[model], **plot.line(model))


def _draw_precision(axes: Axes, plot: Overlay, labels: dict[str, str]) -> None:
    for model, curve in plot.curves.items():
        recall, precision = [0, *curve["recall"]], [*curve["precision"][:1], *curve["precision"]]
        axes.plot(recall[: len(precision)], precision, drawstyle="steps-pre", label=labels[model], **plot.line(model))
    axes.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE, xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")


def _draw_calibration(axes: Axes, plot: Overlay, labels: dict[str, str]) -> None:
    for model, groups in plot.curves.items():
        line, size = plot.line(model), 4 if model == plot.final else 2
        # Every model's intervals together would hide the curves.
        if model == plot.final:
            axes.vlines(groups["risk"], groups["lower"], groups["upper"], color=line["color"], linewidth=0.7)
        axes.plot(groups["risk"], groups["observed"], marker="o", markersize=size, label=labels[model], **line)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6, label="Ideal", zorder=1)
    axes.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE, xlabel="Predicted risk", ylabel="Observed share of events")


def _draw_decision(axes: Axes, plot: Overlay, labels: dict[str, str]) -> None:
    for model, curve in plot.curves.items():
        axes.plot(curve["threshold"], curve["net_benefit"], label=labels[model], **plot.line(model))
    reference = next(iter(plot.curves.values()))
    axes.plot(reference["threshold"], reference["treat_all"], color=GREY, linewidth=0.7, label="Treat all", zorder=1)
    axes.axhline(0, color=INK, linewidth=0.7, label="Treat none", zorder=1)
    top = max(0.05, *(np.nanmax(curve[["net_benefit", "treat_all"]]) for curve in plot.curves.values()))
    axes.set(xlim=(0, 1), ylim=(-0.2 * top, 1.08 * top), xlabel="Risk threshold", ylabel="Net benefit")
    axes.locator_params(axis="y", nbins=7, steps=[1, 2, 5, 10])


ROC = CurveKind("roc", "ROC curves", _draw_roc, f"{_DIAGONAL} {_AUC}", ("auc", "AUC"))
CALIBRATION = CurveKind(
    "calibration",
    "Calibration",
    _draw_calibration,
    "Each point is a group of patients, cut at quantiles of risk. Vertical bars are the final model's 95% Wilson "
    "intervals. The grey diagonal is perfect calibration. The slope, with its 95% confidence interval, is ideally 1.",
    ("calibration_slope", "slope"),
    references=1,
)
DECISION = CurveKind(
    "decision",
    "Decision curves",
    _draw_decision,
    "Net benefit is true positives per patient, less false positives weighed by the odds of the threshold. A model is "
    "useful where it lies above both treating all (thin grey line) and treating none (level line at 0).",
    references=2,
)
_PRECISION = CurveKind(
    "precision-recall",
    "Precision-recall curves",
    _draw_precision,
    "AP: average precision, with its 95% confidence interval. By chance, precision is the share of events.",
    ("average_precision", "AP"),
)
