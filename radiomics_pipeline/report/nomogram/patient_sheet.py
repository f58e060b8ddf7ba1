"""One patient's page: the risk, the scan, the values used, and what the model that scored the patient is."""

import hashlib
import io
import math
import re
from collections import Counter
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
from radiomics_pipeline.report.figures.sheet import A4_HEIGHT, A4_WIDTH, MARGIN, Sheet
from radiomics_pipeline.report.figures.style import BLUE, FAINT, GREY, VERMILION, WARNING, house_style
from radiomics_pipeline.report.nomogram.drawing import LEAST_GAP, draw_scales
from radiomics_pipeline.report.nomogram.entries import entry_text
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.sheets import Patient

PICTURE, MOST_PICTURES, MOST_ROWS = 100, 3, 12
BAR_WIDTH, BAR_HEIGHT, FIGURE_WIDTH = 55, 6, 34
TEXT = 8.5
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
    folded = Counter(case.casefold() for case in ids)
    names = []
    for case in ids:
        safe = re.sub(r"[^\w-]", "_", case)[:60]
        if safe != case or folded[case.casefold()] > 1 or re.fullmatch(r"(?i)con|prn|aux|nul|(?:com|lpt)\d|-.*", case):
            safe = f"{safe.lstrip('-')}-{hashlib.sha256(case.encode()).hexdigest()[:8]}"
        names.append(f"{safe}.pdf")
    return names


def _draw(
    predictor: Predictor, description: ModelDescription, characters: str, patient: Patient
) -> tuple[bytes, set[str]]:
    """The PDF, and the characters that it shows as boxes."""
    typed = [cell for entry in patient.entries.values() for cell in entry.typed]
    with house_style(unusual_characters([characters, patient.id, patient.note, *patient.pictures, *typed])) as fonts:
        figure = patient_figure(predictor, description, patient)
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        return pdf.getvalue(), fonts.boxes_in(figure)


def patient_figure(predictor: Predictor, description: ModelDescription, patient: Patient) -> Figure:
    """Draw one patient's sheet on one A4 page, smaller if that is needed to fit it.

    The rulers are left out where they would make the words too small to read.
    """
    drawable = printed_model(predictor) == patient.model or patient.model == NOMOGRAM
    zoom, rulers = 1.0, drawable and 0 < len(patient.effects) <= MOST_AXES
    while (laid_out := _lay_out(predictor, description, patient, zoom, rulers=rulers))[0].room < 0:
        # A larger sheet is both longer and wider, so its room for words grows with the square of the zoom.
        zoom *= max(1.05, math.sqrt(1 - laid_out[0].room / (A4_HEIGHT * zoom)))
        if rulers and zoom > MOST_ZOOM_WITH_RULERS:
            zoom, rulers = 1.0, False
    sheet, picture_top = laid_out
    figure, width, height = sheet.figure(), A4_WIDTH * zoom, A4_HEIGHT * zoom
    for slot, jpeg in enumerate(list(patient.pictures.values())[:MOST_PICTURES]):
        left, bottom = _picture_left(sheet, slot) / width, 1 - (picture_top + PICTURE) / height
        axes = figure.add_axes((left, bottom, PICTURE / width, PICTURE / height))
        axes.imshow(Image.open(io.BytesIO(jpeg)), interpolation="none")
        axes.set_anchor("SW")
        axes.set_axis_off()
    return figure


def _picture_left(sheet: Sheet, slot: int) -> float:
    return sheet.right - PICTURE - slot * (PICTURE + 8)


def _lay_out(
    predictor: Predictor, description: ModelDescription, patient: Patient, zoom: float, *, rulers: bool
) -> tuple[Sheet, float]:
    """The page, and how far down its pictures begin."""
    sheet, scored = Sheet(zoom), not np.isnan(patient.risk)
    sheet.paragraph(description.title, 15, bold=True)
    for warning in (wording.SYNTHETIC if predictor.synthetic else None, description.warning, description.stand_in):
        if warning:
            sheet.paragraph(warning, 9.5, bold=True, colour=WARNING)
    picture_top = sheet.y = sheet.y + 6
    _draw_result(sheet, description, patient)
    for slot, region in enumerate(list(patient.pictures)[:MOST_PICTURES]):
        caption = wrap(region or "Largest slice, outlined", PICTURE, 7.5)
        sheet.write(caption, _picture_left(sheet, slot), picture_top + PICTURE + 1, 7.5, colour=GREY)
        sheet.y = max(sheet.y, picture_top + PICTURE + 7.5 * LEADING * len(caption))
    _draw_values(sheet, predictor, description, patient)
    _heading(sheet, "About this model")
    sheet.paragraph(f"{description.predicts} {description.population} {description.scan}", TEXT)
    if scored:
        sheet.paragraph(description.performance, TEXT)
    if rulers:
        _draw_path(sheet, predictor, description, patient)
    sheet.y += 8
    sheet.paragraph(description.provenance.removesuffix(wording.SYNTHETIC), 8, colour=GREY)
    sheet.paragraph(wording.RESEARCH_USE, 9, bold=True)
    return sheet, picture_top


