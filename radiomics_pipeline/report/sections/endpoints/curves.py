"""The section of every endpoint's curves, with the verdicts on the AUCs and on calibration."""

import math
from collections.abc import Iterator

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.section import Aspect, Section
from radiomics_pipeline.report.sections.endpoints.curve_plots import endpoint_charts
from radiomics_pipeline.report.sections.evaluation.curves import calibration_faults, in_the_large
from radiomics_pipeline.report.sections.evaluation.horizons import unjudged
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.results import Results


def _aucs(results: Results, name: str) -> Iterator[str]:
    outcome, final = results.predictor.outcome, results.predictor.final
    aucs = {
        at: wording.metric(results, final, name, f"auc{outcome.suffixes[at]}") for at in wording.endpoint_order(outcome)
    }
    if stated := [
        f"{wording.interval(auc)} {wording.endpoint_phrase(outcome, at)}"
        for at, auc in aucs.items()
        if not math.isnan(auc[0])
    ]:
        yield f"Its AUC is {listed(stated)}."
    yield from unjudged(results, name).values()


def _calibration(results: Results, name: str) -> Iterator[str]:
    """A model without inputs has no slope, but its one risk can still be too high or too low."""
    slope = wording.metric(results, results.predictor.final, name, "calibration_slope")
    figures = [] if math.isnan(slope[0]) else [f"calibration slope {wording.interval(slope)}, ideally 1"]
    if shifts := [f"{wording.interval(shift)} {where}" for where, shift in in_the_large(results, name).items()]:
        measure, ideal = ("observed over expected risk", 1) if results.predictor.outcome.follow_up else ("intercept", 0)
        figures.append(f"{measure} {listed(shifts)}, ideally {ideal}")
    if faults := calibration_faults(results, name):
        yield f"Its risks are miscalibrated, being {', and '.join(faults)}: {'; '.join(figures)}."
    elif figures:
        yield f"Its risks show no clear miscalibration: {'; '.join(figures)}."
    elif results.predictor.model(FINAL).codings:
        yield "Its calibration cannot be judged on these patients."


def _headline(results: Results) -> Iterator[str]:
    sets = [name for name in wording.judged(results) if not wording.too_few(results, name)]
    if faulty := [wording.set_name(name) for name in sets if calibration_faults(results, name)]:
        yield f"Its risks are miscalibrated in {listed(faulty)}."


SECTION = Section(
    "curves",
    "Curves",
    charts=[endpoint_charts],
    headline=_headline,
    verdicts={Aspect.DISCRIMINATION: _aucs, Aspect.CALIBRATION: _calibration},
    kinds=["survival", "ordered"],
)
