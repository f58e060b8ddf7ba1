"""Results by site: the verdicts, the tables and the forest plots."""

import math
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, Row, listing
from radiomics_pipeline.report.figures.chart import Chart, file_suffixes, framed
from radiomics_pipeline.report.figures.lettering import wrap
from radiomics_pipeline.report.figures.style import BLUE, GREY, INK
from radiomics_pipeline.report.metric_columns import (
    COUNTS,
)
from radiomics_pipeline.report.section import TRAINING_CHECKS, Aspect, MethodsStep, Section
from radiomics_pipeline.report.wording import (
    number,
    row_interval,
)
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import (
    CV,
    SITE_LEFT_OUT,
    Results,
)

# A smaller gain may be beyond chance, but changes no conclusion.
_LEAST_GAIN = 0.01
_MOST_DRAWN = 30
_WIDTH, _NAMES, _FIGURES, _ROW = 440, 190, 92, 21  # in points
_MARKS = {
    "s": "A square is the final model at one site.",
    "D": "The diamond compares only patients of the same site.",
    "o": "The circle compares all patients, whatever their sites.",
}
_FOREST = "Bars are 95% confidence intervals, and the dotted line is chance. Names are followed by events/patients."


def site_warning(results: Results) -> Iterator[str]:
    """Yield a sentence for the headline if the model may be recognising the site, and not the disease."""
    rows, measure = list(_within(results).values()), wording.terms(results).concordance
    if rows and all(row["sites"] > 1 and math.isnan(row["lower"]) for row in rows):
        yield "But it may only tell the sites apart: too few patients of the same site differ in outcome to check."
    elif not any(_owes_to_sites(row) for row in rows):
        return
    elif any(row["lower"] > 0.5 for row in rows):
        yield f"Part of its {measure} comes from differences between sites."
    else:
        yield (
            f"But its {measure} owes itself to differences between sites: within a site, it is not clearly above "
            "chance."
        )


def site_verdict(results: Results, name: str) -> Iterator[str]:
    """Yield the verdict on the final model's ranking within the sites of the set `name`."""
    if (row := _within(results).get(name)) is None or row["sites"] == 1:
        return
    measure = wording.terms(results).concordance
    within = f"Among patients of the same site, the {measure} is {row_interval(row, 'value', 2)}"
    if math.isnan(row["value"]):
        yield f"No site has enough patients who differ in outcome, so this {measure} may only tell the sites apart."
    elif not _owes_to_sites(row):
        yield f"{within}{_against_chance(row)}."
    else:
        pooled = number(wording.concordance(results, results.predictor.final, name)[0])
        owes = "owes part of its height" if row["lower"] > 0.5 else "owes itself"
        if name == CV:
            pooled += " in cross-validation"
        yield f"The pooled {measure} of {pooled} {owes} to differences between sites. {within}{_against_chance(row)}."


def left_out_verdict(results: Results) -> Iterator[str]:
    """Yield the verdict on the ranking at sites that were left out of training."""
    if (row := _within(results).get(SITE_LEFT_OUT)) is not None and not math.isnan(row["value"]):
        yield (
            f"At a site that the recipe did not learn from ({counted(row['sites'], 'site')} left out in turn), the "
            f"{wording.terms(results).concordance} is {row_interval(row, 'value', 2)}{_against_chance(row)}."
        )


def site_methods(results: Results) -> Iterator[str]:
    """Yield the methods' sentences on the analyses by site."""
    if within := _within(results):
        measures = wording.terms(results).concordances
        yield f"{measures} were also computed by site, and pooled over pairs of patients from the same site."
    if SITE_LEFT_OUT in within:
        yield "Each training site was left out in turn, with the whole recipe repeated on the others."


