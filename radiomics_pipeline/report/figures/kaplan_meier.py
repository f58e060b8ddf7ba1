"""Kaplan-Meier curves, with marks of censoring and the numbers at risk."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.report.figures.chart import BOTTOM, LEGEND_ROW, framed
from radiomics_pipeline.report.figures.lettering import text_width
from radiomics_pipeline.report.figures.style import BLUE, GREEN, INK, ORANGE, VERMILION

MARKS = (
    "A tick marks a censored patient, and a band is the pointwise 95% confidence interval. The numbers at risk count "
    "the patients still followed, and free of the event, at each time."
)
# From the lowest risk to the highest.
_LOOKS = ((BLUE, "-"), (VERMILION, "--"), (GREEN, "-."), (ORANGE, ":"))
_PLOT_WIDTH, _PLOT_HEIGHT, _SIZE = 220, 160, 7.5  # in points
_MOST_STEPS = 7
# Readers count in years, so an axis in a smaller unit is ticked at half or whole years.
_YEAR = {"months": 12, "days": 365, "weeks": 52}


def kaplan_meier_figure(
    title: str, groups: Mapping[str, pd.DataFrame], *, unit: str | None, test: str, synthetic: bool
) -> Figure:
    """Draw up to four groups' curves, by their names. `test` is written within the frame.

    A curve has a row for each time at which a patient leaves: `time`, `at_risk` just before it, `censored`, and
    `survival` with its `lower` and `upper` limits.
    """
    left = 34 + max(text_width(name, _SIZE) for name in [*groups, "At risk"]) + 22
    figure, axes = framed(
        title,
        synthetic=synthetic,
        legend_rows=len(groups) + 1,
        left=left,
        width=left + _PLOT_WIDTH + 12,
        plot_height=_PLOT_HEIGHT,
    )
    last = max(curve["time"].max() for curve in groups.values()) or 1
    ticks = _ticks(last, unit)
    axes.set(xlim=(0, 1.03 * last), ylim=(0, 1.03), xticks=ticks, ylabel="Share free of the event")
    axes.set_xlabel(f"Time ({unit})" if unit else "Time")
    axes.yaxis.set_label_coords(-26 / _PLOT_WIDTH, 0.5)
    axes.text((8 - left) / _PLOT_WIDTH, _below(0), "At risk", transform=axes.transAxes, size=_SIZE, weight="bold")
    for row, ((name, curve), (colour, dashes)) in enumerate(zip(groups.items(), _LOOKS, strict=False), start=1):
        _draw_curve(axes, curve, colour, dashes)
        key = np.array([8 - left, 26 - left]) / _PLOT_WIDTH
        height = _below(row) + 2.5 / _PLOT_HEIGHT
        axes.plot(key, [height, height], transform=axes.transAxes, color=colour, linestyle=dashes, clip_on=False)
        axes.text((30 - left) / _PLOT_WIDTH, _below(row), name, transform=axes.transAxes, size=_SIZE)
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], ticks)]
        for tick, count in zip(ticks, at_risk, strict=True):
            axes.text(tick, _below(row), f"{count:,.0f}", transform=axes.get_xaxis_transform(), ha="center", size=_SIZE)
    _write_test(axes, test, groups, last)
    return figure


def _below(row: int) -> float:
    """The height of a row of the numbers at risk, as a share of the plot's."""
    return -(BOTTOM + 4 + LEGEND_ROW * row) / _PLOT_HEIGHT


def _ticks(last: float, unit: str | None) -> Floats:
    year = _YEAR.get(unit or "", 1)
    if last < 2 * year:
        year = 1
    ticks = year * np.asarray(
        MaxNLocator(_MOST_STEPS, steps=[1, 2, 5, 10], integer=year > 1).tick_values(0, last / year)
    )
    return ticks[(ticks >= 0) & (ticks <= last)]


def _draw_curve(axes: Axes, curve: pd.DataFrame, colour: str, dashes: str) -> None:
    time = np.r_[0, curve["time"]]
    survival, lower, upper = (np.r_[1, curve[column]] for column in ("survival", "lower", "upper"))
    axes.fill_between(time, lower, upper, step="post", color=colour, alpha=0.13, linewidth=0)
    axes.plot(time, survival, drawstyle="steps-post", color=colour, linestyle=dashes, linewidth=1.1)
    censored = curve[curve["censored"] > 0]
    axes.plot(censored["time"], censored["survival"], "|", color=colour, markersize=4, markeredgewidth=0.6)


def _write_test(axes: Axes, test: str, groups: Mapping[str, pd.DataFrame], last: float) -> None:
    """The text takes the lower left corner, unless a curve falls into it."""
    early = [curve["survival"][curve["time"] <= 0.6 * last].min() for curve in groups.values()]
    if any(share < 0.16 for share in early):
        axes.text(0.99, 0.98, test, transform=axes.transAxes, ha="right", va="top", size=_SIZE, color=INK)
    else:
        axes.text(0.03, 0.03, test, transform=axes.transAxes, va="bottom", size=_SIZE, color=INK)
