"""What the risks do at the cut-off: each patient's risk, confusion matrices, net benefit and a radar chart."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable, listing
from radiomics_pipeline.report.figures.chart import RIGHT, Chart, add_legend, file_suffixes, framed
from radiomics_pipeline.report.figures.overlays import Overlay, overlays
from radiomics_pipeline.report.figures.style import BLUE, FAINT, GREY, INK, VERMILION
from radiomics_pipeline.report.metric_columns import CALLS, CONFUSION, model_column
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.wording import percent, row_interval, row_set
from radiomics_pipeline.study.results import CV, Results

_OUTCOMES = (("No event", BLUE), ("Event", VERMILION))
_SPOKES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "ppv": "PPV",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "npv": "NPV",
    "f1": "F1",
}
_BOXES = (
    "Each dot is one risk from the final model. A box spans the quartiles, with a line at the median; its whiskers "
    "reach the furthest risks within 1.5 times its height."
)
_BARS = "Each bar runs from the cut-off to one risk from the final model, and has the colour of the true outcome."
_CELLS = (
    "Rows are the true outcomes, and columns the final model's predictions. A darker cell holds more of its row. Any "
    "χ² is Pearson's, of predicted against true."
)
_WEB = (
    "Each spoke is one measure, at the model's own cut-off except for the AUC. The outer ring is 1 and the centre "
    "{:.1f}. PPV, NPV: positive and negative predictive value."
)
# With fewer, a bootstrap's interval is too narrow to bear a verdict.
_FEWEST_EVENTS = 10
_POLICIES = {"treat-none": "treating none", "treat-all": "treating all"}
_CUTOFFS = {
    "youden": "maximised Youden's index on the out-of-fold risks",
    "prevalence": "was the training prevalence",
    "log-rank": "maximised the log-rank statistic in the training set",
}
_IN_FOLDS = (
    "In cross-validation, p is that of half the χ², since folds share training patients. “Choices included” marks "
    "rows whose cut-off or model may have been chosen on these same predictions."
)


def call_charts(results: Results) -> Iterator[Chart]:
    """Yield the final model's risks by outcome, each patient's risk and the confusion matrix, for each judged set."""
    final, cutoff = results.predictor.final, results.predictor.model(FINAL).cutoff
    for name, suffix in file_suffixes(wording.judged(results)).items():
        where = wording.set_name(name)
        patients = results.predictions[(results.predictions["model"] == final) & (results.predictions["set"] == name)]
        whose = wording.set_caption(results, name)
        if name == CV and results.repeats > 1:
            whose += " The first repeat is shown."
        for kind, heading, draw, legend_rows, marks in [
            ("scores", "Risks by outcome", _draw_scores, 1, _BOXES),
            ("risk-waterfall", "Each patient's risk", _draw_waterfall, 3, _BARS),
        ]:
            title = f"{heading} in {where} ({final})"
            figure, axes = framed(title, synthetic=results.synthetic, legend_rows=legend_rows)
            draw(axes, patients, cutoff)
            axes.axhline(cutoff, color=INK, linewidth=0.7, linestyle="--", label=f"Cut-off: {cutoff:.3g}")
            axes.set(ylim=(-0.02, 1.02), ylabel="Predicted risk")
            add_legend(figure)
            yield Chart(f"{kind}-{suffix}", title, figure, caption=f"{whose} {marks} The dashed line is the cut-off.")
        if (table := results.tables.get("confusion")) is not None:
            title = f"Confusion matrix in {where} ({final})"
            figure, axes = framed(title, synthetic=results.synthetic, legend_rows=1, left=66)
            _draw_confusion(axes, table[(table["model"] == final) & table["set"].isin(wording.listed_as(name))].iloc[0])
            yield Chart(f"confusion-{suffix}", title, figure, caption=f"{whose} {_CELLS}")


def radar_charts(results: Results) -> Iterator[Chart]:
    """Yield a radar chart of the models' metrics for each judged set, if there are several models."""
    if len(results.models) < 2:
        return
    for name, suffix in file_suffixes(wording.judged(results)).items():
        own = results.metrics[results.metrics["set"].isin(wording.listed_as(name))]
        values = own.pivot(index="model", columns="metric", values="value").loc[list(results.models), list(_SPOKES)]
        # The centre is the round figure below the lowest value, so that close models stay apart.
        floor = np.floor(5 * np.nanmin(values.to_numpy(), initial=0.6)) / 5
        for plot in overlays(results, {model: values.loc[[model]] for model in results.models}):
            title = plot.title(f"Metrics in {wording.set_name(name)}")
            figure, axes = framed(title, synthetic=results.synthetic, legend_rows=len(plot.curves) - 2, left=RIGHT)
            _draw_radar(axes, plot, floor)
            add_legend(figure)
            sentences = [wording.set_caption(results, name), plot.caption(continued=True), _WEB.format(floor)]
            yield Chart(plot.name("radar", suffix), title, figure, caption=" ".join(filter(None, sentences)))


def _draw_scores(axes: Axes, patients: pd.DataFrame, cutoff: float) -> None:
    groups = [patients["risk"][patients["outcome"] == outcome].to_numpy() for outcome in (0, 1)]
    jitter = np.random.default_rng(0)
    for place, (risks, (_, colour)) in enumerate(zip(groups, _OUTCOMES, strict=True)):
        across = place + jitter.uniform(-0.22, 0.22, len(risks))
        axes.plot(across, risks, "o", color=colour, markersize=2.5, markeredgewidth=0, alpha=0.6)
    axes.boxplot(groups, positions=[0, 1], widths=0.55, showfliers=False, medianprops={"color": INK})
    axes.set_xticks([0, 1], [f"{label} (n = {len(g):,})" for g, (label, _) in zip(groups, _OUTCOMES, strict=True)])
    axes.set_xlabel("True outcome")


