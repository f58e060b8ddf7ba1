"""One patient's page: the risk, the scan, what drove the risk, and the path through the nomogram."""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from radiomics_pipeline.predictor import NOMOGRAM, Input, Predictor
from radiomics_pipeline.predictor.points import nomogram_of
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.fonts import mention_boxes, unusual_characters
from radiomics_pipeline.report.figures.lettering import LEADING, wrap
from radiomics_pipeline.report.figures.sheet import A4_HEIGHT, A4_WIDTH, MARGIN, Sheet
from radiomics_pipeline.report.figures.style import BLUE, GREY, VERMILION, WARNING, house_style
from radiomics_pipeline.report.nomogram.drawing import LEAST_GAP, draw_scales
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.sheets import Patient

PICTURE, MOST_PICTURES, MOST_DRIVERS = 130, 3, 8
NAME_WIDTH, BAR_WIDTH, BAR_HEIGHT = 190, 110, 6


def write_sheets(predictor: Predictor, patients: Sequence[Patient], folder: Path, run: Run) -> None:
    """Write one PDF for each patient. They are saved here, as a cluster's nodes may not have the folder."""
    of_model = unusual_characters([predictor.model_dump_json(context={})])
    drawn = run.map(partial(_draw, predictor, of_model), patients, description="Drawing sheets")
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


def _draw(predictor: Predictor, characters: str, patient: Patient) -> tuple[bytes, set[str]]:
    """The PDF, and the characters that it shows as boxes."""
    with house_style(unusual_characters([characters, patient.id, patient.note, *patient.pictures])) as fonts:
        figure = patient_figure(predictor, patient)
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        return pdf.getvalue(), fonts.boxes_in(figure)


def patient_figure(predictor: Predictor, patient: Patient) -> Figure:
    """Draw one patient's sheet on one A4 page, smaller if that is needed to fit it."""
    zoom = 1.0
    while (laid_out := _lay_out(predictor, patient, zoom))[0].room < 0:
        zoom *= 1.08
    sheet, picture_top = laid_out
    figure, width, height = sheet.figure(), A4_WIDTH * zoom, A4_HEIGHT * zoom
    for slot, jpeg in enumerate(list(patient.pictures.values())[:MOST_PICTURES]):
        left, bottom = _picture_left(slot) / width, 1 - (picture_top + PICTURE) / height
        axes = figure.add_axes((left, bottom, PICTURE / width, PICTURE / height))
        axes.imshow(Image.open(io.BytesIO(jpeg)), interpolation="none")
        axes.set_anchor("SW")
        axes.set_axis_off()
    return figure


def _picture_left(slot: int) -> float:
    return MARGIN + slot * (PICTURE + 12)


def _lay_out(predictor: Predictor, patient: Patient, zoom: float) -> tuple[Sheet, float]:
    """The page, and how far down its pictures go."""
    sheet, event = Sheet(zoom), wording.event_name(predictor.outcome)
    sheet.paragraph(f"Patient {patient.id}", 15, bold=True)
    if predictor.synthetic:
        sheet.paragraph(wording.SYNTHETIC, 10, bold=True, colour=WARNING)
    if np.isnan(patient.risk):
        sheet.paragraph(f"No risk of {event} can be given.", 12, bold=True, colour=WARNING)
    else:
        cutoff = predictor.model(patient.model).cutoff
        side = "At or above" if patient.risk >= cutoff else "Below"
        sheet.paragraph(f"The risk of {event} is {_risk(patient.risk)}", 13, bold=True)
        sheet.paragraph(f"{side} the cut-off of {wording.percent(cutoff)}. Model: {patient.model}.", 9)
    if patient.note:
        sheet.paragraph(f"Note: {patient.note}", 9, colour=WARNING)
    picture_top = sheet.y + 4
    for slot, region in enumerate(list(patient.pictures)[:MOST_PICTURES]):
        caption = wrap(region or "Largest slice, with the outline", PICTURE, 7.5)[:2]
        sheet.write(caption, _picture_left(slot), picture_top + PICTURE + 1, 7.5, colour=GREY)
        sheet.y = picture_top + PICTURE + 14
    if not np.isnan(patient.risk):
        _draw_drivers(sheet, predictor, patient)
        _draw_path(sheet, predictor, patient)
    sheet.y += 10
    sheet.paragraph(f"Model trained on {predictor.trained}. Fingerprint: {predictor.fingerprint}.", 8)
    sheet.paragraph(wording.RESEARCH_USE, 9, bold=True)
    return sheet, picture_top


