"""The predicted against the true levels of an ordered outcome."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable
from radiomics_pipeline.report.figures.chart import Chart, file_suffixes, framed
from radiomics_pipeline.report.figures.lettering import wrap
from radiomics_pipeline.report.figures.style import BLUE, INK
from radiomics_pipeline.report.section import Aspect, MethodsStep, Section
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.results import CV, Results

_RULE = "A patient's predicted level is the one that the final model finds most probable."
_SIDE, _SIZE = 190, 7  # in points


def level_charts(results: Results) -> Iterator[Chart]:
    """Yield the grid of counts for each judged set."""
    for name, suffix in file_suffixes(wording.judged(results)).items():
        counts = _counts(results, name)
        title = f"Predicted against true levels in {wording.set_name(name)} ({results.predictor.final})"
        names = [wrap(str(level), _SIDE / len(counts) - 2, _SIZE)[:3] for level in counts.index]
        extra = max(map(len, names)) - 1
        figure, axes = framed(title, synthetic=results.synthetic, legend_rows=extra, plot_height=_SIDE)
        _draw_grid(axes, counts.to_numpy(), ["\n".join(lines) for lines in names])
        axes.xaxis.set_label_coords(0.5, -(20 + 9 * extra) / _SIDE)
        first = " The first repeat is shown." if name == CV and results.repeats > 1 else ""
        caption = (
            f"{wording.set_caption(results, name)}{first} {_RULE} Each cell counts patients, and is darker the more of "
            "its row it holds. Outlined cells are right."
        )
        yield Chart(f"levels-{suffix}", title, figure, caption=caption, main=True)


def level_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the same counts as a table, for every set."""
    levels = results.predictor.outcome.levels or ()
    rows = [
        [wording.set_heading(name), level, *(f"{count:,}" for count in counts)]
        for name in wording.evaluated_sets(results)
        for level, counts in zip(levels, _counts(results, name).to_numpy(), strict=True)
    ]
    header = ["Set", "True level", *(f"Predicted {level}" for level in levels)]
    yield ReportTable("Predicted against true levels", header, rows, 2, _RULE)


def _counts(results: Results, name: str) -> pd.DataFrame:
    """A row for each true level, and a column for each predicted one."""
    table, levels = results.tables["predicted-levels"], list(results.predictor.outcome.levels or ())
    grid = table[table["set"] == name].pivot(index="outcome", columns="predicted", values="patients")
    return grid.loc[levels, levels]


def _draw_grid(axes: Axes, counts: np.ndarray, names: list[str]) -> None:
    for (true, predicted), count in np.ndenumerate(counts):
        corner, share = (predicted - 0.48, true - 0.48), count / max(counts[true].sum(), 1)
        edge = INK if true == predicted else "none"
        axes.add_patch(Rectangle(corner, 0.96, 0.96, facecolor=(BLUE, 0.05 + 0.55 * share), edgecolor=edge, lw=0.7))
        axes.text(predicted, true, f"{count:,}", ha="center", va="center")
    last = len(names) - 0.5
    axes.set(xlim=(-0.5, last), ylim=(last, -0.5), xlabel="Predicted level", ylabel="True level")
    axes.set_xticks(range(len(names)), names, size=_SIZE)
    axes.set_yticks(range(len(names)), names, size=_SIZE, rotation=90, va="center")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def _verdict(results: Results, name: str) -> Iterator[str]:
    if not results.predictor.model(FINAL).codings:
        return
    counts = _counts(results, name)
    cells = counts.to_numpy()
    yield (
        f"Its most probable level is the true one {np.trace(cells):,} times in {cells.sum():,}; always naming the "
        f"commonest level would be right {cells.sum(axis=1).max():,} times."
    )
    if never := list(counts.columns[cells.sum(axis=0) == 0]):
        yield f"It finds {listed(never)} most probable for none of these patients, so go by its risks."


SECTION = Section(
    "calls",
    "Predicted levels",
    charts=[level_charts],
    blocks=[level_listings],
    verdicts={Aspect.CALIBRATION: _verdict},
    methods={MethodsStep.CHOICE: lambda results: ["The predicted level was the most probable one."]},
    kinds=["ordered"],
)
