"""A figure of several square panels, which share a title and a legend."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radiomics_pipeline.report.figures.chart import LEFT, RIGHT, WIDTH, framed
from radiomics_pipeline.report.figures.lettering import wrap

# In points. Three panels fill a journal's page from side to side.
SIDE, _GAP, _HEADING, _BETWEEN_ROWS = 128, 34, 22, 34
_MOST_ACROSS = 3


def panels_across(count: int) -> int:
    """Return how many of so many panels stand side by side."""
    return 2 if count == 4 else min(count, _MOST_ACROSS)


def panel_frames(
    title: str, headings: Sequence[str], *, synthetic: bool, legend_rows: int
) -> tuple[Figure, list[Axes]]:
    """Return a panel under each heading, in the order of reading."""
    across = panels_across(len(headings))
    down, used = math.ceil(len(headings) / across), across * (SIDE + _GAP) - _GAP
    width, pitch = max(WIDTH, LEFT + used + RIGHT), SIDE + _HEADING + _BETWEEN_ROWS
    figure, whole = framed(
        title, synthetic=synthetic, legend_rows=legend_rows, width=width, plot_height=down * pitch - _BETWEEN_ROWS
    )
    height, foot = 72 * figure.get_figheight(), whole.get_position().y0
    whole.remove()
    panels = []
    for place, heading in enumerate(headings):
        row, column = divmod(place, across)
        left = (width + LEFT - RIGHT - used) / 2 + column * (SIDE + _GAP)
        axes = figure.add_axes((left / width, foot + (down - 1 - row) * pitch / height, SIDE / width, SIDE / height))
        axes.set_title("\n".join(wrap(heading, SIDE + _GAP / 2, 8)[:2]), size=8, pad=4, y=1)
        axes.tick_params(labelsize=7, length=2)
        axes.xaxis.set_label_coords(0.5, -18 / SIDE)
        axes.yaxis.set_label_coords(-30 / SIDE, 0.5)
        panels.append(axes)
    return figure, panels
