"""The figures of the study on other splits and with other settings."""

from collections.abc import Iterator
from itertools import batched

import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.bars import beside_names
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.figures.lettering import wrap
from radiomics_pipeline.report.figures.overlays import MOST_OVERLAID
from radiomics_pipeline.report.figures.roc_frames import Curve, roc_panels
from radiomics_pipeline.report.figures.style import BLUE
from radiomics_pipeline.report.wording import terms
from radiomics_pipeline.study.results import CV, Results

_CELL = 50  # points wide
_SEEDS = "Each line is the whole study repeated with another seed, and so on other patients."
_VARIANTS = "Each line is the recipe or one of its variants, all on the same patients."


def rerun_roc_charts(results: Results) -> Iterator[Chart]:
    """Yield a panel of ROC curves for each model: over the further splits, and over the variants of one split."""
    for name, key, topic, marks in [("splits", "seed", "seed", _SEEDS), ("variants", "variant", "variant", _VARIANTS)]:
        if (table := results.tables.get(f"{name}-roc")) is None:
            continue
        patients = _first_set(results, table)
        aucs = (
            _aucs(results.tables[name], patients, wording.main_auc(results))
            .set_index(["model", key])["value"]
            .to_dict()
        )
        curves = table[table["set"] == patients]
        for number, shown in enumerate(batched(curves[key].unique(), MOST_OVERLAID, strict=False), start=1):
            labels = {one: f"Seed {one}" if key == "seed" else str(one) for one in shown}
            panels: dict[str, dict[str, Curve]] = {}
            for (model, one), curve in curves[curves[key].isin(shown)].groupby(["model", key], sort=False):
                panels.setdefault(_marked(results, str(model)), {})[labels[one]] = curve, aucs[model, one]
            title = (
                f"{wording.of_main_endpoint(results, 'ROC curves')} for each {topic}, in {wording.set_name(patients)}"
            )
            figure = roc_panels(title, panels, list(labels.values()), synthetic=results.synthetic)
            caption = f"Each panel is one model. {marks} The numbers are AUCs, and the grey diagonal is chance."
            caption += _unaffected(results) if key == "variant" else ""
            yield Chart(f"{name}-roc{number if number > 1 else ''}", title, figure, caption=caption)


def variant_auc_charts(results: Results) -> Iterator[Chart]:
    """Yield a grid of every model's AUC under every variant."""
    if (table := results.tables.get("variants")) is None:
        return
    patients = _first_set(results, table)
    words = terms(results)
    aucs = _aucs(table, patients, words.metric)
    grid = aucs.pivot(index="model", columns="variant", values="value")
    grid = grid.loc[aucs["model"].unique(), aucs["variant"].unique()]
    title = f"{words.concordance} under each variant, in {wording.set_name(patients)}"
    names = [_marked(results, m) for m in grid.index]
    headings = ["\n".join(wrap(variant, _CELL - 4, 7)) for variant in grid.columns]
    # Empty rows make room for the headings above the grid.
    above = 1 + max(heading.count("\n") for heading in headings)
    figure, axes = beside_names(
        title, [" "] * above + names, results.synthetic, plot_width=_CELL * grid.shape[1], least_height=0
    )
    for column, heading in enumerate(headings):
        axes.text(column, above - 0.7, heading, size=7, ha="center", va="bottom")
        for row, auc in enumerate(grid.iloc[:, column], start=above):
            shade = 0 if pd.isna(auc) else max(auc - 0.5, 0)
            axes.barh(row, 0.97, 0.92, left=column - 0.485, color=BLUE, alpha=shade, linewidth=0)
            axes.text(column, row, wording.number(auc, 3), size=7, ha="center", va="center")
    axes.set(xlim=(-0.5, grid.shape[1] - 0.5), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    caption = (
        f"Each cell is one model's {words.concordance}, and is darker the further that lies above 0.5. A variant that "
        "changes the split is judged on other patients, so small differences may be chance. The variants' "
        "tables give intervals."
    )
    yield Chart("variants-auc", title, figure, caption=caption + _unaffected(results))


def _unaffected(results: Results) -> str:
    if not results.trained_by.learners.names:
        return ""
    return " A change to the learners' inputs, resampling or tuning leaves the other models as they are."


def _first_set(results: Results, table: pd.DataFrame) -> str:
    """The set that the figures show: the test set or, where sets are named, the first of them."""
    held_out = [name for name in results.test_sets if (table["set"] == name).any()]
    return "test" if "test" in held_out else next(iter(held_out), CV)


def _aucs(table: pd.DataFrame, patients: str, metric: str) -> pd.DataFrame:
    return table[(table["set"] == patients) & (table["metric"] == metric) & (table["model"] != FINAL)]


def _marked(results: Results, model: str) -> str:
    return f"{model} (final)" if model == results.predictor.final else model
