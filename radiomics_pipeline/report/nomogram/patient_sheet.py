"""One patient's page: the risk, the scan, the values used, and what the model that scored the patient is."""

import io
import math
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from radiomics_pipeline.predictor import NOMOGRAM, Predictor
from radiomics_pipeline.predictor.points import MOST_AXES, nomogram_of, printed_model
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.description import ModelDescription, describe
from radiomics_pipeline.report.figures.fonts import mention_boxes, unusual_characters
from radiomics_pipeline.report.figures.lettering import LEADING, wrap
from radiomics_pipeline.report.figures.sheet import A4_HEIGHT, A4_WIDTH, MARGIN, Sheet, pdf_of
from radiomics_pipeline.report.figures.style import GREY, WARNING, house_style
from radiomics_pipeline.report.nomogram.drawing import LEAST_GAP, draw_scales, fit_on_page
from radiomics_pipeline.report.nomogram.instructions import risks_at
from radiomics_pipeline.report.nomogram.result_table import draw_risks
from radiomics_pipeline.report.nomogram.rulers import Caption
from radiomics_pipeline.report.nomogram.values_table import TEXT, draw_values, heading
from radiomics_pipeline.runtime.outputs.names import safe_names
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.sheets import Patient

PICTURE, MOST_PICTURES = 100, 3
# At this zoom the text is still 7 points high.
MOST_ZOOM_WITH_RULERS = 1.21


def write_sheets(predictor: Predictor, patients: Sequence[Patient], folder: Path, run: Run) -> None:
    """Write one PDF for each patient. They are saved here, as a cluster's nodes may not have the folder."""
    if not patients:
        return
    description = describe(predictor, patients[0].model)
    of_model = unusual_characters([predictor.model_dump_json(context={})])
    drawn = run.map(partial(_draw, predictor, description, of_model), patients, description="Drawing sheets")
    all_boxes: set[str] = set()
    with closing(drawn):
        for name, (pdf, boxes) in zip(file_names([patient.id for patient in patients]), drawn, strict=True):
            (folder / name).write_bytes(pdf)
            all_boxes |= boxes
    mention_boxes(all_boxes)


def file_names(ids: Sequence[str]) -> list[str]:
    """An ID that is unfit for a file name, or differs from another only in letter case, gains a digest."""
    return [f"{name}.pdf" for name in safe_names(ids)]


def _draw(
    predictor: Predictor, description: ModelDescription, characters: str, patient: Patient
) -> tuple[bytes, set[str]]:
    """The PDF, and the characters that it shows as boxes."""
    typed = [cell for entry in patient.entries.values() for cell in entry.typed]
    with house_style(unusual_characters([characters, patient.id, patient.note, *patient.pictures, *typed])) as fonts:
        pages = patient_pages(predictor, description, patient)
        return pdf_of(pages), {box for page in pages for box in fonts.boxes_in(page)}


def patient_pages(predictor: Predictor, description: ModelDescription, patient: Patient) -> list[Figure]:
    """Draw one patient's sheet on one A4 page, smaller if that is needed to fit it.

    The rulers are left out where they would make the words too small to read. Those of horizons or levels, which
    seldom fit, then go overleaf.
    """
    drawable = printed_model(predictor) == patient.model or patient.model == NOMOGRAM
    drawable = drawable and 0 < len(patient.effects) <= MOST_AXES
    zoom, rulers = 1.0, drawable
    while (laid_out := _lay_out(predictor, description, patient, zoom, rulers=rulers))[0].room < 0:
        # A larger sheet is both longer and wider, so its room for words grows with the square of the zoom.
        zoom *= max(1.05, math.sqrt(1 - laid_out[0].room / (A4_HEIGHT * zoom)))
        if rulers and zoom > MOST_ZOOM_WITH_RULERS:
            zoom, rulers = 1.0, False
    sheet, picture_top = laid_out
    figure, width, height = sheet.figure(), A4_WIDTH * zoom, A4_HEIGHT * zoom
    for slot, jpeg in enumerate(list(patient.pictures.values())[:MOST_PICTURES]):
        left, bottom = _picture_left(sheet, patient, slot) / width, 1 - (picture_top + PICTURE) / height
        axes = figure.add_axes((left, bottom, PICTURE / width, PICTURE / height))
        axes.imshow(Image.open(io.BytesIO(jpeg)), interpolation="none")
        axes.set_anchor("SW")
        axes.set_axis_off()
    if drawable and not rulers and description.main.name:
        overleaf = fit_on_page(
            partial(_lay_out_overleaf, predictor, description, patient), gaps=len(patient.effects) + 2
        )
        return [figure, overleaf.figure()]
    return [figure]


