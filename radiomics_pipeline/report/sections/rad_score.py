"""From the features to the rad-score: extraction, the funnel, the LASSO's plots, correlations and the formula."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from radiomics_pipeline.predictor import RAD_SCORE
from radiomics_pipeline.report.blocks import Prose
from radiomics_pipeline.report.figures.bars import MOST_BARS, NAME_SIZE, beside_names, funnel_chart
from radiomics_pipeline.report.figures.chart import Chart, add_legend, framed
from radiomics_pipeline.report.figures.style import FAINT, GREY, INK, PALETTE, model_line
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.sections.paper.features import feature_methods, selection_methods
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import LassoTrace, Results

# Features can be far from 0 beside their spread, so a mean needs more digits than a weight.
_WEIGHT_DIGITS, _MEAN_DIGITS = 6, 10

_CAPTIONS = {
    "lasso-deviance": "Dots are the cross-validated deviance at each penalty, and bars one standard error either side.",
    "lasso-path": "Each curve is one feature's coefficient: coloured if the penalty used keeps it, and otherwise grey.",
    "correlations": "Red is a positive correlation and blue a negative one. Columns have the numbers of the rows.",
}
_LAMBDAS = (
    "The dashed line marks the penalty of least deviance (λ min), and the dotted line the largest within one standard "
    "error of it (λ 1se)."
)

_COLOUR = model_line("rad-score")["color"]

_MOST_NUMBERED = 12
_MAP = 230  # the side of the correlation map, in points


def selection_charts(results: Results) -> Iterator[Chart]:
    """Yield the funnel of the features, and the LASSO's two plots."""
    if (funnel := results.tables.get("funnel")) is not None:
        chart = funnel_chart("funnel", "Features left after each step", funnel, "features", synthetic=results.synthetic)
        yield replace(chart, caption="Each bar counts the features that a step left, in the whole training set.")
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
        yield Chart(name, title, figure, caption=f"{_CAPTIONS[name]} {_LAMBDAS}", main=True)


def correlation_charts(results: Results) -> Iterator[Chart]:
    """Yield the map of the correlations between the rad-score's features."""
    if (table := results.tables.get("correlations")) is None:
        return
    title, r = "Pearson's r between the rad-score's features, in training", table.iloc[:, 1:].to_numpy()
    if len(r) < len(results.tables["rad-score"]):
        title += f" (the {len(r)} heaviest)"
    names = [f"{name} ({number})" for number, name in enumerate(table["feature"], start=1)]
    figure, axes = beside_names(title, names, results.synthetic, plot_width=_MAP + 50, least_height=_MAP)
    edges = np.arange(len(r) + 1) - 0.5
    mesh = axes.pcolormesh(edges, edges, r, cmap="RdBu_r", vmin=-1, vmax=1)
    scale = figure.colorbar(mesh, ax=axes, ticks=[-1, -0.5, 0, 0.5, 1], fraction=0.12, aspect=30)
    if scale.solids:
        scale.solids.set(rasterized=False, edgecolor="face")
    axes.set_xticks(range(len(r)), map(str, range(1, len(r) + 1)), size=5 if len(r) > MOST_BARS else NAME_SIZE)
    axes.set_xlabel("Feature")
    if len(r) <= _MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(r):
            colour = "white" if abs(value) > 0.6 else INK
            axes.text(column, row, f"{value:z.2f}", ha="center", va="center", color=colour, size=min(7, 60 / len(r)))
    yield Chart("correlations", title, figure, caption=_CAPTIONS["correlations"])


def rad_score_formula(results: Results) -> Iterator[Prose]:
    """Yield each rad-score's formula. Its terms add up to the saved model's score."""
    if "rad-score" in results.tables:
        meaning = (
            "The rad-score is the sum of these terms, each of the form weight × (feature − training mean) / training "
            "SD. tables/rad-score.csv holds them at full precision."
        )
        if "equation-scores" in results.tables:
            meaning += " For the features' limits and missing values, see The equation."
        yield Prose([meaning], main=True)
        formulas = results.tables["rad-score"].groupby("score", sort=False)
        for score, rows in formulas:
            terms = [
                f"{_signed(row['weight'], _WEIGHT_DIGITS)} × ({row['feature']} {_signed(-row['mean'], _MEAN_DIGITS)})"
                f" / {row['sd']:.{_WEIGHT_DIGITS}g}"
                for row in rows.to_dict("records")
            ]
            named = score != RAD_SCORE or len(formulas) > 1
            yield Prose([f"{score} =", *terms] if named else terms, "formula", main=True)
    elif "funnel" in results.tables:
        yield Prose(["This run gave no rad-score, so there is no formula."], main=True)


def _signed(value: float, digits: int) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}"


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
        label = f"{name} = {trace.lambdas[index]:.3g}: {features}{' (used)' if used else ''}"
        axes.axvline(np.log(trace.lambdas[index]), color=INK if used else GREY, ls=dashes, lw=0.8, label=label)
    axes.set_xlabel("Penalty, ln λ")
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])


SECTION = Section(
    "selection",
    "The rad-score",
    charts=[selection_charts, correlation_charts],
    blocks=[rad_score_formula],
    methods={MethodsStep.DATA: feature_methods, MethodsStep.SELECTION: selection_methods},
)
