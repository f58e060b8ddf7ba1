"""The nomogram: its figure, its odds or hazard ratios and its points."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.predictor.points import MOST_AXES, printed_model
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Prose, ReportTable, listing
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.nomogram.report_figure import nomogram_chart
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.terms import capitalised
from radiomics_pipeline.report.wording import terms
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.analyses.description import ratio_names
from radiomics_pipeline.study.results import Results


def nomogram_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the nomogram's ratios and points."""
    name, ratio = ratio_names(results.predictor.outcome)
    if (ratios := results.tables.get(name)) is not None:
        numbers = {
            f"{capitalised(terms(results).ratio)} (95% CI)": lambda row: wording.ratio_interval(
                (row[ratio], row["lower"], row["upper"])
            ),
            "p": wording.row_p,
        }
        note = "For one unit of a measurement, unless the term says otherwise."
        yield listing(ratios, f"Adjusted {terms(results).ratio}s of the nomogram", {"Term": "term"}, numbers, note=note)
    if (points := results.tables.get("nomogram-points")) is not None:
        yield _points_listing(points, "Points of the nomogram")
    printed = printed_model(results.predictor)
    if printed != NOMOGRAM and (points := results.tables.get("printed-points")) is not None:
        yield _points_listing(points, f"Points of the {printed} model, which nomogram.pdf draws")


def _points_listing(points: pd.DataFrame, caption: str) -> ReportTable:
    return listing(
        points,
        caption,
        {"Input": "input", "Value": "value"},
        {"Points": lambda row: wording.number(row["points"], 1)},
        note="Add up the patient's points, and find the total among the risks at the end.",
    )


def _which_is_printed(results: Results) -> Iterator[Prose]:
    if "printed-points" not in results.tables:
        return
    final, printed = results.predictor.final, printed_model(results.predictor)
    if final == NOMOGRAM:
        text = "nomogram.pdf draws this nomogram, which is the final model."
    elif printed == final:
        text = (
            f"nomogram.pdf draws the final model, {final}. The figure here is another model, the nomogram, with other "
            "points and other risks. To give the clinic that one, train with --final nomogram."
        )
    else:
        text = (
            f"The final model, {final}, is not a {terms(results).regression} of at most {MOST_AXES} inputs, so it "
            "cannot be drawn. nomogram.pdf draws this nomogram in its place, and says so at its top."
        )
    yield Prose([text])


def _charts(results: Results) -> Iterator[Chart]:
    if "nomogram-points" in results.tables:
        yield replace(nomogram_chart(results), main=results.predictor.final == NOMOGRAM)


def _methods(results: Results) -> Iterator[str]:
    if results.recipe is None:
        return
    if inputs := wording.input_names(results, NOMOGRAM):
        firth = ", with Firth's correction," if results.firth_corrected else ""
        ridge = ", with a ridge penalty against near-separation," if results.nomogram_shrunk else ""
        yield f"The nomogram is a {terms(results).regression}{firth}{ridge} on {listed(inputs)}."
    else:
        yield "No input was kept for the nomogram, which gives every patient the same risk."


SECTION = Section(
    "nomogram",
    "The nomogram",
    "The page to print for a clinic is nomogram.pdf.",
    charts=[_charts],
    blocks=[_which_is_printed, nomogram_listings],
    methods={MethodsStep.SELECTION: _methods},
)
