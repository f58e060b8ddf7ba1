"""ROC figures whose curves are not those of several models: subgroups, single columns, splits and variants."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from radiomics_pipeline.report.figures.chart import LEGEND_ROW, RIGHT, WIDTH, add_legend, framed, legend_label
from radiomics_pipeline.report.figures.lettering import wrap
from radiomics_pipeline.report.figures.style import GREY, PALETTE
from radiomics_pipeline.report.wording import number

_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (6, 2)))
_UNIT_RANGE = (-0.02, 1.02)
_PANELS_ACROSS = 4
# In points: a panel's side, the gap beside it, the room above it for its name, and the margin to the left of all.
_SIDE, _GAP, _HEADING, _LEFT = 104, 14, 26, 46
Curve = tuple[pd.DataFrame, float]  # with its AUC


def nth_line(place: int) -> dict[str, Any]:
    """Return the look of one of up to six curves, which differ in both colour and dashes."""
    return {"color": PALETTE[place], "linestyle": _DASHES[place], "linewidth": 1.1}


def roc_figure(title: str, curves: Sequence[tuple[str, pd.DataFrame, dict[str, Any]]], *, synthetic: bool) -> Figure:
    """Draw curves in one frame. Each comes with its label and its look."""
    labels = [legend_label(label) for label, _, _ in curves]
    figure, axes = framed(title, synthetic=synthetic, legend_rows=sum(label.count("\n") + 1 for label in labels))
    _draw_diagonal(axes)
    for label, (_, curve, line) in zip(labels, curves, strict=True):
        axes.plot(curve["false_positive_rate"], curve["sensitivity"], label=label, **line)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity")
    add_legend(figure)
    return figure


def roc_panels(
    title: str, panels: Mapping[str, Mapping[str, Curve]], names: Sequence[str], *, synthetic: bool
) -> Figure:
    """Draw a small frame for each panel. `names` are those of up to six curves, which look alike in every panel."""
    across = min(len(panels), _PANELS_ACROSS)
    down, labels = math.ceil(len(panels) / across), [legend_label(name) for name in names]
    width, height = max(WIDTH, _LEFT + across * (_SIDE + _GAP) - _GAP + RIGHT), down * (_SIDE + _HEADING)
    rows = sum(label.count("\n") + 1 for label in labels)
    figure, whole = framed(title, synthetic=synthetic, legend_rows=rows, left=_LEFT, width=width, plot_height=height)
    whole.set_axis_off()
    for place, (heading, curves) in enumerate(panels.items()):
        row, column = divmod(place, across)
        left, bottom = column * (_SIDE + _GAP), (down - 1 - row) * (_SIDE + _HEADING)
        room = width - _LEFT - RIGHT
        axes = whole.inset_axes((left / room, bottom / height, _SIDE / room, _SIDE / height))
        _draw_panel(axes, heading, curves, names)
        lowest, first = place + across >= len(panels), column == 0
        axes.tick_params(labelbottom=lowest, labelleft=first, labelsize=7, length=2)
        axes.set(xlabel="1 − specificity" if lowest else "", ylabel="Sensitivity" if first else "")
    handles = [Line2D([], [], **nth_line(place)) for place in range(len(names))]
    figure.legend(handles, labels, loc="lower left", bbox_to_anchor=(RIGHT / width, 0), borderaxespad=0.2)
    return figure


def _draw_panel(axes: Axes, heading: str, curves: Mapping[str, Curve], names: Sequence[str]) -> None:
    _draw_diagonal(axes)
    axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    axes.set_title("\n".join(wrap(heading, _SIDE, 8)), size=8, pad=3, y=1)
    for place, name in enumerate(names):
        if name in curves:
            (curve, auc), line = curves[name], nth_line(place)
            axes.plot(curve["false_positive_rate"], curve["sensitivity"], **line)
            height = 0.05 + (len(names) - 1 - place) * 0.7 * LEGEND_ROW / _SIDE
            axes.plot([0.62, 0.77], [height, height], **line)
            axes.text(1, height, number(auc, 3), size=6.5, ha="right", va="center")


def _draw_diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    axes.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