def site_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the final model by site, and of every model within sites."""
    outcome = results.predictor.outcome
    measure = outcome.concordance_name
    share = {"binary": "Prevalence", "ordered": f"Above {outcome.negative}", "survival": "With the event"}[outcome.kind]
    for name in _within(results):
        table = _sites(results, name)
        formats = {metric: wording.metric_format(outcome, metric) for metric in table["metric"].unique()}
        columns: dict[str, Cell] = {heading: metric for metric, (heading, _) in formats.items()}
        cells = [row_interval(row, "value", formats[row["metric"]][1]) for row in table.to_dict("records")]
        keys = ["site", "patients", "events", "prevalence"]
        wide = table.assign(cell=cells).pivot(index=keys, columns="metric", values="cell").reset_index()
        prevalence: dict[str, Cell] = {share: lambda row: wording.percent(row["prevalence"])}
        note = f"The {measure} compares patients of the same fold." if name == CV else ""
        caption = f"{_heading(name)}: the final model by site"
        yield listing(wide, caption, {"Site": "site"}, COUNTS | prevalence | columns, note=note)
    if (within := results.tables.get("within-sites")) is not None:
        numbers: dict[str, Cell] = {
            f"{measure} within sites": lambda row: row_interval(row, "value", 3),
            "Added by pooling sites": lambda row: wording.interval(_gain(row), 3),
        }
        texts: dict[str, Cell] = {"Set": lambda row: _heading(row["set"]), "Model": "model"}
        note = f"The pooled {measure} is the sum of the two. "
        note += "With a site left out, final is whichever the other sites chose."
        yield listing(within, "Every model within sites", texts, numbers, note=note, secondary=True)


def forest_charts(results: Results) -> Iterator[Chart]:
    """Yield, for each set, a forest plot of the final model's AUC or C-index by site."""
    within, words = _within(results), wording.terms(results)
    for name, suffix in file_suffixes(tuple(within)).items():
        sites = _sites(results, name).query("metric == @words.metric")
        title = f"{_heading(name)}: {words.concordance} by site"
        if len(sites) > _MOST_DRAWN:
            title += f" (the {_MOST_DRAWN} largest)"
        drawn = sites.nlargest(_MOST_DRAWN, "patients").sort_index().to_dict("records")
        lines: list[tuple[str, Row, str, str]] = [(_label(row["site"], row), row, "s", BLUE) for row in drawn]
        if len(sites) > 1:
            lines.append((_label("Within sites", within[name]), within[name], "D", INK))
        if len(sites) > 1 and name != SITE_LEFT_OUT:
            pooled = wording.concordance(results, results.predictor.final, name)
            lines.append(
                ("Pooled across sites", dict(zip(["value", "lower", "upper"], pooled, strict=True)), "o", GREY)
            )
        height = _ROW * (len(lines) + 1)
        figure, axes = framed(title, synthetic=results.synthetic, left=_NAMES, width=_WIDTH, plot_height=height)
        box = axes.get_position()
        axes.set_position((box.x0, box.y0, box.width - _FIGURES / _WIDTH, box.height))
        for position, (_, row, marker, colour) in enumerate(lines):
            _draw_estimate(axes, position, row, marker, colour)
        axes.axvline(0.5, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
        axes.set(xlim=(0, 1), ylim=(len(lines), -1), xlabel=f"{words.concordance} of the final model (95% CI)")
        axes.set_yticks(range(len(lines)), [line[0] for line in lines])
        axes.tick_params(axis="y", length=0)
        caption = " ".join([*(_MARKS[marker] for marker in dict.fromkeys(line[2] for line in lines)), _FOREST])
        yield Chart(f"sites-{suffix}", title, figure, caption=caption)


def _draw_estimate(axes: Axes, position: int, row: Row, marker: str, colour: str) -> None:
    axes.plot([row["lower"], row["upper"]], [position, position], color=colour)
    axes.plot(row["value"], position, marker, color=colour, markersize=4, clip_on=False)
    text = wording.UNDEFINED if math.isnan(row["value"]) else row_interval(row, "value", 2)
    axes.text(1.05, position, text, va="center", transform=axes.get_yaxis_transform())


def _label(name: str, row: Row) -> str:
    lines = wrap(name, _NAMES - 72, 8)
    shown = "\n".join(lines[:2]) + ("…" if len(lines) > 2 else "")
    return f"{shown} ({row['events']}/{row['patients']})"


def _within(results: Results) -> dict[str, Row]:
    """The final model's rows, by set."""
    if (table := results.tables.get("within-sites")) is None:
        return {}
    return {row["set"]: row for row in table[table["model"] == FINAL].to_dict("records")}


def _sites(results: Results, name: str) -> pd.DataFrame:
    table = results.tables["sites"]
    return table[(table["set"] == name) & (table["model"] == FINAL)]


def _heading(name: str) -> str:
    return "Each site left out" if name == SITE_LEFT_OUT else wording.set_heading(name)


def _gain(row: Row) -> wording.Interval:
    return row["from_sites"], row["from_sites_lower"], row["from_sites_upper"]


def _owes_to_sites(row: Row) -> bool:
    """Pooling adds to the concordance, and lifts it above chance."""
    gain, lower, _ = _gain(row)
    return bool(lower > 0 and gain >= _LEAST_GAIN and row["value"] + gain > 0.5)


def _against_chance(row: Row) -> str:
    if math.isnan(row["lower"]):
        return ", in too few patients for an interval"
    return ", which is better than chance" if row["lower"] > 0.5 else ", which is not clearly better than chance"


def _training_findings(results: Results) -> Iterator[str]:
    # Without a test set, cross-validation has a heading of its own, which holds this verdict.
    if results.test_sets:
        yield from site_verdict(results, CV)
    yield from left_out_verdict(results)


SECTION = Section(
    "sites",
    "Sites",
    "Where sites differ in how common the event is, a model can score a high pooled $concordance just by telling "
    "them apart. The $concordance within sites compares only patients of the same site. Leaving a site out of "
    "training shows what to expect at a new one.",
    charts=[forest_charts],
    blocks=[site_listings],
    headline=site_warning,
    verdicts={Aspect.DISCRIMINATION: site_verdict},
    findings={TRAINING_CHECKS: _training_findings},
    methods={MethodsStep.EVALUATION: site_methods},
)
