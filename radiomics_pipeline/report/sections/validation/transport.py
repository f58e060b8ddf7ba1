"""How a saved model travelled, which opens a validation, and whom the figures are of."""

import math
from collections.abc import Iterator

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable, Row
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.sections.evaluation.curves import calibration_faults, in_the_large
from radiomics_pipeline.report.sections.evaluation.horizons import unjudged
from radiomics_pipeline.report.wording import interval, number, row_interval
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.results import FEWEST_FOR_A_VERDICT, HELD_OUT, Results

# A loss of AUC or C-index that would matter. The model has kept its ranking only if the interval rules this out.
_MATERIAL_LOSS = 0.05
_SELECTIONS = {"within-range": "Without them", "all": "With them"}


def verdict(results: Results) -> str:
    """Say how the model travelled, and no more than the intervals support."""
    (name,), words = results.test_sets, wording.terms(results)
    ranking = results.tables["transport"].set_index("metric").loc[words.metric].to_dict()
    if name == HELD_OUT:
        return (
            "This is not an external validation: the study itself held these patients out, so they cannot show how the "
            f"model travels. Their {words.concordance} is {number(ranking['value'])}."
        )
    figures = f"{words.concordance} {number(ranking['value'])} here"
    if not math.isnan(ranking["stored"]):
        figures += f", {number(ranking['stored'])} before"
    if wording.rarer_count(results, name) < FEWEST_FOR_A_VERDICT or not ranking["lower"] < ranking["upper"]:
        return f"These patients are too few to tell how the model travels ({figures})."
    sentences = [f"{_ranking(ranking, words.concordance)} ({figures})."]
    outcome, judged = results.predictor.outcome, list(in_the_large(results, name))
    if faults := calibration_faults(results, name):
        found = " and ".join(faults) if outcome.kind == "binary" else f"miscalibrated, being {', and '.join(faults)}"
        sentences.append(f"Its risks are {found}, so do not use them here as they are.")
    elif (
        ranking["lower"] > 0.5
        and judged
        and not math.isnan(wording.metric(results, FINAL, name, "calibration_slope")[0])
    ):
        sentences.append(f"Its risks show no clear miscalibration {listed(judged)}".rstrip() + ".")
    return " ".join([*sentences, *unjudged(results, name).values()])


def risks_by_endpoint(results: Results) -> Iterator[str]:
    """Yield the observed and the predicted risk at each horizon that these patients can judge."""
    (name,), outcome = results.test_sets, results.predictor.outcome
    for at in wording.endpoint_order(outcome) if outcome.follow_up else ():
        observed, expected = (
            wording.metric(results, FINAL, name, side + outcome.suffixes[at]) for side in ("observed", "expected")
        )
        if not math.isnan(observed[0]):
            yield (
                f"By {wording.endpoint_name(outcome, at)}, {observed[0]:.0%} had the event (95% CI {observed[1]:.0%} "
                f"to {observed[2]:.0%}), where the model predicts {expected[0]:.0%}."
            )


def _ranking(ranking: Row, measure: str) -> str:
    fell = ranking["change_upper"] < 0
    if ranking["lower"] <= 0.5:
        if fell:
            return "The model did not travel: it ranks patients worse than before, and not clearly better than chance"
        return "The model was not shown to work here: it does not rank patients clearly better than chance"
    if fell:
        return "The model ranks patients better than chance here, but clearly worse than before"
    if ranking["change_lower"] > -_MATERIAL_LOSS:
        return "The model kept its ability to rank patients"
    if math.isnan(ranking["change_lower"]):
        return "The model ranks patients better than chance here"
    return (
        "The model ranks patients better than chance here, and not clearly worse than before, though it may have "
        f"lost up to {number(-ranking['change_lower'])} of {measure}"
    )


