"""How features and inputs were chosen: the funnels and the LASSO's two plots."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from radiomics_pipeline.report.figures.chart import RIGHT, WIDTH, Chart, add_legend, framed
from radiomics_pipeline.report.figures.lettering import wrap
from radiomics_pipeline.report.figures.style import FAINT, GREY, INK, PALETTE, model_line
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import LassoTrace, Results

_COLOUR = model_line("rad-score")["color"]


def selection_charts(results: Results) -> Iterator[Chart]:
    for name, section, column, title in [
        ("funnel", "selection", "features", "Features left after each step"),
        ("learner-funnel", "inputs", "inputs", "The learners' inputs after each step"),
    ]:
        if name in results.tables:
            figure, axes = framed(title, synthetic=results.synthetic, left=RIGHT)
            _draw_funnel(axes, results.tables[name], column)
            yield Chart(name, section, title, figure)
    if results.lasso is None:
        return
    for name, title, draw in [
        ("lasso-deviance", "LASSO: choice of the penalty", _draw_deviance),
        ("lasso-path", "LASSO: coefficient paths", _draw_paths),
    ]:
        figure, axes = framed(title, synthetic=results.synthetic, legend_rows=2)
        draw(axes, results.lasso)
        _mark_lambdas(axes, results.lasso)
        add_legend(figure)
        yield Chart(name, "selection", title, figure)


def _draw_funnel(axes: Axes, funnel: pd.DataFrame, column: str) -> None:
    rows = np.arange(len(funnel))
    axes.barh(rows, funnel[column], height=0.3, align="edge", color=_COLOUR)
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


def _draw_deviance(axes: Axes, trace: LassoTrace) -> None:
    x = np.log(trace.lambdas)
    axes.vlines(x, trace.deviance - trace.deviance_error, trace.deviance + trace.deviance_error, color=FAINT)
    axes.plot(x, trace.deviance, "o", color=_COLOUR, markersize=2)
    axes.set_ylabel("Cross-validated deviance ± standard error")


def _draw_paths(axes: Axes, trace: LassoTrace) -> None:
    x, kept = np.log(trace.lambdas), trace.coefficients[trace.index_used] != 0
    axes.set_prop_cycle(color=PALETTE)
    axes.plot(x, trace.coefficients[:, ~kept], color="#bbbbbb", linewidth=0.5)
    axes.plot(x, trace.coefficients[:, kept], linewidth=1)
    axes.set_ylabel("Coefficient per standard deviation")


def _mark_lambdas(axes: Axes, trace: LassoTrace) -> None:
    for name, index, dashes in [("λ min", trace.index_min, "--"), ("λ 1se", trace.index_1se, ":")]:
        used = index == trace.index_used
        features = counted(np.count_nonzero(trace.coefficients[index]), "feature")
        label = f"{name} = {trace.lambdas[index]:.3g}: {features}{' (used)' * used}"
        axes.axvline(np.log(trace.lambdas[index]), color=INK if used else GREY, ls=dashes, lw=0.8, label=label)
    axes.set_xlabel("Penalty, ln λ")
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
