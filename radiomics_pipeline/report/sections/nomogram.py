"""The nomogram: its figure, its odds ratios and its points."""

from collections.abc import Iterator

from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable, listing
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.nomogram.drawing import nomogram_chart
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.results import Results


def nomogram_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the nomogram's odds ratios and points."""
    if (odds := results.tables.get("odds-ratios")) is not None:
        numbers = {
            "Odds ratio (95% CI)": lambda row: wording.ratio_interval((row["odds_ratio"], row["lower"], row["upper"])),
            "p": wording.row_p,
        }
        note = "For one unit of a measurement, unless the term says otherwise."
        yield listing(odds, "Adjusted odds ratios of the nomogram", {"Term": "term"}, numbers, note=note)
    if (points := results.tables.get("nomogram-points")) is not None:
        yield listing(
            points,
            "Points of the nomogram",
            {"Input": "input", "Value": "value"},
            {"Points": lambda row: wording.number(row["points"], 1)},
            note="Add up the patient's points, and find the total among the risks at the end.",
        )


def _charts(results: Results) -> Iterator[Chart]:
    if "nomogram-points" in results.tables:
        yield nomogram_chart(results)


def _methods(results: Results) -> Iterator[str]:
    if results.recipe is None:
        return
    if inputs := wording.input_names(results, NOMOGRAM):
        firth = ", with Firth's correction," if results.firth_corrected else ""
        ridge = ", with a ridge penalty against near-separation," if results.nomogram_shrunk else ""
        yield f"The nomogram is a logistic regression{firth}{ridge} on {listed(inputs)}."
    else:
        yield "No input was kept for the nomogram, which gives every patient the same risk."


SECTION = Section(
    "nomogram",
    "The nomogram",
    "To print it, use nomogram.pdf.",
    charts=[_charts],
    blocks=[nomogram_listings],
    methods={MethodsStep.SELECTION: _methods},
)
