"""Explanations of one patient, who is not named: waterfall and force plots."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.report.figures.lettering import spread
from radiomics_pipeline.report.figures.style import GREY, INK
from radiomics_pipeline.report.sections.explanations.frame import (
    LABEL_SIZE,
    LOWERS,
    MARGIN,
    NOTE_SIZE,
    RAISES,
    WIDE,
    Heading,
    Shown,
    fit_range,
    folded,
    frame,
    leading_rows,
    points_wide,
    row_frame,
    widest,
)
from radiomics_pipeline.report.wording import number

_WATERFALL_ROWS, _FORCE_LABELS = 12, 5
_FORCE_HEIGHT = 98


def waterfall_plot(heading: Heading, shown: Shown, patient: int) -> Figure:
    """Draw the steps from the base to one prediction. `patient` is a row of the explanation."""
    found = shown.explanation
    _, labels, (effects,) = leading_rows(found.shapley[[patient]], _with_values(shown, patient), _WATERFALL_ROWS)
    figure, (axes,) = row_frame(heading, [_outcome(shown, patient), *labels, f"Base: {number(found.base)}"])
    ends = found.base + effects[::-1].cumsum()[::-1]
    starts, rows = ends - effects, np.arange(len(effects)) + 1
    axes.barh(rows, effects, left=starts, height=0.62, color=[RAISES if effect > 0 else LOWERS for effect in effects])
    joints = np.r_[ends, found.base]
    axes.vlines(joints, np.r_[0, rows], np.r_[rows, len(rows) + 1], color=GREY, linewidth=0.5)
    axes.plot([ends[0], found.base], [0, len(rows) + 1], "D", color=INK, markersize=4)
    for row, edge, effect in zip(rows.tolist(), np.maximum(starts, ends), effects, strict=True):
        axes.text(edge, row, f" {_signed(effect)}", va="center", size=NOTE_SIZE)
    fit_range(axes, joints.min(), joints.max(), before=6, after=30)
    axes.set_xlabel(f"Prediction ({found.scale})")
    return figure


def force_plot(heading: Heading, shown: Shown, patient: int) -> Figure:
    """What raises the risk pushes from the left, and what lowers it from the right. They meet at the prediction."""
    found, effects = shown.explanation, shown.explanation.shapley[patient]
    prediction = found.base + effects.sum()
    by_size = np.argsort(np.abs(effects), kind="stable")
    order = np.r_[by_size[effects[by_size] > 0], by_size[effects[by_size] <= 0][::-1]]
    widths = np.abs(effects[order])
    edges = prediction - effects[effects > 0].sum() + np.r_[0, widths.cumsum()]

    figure, (axes,) = frame(heading, height=_FORCE_HEIGHT, left=MARGIN + 4, width=WIDE)
    axes.set(ylim=(0, _FORCE_HEIGHT), yticks=[], xlabel=f"Prediction ({found.scale})")
    axes.spines["left"].set_visible(False)
    fit_range(axes, edges[0], edges[-1], before=10, after=10)
    colours = [RAISES if effect > 0 else LOWERS for effect in effects[order]]
    axes.barh(68, widths, left=edges[:-1], height=14, color=colours, edgecolor="white", linewidth=0.4)

    marks = sorted([(prediction, _outcome(shown, patient)), (found.base, f"Base: {number(found.base)}")])
    _call_out(axes, np.array([x for x, _ in marks]), [text for _, text in marks], [INK, INK], start=75, end=87)
    named = np.flatnonzero(np.isin(order, by_size[-_FORCE_LABELS:]))
    names, room = _with_values(shown, patient), points_wide(axes) / len(named) - 8
    labels = [f"{_signed(effects[at])}\n{folded(names[at], room)}" for at in order[named]]
    _call_out(axes, (edges[:-1] + widths / 2)[named], labels, [colours[at] for at in named], start=61, end=48)
    return figure


def _call_out(axes: Axes, xs: Floats, labels: list[str], colours: list[str], *, start: float, end: float) -> None:
    """Labels in a row at height `end`, each with a line from its place at height `start`."""
    low, high = axes.get_xlim()
    unit = (high - low) / points_wide(axes)
    centres = spread(list(xs), [unit * (widest([label]) + 8) for label in labels], low, high)
    for x, centre, label, colour in zip(xs, centres, labels, colours, strict=True):
        axes.plot([x, x, centre], [start, start + 0.3 * (end - start), end], color=colour, linewidth=0.6)
        side = 1 if end > start else -1
        axes.text(centre, end + side, label, ha="center", va="bottom" if side > 0 else "top", size=LABEL_SIZE)


def _with_values(shown: Shown, patient: int) -> list[str]:
    values = shown.explanation.values[patient]
    return [f"{name} = {_value(values[at], shown.levels[at])}" for at, name in enumerate(shown.names)]


def _value(value: float, levels: tuple[str, ...]) -> str:
    if np.isnan(value):
        return "missing"
    if levels:
        return levels[int(value)]
    return (f"{value:,.0f}" if 999 < abs(value) < 1e7 else f"{value:.3g}").replace("-", "−")


def _outcome(shown: Shown, patient: int) -> str:
    found = shown.explanation
    risk = found.risk[patient]
    share = "over 99%" if risk > 0.99 else "under 1%" if risk < 0.01 else f"{risk:.0%}"
    return f"Prediction: {number(found.base + found.shapley[patient].sum())} (risk {share})"


def _signed(effect: float) -> str:
    return f"{effect:+z.2f}".replace("-", "−")
