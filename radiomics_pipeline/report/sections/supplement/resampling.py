"""The outcomes' counts before and after the learners' rows were resampled."""

from collections.abc import Iterator

import numpy as np

from radiomics_pipeline.report.figures.chart import Chart, add_legend, framed
from radiomics_pipeline.report.figures.style import BLUE, VERMILION
from radiomics_pipeline.report.section import Section
from radiomics_pipeline.study.results import Results

_METHODS = {"weighted": "weighted resampling", "smote": "SMOTE", "smoteenn": "SMOTEENN"}


def resampling_charts(results: Results) -> Iterator[Chart]:
    """Yield the figure of the counts."""
    if (table := results.tables.get("resampling")) is None:
        return
    title = f"Training rows before and after {_METHODS[str(results.trained_by.learners.resampling)]}"
    figure, axes = framed(title, synthetic=results.synthetic, legend_rows=1, plot_height=130)
    for shift, column, label, colour in [(-0.2, "non_events", "No event", BLUE), (0.2, "events", "Event", VERMILION)]:
        bars = axes.bar(np.arange(len(table)) + shift, table[column], 0.38, color=colour, label=label)
        axes.bar_label(bars, fmt="{:,.0f}", padding=2)
    axes.set_xticks(range(len(table)), table["step"].str.capitalize())
    axes.set_ylabel("Rows")
    axes.margins(y=0.12)
    add_legend(figure, columns=2)
    caption = (
        "Each bar counts the rows of one outcome in the whole training set. Rows that resampling adds are no new "
        "patients. Only the learners are fitted on them; each fold is resampled anew, and held-out patients never are."
    )
    yield Chart("resampling", title, figure, caption=caption)


SECTION = Section("resampling", "Resampling", charts=[resampling_charts])