def _picture_left(sheet: Sheet, patient: Patient, slot: int) -> float:
    """The pictures read from left to right, so that an earlier scan stands before a later one."""
    following = min(len(patient.pictures), MOST_PICTURES) - 1 - slot
    return sheet.right - PICTURE - following * (PICTURE + 8)


def _lay_out(
    predictor: Predictor, description: ModelDescription, patient: Patient, zoom: float, *, rulers: bool
) -> tuple[Sheet, float]:
    """The page, and how far down its pictures begin."""
    sheet, scored = Sheet(zoom), not np.isnan(patient.risk)
    _draw_head(sheet, predictor, description)
    picture_top = sheet.y = sheet.y + 6
    _draw_result(sheet, description, patient)
    for slot, region in enumerate(list(patient.pictures)[:MOST_PICTURES]):
        caption = wrap(region or "Largest slice, outlined", PICTURE, 7.5)
        sheet.write(caption, _picture_left(sheet, patient, slot), picture_top + PICTURE + 1, 7.5, colour=GREY)
        sheet.y = max(sheet.y, picture_top + PICTURE + 7.5 * LEADING * len(caption))
    draw_values(sheet, predictor, description, patient)
    heading(sheet, "About this model")
    sheet.paragraph(f"{description.predicts} {description.population} {description.scan}", TEXT)
    if scored:
        sheet.paragraph(description.performance, TEXT)
    if rulers:
        _draw_path(sheet, predictor, description, patient, LEAST_GAP)
    _draw_foot(sheet, description)
    return sheet, picture_top


def _lay_out_overleaf(
    predictor: Predictor, description: ModelDescription, patient: Patient, zoom: float, gap: float
) -> Sheet:
    """The rulers' own page. It names the patient and the model, as the two pages may be parted."""
    sheet = Sheet(zoom)
    _draw_head(sheet, predictor, description)
    sheet.paragraph(f"Patient {patient.id}, page 2", 12, bold=True)
    if patient.note:
        sheet.paragraph(f"Note: {patient.note}", TEXT, colour=WARNING)
    _draw_path(sheet, predictor, description, patient, gap)
    _draw_foot(sheet, description)
    return sheet


def _draw_head(sheet: Sheet, predictor: Predictor, description: ModelDescription) -> None:
    sheet.paragraph(description.title, 15, bold=True)
    for warning in (wording.SYNTHETIC if predictor.synthetic else None, description.warning, description.stand_in):
        if warning:
            sheet.paragraph(warning, 9.5, bold=True, colour=WARNING)


def _draw_foot(sheet: Sheet, description: ModelDescription) -> None:
    sheet.y += 8
    sheet.paragraph(description.provenance.removesuffix(wording.SYNTHETIC), 8, colour=GREY)
    sheet.paragraph(wording.RESEARCH_USE, 9, bold=True)


def _draw_result(sheet: Sheet, description: ModelDescription, patient: Patient) -> None:
    """The patient and the risk, to the left of the pictures."""
    width = (_picture_left(sheet, patient, 0) - 12 if patient.pictures else sheet.right) - MARGIN
    paragraph = partial(sheet.paragraph, width=width)
    paragraph(f"Patient {patient.id}", 12, bold=True)
    if np.isnan(patient.risk):
        paragraph("The risk cannot be estimated. This does not mean that it is low.", 12, bold=True, colour=WARNING)
        paragraph(f"Reason: {patient.note}", 9.5)
        return
    result = description.result(patient.risk, patient.interval)
    paragraph(description.most_probable(patient.risks) if description.levels else result, 12, bold=True)
    if description.table_heads:
        draw_risks(sheet, description, patient.risks, width)
    if description.levels and patient.interval:
        paragraph(result, TEXT)
    if patient.note:
        paragraph(f"Note: {patient.note}", TEXT, colour=WARNING)
    paragraph(description.meaning, TEXT)


def _draw_path(sheet: Sheet, predictor: Predictor, description: ModelDescription, patient: Patient, gap: float) -> None:
    nomogram = nomogram_of(predictor, patient.model)
    points = [float(axis.points(patient.entries[axis.input.name].used)[0]) for axis in nomogram.axes]
    heading(sheet, "The same model as a nomogram")
    if description.main.name:
        risks = risks_at(nomogram, description.endpoints, sum(points), wording.risk_percent)
    else:
        risks = f"a risk of {wording.risk_percent(float(nomogram.risk(sum(points))))}"
    sheet.paragraph(
        f"The marks add up to {wording.number(sum(points), 0)} points: {risks}. "
        "Each line spans the training patients' values, so a mark can lie beyond it.",
        TEXT,
    )
    captions = [Caption(description.label_with_unit(axis.input.name)) for axis in nomogram.axes]
    draw_scales(sheet, nomogram, description.endpoints, gap, path=points, captions=captions)
