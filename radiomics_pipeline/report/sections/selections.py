"""Each selection that took place: how often the folds kept each input, and how single features were chosen."""

from collections.abc import Iterator

import pandas as pd

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable, listing
from radiomics_pipeline.report.figures.bars import share_bars
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.figures.style import BLUE, GREY
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import Results

_SELECTIONS = {
    "rad-score": "the rad-score's features",
    "nomogram": "the nomogram's inputs",
    "learners": "the learners' inputs",
}
_METHODS = {
    "lasso": "the order in which they entered the LASSO's path",
    "mrmr": "maximum relevance and minimum redundancy (mRMR: the F statistic over the mean absolute correlation)",
    "rfe": "recursive elimination under ridge {regression}",
}


def frequency_charts(results: Results) -> Iterator[Chart]:
    """Yield a figure for each selection or, where none chose anything, one of the inputs that were simply taken."""
    if not _selections(results) and len(taken := results.tables.get("selection-frequency", pd.DataFrame())):
        title = "Inputs taken without selection"
        figure, axes = share_bars(title, taken["input"], taken["share"], GREY, results.synthetic)
        axes.set_xlabel("Share of the folds")
        caption = "Each bar is the share of the cross-validation's folds that took an input. It is no sign of merit."
        yield Chart("selection-frequency", title, figure, caption=caption)
    for place, (selection, rows) in enumerate(_selections(results)):
        title = f"Selection frequency: {_SELECTIONS[selection]}"
        # A long list is cut, which must not hide the kept inputs that few folds agreed on.
        table = rows.sort_values("selected", ascending=False, kind="stable")
        figure, axes = share_bars(
            title,
            table["input"],
            table["share"],
            [BLUE if kept else GREY for kept in table["selected"]],
            results.synthetic,
        )
        axes.set_xlabel("Share of the folds")
        caption = (
            "Each bar is the share of the cross-validation's folds that kept an input. Those that were kept on "
            f"the whole training set come first, in blue; any others are grey.{_remarks(results, selection)}"
        )
        yield Chart(
            f"selection-frequency-{selection}" if place else "selection-frequency", title, figure, caption=caption
        )


def _selections(results: Results) -> list[tuple[str, pd.DataFrame]]:
    table = results.tables.get("selections")
    return [] if table is None else [(str(name), rows) for name, rows in table.groupby("selection", sort=False)]


def only_in_folds(results: Results, selection: str) -> bool:
    """Return whether some folds had to choose, though the whole training set took every candidate."""
    if results.fitted is None or selection not in dict(_selections(results)):
        return False
    return not results.fitted.fit.selected[selection].took_place


def _remarks(results: Results, selection: str) -> str:
    forced = " Forced inputs are not shown." if selection != "rad-score" and results.trained_by.selection.force else ""
    if only_in_folds(results, selection):
        return f" The whole training set took every candidate: only the folds, with fewer events, chose.{forced}"
    return forced


def frequency_listings(results: Results) -> Iterator[ReportTable]:
    """Yield a table for each selection."""
    for selection, table in _selections(results):
        yield listing(
            table,
            f"Selection frequency: {_SELECTIONS[selection]}",
            {"Input": "input", "On the whole training set": lambda row: "kept" if row["selected"] else "not kept"},
            {"Folds": "folds", "Share of folds": lambda row: wording.percent(row["share"])},
            note=f"The folds of the cross-validation that kept each input.{_remarks(results, selection)}",
            secondary=True,
        )


def unstable(results: Results) -> Iterator[str]:
    """Yield a caution for each selection whose inputs most folds did not keep."""
    for selection, table in _selections(results):
        shares = table["share"][table["selected"].astype(bool)]
        if 2 * (rare := int((shares < 0.5).sum())) > len(shares) and not only_in_folds(results, selection):
            yield (
                f"Selection is unstable: of {_SELECTIONS[selection]}, {rare} of {len(shares)} came up in under "
                "half of the folds. Read little into which ones were kept."
            )


def methods(results: Results) -> Iterator[str]:
    """Yield the sentences on the learners' single features, and on the inputs that were forced in."""
    if results.fitted is None:
        return
    settings, fit, inputs = results.trained_by.selection, results.fitted.fit, results.fitted.predictor.by_name
    if settings.start == "features" and "funnel" in results.tables and "learners" in fit.selected:
        count, regression = settings.feature_count, wording.terms(results).regression
        how = (
            f"up to {count} were chosen by {_METHODS[settings.method].format(regression=regression)}"
            if count
            else "they took those that a cross-validated LASSO kept"
        )
        kept = sum(
            inputs[name].radiomic and name in results.fitted.sample.values for name in fit.selected["learners"].inputs
        )
        yield (
            f"The learners were offered single radiomic features: among those that passed the rad-score's screens, "
            f"{how}. This was repeated in every fold, including the inner folds. "
            f"They took {counted(kept, 'feature')} in the end."
        )
        if settings.clinical == "nomogram" and results.models_with(ModelRole.CLINICAL):
            yield "Their clinical variables were chosen as the nomogram's were."
    for selection, kept_by in fit.selected.items():
        if forced := [
            name
            for name in kept_by.forced
            if name in kept_by.inputs and not (selection == "nomogram" and inputs[name].radiomic)
        ]:
            yield f"We forced {listed(forced)} into {_SELECTIONS[selection]}."