def transport_listing(results: Results) -> ReportTable:
    """Return the final model's figures here, beside those that its file stores."""
    predictor, rows = results.predictor, results.tables["transport"].to_dict("records")
    stored = (predictor.performance or {}).get(predictor.final)
    header = ["Measure", "Here"]
    cells = [[_heading(results, row["metric"]), row_interval(row, "value", 2)] for row in rows]
    notes = [f"Here: {wording.set_size(results, results.test_sets[0])}."]
    if stored is None:
        notes.append("The model file stores no earlier figures.")
    else:
        source = "the cohort that recalibrated it" if predictor.recalibration else wording.set_name(stored.set)
        notes.append(f"Before: {source}, {wording.head_count(predictor.outcome, stored.patients, stored.events)}.")
        if stored.cross_validated:
            notes.append("Those patients also chose the model and its cut-off, so their figures are a little too good.")
        for title, key in [("Before", "stored"), ("Change", "change")]:
            if not all(math.isnan(row[key]) for row in rows):
                header.append(title)
                for line, row in zip(cells, rows, strict=True):
                    line.append(interval((row[key], row[f"{key}_lower"], row[f"{key}_upper"])))
    ideal = "so is observed / expected" if predictor.outcome.follow_up else "the intercept 0"
    cutoff = wording.of_main_endpoint(results, wording.percent(predictor.model(FINAL).cutoff))
    notes.append(
        f"Brackets hold 95% CIs. The slope is ideally 1, and {ideal}. The last four measures are at the cut-off of "
        f"{cutoff}; PPV and NPV also change with the event rate."
    )
    if unjudged(results, results.test_sets[0]):
        notes.append("A dash marks a horizon at which these patients are too few.")
    return ReportTable("How the model travelled", header, cells, note=" ".join(notes))


def _heading(results: Results, metric: str) -> str:
    return wording.metric_format(results.predictor.outcome, metric)[0]


def who_counts(results: Results) -> Iterator[str]:
    """Yield what must be known at once about the patients behind the figures."""
    if (facts := results.validated) is None:
        return
    if not facts.checked:
        yield (
            "Whether any of these patients were in the study could not be checked, since this model's "
            "patient-digests.npz is not beside it. The figures are external only if none of them trained it."
        )
    elif not facts.trained and not facts.held_out:
        doubt = ", though in a table this coarse a few of them would not show" if facts.coarse else ""
        yield f"None of these patients was recognised as the study's own{doubt}."
    if facts.trained:
        yield f"Left out: {counted(facts.trained, 'patient')} who trained the model, recognised by their values."
    if facts.held_out and results.test_sets == (HELD_OUT,):
        yield f"The figures include {counted(facts.held_out, 'patient')} whom the study held out, and are not external."
    elif facts.held_out:
        yield f"Left out: {counted(facts.held_out, 'patient')} whom the study held out, and who are not external."
    if facts.by_count:
        yield (
            "Far more rows equal the study's than chance allows. Equal rows cannot be told apart, so some other "
            "patients may be counted among the study's."
        )
    yield from _outside(results)


def _outside(results: Results) -> Iterator[str]:
    if (facts := results.validated) is None or not facts.outside:
        return
    side = "include" if facts.with_outside else "leave out"
    sentences = [
        f"The figures {side} {facts.outside:,} of {counted(facts.outside + facts.within, 'patient')} who are far "
        "outside the range that the model knows, to whom `predict` gives no risk without --extrapolate."
    ]
    if facts.too_few_within:
        sentences.append("Too few others remain to be judged alone.")
    table, words = results.tables["range-metrics"], wording.terms(results)
    for row in table[table["metric"] == words.metric].to_dict("records"):
        sentences.append(
            f"{_SELECTIONS[row['selection']]}, the {words.concordance} is {row_interval(row, 'value', 2)}."
        )
    if facts.outside > facts.within:
        sentences.append("That is most of the cohort: check its units and how it was measured against the study's.")
    yield " ".join(sentences)


def range_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the final model's figures with and without the patients outside its known range."""
    if (table := results.tables.get("range-metrics")) is None:
        return
    sides = {name: own.set_index("metric").to_dict("index") for name, own in table.groupby("selection", sort=False)}
    sizes = table.drop_duplicates("selection")
    rows = [[count.capitalize(), *(f"{size:,}" for size in sizes[count])] for count in ("patients", "events")]
    rows += [
        [_heading(results, metric), *(row_interval(side[metric], "value", 2) for side in sides.values())]
        for metric in results.tables["transport"]["metric"]
        if all(metric in side for side in sides.values())
    ]
    header = ["Measure", *(_SELECTIONS[str(name)] for name in sides)]
    yield ReportTable("The final model, without and with these patients", header, rows, note="Brackets hold 95% CIs.")


def _methods(results: Results) -> Iterator[str]:
    if (facts := results.validated) is None:
        return
    if facts.checked:
        yield (
            f"Record linkage on the patients' values found {facts.trained:,} of the study's training patients, who "
            f"were excluded, and {facts.held_out:,} of its held-out patients."
        )
    if facts.outside:
        fate = "included in" if facts.with_outside else "excluded from"
        yield f"Patients far outside the model's known range ({facts.outside:,}) were {fate} the main figures."


SECTION = Section(
    "known-range",
    "Patients outside the known range",
    "Their values are far from any that the model was trained on.",
    blocks=[range_listings],
    main=True,
    methods={MethodsStep.DATA: _methods},
)
