"""The figures of the final model in subgroups, and against single columns."""

from collections.abc import Iterator
from itertools import batched

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Row
from radiomics_pipeline.report.figures.bars import beside_names
from radiomics_pipeline.report.figures.chart import Chart, add_legend, file_suffixes, framed
from radiomics_pipeline.report.figures.overlays import MOST_OVERLAID
from radiomics_pipeline.report.figures.roc_frames import nth_line, roc_figure
from radiomics_pipeline.report.figures.style import BLUE, INK, VERMILION
from radiomics_pipeline.study.results import CV, Results

_ROC_MARKS = "The grey diagonal is chance. AUC: area under the curve, with its 95% confidence interval."


def subgroup_roc_charts(results: Results) -> Iterator[Chart]:
    """Yield the final model's ROC curves in the subgroups. Those of some cases against all controls stand apart."""
    final, defined = results.predictor.final, results.predictor.evaluation.subgroups
    for patients, suffix, curves in _by_set(results, "subgroup-roc"):
        aucs = _aucs(results, results.tables["subgroups"], patients).set_index("subgroup").to_dict("index")
        names = list(curves["subgroup"].unique())
        of_cases = [name for name in names if name in defined and defined[name].against_all_controls]
        kinds = (of_cases, [name for name in names if name not in of_cases])
        plots = [shown for kind in kinds for shown in batched(kind, MOST_OVERLAID, strict=False)]
        for number, shown in enumerate(plots, start=1):
            whom = "cases of one kind against all controls" if shown[0] in of_cases else "subgroups"
            heading = wording.of_main_endpoint(results, "ROC curves")
            title = f"{heading} for {whom}, in {wording.set_name(patients)} ({final})"
            lines = [
                (_label(name, aucs[name]), curves[curves["subgroup"] == name], nth_line(place))
                for place, name in enumerate(shown)
            ]
            figure = roc_figure(title, lines, synthetic=results.synthetic)
            caption = f"Each line is the final model in some of the held-out patients. {_ROC_MARKS}"
            yield Chart(f"subgroup-roc{number if number > 1 else ''}-{suffix}", title, figure, caption=caption)


def comparator_roc_charts(results: Results) -> Iterator[Chart]:
    """Yield the ROC curves of the final model and of each single column."""
    final = results.predictor.final
    for patients, suffix, curves in _by_set(results, "comparator-roc"):
        aucs = _aucs(results, results.tables["comparator-metrics"], patients)
        where = wording.set_name(patients)
        alone = aucs[aucs["model"] != FINAL].set_index("comparator").to_dict("index")
        auc = wording.metric(results, final, patients, wording.main_auc(results))
        own = f"{final} (final): AUC {wording.interval(auc)}"
        for number, shown in enumerate(batched(curves["comparator"].unique(), MOST_OVERLAID - 1, strict=False), 1):
            title = f"{wording.of_main_endpoint(results, 'The final model against single columns')} in {where}"
            lines = [(own, results.curves[patients, final].roc, {"color": INK, "linewidth": 2, "zorder": 3})]
            lines += [
                (_label(name, alone[name]), curves[curves["comparator"] == name], nth_line(place))
                for place, name in enumerate(shown)
            ]
            caption = (
                f"{wording.set_caption(results, patients)} The heavy line is the final model in all of them. Each "
                "other line is one column, in the patients who have it, with higher values counting as the event. "
                f"{_ROC_MARKS}"
            )
            figure = roc_figure(title, lines, synthetic=results.synthetic)
            yield Chart(f"comparator-roc{number if number > 1 else ''}-{suffix}", title, figure, caption=caption)


