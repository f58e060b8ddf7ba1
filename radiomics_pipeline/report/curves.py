"""ROC, calibration and decision curves: one figure of each for every set of patients."""

import re
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.report.chart import Chart, add_legend, framed
from radiomics_pipeline.report.style import GREY, INK, model_line
from radiomics_pipeline.report.wording import interval, metric, set_name
from radiomics_pipeline.study.results import CV, Results

_UNIT_RANGE = (-0.02, 1.02)
# Calibration and decision curves cross so often that more would hide each other.
_MOST_CROSSING = 6
_LANDMARKS = (NOMOGRAM, "clinical", "blend", "soft-vote", "stacking")


def curve_charts(results: Results) -> Iterator[Chart]:
    families = [
        ("roc", "ROC curves", _draw_roc, 0),
        ("calibration", "Calibration", _draw_calibration, 1),
        ("decision", "Decision curves", _draw_decision, 2),
    ]
    for patients, suffix in _file_suffixes((*results.test_sets, CV)).items():
        for name, heading, draw, references in families:
            if not (curves := _shown(results, patients, name)):
                continue
            title = f"{heading} in {set_name(patients)}"
            figure, axes = framed(title, synthetic=results.synthetic, legend_rows=len(curves) + references)
            draw(axes, curves, results, patients)
            add_legend(figure)
            yield Chart(f"{name}-{suffix}", "curves", title, figure)


def _shown(results: Results, patients: str, kind: str) -> dict[str, pd.DataFrame]:
    found = {model: getattr(results.curves.get((patients, model)), kind, None) for model in results.models}
    curves = {model: curve for model, curve in found.items() if curve is not None}
    if kind == "roc" or len(curves) <= _MOST_CROSSING:
        return curves
    return {model: curve for model, curve in curves.items() if model in (results.predictor.final, *_LANDMARKS)}


def _file_suffixes(sets: tuple[str, ...]) -> dict[str, str]:
    """Users name the sets, so the names may be unfit for a file, or differ only in letter case."""
    suffixes = {CV: CV}
    for name in sets:
        suffix = stem = re.sub(r"\W+", "-", name.lower())[:40].strip("-") or "set"
        copy = 1
        while name != CV and suffix in suffixes.values():
            copy += 1
            suffix = f"{stem}-{copy}"
        suffixes[name] = suffix
    return {name: suffixes[name] for name in sets}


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