def _heading(sheet: Sheet, text: str) -> None:
    sheet.y += 10
    sheet.paragraph(text, 11, bold=True)


def _draw_drivers(sheet: Sheet, predictor: Predictor, patient: Patient) -> None:
    ranked = sorted(patient.effects, key=lambda name: -abs(patient.effects[name]))
    if not ranked:
        return
    _heading(sheet, "What drove the risk")
    sheet.paragraph(f"Shapley values ({patient.scale}), against the training patients. Right raises the risk.", 8)
    rows = [(_entry(predictor.by_name[name], patient), patient.effects[name]) for name in ranked[:MOST_DRIVERS]]
    if rest := ranked[MOST_DRIVERS:]:
        rows.append((counted(len(rest), "other input"), sum(patient.effects[name] for name in rest)))
    centre, largest = MARGIN + NAME_WIDTH + 30 + BAR_WIDTH, max(abs(effect) for _, effect in rows) or 1
    top = sheet.y
    for label, effect in rows:
        lines, end = wrap(label, NAME_WIDTH, 8), centre + BAR_WIDTH * effect / largest
        sheet.write(lines, MARGIN, sheet.y, 8)
        sheet.stroke(
            (centre, sheet.y + 5), (end, sheet.y + 5), colour=VERMILION if effect > 0 else BLUE, width=BAR_HEIGHT
        )
        figure = ("+" if effect > 0 else "") + wording.number(effect, 3 if largest < 0.1 else 2)
        sheet.write([figure], end + (3 if effect > 0 else -3), sheet.y, 8, align="left" if effect > 0 else "right")
        sheet.y += 8 * LEADING * len(lines) + 1
    sheet.stroke((centre, top - 1), (centre, sheet.y), colour=GREY)
    site = predictor.harmoniser.site if predictor.harmoniser else None
    sources = [item.name for item in predictor.sources(ranked) if not item.radiomic and item.name != site]
    if others := [name for name in dict.fromkeys([*rest, *sources]) if name not in ranked[:MOST_DRIVERS]]:
        sheet.y += 3
        sheet.paragraph(f"Other inputs. {'; '.join(_entry(predictor.by_name[name], patient) for name in others)}.", 7.5)


def _draw_path(sheet: Sheet, predictor: Predictor, patient: Patient) -> None:
    nomogram = nomogram_of(predictor)
    if not nomogram.axes:
        return
    _heading(sheet, "On the nomogram")
    scanned = [axis.input.name for axis in nomogram.axes if axis.input.radiomic]
    if not all(axis.input.name in patient.values for axis in nomogram.axes) or any(
        np.isnan(patient.values[n]) for n in scanned
    ):
        sheet.paragraph("The tables lack some of the nomogram's inputs.", 9)
        return
    points = [float(axis.points(patient.used[axis.input.name])[0]) for axis in nomogram.axes]
    differs = "" if patient.model == NOMOGRAM else f" This is not the {patient.model} model, whose risk stands above."
    risk = _risk(float(nomogram.risk(sum(points))))
    sheet.paragraph(f"The marks add up to {wording.number(sum(points), 0)} points: a risk of {risk}.{differs}", 8)
    draw_scales(sheet, nomogram, LEAST_GAP, path=points)


def _risk(risk: float) -> str:
    return "under 0.1%" if risk < 0.001 else "over 99.9%" if risk > 0.999 else f"{100 * risk:.1f}%"


def _entry(item: Input, patient: Patient) -> str:
    value = patient.values.get(item.name, np.nan)
    if np.isnan(value):
        return f"{wording.input_name(item)}: missing"
    unit = f" {item.unit}" if item.unit and item.unit not in item.name else ""
    shown = (
        item.levels[int(value)] if item.levels else f"{value:.{3 if item.radiomic else 6}g}{unit}".replace("-", "−", 1)
    )
    return f"{wording.input_name(item)}: {shown}"
