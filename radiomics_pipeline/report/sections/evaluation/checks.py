"""The permutation test and the optimism correction, in words, a table and a figure."""

from collections.abc import Iterator

import numpy as np

from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, Prose, ReportTable, Row, listing
from radiomics_pipeline.report.figures.chart import Chart, add_legend, framed
from radiomics_pipeline.report.figures.style import SKY, VERMILION
from radiomics_pipeline.report.section import TRAINING_CHECKS, MethodsStep, Section
from radiomics_pipeline.report.wording import number, terms
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import CV, Results

_LEVEL = 0.05


def permutation_verdict(results: Results) -> Iterator[str]:
    """Yield the verdict on whether the cross-validated AUC is beyond those of shuffled outcomes."""
    for test in _rows(results, "permutation-test"):
        count, measure = test["permutations"], terms(results).concordance
        observed = test[results.predictor.outcome.concordance_metric]
        if test["p"] <= _LEVEL:
            verdict = "is beyond what the recipe finds by chance"
        elif 1 / (count + 1) > _LEVEL:
            verdict = "cannot be told from chance with so few permutations"
        else:
            verdict = "is within what the recipe finds by chance"
        yield (
            f"The cross-validated {measure} of {number(observed)} {verdict}: with outcomes shuffled{_where(test)}, "
            f"{test['as_good']:,} of {counted(count, 'run')} did as well or better (mean {measure} "
            f"{number(test['null_mean'])}; permutation {wording.p_statement(test['p'])})."
        )


def optimism_verdict(results: Results) -> Iterator[str]:
    """Yield the nomogram's AUC before and after the correction for optimism."""
    for row in _rows(results, "optimism"):
        yield (
            f"On the patients that it learned from, the nomogram's {terms(results).concordance} is "
            f"{number(row['apparent'])}. Corrected for optimism by {counted(row['draws'], 'bootstrap draw')}, it is "
            f"{wording.row_interval(row, 'value', 2)}."
        )
        if row["value"] > (validated := wording.concordance(results, NOMOGRAM, CV))[2]:
            yield (
                f"That is above the {wording.interval(validated)} of cross-validation. The bootstrap corrects too "
                "little where there are many candidate inputs, so go by cross-validation."
            )


def check_blocks(results: Results) -> Iterator[Prose | ReportTable]:
    """Yield both verdicts, and the table of the optimism."""
    yield Prose(_findings(results))
    if (table := results.tables.get("optimism")) is not None:
        measure = terms(results).concordance
        numbers: dict[str, Cell] = {
            "Draws": "draws",
            f"Apparent {measure}": lambda row: number(row["apparent"], 3),
            "Optimism": lambda row: number(row["optimism"], 3),
            f"Corrected {measure} (95% CI)": lambda row: wording.row_interval(row, "value", 3),
            f"Cross-validated {measure}": lambda row: wording.interval(
                wording.concordance(results, row["model"], CV), 3
            ),
        }
        note = f"Every draw repeats all selection. The interval is the apparent {measure}'s, moved by the optimism; "
        note += "it leaves out the optimism's own uncertainty."
        yield listing(table, "Optimism by Harrell's bootstrap", {"Model": "model"}, numbers, note=note)


def check_methods(results: Results) -> Iterator[str]:
    """Yield the methods' sentences on both checks."""
    for test in _rows(results, "permutation-test"):
        yield (
            f"The cross-validation, with any choice of the final model, was repeated on "
            f"{counted(test['permutations'], 'permutation')} of the training outcomes{_where(test)}."
        )
    for row in _rows(results, "optimism"):
        yield (
            f"The nomogram's apparent {terms(results).concordance} was corrected for optimism by Harrell's bootstrap "
            f"({counted(row['draws'], 'draw')} of patients), repeating all selection."
        )


def permutation_charts(results: Results) -> Iterator[Chart]:
    """Yield the histogram of the AUCs under shuffled outcomes."""
    words, metric = terms(results), results.predictor.outcome.concordance_metric
    for test in _rows(results, "permutation-test"):
        null, title = results.tables["permutations"][metric].dropna(), "Permutation test of the whole recipe"
        figure, axes = framed(title, synthetic=results.synthetic, legend_rows=2)
        shown = np.r_[null, test[metric], 0.5]
        bins = np.linspace(shown.min() - 0.02, shown.max() + 0.02, 31).tolist()
        axes.hist(null, bins=bins, color=SKY, label=f"Outcomes shuffled{_where(test)} ({counted(len(null), 'run')})")
        label = f"True outcomes: {number(test[metric], 3)}, {wording.p_statement(test['p'])}"
        axes.axvline(test[metric], color=VERMILION, label=label)
        axes.set(xlabel=f"Cross-validated {words.concordance} of the final model", ylabel="Runs")
        axes.locator_params(axis="y", integer=True)
        axes.locator_params(axis="x", nbins=6)
        add_legend(figure)
        caption = (
            f"Bars count the cross-validated {words.concordances} of {counted(len(null), 'run')} of the whole recipe, "
            f"with the outcomes shuffled{_where(test)}. The vertical line is the {words.concordance} with "
            "the true outcomes."
        )
        yield Chart("permutations", title, figure, caption=caption)


def _rows(results: Results, name: str) -> list[Row]:
    return [*results.tables[name].to_dict("records")] if name in results.tables else []


def _where(test: Row) -> str:
    return " within sites" if test["within_sites"] else ""


def _findings(results: Results) -> list[str]:
    return [*permutation_verdict(results), *optimism_verdict(results)]


SECTION = Section(
    "checks",
    "Chance and optimism",
    charts=[permutation_charts],
    blocks=[check_blocks],
    findings={TRAINING_CHECKS: _findings},
    methods={MethodsStep.EVALUATION: check_methods},
)
