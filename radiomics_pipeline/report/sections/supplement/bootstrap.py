"""The spread of the final model's AUC over the bootstrap's resamples."""

from collections.abc import Iterator

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.chart import Chart, add_legend, file_suffixes, framed
from radiomics_pipeline.report.figures.style import BLUE, INK
from radiomics_pipeline.report.section import Section
from radiomics_pipeline.study.results import CV, Results


def bootstrap_charts(results: Results) -> Iterator[Chart]:
    """Yield a histogram for each judged set that has both outcomes."""
    if (table := results.tables.get("bootstrap-auc")) is None:
        return
    final = results.predictor.final
    for patients, suffix in file_suffixes(wording.judged(results)).items():
        aucs = table["auc"][table["set"] == patients].dropna()
        if aucs.empty:
            continue
        title = f"Bootstrap AUCs in {wording.set_name(patients)} ({final})"
        figure, axes = framed(title, synthetic=results.synthetic, legend_rows=2)
        axes.hist(aucs, bins=30, range=(aucs.min() - 0.001, aucs.max()), color=BLUE, alpha=0.6)
        observed, (lower, upper) = wording.metric(results, final, patients, "auc")[0], aucs.quantile([0.025, 0.975])
        axes.axvline(observed, color=INK, linewidth=1, label=f"Observed: {wording.number(observed, 3)}")
        middle = f"Middle 95%: {wording.number(lower, 3)} to {wording.number(upper, 3)}"
        axes.axvline(lower, color=INK, linewidth=0.7, linestyle="--", label=middle)
        axes.axvline(upper, color=INK, linewidth=0.7, linestyle="--")
        axes.set(xlabel="AUC", ylabel="Resamples")
        axes.locator_params(axis="x", nbins=5)
        add_legend(figure)
        caption = (
            f"{wording.set_caption(results, patients)} The bars count {len(aucs):,} resamples of these patients, under "
            "the model as it was fitted. The solid line is the observed AUC, and the dashed lines are the 2.5th and "
            "97.5th percentiles. The tables' intervals are DeLong's, and so differ a little."
        )
        if patients == CV:
            caption += " This spread is too narrow, since folds share training patients."
        yield Chart(f"bootstrap-auc-{suffix}", title, figure, caption=caption)


SECTION = Section("bootstrap", "The AUC in resamples", charts=[bootstrap_charts], kinds=["binary"])