def _heading(sheet: Sheet, text: str) -> None:
    sheet.y += 8
    sheet.paragraph(text, 11, bold=True)


def _draw_result(sheet: Sheet, description: ModelDescription, patient: Patient) -> None:
    """The patient and the risk, to the left of the pictures."""
    pictures = min(len(patient.pictures), MOST_PICTURES)
    width = (_picture_left(sheet, pictures - 1) - 12 if pictures else sheet.right) - MARGIN
    paragraph = partial(sheet.paragraph, width=width)
    paragraph(f"Patient {patient.id}", 12, bold=True)
    if np.isnan(patient.risk):
        paragraph("No risk can be given. This does not mean a low risk.", 12, bold=True, colour=WARNING)
        paragraph(f"Reason: {patient.note}", 9.5)
        return
    paragraph(description.result(patient.risk, patient.interval), 12, bold=True)
    if patient.note:
        paragraph(f"Note: {patient.note}", TEXT, colour=WARNING)
    paragraph(description.meaning, TEXT)


def _draw_values(sheet: Sheet, predictor: Predictor, description: ModelDescription, patient: Patient) -> None:
    """The inputs that moved the risk most, each with its bar, and then all the others."""
    scored = not np.isnan(patient.risk)

    def row(name: str) -> tuple[str, str]:
        unit = "" if description.label_has_unit(name) else description.unit(name)
        return description.label(name), entry_text(predictor.by_name[name], patient.entries[name], unit, scored=scored)

    # A score from an outline that the model cannot judge must not be copied into the calculator.
    names = [name for name in patient.entries if scored or not predictor.by_name[name].radiomic]
    if not names:
        return
    _heading(sheet, "The values used, and what drove the risk" if scored else "The values given")
    ranked = sorted(patient.effects, key=lambda name: -abs(patient.effects[name]))
    listed = (ranked or names)[:MOST_ROWS]
    rows = [(*row(name), patient.effects.get(name)) for name in listed]
    if rest := ranked[MOST_ROWS:]:
        rows.append((counted(len(rest), "other input"), "see below", sum(patient.effects[name] for name in rest)))
    _draw_rows(sheet, rows)
    if ranked:
        sheet.paragraph(
            f"The bars compare this patient with the training patients (Shapley values, {patient.scale}).",
            7.5,
            colour=GREY,
        )
    # A learner can take hundreds of features, whose values tell a reader nothing.
    others = [predictor.by_name[name] for name in names if name not in listed]
    named = [": ".join(row(item.name)) for item in others if not item.radiomic or wording.score_name(item)]
    if features := len(others) - len(named):
        named.append(f"{counted(features, 'measurement')} from the scan")
    if named:
        sheet.paragraph(f"Other inputs. {'; '.join(named)}.", 8)


def _draw_rows(sheet: Sheet, rows: Sequence[tuple[str, str, float | None]]) -> None:
    """Each row holds a label, a value, and the effect that its bar shows, if it has one."""
    effects = [abs(effect) for *_, effect in rows if effect is not None]
    centre, largest = sheet.right - BAR_WIDTH - FIGURE_WIDTH, max(effects, default=0) or 1
    column = ((centre - BAR_WIDTH - FIGURE_WIDTH if effects else sheet.right) - MARGIN) / 2
    if effects:
        sheet.write(["lowers the risk"], centre - 5, sheet.y, 7.5, colour=BLUE, align="right")
        sheet.write(["raises the risk"], centre + 5, sheet.y, 7.5, colour=WARNING)
        sheet.y += 12
    top = sheet.y
    for label, value, effect in rows:
        cells = [wrap(text, column - 8, TEXT) for text in (label, value)]
        sheet.stroke((MARGIN, sheet.y - 0.5), (sheet.right, sheet.y - 0.5), colour=FAINT, width=0.4)
        for slot, lines in enumerate(cells):
            sheet.write(lines, MARGIN + slot * column, sheet.y, TEXT)
        if effect is not None:
            end, middle, raises = centre + BAR_WIDTH * effect / largest, sheet.y + 5.5, effect > 0
            sheet.stroke((centre, middle), (end, middle), colour=VERMILION if raises else BLUE, width=BAR_HEIGHT)
            figure = ("+" if raises else "") + wording.number(effect, 3 if largest < 0.1 else 2)
            sheet.write([figure], end + (3 if raises else -3), sheet.y, 8, align="left" if raises else "right")
        sheet.y += TEXT * LEADING * max(map(len, cells)) + 1
    if effects:
        sheet.stroke((centre, top - 1), (centre, sheet.y), colour=GREY)
    sheet.y += 2


def _draw_path(sheet: Sheet, predictor: Predictor, description: ModelDescription, patient: Patient) -> None:
    nomogram = nomogram_of(predictor, patient.model)
    points = [float(axis.points(patient.entries[axis.input.name].used)[0]) for axis in nomogram.axes]
    _heading(sheet, "The same model as a nomogram")
    risk = wording.risk_percent(float(nomogram.risk(sum(points))))
    sheet.paragraph(f"The marks add up to {wording.number(sum(points), 0)} points: a risk of {risk}.", TEXT)
    draw_scales(sheet, nomogram, LEAST_GAP, path=points)