def subgroup_score_charts(results: Results) -> Iterator[Chart]:
    """Yield the final model's risks in the controls, and in each kind of case."""
    final, cutoff = results.predictor.final, results.predictor.model(FINAL).cutoff
    if results.predictor.outcome.kind != "binary":  # It has no controls.
        return
    for patients, suffix, table in _by_set(results, "subgroup-predictions"):
        # Every one of these subgroups holds all the controls.
        controls = table[(table["outcome"] == 0) & (table["subgroup"] == table["subgroup"].iloc[0])]
        groups = [("Controls", controls), *table[table["outcome"] == 1].groupby("subgroup", sort=False)]
        title = f"Risks by group in {wording.set_name(patients)} ({final})"
        names = [f"{name} (n = {len(own):,})" for name, own in groups]
        figure, axes = beside_names(title, names, results.synthetic, plot_width=190, least_height=40 * len(groups))
        jitter, risks = np.random.default_rng(0), [own["risk"].to_numpy() for _, own in groups]
        for row, own in enumerate(risks):
            heights, colour = row + jitter.uniform(-0.22, 0.22, len(own)), VERMILION if row else BLUE
            axes.plot(own, heights, "o", color=colour, markersize=2.5, markeredgewidth=0, alpha=0.6)
        axes.boxplot(
            risks,
            positions=range(len(risks)),
            orientation="horizontal",
            widths=0.55,
            showfliers=False,
            manage_ticks=False,
            medianprops={"color": INK},
        )
        axes.axvline(cutoff, color=INK, linewidth=0.7, linestyle="--")
        axes.set(xlim=(-0.02, 1.02), xlabel="Predicted risk")
        caption = (
            "Each dot is one held-out patient's risk from the final model: blue for controls, and red for cases. A box "
            "spans the quartiles, with a line at the median; its whiskers reach the furthest risks within 1.5 times "
            f"its length. The dashed line is the cut-off, {cutoff:.3g}."
        )
        yield Chart(f"subgroup-scores-{suffix}", title, figure, caption=caption)


def error_charts(results: Results) -> Iterator[Chart]:
    """Yield the final model's wrong calls at each value of a comparator that is a score."""
    for patients, suffix, table in _by_set(results, "comparator-errors"):
        for number, (name, own) in enumerate(table.groupby("comparator", sort=False), start=1):
            title = f"Errors by {name} in {wording.set_name(patients)} ({results.predictor.final})"
            width = max(252, 63 + 34 * len(own))
            figure, axes = framed(title, synthetic=results.synthetic, legend_rows=2, width=width)
            for shift, wrong, right, label, colour in [
                (-0.2, "fp", "tn", "False positives, of the non-events", BLUE),
                (0.2, "fn", "tp", "False negatives, of the events", VERMILION),
            ]:
                bars = axes.bar(np.arange(len(own)) + shift, own[wrong], 0.4, color=colour, label=label)
                counts = [f"{errors} of {errors + others}" for errors, others in own[[wrong, right]].to_numpy()]
                axes.bar_label(bars, counts, size=6.5, rotation=90, padding=2)
            axes.set_xticks(range(len(own)), own["level"], size=7)
            axes.set(xlabel=str(name), ylabel="Wrong calls", ylim=(0, 1.3 * max(own[["fp", "fn"]].to_numpy().max(), 1)))
            axes.locator_params(axis="y", integer=True)
            add_legend(figure)
            caption = (
                f"{wording.set_caption(results, patients)} Each bar counts the final model's wrong calls at its "
                f"cut-off. Its label adds how many patients had that outcome and that value of {name}."
            )
            yield Chart(f"comparator-errors{number if number > 1 else ''}-{suffix}", title, figure, caption=caption)


def _by_set(results: Results, name: str) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield each set that the table `name` holds, with its part of a file name and its rows."""
    if (table := results.tables.get(name)) is not None:
        for patients, suffix in file_suffixes(results.test_sets or (CV,)).items():
            if len(rows := table[table["set"] == patients]):
                yield patients, suffix, rows


def _aucs(results: Results, table: pd.DataFrame, patients: str) -> pd.DataFrame:
    return table[table["set"].isin(wording.listed_as(patients)) & (table["metric"] == wording.main_auc(results))]


def _label(name: str, row: Row) -> str:
    return f"{name} (n = {row['patients']:,}): AUC {wording.row_interval(row, 'value', 2)}"
