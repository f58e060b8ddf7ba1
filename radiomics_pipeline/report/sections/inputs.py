"""Figures of the inputs: how many, which, how often, and how alike."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radiomics_pipeline.report.figures.chart import RIGHT, WIDTH, Chart, add_legend, framed
from radiomics_pipeline.report.figures.lettering import text_width, wrap
from radiomics_pipeline.report.figures.style import BLUE, INK, model_line
from radiomics_pipeline.study.results import Results

_MOST_BARS, _MOST_NUMBERED = 20, 12
# In points.
_NAME_SIZE, _NAME_WIDTH, _ROW, _MAP = 7, 240, 11, 230


def input_charts(results: Results) -> Iterator[Chart]:
    tables, synthetic = results.tables, results.synthetic
    if "top-k" in tables:
        title = "AUC against the number of top inputs"
        figure, axes = framed(title, synthetic=synthetic, legend_rows=1)
        _draw_top_k(axes, tables["top-k"])
        add_legend(figure)
        yield Chart("top-k", "inputs", title, figure)
    if "importances" in tables:
        table, final = tables["importances"], results.predictor.final
        model = final if (table["model"] == final).any() else table["model"].iloc[-1]
        own, title = table[table["model"] == model], f"Importance to {model}"
        figure, axes = _bars(title, own["input"], own["relative"], model_line(model)["color"], synthetic)
        axes.set_xlabel("Relative to the largest")
        yield Chart("importances", "inputs", title, figure)
    if len(table := tables.get("selection-frequency", pd.DataFrame())):
        title = "Selection frequency"
        figure, axes = _bars(title, table["input"], table["share"], BLUE, synthetic)
        axes.set_xlabel("Share of the folds")
        yield Chart("selection-frequency", "inputs", title, figure)


def correlation_charts(results: Results) -> Iterator[Chart]:
    if (table := results.tables.get("correlations")) is None:
        return
    title, r = "Pearson's r between the rad-score's features, in training", table.iloc[:, 1:].to_numpy()
    title += f" (the {len(r)} heaviest)" * (len(r) < len(results.tables["rad-score"]))
    names = [f"{name} ({number})" for number, name in enumerate(table["feature"], start=1)]
    figure, axes = _beside_names(title, names, results.synthetic, plot_width=_MAP + 50, least_height=_MAP)
    edges = np.arange(len(r) + 1) - 0.5
    mesh = axes.pcolormesh(edges, edges, r, cmap="RdBu_r", vmin=-1, vmax=1)
    scale = figure.colorbar(mesh, ax=axes, ticks=[-1, -0.5, 0, 0.5, 1], fraction=0.12, aspect=30)
    if scale.solids:
        scale.solids.set(rasterized=False, edgecolor="face")
    axes.set_xticks(range(len(r)), map(str, range(1, len(r) + 1)), size=5 if len(r) > _MOST_BARS else _NAME_SIZE)
    axes.set_xlabel("Feature")
    if len(r) <= _MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(r):
            colour = "white" if abs(value) > 0.6 else INK
            axes.text(column, row, f"{value:z.2f}", ha="center", va="center", color=colour, size=min(7, 60 / len(r)))
    yield Chart("correlations", "selection", title, figure)


def _draw_top_k(axes: Axes, table: pd.DataFrame) -> None:
    axes.fill_between(table["inputs"], table["lower"], table["upper"], color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(table["inputs"], table["auc"], "o-", color=BLUE, markersize=3)
    for count in table["inputs"][table["chosen"]]:
        axes.axvline(count, color=INK, linewidth=0.8, linestyle="--", label=f"Chosen by log loss: {count}")
    axes.set(xlabel="Inputs, ranked by SHAP", ylabel="Cross-validated AUC (95% CI)")
    axes.locator_params(axis="x", integer=True)
    axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])


def _bars(title: str, names: pd.Series, shares: pd.Series, colour: str, synthetic: bool) -> tuple[Figure, Axes]:
    title += f" (top {_MOST_BARS} of {len(names)})" * (len(names) > _MOST_BARS)
    figure, axes = _beside_names(title, list(names[:_MOST_BARS]), synthetic, plot_width=130, least_height=60)
    shown = shares.iloc[:_MOST_BARS]
    axes.barh(range(len(shown)), shown, height=0.65, color=colour)
    for row, share in enumerate(shown):
        axes.text(share + 0.02, row, f"{share:.2f}", va="center", size=_NAME_SIZE)
    axes.set(xlim=(0, 1.15), xticks=[0, 0.5, 1])
    return figure, axes


def _beside_names(
    title: str, names: Sequence[str], synthetic: bool, *, plot_width: float, least_height: float
) -> tuple[Figure, Axes]:
    """A row for each name, the first at the top. The figure grows to fit them."""
    labels = [wrap(name, _NAME_WIDTH, _NAME_SIZE) for name in names]
    left = 14 + max(text_width(line, _NAME_SIZE) for lines in labels for line in lines)
    height = max(len(labels) * (3 + (_ROW - 3) * max(map(len, labels))), least_height)
    width = max(WIDTH, left + plot_width + RIGHT)
    figure, axes = framed(title, synthetic=synthetic, left=left, width=width, plot_height=height)
    axes.set_yticks(range(len(labels)), ["\n".join(lines) for lines in labels], size=_NAME_SIZE, linespacing=1)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    return figure, axes
