"""Explanations of many patients at once: bar, beeswarm, decision and cumulative plots, and interaction heat maps."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from radiomics_pipeline.explain import Interactions
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.report.figures.style import BLUE, FAINT, GREY, INK
from radiomics_pipeline.report.sections.explanations.frame import (
    GAP,
    LABEL_SIZE,
    LOW_TO_HIGH,
    MARGIN,
    MOST_ROWS,
    NOTE_SIZE,
    WIDE,
    Heading,
    Shown,
    add_key,
    fit_range,
    folded,
    frame,
    label_rows,
    leading_rows,
    row_frame,
    row_height,
    widest,
)
from radiomics_pipeline.report.wording import number
from radiomics_pipeline.runtime.phrases import counted

_SWARM_BINS = 60
_MOST_OF_IT = 0.9


def bar_plot(heading: Heading, shown: Shown) -> Figure:
    """Draw each input's mean absolute Shapley value, the largest first."""
    found = shown.explanation
    own, labels, _ = leading_rows(found.shapley, shown.names, MOST_ROWS)
    sizes = [*found.importance[own], np.delete(found.importance, own).sum()][: len(labels)]
    figure, (axes,) = row_frame(heading, labels)
    axes.barh(range(len(sizes)), sizes, height=0.65, color=[BLUE] * len(own) + [GREY])
    for row, size in enumerate(sizes):
        axes.text(size, row, f" {number(size, 3)}", va="center", size=NOTE_SIZE)
    fit_range(axes, 0, max(sizes), before=0, after=28)
    axes.set_xlabel(f"Mean |Shapley value| ({found.scale})")
    return figure


def beeswarm_plot(heading: Heading, models: Sequence[Shown]) -> Figure:
    """Draw a dot for each patient's Shapley value of each input. Several models share their rows and their axis."""
    sizes: dict[str, float] = {}
    for shown in models:
        for name, size in zip(shown.names, shown.explanation.importance, strict=True):
            sizes[name] = max(size, sizes.get(name, 0))
    names = sorted(sizes, key=lambda name: -sizes[name])[:MOST_ROWS]
    # Two levels have a low and a high, once the label says which is which.
    highs = {n: levels[1] for s in models for n, levels in zip(s.names, s.levels, strict=True) if len(levels) == 2}
    labels = [f"{name} (high: {highs[name]})" if name in highs else name for name in names]
    several = len(models) > 1
    figure, panels = row_frame(heading, labels, panels=len(models), above=12 if several else 0, keyed=True)
    low = min(0, *(shown.explanation.shapley.min() for shown in models))
    high = max(0, *(shown.explanation.shapley.max() for shown in models))
    for axes, shown in zip(panels, models, strict=True):
        fit_range(axes, low, high)
        _draw_swarms(axes, shown, names)
        axes.set_xlabel(f"Shapley value ({shown.explanation.scale})")
        if several:
            axes.set_title(shown.model, size=8, weight="bold", y=1, pad=3)
    add_key(figure, "Low value", "High (black: missing or unordered)")
    return figure


def _draw_swarms(axes: Axes, shown: Shown, names: list[str]) -> None:
    low, high = axes.get_xlim()
    axes.hlines(range(len(names)), low, high, color=FAINT, linewidth=0.4, zorder=0)
    axes.axvline(0, color=GREY, linewidth=0.6, zorder=0.5)
    dots = []
    for row, name in enumerate(names):
        if name not in shown.names:
            blank = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text((low + high) / 2, row, "not in this model", ha="center", va="center", size=6, c=GREY, bbox=blank)
            continue
        at = shown.names.index(name)
        x = shown.explanation.shapley[:, at]
        shade = np.full(len(x), np.nan) if shown.unordered[at] else _shades(shown.explanation.values[:, at])
        dots.append((x, row + _piled(np.round(x / (high - low) * _SWARM_BINS)), shade))
    if dots:
        x, y, shade = np.hstack(dots)
        colours = LOW_TO_HIGH.with_extremes(bad=INK)(shade)
        axes.scatter(x, y, s=7, c=colours, linewidths=0)


def _shades(values: Floats) -> Floats:
    """By rank, so that one huge marker does not leave all the others blue."""
    ranks = pd.Series(values).rank()
    middle, span = (ranks.min() + ranks.max()) / 2, ranks.max() - ranks.min()
    return np.asarray(0.5 + (ranks - middle) / (span or 1), dtype=float)


def _piled(bins: Floats) -> Floats:
    """Dots in one bin step out from the middle of their row, to either side in turn."""
    turn = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    steps = (turn + 1) // 2 * (-1.0) ** turn
    return steps * min(0.1, 0.36 / max(np.abs(steps).max(), 1))