def _draw_waterfall(axes: Axes, patients: pd.DataFrame, cutoff: float) -> None:
    ranked = patients.sort_values("risk", kind="stable")
    for outcome, (label, colour) in enumerate(_OUTCOMES):
        heights = ranked["risk"].where(ranked["outcome"] == outcome, cutoff)
        axes.stairs(heights, baseline=cutoff, fill=True, color=colour, linewidth=0, label=label)
    axes.set(xlim=(0, len(ranked)), xlabel="Patients, in order of risk")
    axes.locator_params(axis="x", integer=True, nbins=5)


def _draw_confusion(axes: Axes, row: pd.Series) -> None:
    counts = np.array([[row["tn"], row["fp"]], [row["fn"], row["tp"]]])
    for (true, called), count in np.ndenumerate(counts):
        share = count / max(counts[true].sum(), 1)
        axes.add_patch(Rectangle((called - 0.49, true - 0.49), 0.98, 0.98, color=BLUE, alpha=0.05 + 0.55 * share, lw=0))
        label = f"{count:,}\n{share:.0%} of row" if counts[true].sum() else f"{count:,}"
        axes.text(called, true, label, ha="center", va="center", size=9)
    labels = [label for label, _ in _OUTCOMES]
    test = f"\nχ² = {wording.number(row['chi_square'])}, {wording.p_statement(row['p'])}" if pd.notna(row["p"]) else ""
    axes.set(xlim=(-0.5, 1.5), ylim=(1.5, -0.5), xlabel=f"Predicted at a cut-off of {row['cutoff']:.3g}{test}")
    axes.set_xticks([0, 1], labels)
    axes.set_yticks([0, 1], labels, rotation=90, va="center")
    axes.set_ylabel("True outcome")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def _draw_radar(axes: Axes, plot: Overlay, floor: float) -> None:
    angles = np.linspace(0, 2 * np.pi, len(_SPOKES) + 1)
    x, y = np.sin(angles), np.cos(angles)
    for level in np.arange(floor, 1.01, 0.2):
        radius = (level - floor) / (1 - floor)
        axes.plot(radius * x, radius * y, color=FAINT, linewidth=0.6, zorder=1)
        axes.text(0.02, radius, f"{level:.1f}", size=6.5, color=GREY, va="top")
    for spoke, label in enumerate(_SPOKES.values()):
        axes.plot([0, x[spoke]], [0, y[spoke]], color=FAINT, linewidth=0.6, zorder=1)
        side = "center" if abs(x[spoke]) < 0.5 else "left" if x[spoke] > 0 else "right"
        axes.text(1.04 * x[spoke], 1.1 * y[spoke], label, ha=side, va="center")
    for model, values in plot.curves.items():
        row = values.to_numpy()[0]
        radii = (np.append(row, row[0]) - floor) / (1 - floor)
        axes.plot(radii * x, radii * y, label=plot.label(model), **plot.line(model))
    axes.set(xlim=(-1.4, 1.4), ylim=(-1.06, 1.15))
    axes.set_axis_off()


def confusion_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of every model's counts at its cut-off."""
    if (table := results.tables.get("confusion")) is not None:
        texts = {"Set": row_set, **model_column(results)}
        note = CALLS if results.recipe is None else f"{CALLS} {_IN_FOLDS}"
        yield listing(table[table["model"] != FINAL], "Confusion matrices", texts, CONFUSION, note=note)


def benefit_listings(results: Results) -> Iterator[ReportTable]:
    """Yield a validation's table of net benefit at the stored cut-off."""
    if (table := results.tables.get("net-benefit-at-cutoff")) is not None:
        yield listing(
            table,
            "Net benefit at the stored cut-off",
            {"Model": "model", "Against": lambda row: _POLICIES[row["against"]]},
            {"Cut-off": lambda row: percent(row["cutoff"]), "Gain (95% CI)": lambda r: row_interval(r, "value", 3)},
            note="True positives per patient, less false positives weighed by the odds of the cut-off.",
        )


def _at_cutoff(results: Results) -> Iterator[str]:
    if results.recipe is not None:
        return
    sensitivity, specificity = (
        wording.interval(wording.metric(results, FINAL, results.test_sets[0], name))
        for name in ("sensitivity", "specificity")
    )
    cutoff = percent(results.predictor.model(FINAL).cutoff)
    yield f"At {cutoff}, the final model's sensitivity is {sensitivity} and its specificity {specificity}."
    (counts,) = results.tables["sets"].to_dict("records")
    if min(counts["events"], counts["patients"] - counts["events"]) < _FEWEST_EVENTS:
        yield "There are too few events, or non-events, to judge its net benefit."
        return
    for row in wording.final_rows(results, "net-benefit-at-cutoff"):
        verdict = "better than" if row["lower"] > 0 else "worse than" if row["upper"] < 0 else "not clearly better than"
        gain = row_interval(row, "value", 3)
        yield f"Acting on it is {verdict} {_POLICIES[row['against']]}: the gain in net benefit is {gain}."


def _methods(results: Results) -> Iterator[str]:
    if results.recipe is None:
        return
    rule = _CUTOFFS.get(str(results.recipe.evaluation.cutoff), "was set in the recipe")
    yield f"Its cut-off, a risk of {wording.percent(results.predictor.model(FINAL).cutoff)}, {rule}."


SECTION = Section(
    "calls",
    "Risks and cut-offs",
    "A risk at or above the cut-off predicts the event.",
    charts=[call_charts, radar_charts],
    blocks=[confusion_listings, benefit_listings],
    findings={"At the stored cut-off": _at_cutoff},
    methods={MethodsStep.CHOICE: _methods},
    kinds=["binary"],
)
