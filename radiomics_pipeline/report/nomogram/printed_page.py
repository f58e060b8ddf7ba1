"""The page that a clinic prints: one model's scales, and the words to use them without a manual."""

from pathlib import Path

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.points import nomogram_of, printed_model
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.figures.fonts import unusual_characters
from radiomics_pipeline.report.figures.sheet import Sheet
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.nomogram.drawing import LEAST_GAP, draw_scales


def write_nomogram(predictor: Predictor, path: Path) -> None:
    """Write the predictor's printed page as a PDF."""
    recalibrated = " (recalibrated)" if predictor.recalibration else ""
    title = f"Nomogram for the risk of {wording.event_name(predictor.outcome)}{recalibrated}"
    with house_style(unusual_characters([predictor.model_dump_json(context={})])):
        sheet = Sheet()
        sheet.paragraph(title, 15, bold=True)
        draw_scales(sheet, nomogram_of(predictor, printed_model(predictor)), LEAST_GAP)
        Chart("nomogram", title, sheet.figure()).save_pdf(path)
