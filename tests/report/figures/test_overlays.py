"""No plot overlays more than six models, and none is lost."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline.report.figures.overlays import overlays
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.sections.evaluation.curve_plots import curve_charts, sets_roc_charts
from radiomics_pipeline.study.model_roles import describe_models


@pytest.mark.parametrize(("count", "sizes"), [(1, [1]), (6, [6]), (7, [6, 2]), (13, [6, 5, 4])])
def test_every_model_is_drawn_once_and_the_final_one_in_each_plot(results, count, sizes):
    final, others = results.predictor.final, [f"learner-{k}" for k in range(count - 1)]
    curves = {name: pd.DataFrame({"y": [k]}) for k, name in enumerate([*others, final])}
    plots = overlays(replace(results, compared=describe_models(list(curves))), curves)
    assert [len(plot.curves) for plot in plots] == sizes
    assert [model for plot in plots for model in plot.curves if model != final] == others
    assert all(final in plot.curves for plot in plots)
    assert len({plot.name("roc", "test") for plot in plots}) == len(plots)


@pytest.mark.parametrize(("gap", "drawn"), [(0, ["nomogram"]), (1e-4, ["nomogram", "clinical"])])
def test_equal_curves_are_drawn_once(results, gap, drawn):
    (plot,) = overlays(results, {"clinical": pd.DataFrame({"y": [0.5 + gap]}), "nomogram": pd.DataFrame({"y": [0.5]})})
    assert list(plot.curves) == drawn
    assert ("nomogram is also that of clinical" in plot.caption(continued=True)) == (gap == 0)


def test_the_final_model_is_named_and_heaviest_and_apparent_curves_say_so(results):
    with house_style():
        for chart in curve_charts(results):
            heaviest = max(chart.figure.axes[0].lines, key=lambda line: line.get_linewidth())
            assert heaviest.get_label().startswith(f"{results.predictor.final} (final)")
            assert ("Apparent" in chart.caption) == ("apparent" in chart.description) == ("apparent" in chart.name)
            assert chart.main == (
                chart.name.split("-")[0] != "precision" and not chart.name.endswith(("cv", "apparent"))
            )


def test_each_curve_across_the_sets_encloses_the_auc_in_its_label(results):
    with house_style():
        (chart,) = sets_roc_charts(results)
    lines = [line for line in chart.figure.axes[0].lines if "AUC" in line.get_label()]
    assert len(lines) == 3
    for line in lines:
        x, y = line.get_data()
        assert f"AUC {np.trapezoid(y, x):.2f} (" in " ".join(line.get_label().split())
