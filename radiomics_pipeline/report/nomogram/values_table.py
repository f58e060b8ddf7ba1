"""The table on a patient's sheet: each value, and a bar for how far it moved the risk."""

from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.description import ModelDescription
from radiomics_pipeline.report.figures.lettering import LEADING, wrap
from radiomics_pipeline.report.figures.sheet import MARGIN, Sheet
from radiomics_pipeline.report.figures.style import BLUE, FAINT, GREY, VERMILION, WARNING
from radiomics_pipeline.report.nomogram.entries import entry_text
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.apply.sheets import Patient

TEXT, MOST_ROWS = 8.5, 12
BAR_WIDTH, BAR_HEIGHT, FIGURE_WIDTH = 55, 6, 34


def heading(sheet: Sheet, text: str) -> None:
    """Begin a new part of the sheet."""
    sheet.y += 8
    sheet.paragraph(text, 11, bold=True)


def draw_values(sheet: Sheet, predictor: Predictor, description: ModelDescription, patient: Patient) -> None:
    """The inputs that moved the risk most, each with its bar, and then all the others."""
    scored = not np.isnan(patient.risk)

    def row(name: str) -> tuple[str, str]:
        unit = "" if description.label_has_unit(name) else description.unit(name)
        return description.label(name), entry_text(predictor.by_name[name], patient.entries[name], unit, scored=scored)

    # A score from an outline that the model cannot judge must not be copied into the calculator.
    names = [name for name in patient.entries if scored or not predictor.by_name[name].radiomic]
    if not names:
        return
    heading(sheet, "The values used, and what drove the risk" if scored else "The values given")
    ranked = sorted(patient.effects, key=lambda name: -abs(patient.effects[name]))
    listed = (ranked or names)[:MOST_ROWS]
    rows = [(*row(name), patient.effects.get(name)) for name in listed]
    if rest := ranked[MOST_ROWS:]:
        rows.append((counted(len(rest), "other input"), "see below", sum(patient.effects[name] for name in rest)))
    _draw_rows(sheet, rows)
    if ranked:
        sheet.paragraph(
            f"The bars compare this patient with the training patients (Shapley values, {description.score_scale}).",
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
