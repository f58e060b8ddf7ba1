"""The section of the curves, with the tests of calibration and the verdict on it."""

import math
from collections.abc import Iterator

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report.blocks import ReportTable, listing
from radiomics_pipeline.report.metric_columns import (
    CONFUSION,
    model_column,
)
from radiomics_pipeline.report.section import Aspect, Section
from radiomics_pipeline.report.sections.evaluation.curve_plots import curve_charts, mean_roc_charts, sets_roc_charts
from radiomics_pipeline.report.wording import (
    Interval,
    endpoint_order,
    endpoint_phrase,
    interval,
    metric,
    row_p,
    row_set,
)
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.results import (
    Results,
)


def calibration_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of Hosmer-Lemeshow tests."""
    if (table := results.tables.get("hosmer-lemeshow")) is not None:
        yield listing(
            table[table["model"] != FINAL],
            "Hosmer-Lemeshow tests",
            {"Set": row_set, **model_column(results)},
            {"χ²": CONFUSION["χ²"], "Degrees of freedom": "df", "p": row_p},
            note="A small p means miscalibration. A large one in few patients is no proof of the opposite.",
            secondary=True,
        )


def _verdict(results: Results, name: str) -> list[str]:
    """A model without inputs gives everyone the same risk, which has no calibration slope."""
    return [_calibration(results, name)] if results.predictor.model(FINAL).codings else []


def calibration_faults(results: Results, name: str) -> list[str]:
    """Return what the intervals show the final model's risks to be in this set, such as "too extreme"."""
    outcome, shifts = results.predictor.outcome, in_the_large(results, name)
    slope, ideal = metric(results, results.predictor.final, name, "calibration_slope"), 1 if outcome.follow_up else 0
    high = [where for where, shift in shifts.items() if shift[2] < ideal]
    low = [where for where, shift in shifts.items() if shift[1] > ideal]
    faults = {
        f"too high on average {listed(high or [''])}".rstrip(): bool(high),
        f"too low on average {listed(low or [''])}".rstrip(): bool(low),
        "reversed": slope[2] < 0,
        "too extreme": 0 <= slope[2] < 1,
        "too close to the average": slope[1] > 1,
    }
    return [fault for fault, shown in faults.items() if shown]


def in_the_large(results: Results, name: str) -> dict[str, Interval]:
    """Return the final model's calibration intercept or, of survival, its observed over expected risk.

    There is one for each endpoint that the set can judge, under words such as "at 36 months" unless it is binary.
    """
    outcome, found = results.predictor.outcome, {}
    stem = "observed_expected" if outcome.follow_up else "calibration_intercept"
    for at in endpoint_order(outcome):
        if not math.isnan((shift := metric(results, results.predictor.final, name, stem + outcome.suffixes[at]))[0]):
            found["" if outcome.kind == "binary" else endpoint_phrase(outcome, at)] = shift
    return found


def _slope_and_intercept(results: Results, name: str) -> list[tuple[float, float, float]]:
    return [metric(results, results.predictor.final, name, f"calibration_{part}") for part in ("slope", "intercept")]


def _calibration(results: Results, name: str) -> str:
    slope, shift = _slope_and_intercept(results, name)
    figures = f"calibration slope {interval(slope)}, ideally 1; intercept {interval(shift)}, ideally 0"
    if found := calibration_faults(results, name):
        return f"Its risks are {' and '.join(found)}: {figures}."
    if math.isnan(slope[0]):
        return "Its calibration cannot be judged on these patients."
    return f"Its risks show no clear miscalibration: {figures}."


SECTION = Section(
    "curves",
    "Curves",
    charts=[curve_charts, sets_roc_charts, mean_roc_charts],
    blocks=[calibration_listings],
    verdicts={Aspect.CALIBRATION: _verdict},
    kinds=["binary"],
)
