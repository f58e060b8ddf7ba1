"""Figures with a row for each name, which several sections share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radiomics_pipeline.report.figures.chart import RIGHT, WIDTH, Chart, framed
from radiomics_pipeline.report.figures.lettering import text_width, wrap
from radiomics_pipeline.report.figures.style import VERMILION

MOST_BARS = 20
# In points.
NAME_SIZE, _NAME_WIDTH, _ROW = 7, 240, 11


def funnel_chart(name: str, title: str, funnel: pd.DataFrame, column: str, *, synthetic: bool) -> Chart:
    """Draw how many are left after each step. The table has the columns `step` and `column`."""
    figure, axes = framed(title, synthetic=synthetic, left=RIGHT)
    rows = np.arange(len(funnel))
    axes.barh(rows, funnel[column], height=0.3, align="edge", color=VERMILION)
    for row, step, count in zip(rows, funnel["step"], funnel[column], strict=True):
        label = "\n".join(wrap(f"{step}: {count:,}", WIDTH - 2 * RIGHT - 4, 8))
        axes.annotate(label, (0, row), xytext=(3, 2), textcoords="offset points", va="bottom")
    axes.set(
        xlim=(0, 1.04 * max(funnel[column].max(), 1)),
        ylim=(len(rows) - 0.5, -0.6),
        yticks=[],
        xlabel=column.capitalize(),
    )
    axes.locator_params(axis="x", integer=True, nbins=6)
    return Chart(name, title, figure)


def beside_names(
    title: str, names: Sequence[str], synthetic: bool, *, plot_width: float, least_height: float
) -> tuple[Figure, Axes]:
    """Return axes with a row for each name, the first at the top. Sizes are in points; the figure grows to fit."""
    labels = [wrap(name, _NAME_WIDTH, NAME_SIZE) for name in names]
    left = 14 + max(text_width(line, NAME_SIZE) for lines in labels for line in lines)
    height = max(len(labels) * (3 + (_ROW - 3) * max(map(len, labels))), least_height)
    width = max(WIDTH, left + plot_width + RIGHT)
    figure, axes = framed(title, synthetic=synthetic, left=left, width=width, plot_height=height)
    axes.set_yticks(range(len(labels)), ["\n".join(lines) for lines in labels], size=NAME_SIZE, linespacing=1)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    return figure, axes


def share_bars(
    title: str, names: pd.Series, shares: pd.Series, colour: str | list[str], synthetic: bool
) -> tuple[Figure, Axes]:
    """Draw a bar from 0 to 1 for each of the first names."""
    if len(names) > MOST_BARS:
        title += f" (top {MOST_BARS} of {len(names)})"
    figure, axes = beside_names(title, list(names[:MOST_BARS]), synthetic, plot_width=130, least_height=60)
    shown = shares.iloc[:MOST_BARS]
    axes.barh(range(len(shown)), shown, height=0.65, color=colour)
    for row, share in enumerate(shown):
        axes.text(share + 0.02, row, f"{share:.2f}", va="center", size=NAME_SIZE)
    axes.set(xlim=(0, 1.15), xticks=[0, 0.5, 1])
    return figure, axes