def decision_plot(heading: Heading, shown: Shown) -> Figure:
    """Draw each patient's path from the base to their prediction, one input at a time."""
    found = shown.explanation
    _, labels, effects = leading_rows(found.shapley, shown.names, MOST_ROWS)
    figure, (axes,) = row_frame(heading, labels, keyed=True)
    paths = found.base + np.column_stack([np.zeros(len(effects)), effects[:, ::-1].cumsum(axis=1)])
    edges = np.arange(len(labels), -1, -1) - 0.5
    fit_range(axes, paths.min(), paths.max())
    axes.hlines(edges[1:], *axes.get_xlim(), color=FAINT, linewidth=0.4, zorder=0)
    lines = [np.column_stack([path, edges]) for path in paths]
    axes.add_collection(LineCollection(lines, colors=LOW_TO_HIGH(found.risk), linewidths=0.6, alpha=0.8), autolim=False)
    axes.axvline(found.base, color=INK, linewidth=0.6)
    axes.set_xlabel(f"Prediction ({found.scale})")
    add_key(figure, "Predicted risk 0", "1")
    return figure


def cumulative_plot(heading: Heading, shown: Shown) -> Figure:
    """Draw the share of the total importance that the leading inputs reach."""
    importance = shown.explanation.importance[shown.explanation.ranking]
    reached = 100 * np.r_[0, importance.cumsum()] / importance.sum()
    needed = int(np.searchsorted(reached, 100 * _MOST_OF_IT))
    figure, (axes,) = frame(heading, height=140, left=48)
    axes.plot(reached, color=BLUE, marker="o", markersize=3 if len(reached) < 40 else 0, clip_on=False)
    label = f"{reached[needed]:.0f}% from {counted(needed, 'input')}"
    axes.plot([0, needed, needed], [reached[needed], reached[needed], 0], ":", color=GREY, linewidth=0.8)
    axes.text(needed, 5, f" {label} ", ha="right" if 2 * needed > len(importance) else "left", size=LABEL_SIZE)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlim=(0, len(importance)), ylim=(0, 102))
    axes.set(xlabel="Inputs, most important first", ylabel="Share of mean |Shapley value| (%)")
    return figure


def learners_plot(heading: Heading, models: Sequence[Shown]) -> Figure:
    """Draw a heat map of each input's mean absolute Shapley value in each of the learners, which share their inputs."""
    sizes = np.column_stack([shown.explanation.importance for shown in models])
    order = np.argsort(-sizes.mean(axis=1), kind="stable")[:MOST_ROWS]
    labels, sizes = [folded(models[0].names[at]) for at in order], sizes[order]
    left = widest(labels) + MARGIN + 6
    titles = [
        folded(shown.model.replace("-", "- "), (WIDE - left - MARGIN) / len(models) - 4).replace("- ", "-")
        for shown in models
    ]
    figure, (axes,) = frame(
        heading, height=row_height(labels) * len(labels), left=left, width=WIDE, above=row_height(titles), below=MARGIN
    )
    top = max(sizes.max(), 0.01)
    axes.pcolormesh(
        np.arange(len(models) + 1) - 0.5,
        np.arange(len(labels) + 1) - 0.5,
        sizes,
        cmap="Blues",
        vmin=0,
        vmax=top,
        edgecolors="white",
        linewidth=0.5,
    )
    for (row, column), size in np.ndenumerate(sizes):
        axes.text(
            column,
            row,
            number(size),
            ha="center",
            va="center",
            size=NOTE_SIZE,
            color="white" if size > 0.6 * top else INK,
        )
    for column, title in enumerate(titles):
        axes.text(column, -0.6, title, ha="center", va="bottom", size=LABEL_SIZE)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xticks=[], yticks=[], frame_on=False)
    label_rows(axes, labels)
    return figure


def interaction_plot(heading: Heading, found: Interactions, names: Sequence[str], scale: str) -> Figure:
    """Draw two heat maps of the pairs of inputs. Columns go by the rows' numbers, so no name is slanted."""
    labels, count = [folded(f"{name} ({at})") for at, name in enumerate(names, start=1)], len(names)
    left = widest(labels) + MARGIN + 6
    width = min(WIDE, left + 2 * max(150, 26 * count) + GAP + MARGIN)
    height = max(row_height(labels), 18) * count
    figure, panels = frame(heading, height=height, left=left, width=width, panels=2, above=12, below=18)
    maps = {f"Mean |interaction| ({scale})": 2 * np.abs(found.values).mean(axis=0), "Friedman’s H": found.friedman_h}
    for axes, (title, matrix) in zip(panels, maps.items(), strict=True):
        pairs = np.ma.masked_where(np.triu(np.ones((count, count))) > 0, matrix)
        top, edges = max(pairs.max(), 0.01), np.arange(count + 1) - 0.5
        axes.pcolormesh(edges, edges, pairs, cmap="Blues", vmin=0, vmax=top, edgecolors="white", linewidth=0.5)
        for column, row in combinations(range(count), 2):
            colour = "white" if matrix[row, column] > 0.6 * top else INK
            text = number(matrix[row, column], 3 if top < 0.1 else 2).removeprefix("0")
            axes.text(column, row, text, ha="center", va="center", size=5.5 if count > 7 else 7, color=colour)
        for at in range(count):
            axes.text(at, at, f"({at + 1})", ha="center", va="center", size=LABEL_SIZE - 1, color=GREY)
        axes.set(ylim=(count - 0.5, -0.5), xticks=[], yticks=[], frame_on=False)
        axes.set_title(title, size=8, y=1, pad=4)
    label_rows(panels[0], labels)
    return figure
