"""The update of a saved model's intercept and slope, and whether it helps."""

import math
from collections.abc import Iterator

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, Prose, ReportTable, Row, listing
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.wording import (
    METRICS,
    number,
    percent,
    row_interval,
)
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import (
    Results,
)


def recalibration_listings(results: Results) -> Iterator[ReportTable | Prose]:
    """Yield the update's coefficients, and the metrics before and after it."""
    if results.recalibrated is None:
        return
    yield Prose([
        f"model-recalibrated.zip (fingerprint {results.recalibrated.fingerprint}), calculator-recalibrated.html "
        "and nomogram-recalibrated.pdf hold the updated models. Every other section describes the models as saved."
    ])  # fmt: skip
    numbers: dict[str, Cell] = {
        "Intercept": lambda row: number(row["intercept"], 3),
        "Slope": lambda row: number(row["slope"], 3),
        "Stored cut-off": lambda row: percent(row["cutoff"]),
        "New cut-off": lambda row: percent(row["new_cutoff"]),
    }
    note = (
        "New log-odds = intercept + slope × old log-odds. Unless the slope is 0, the same patients reach the cut-off."
    )
    yield listing(results.tables["recalibration"], "The update", {"Model": "model"}, numbers, note=note)
    yield listing(
        results.tables["recalibration-metrics"],
        "Before and after the update",
        {"Model": "model", "Measure": lambda row: METRICS[row["metric"]][0]},
        {
            "As saved": lambda row: _as_saved(results, row),
            "Updated, cross-validated": lambda row: row_interval(row, "value", METRICS[row["metric"]][1]),
        },
        note="Each patient's updated risk comes from an update fitted without that patient. Brackets hold 95% CIs.",
    )


def _update(results: Results) -> Iterator[str]:
    if results.recalibrated is None:
        return
    for row in results.tables["recalibration"].to_dict("records"):
        if row["slope"] == 0:
            yield f"Risks of {row['model']} do not rise with the outcome here, so its update gives all the same risk."
        elif row["model"] == results.predictor.final:
            yield (
                f"The final model was updated with intercept {number(row['intercept'])} and slope "
                f"{number(row['slope'])}. It ranks as before, and its cut-off becomes {percent(row['new_cutoff'])}."
            )
    if results.validated and results.validated.with_outside:
        yield "The update leaves the model's known range as it was, so patients outside it still need --extrapolate."
    (brier,) = (row for row in wording.final_rows(results, "recalibration-metrics") if row["metric"] == "brier")
    before = wording.metric(results, FINAL, results.test_sets[0], "brier")[0]
    change = f"In cross-validation the update's Brier score is {number(brier['value'], 3)}"
    if math.isnan(before):
        yield f"{change}."
    else:
        advice = "lower is better" if brier["value"] < before else "that is no gain, so prefer the model as saved"
        yield f"{change}, against {number(before, 3)} without it: {advice}."


def _as_saved(results: Results, row: Row) -> str:
    return wording.interval(
        wording.metric(results, row["model"], results.test_sets[0], row["metric"]), METRICS[row["metric"]][1]
    )


def _methods(results: Results) -> Iterator[str]:
    predictor = results.predictor
    if predictor.recalibration is not None:
        yield f"It had been recalibrated earlier, on {counted(predictor.recalibration.patients, 'patient')}."
    if results.recalibrated is not None:
        folds = results.tables["recalibration-predictions"]["fold"].nunique()
        yield (
            "It was then updated by logistic regression of the outcome on its log-odds, with a slope that is not "
            f"negative; the update was assessed by stratified {folds}-fold cross-validation."
        )


SECTION = Section(
    "recalibration",
    "Recalibration",
    blocks=[recalibration_listings],
    main=True,
    findings={"Recalibration": _update},
    methods={MethodsStep.MODELS: _methods},
)
