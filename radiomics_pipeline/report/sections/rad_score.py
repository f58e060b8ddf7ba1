"""From the features to the rad-score: extraction, the funnel, the LASSO's plots, correlations and the formula."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from radiomics_pipeline.predictor import RAD_SCORE
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Prose
from radiomics_pipeline.report.figures.bars import MOST_BARS, NAME_SIZE, beside_names, funnel_chart
from radiomics_pipeline.report.figures.chart import Chart, add_legend, framed
from radiomics_pipeline.report.figures.style import FAINT, GREY, INK, PALETTE, model_line
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.results import LassoTrace, Results

# Features can be far from 0 beside their spread, so a mean needs more digits than a weight.
_WEIGHT_DIGITS, _MEAN_DIGITS = 6, 10

_SCREENS = {"t-test": "Welch's t-test", "mann-whitney": "the Mann-Whitney test"}

_COLOUR = model_line("rad-score")["color"]

_MOST_NUMBERED = 12
_MAP = 230  # the side of the correlation map, in points


def selection_charts(results: Results) -> Iterator[Chart]:
    """Yield the funnel of the features, and the LASSO's two plots."""
    if (funnel := results.tables.get("funnel")) is not None:
        yield funnel_chart("funnel", "Features left after each step", funnel, "features", synthetic=results.synthetic)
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
        yield Chart(name, title, figure)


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
    yield Chart("correlations", title, figure)


def rad_score_formula(results: Results) -> Iterator[Prose]:
    """Yield each rad-score's formula. Its terms add up to the saved model's score."""
    if "rad-score" in results.tables:
        meaning = (
            "The rad-score is the sum of these terms, each of the form weight × (feature − training mean) / training "
            "SD. tables/rad-score.csv holds them at full precision."
        )
        yield Prose([meaning])
        formulas = results.tables["rad-score"].groupby("score", sort=False)
        for score, rows in formulas:
            terms = [
                f"{_signed(row['weight'], _WEIGHT_DIGITS)} × ({row['feature']} {_signed(-row['mean'], _MEAN_DIGITS)})"
                f" / {row['sd']:.{_WEIGHT_DIGITS}g}"
                for row in rows.to_dict("records")
            ]
            named = score != RAD_SCORE or len(formulas) > 1
            yield Prose([f"{score} =", *terms] if named else terms, "formula")
    elif "funnel" in results.tables:
        yield Prose(["This run gave no rad-score, so there is no formula."])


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


def _feature_methods(results: Results) -> Iterator[str]:
    yield from _extraction(results)
    yield from _harmonisation(results)


def _extraction(results: Results) -> Iterator[str]:
    if (protocol := results.predictor.extraction) is None:
        if "funnel" in results.tables:
            yield "Radiomic features were supplied as a table."
        return
    engine = "PyRadiomics" if protocol.engine == "pyradiomics" else "radiomics-pipeline, to PyRadiomics' definitions"
    images = listed(
        f"{name} ({wording.settings(options)})" if options else name
        for name, options in (protocol.parameters.get("imageType") or {"Original": {}}).items()
    )
    settings = wording.settings(protocol.parameters.get("setting") or {}) or "the defaults"
    yield f"Radiomic features were extracted with {engine}, from the image types {images} (settings: {settings})."


def _harmonisation(results: Results) -> Iterator[str]:
    combat, stored = results.recipe and results.recipe.combat, results.predictor.harmoniser
    if combat or stored:
        yield "Features were harmonised across sites by ComBat, fitted on training patients without their outcomes."
    if stored and stored.new_site_patients is not None:
        yield "For a site that training lacked, ComBat took its shift and scale from that site's own features."


def _selection_methods(results: Results) -> Iterator[str]:
    if (funnel := results.tables.get("funnel")) is None:
        return
    settings = results.trained_by.rad_score
    steps = [f"removal of those that were constant or over {settings.most_missing:.0%} missing"]
    if results.icc_filtered:
        readings = "perturbed copies of each case" if results.trained_by.perturbations else "readers"
        steps.insert(0, f"a filter on agreement between {readings} (ICC(2,1) > {settings.icc_limit:g})")
    if settings.screen_p is not None:
        steps.append(f"{_SCREENS[settings.screen]} (p < {settings.screen_p:g})")
    if settings.correlation_limit is not None:
        steps.append(f"pruning at a {settings.correlation.capitalize()} correlation of {settings.correlation_limit:g}")
    steps.append(f"a binomial LASSO at lambda.{settings.rule}, cross-validated in up to {settings.lasso_folds} folds")
    first, *_, last = [*funnel["features"], funnel["features"].iloc[-1]]
    yield f"The {counted(first, 'feature')} went through {listed(steps)}, which left {last:,}."
    if "rad-score" in results.tables:
        yield "Their weighted sum is the rad-score; later stages learned from its cross-fitted values."
    else:
        yield "No rad-score resulted."


SECTION = Section(
    "selection",
    "The rad-score",
    charts=[selection_charts, correlation_charts],
    blocks=[rad_score_formula],
    methods={MethodsStep.DATA: _feature_methods, MethodsStep.SELECTION: _selection_methods},
)
