"""What each further score adds: a rim's, the habitats', a network's and so on."""

from collections.abc import Iterator

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, Row, listing
from radiomics_pipeline.report.figures.bars import beside_names
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.figures.style import GREY, INK
from radiomics_pipeline.report.metric_columns import difference_columns
from radiomics_pipeline.report.score_words import score_label, score_words
from radiomics_pipeline.report.section import Aspect, MethodsStep, Section
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import CV, Results

_TABLE = "added-value"
_LEVEL = 0.05


def added_value_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of each score's test, in each set."""
    if (table := results.tables.get(_TABLE)) is None:
        return
    words = wording.terms(results)
    texts: dict[str, Cell] = {
        "Set": wording.row_set,
        "Score": lambda row: score_label(row["score"]),
        "Verdict": lambda row: _verdict(results, row),
    }
    numbers: dict[str, Cell] = {
        f"{words.concordance} without": lambda row: wording.number(row["auc_without"], 3),
        f"{words.concordance} with": lambda row: wording.number(row["auc_with"], 3),
    }
    note = (
        f"Each score is added to {_baseline(results)}. Held-out patients take {words.paired_test}; cross-validation "
        "takes the mean over the folds and the corrected t-test. Holm's correction is over the scores, within each set."
    )
    numbers |= difference_columns(words.concordance)
    yield listing(table, "What each score adds", texts, numbers, note=note, main=True)


def added_value_charts(results: Results) -> Iterator[Chart]:
    """Yield the differences with their intervals, for each set that verdicts rest on."""
    measure = wording.terms(results).concordance
    for place, name in enumerate(wording.judged(results)):
        if not (rows := [row for row in _rows(results, name) if row["lower"] <= row["upper"]]):
            continue
        title = f"What each score adds in {wording.set_name(name)}"
        labels = [score_label(row["score"]) for row in rows]
        figure, axes = beside_names(title, labels, results.synthetic, plot_width=170, least_height=60)
        axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
        for at, row in enumerate(rows):
            axes.plot([row["lower"], row["upper"]], [at, at], color=INK, linewidth=1)
            axes.plot(row["auc_difference"], at, "o", color=INK, markersize=3)
        axes.locator_params(axis="x", nbins=5)
        axes.set_xlabel(f"Difference in {measure} (95% CI)")
        caption = f"Each score is added to {_baseline(results)}. The intervals are not corrected for their number."
        yield Chart(f"{_TABLE}-{place + 1}" if place else _TABLE, title, figure, caption=caption)


def _rows(results: Results, name: str) -> list[Row]:
    table = results.tables.get(_TABLE)
    return [] if table is None else [row for row in table.to_dict("records") if row["set"] == name]


def _verdict(results: Results, row: Row) -> str:
    if wording.too_few(results, row["set"]) or not row["p_holm"] >= 0:
        return "Cannot be judged"
    if row["p_holm"] >= _LEVEL:
        return "No clear gain"
    return "Adds" if row["auc_difference"] > 0 else "Does harm"


def _baseline(results: Results) -> str:
    """The words for what the blends without a score hold."""
    table = results.tables[_TABLE]
    held = list(dict.fromkeys(title for baseline in table["baseline"] for title in baseline.split(" + ")))
    clinical = " with the clinical variables" if results.models_with(ModelRole.CLINICAL) else ""
    if len(held) == 1:
        return f"the whole tumour's features{clinical}"
    return f"the rest of the baseline (the scores of {listed(sorted(map(score_words, held)))}{clinical})"


def _verdicts(results: Results, name: str) -> Iterator[str]:
    if not (rows := _rows(results, name)):
        return
    measure = wording.terms(results).concordance

    def with_figures(row: Row) -> str:
        difference = wording.row_interval(row, "auc_difference", 3)
        corrected = f"after Holm's correction, {wording.p_statement(row['p_holm'])}"
        return f"difference in {measure} {difference}; {corrected}"

    by_verdict: dict[str, list[Row]] = {}
    for row in rows:
        by_verdict.setdefault(_verdict(results, row), []).append(row)
    for verdict, claim in [("Adds", "adds to"), ("Does harm", "does harm when added to")]:
        for row in by_verdict.get(verdict, ()):
            yield f"The score of {score_words(row['score'])} {claim} {_baseline(results)}: {with_figures(row)}."
    if idle := by_verdict.get("No clear gain"):
        names = listed(score_words(row["score"]) for row in idle)
        if len(idle) == 1:
            yield f"The score of {names} adds nothing clear to {_baseline(results)}: {with_figures(idle[0])}."
        else:
            yield f"The scores of {names} each add nothing clear to {_baseline(results)}."
    if unjudged := by_verdict.get("Cannot be judged"):
        yield f"These patients cannot judge the added value of {listed(score_words(row['score']) for row in unjudged)}."


def _methods(results: Results) -> Iterator[str]:
    if (table := results.tables.get(_TABLE)) is not None:
        words = wording.terms(results)
        where = "out of fold and in held-out patients" if set(table["set"]) - {CV} else "out of fold"
        yield (
            f"To test each further score, a penalised {words.regression} on {_baseline(results)} was fitted with and "
            f"without it, in every fold and on the whole training set. Their {words.concordances} were compared "
            f"{where}, with Holm's correction over the scores."
        )


SECTION = Section(
    _TABLE,
    "What each score adds",
    "A score adds if the model with it ranks patients better than the same model without it. “No clear gain” does "
    "not prove that there is none: the interval's upper end shows how much these patients could have missed.",
    charts=[added_value_charts],
    blocks=[added_value_listings],
    verdicts={Aspect.COMPARISON: _verdicts},
    methods={MethodsStep.EVALUATION: _methods},
)
