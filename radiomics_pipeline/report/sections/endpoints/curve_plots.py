"""The ROC, calibration and decision curves of every endpoint: one figure for each set, with a panel an endpoint."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.chart import Chart, file_suffixes, legend_label
from radiomics_pipeline.report.figures.overlays import Overlay, overlays
from radiomics_pipeline.report.figures.panels import SIDE, panel_frames, panels_across
from radiomics_pipeline.report.figures.style import GREY
from radiomics_pipeline.report.sections.evaluation.curve_plots import CALIBRATION, DECISION, ROC, CurveKind
from radiomics_pipeline.report.sections.evaluation.horizons import unjudged
from radiomics_pipeline.report.terms import capitalised
from radiomics_pipeline.study.results import APPARENT, Results

_ROW = 8.5  # points between the AUCs within a panel
_GROUPS = "Each point is a group of patients, cut at quantiles of risk."
_IDEAL = "The grey diagonal is perfect calibration."
_USEFUL = (
    "A model is useful where it lies above both treating all (thin grey line) and treating none (level line at 0)."
)
_AUCS = "The numbers are the areas under the curves (AUC), and the grey diagonal is chance."
_MARKS = {
    ("survival", ROC.name): "Patients with the event by the horizon are set against those still free of it, weighted "
    f"for censoring. {_AUCS}",
    ("survival", CALIBRATION.name): f"{_GROUPS} Its observed risk is Kaplan and Meier's. Vertical bars are the final "
    f"model's 95% confidence intervals. {_IDEAL}",
    ("survival", DECISION.name): "Net benefit is true positives per patient, less false positives weighed by "
    f"threshold / (1 − threshold), from the Kaplan-Meier risk of those treated; a line breaks where none of them was "
    f"followed to the horizon. {_USEFUL}",
    ("ordered", ROC.name): f"Patients who reach a level are set against those below it. {_AUCS}",
    ("ordered", CALIBRATION.name): f"{_GROUPS} Vertical bars are the final model's 95% Wilson intervals. {_IDEAL}",
    ("ordered", DECISION.name): DECISION.marks,
}


def endpoint_charts(results: Results) -> Iterator[Chart]:
    """Yield each set's figures.

    Panels are slow to draw, so cross-validation has decision curves only if it is judged, and only a judged set's ROC
    curves get further figures for the models that do not fit.
    """
    apparent = [APPARENT] if results.recipe and results.recipe.supplement.apparent_curves else []
    for patients, suffix in file_suffixes((*wording.evaluated_sets(results), *apparent)).items():
        is_judged = patients in wording.judged(results)
        for kind in (ROC, CALIBRATION, DECISION) if is_judged or patients == APPARENT else (ROC, CALIBRATION):
            continued = is_judged and kind is ROC
            plots = overlays(results, _stacked_curves(results, patients, kind))
            for plot in plots if continued else plots[:1]:
                title = plot.title(f"{kind.heading} in {wording.set_name(patients)}")
                sentences = [
                    wording.set_caption(results, patients),
                    plot.caption(continued=continued),
                    _MARKS[results.predictor.outcome.kind, kind.name],
                    *kind.of_repeats(results, patients),
                    *unjudged(results, patients).values(),
                ]
                figure, caption = _figure(results, title, plot, kind, patients), " ".join(filter(None, sentences))
                yield Chart(
                    plot.name(kind.name, suffix), title, figure, caption=caption, main=is_judged and plot.number == 1
                )


def _stacked_curves(results: Results, patients: str, kind: CurveKind) -> dict[str, pd.DataFrame]:
    """Each model's curves in one table, whose first index is the endpoint's number."""
    stacked = {}
    for model in results.models:
        found = {
            number: getattr(results.endpoint_curves.get((patients, model, endpoint)), kind.name, None)
            for number, endpoint in enumerate(results.predictor.outcome.endpoints)
        }
        if curves := {number: curve for number, curve in found.items() if curve is not None and len(curve.dropna())}:
            stacked[model] = pd.concat(curves)
    return stacked


def _figure(results: Results, title: str, plot: Overlay, kind: CurveKind, patients: str) -> Figure:
    outcome = results.predictor.outcome
    order = wording.endpoint_order(outcome)
    headings = [capitalised(outcome.endpoints[at]) for at in order]
    labels = {model: legend_label(plot.label(model)) for model in plot.curves}
    columns = panels_across(len(order))
    rows = -(-(len(labels) + kind.references) // columns) + sum(label.count("\n") for label in labels.values())
    figure, panels = panel_frames(title, headings, synthetic=results.synthetic, legend_rows=rows)
    handles: dict[str, Artist] = {}
    for place, (endpoint, axes) in enumerate(zip(order, panels, strict=True)):
        own = replace(
            plot, curves={model: c.loc[[endpoint]] for model, c in plot.curves.items() if endpoint in c.index}
        )
        if not own.curves:
            axes.text(0.5, 0.5, "Too few patients", ha="center", color=GREY)
            axes.set_axis_off()
            continue
        kind.draw(axes, own, labels)
        _set_scales(axes, own, kind)
        if place % columns:
            axes.set_ylabel("")
        if kind is ROC:
            name = f"auc{outcome.suffixes[endpoint]}"
            _write_aucs(axes, own, {model: wording.metric(results, model, patients, name)[0] for model in own.curves})
        lines, names = axes.get_legend_handles_labels()
        handles |= dict(zip(names, lines, strict=True))
    figure.legend(handles.values(), list(handles), loc="lower center", borderaxespad=0.2, ncols=columns)
    return figure


def _set_scales(axes: Axes, plot: Overlay, kind: CurveKind) -> None:
    """The risks of an early horizon are low, so its calibration is shown on a shorter scale."""
    top = 1.0
    if kind is CALIBRATION:
        highest = max(np.nanmax(groups[["risk", "observed", "upper"]]) for groups in plot.curves.values())
        top = next((end for end in (0.2, 0.4, 0.6) if highest <= end), top)
    ticks = np.linspace(0, top, 5)
    limits, labels = (-0.02 * top, 1.02 * top), [f"{tick:g}" for tick in ticks]
    axes.set(xlim=limits, xticks=ticks, xticklabels=labels)
    if kind is not DECISION:
        axes.set(ylim=limits, yticks=ticks, yticklabels=labels)


def _write_aucs(axes: Axes, plot: Overlay, aucs: dict[str, float]) -> None:
    for row, (model, auc) in enumerate(reversed(aucs.items())):
        height = 0.04 + row * _ROW / SIDE
        axes.plot([0.7, 0.84], [height, height], **plot.line(model))
        axes.text(1.01, height, wording.number(auc), size=6.5, ha="right", va="center")
