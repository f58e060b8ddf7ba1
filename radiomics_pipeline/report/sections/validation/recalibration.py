"""The update of a saved model's slope and baseline, and whether it helps."""

import math
from collections.abc import Iterator

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, Prose, ReportTable, Row, listing
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.wording import (
    number,
    percent,
    row_interval,
)
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.results import (
    Results,
)

_BASELINES = {"ordered": "new thresholds", "survival": "a new baseline hazard"}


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
    outcome = results.predictor.outcome
    note = "New log-odds = intercept + slope × old log-odds."
    if outcome.kind != "binary":
        note = f"New score = intercept + slope × old score, with {_BASELINES[outcome.kind]} fitted to it."
    note += " Unless the slope is 0, the same patients reach the cut-off."
    yield listing(results.tables["recalibration"], "The update", {"Model": "model"}, numbers, note=note)
    yield listing(
        results.tables["recalibration-metrics"],
        "Before and after the update",
        {"Model": "model", "Measure": lambda row: wording.metric_format(results.predictor.outcome, row["metric"])[0]},
        {
            "As saved": lambda row: _as_saved(results, row),
            "Updated, cross-validated": lambda row: row_interval(
                row, "value", wording.metric_format(results.predictor.outcome, row["metric"])[1]
            ),
        },
        note="Each patient's updated risk comes from an update fitted without that patient. Brackets hold 95% CIs.",
    )


def _update(results: Results) -> Iterator[str]:
    if results.recalibrated is None:
        return
    saved, outcome = results.predictor.outcome, results.recalibrated.outcome
    main = "" if outcome.kind == "binary" else f" {wording.endpoint_phrase(outcome)}"
    for row in results.tables["recalibration"].to_dict("records"):
        if row["slope"] == 0:
            yield f"Risks of {row['model']} do not rise with the outcome here, so its update gives all the same risk."
        elif row["model"] == results.predictor.final:
            baseline = _BASELINES.get(outcome.kind, f"intercept {number(row['intercept'])}")
            yield (
                f"The final model was updated with {baseline} and slope {number(row['slope'])}. It ranks as before, "
                f"and its cut-off becomes {percent(row['new_cutoff'])}{main}."
            )
    if dropped := [
        wording.endpoint_name(saved, at) for at, end in enumerate(saved.endpoints) if end not in outcome.endpoints
    ]:
        yield f"The updated model gives no risk at {listed(dropped)}, where these patients are too few for a baseline."
    if results.validated and results.validated.with_outside:
        yield "The update leaves the model's known range as it was, so patients outside it still need --extrapolate."
    # Ordered levels have one Brier score for all of their thresholds.
    name, where = (f"brier{outcome.suffixes[0]}", main) if outcome.follow_up else ("brier", "")
    (brier,) = (row for row in wording.final_rows(results, "recalibration-metrics") if row["metric"] == name)
    before = wording.metric(results, FINAL, results.test_sets[0], name)[0]
    change = f"In cross-validation the update's Brier score{where} is {number(brier['value'], 3)}"
    if math.isnan(before):
        yield f"{change}."
    else:
        advice = "lower is better" if brier["value"] < before else "that is no gain, so prefer the model as saved"
        yield f"{change}, against {number(before, 3)} without it: {advice}."


def _as_saved(results: Results, row: Row) -> str:
    return wording.interval(
        wording.metric(results, row["model"], results.test_sets[0], row["metric"]),
        wording.metric_format(results.predictor.outcome, row["metric"])[1],
    )


def _methods(results: Results) -> Iterator[str]:
    predictor = results.predictor
    if predictor.recalibration is not None:
        yield f"It had been recalibrated earlier, on {counted(predictor.recalibration.patients, 'patient')}."
    if results.recalibrated is not None:
        folds = results.tables["recalibration-predictions"]["fold"].nunique()
        baseline = _BASELINES.get(predictor.outcome.kind)
        fitted = f"score, with {baseline} and" if baseline else "log-odds, with"
        yield (
            f"It was then updated by {wording.terms(results).regression} of the outcome on its {fitted} a slope that "
            f"is not negative; the update was assessed by stratified {folds}-fold cross-validation."
        )


SECTION = Section(
    "recalibration",
    "Recalibration",
    blocks=[recalibration_listings],
    main=True,
    findings={"Recalibration": _update},
    methods={MethodsStep.MODELS: _methods},
)
