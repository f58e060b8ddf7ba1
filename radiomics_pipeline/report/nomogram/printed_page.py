"""The page that a clinic prints: one model's scales, and the words to use them without a manual."""

from functools import partial
from itertools import batched
from pathlib import Path

from matplotlib.figure import Figure

from radiomics_pipeline.outcomes.endpoint_words import short_event
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.points import Nomogram, nomogram_of, printed_model
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.description import ModelDescription, describe
from radiomics_pipeline.report.figures.fonts import unusual_characters
from radiomics_pipeline.report.figures.lettering import LEADING, text_width, wrap
from radiomics_pipeline.report.figures.sheet import MARGIN, Sheet, pdf_of
from radiomics_pipeline.report.figures.style import GREY, WARNING, house_style
from radiomics_pipeline.report.nomogram import instructions
from radiomics_pipeline.report.nomogram.drawing import draw_scales, fit_on_page
from radiomics_pipeline.report.nomogram.extent import clinic_extent

TEXT_SIZE, TABLE_SIZE, COLUMN_GAP, LEAST_GAP = 8.5, 7.5, 14, 4
# At this zoom the smallest text is still 6.5 points high.
MOST_ZOOM = 1.15
BLANKS_IN_A_ROW = 4


def write_nomogram(predictor: Predictor, path: Path) -> set[str]:
    """Write the predictor's printed page as a PDF, and return the characters that no installed font could draw."""
    with house_style(unusual_characters([predictor.model_dump_json(context={})])) as fonts:
        pages = printed_pages(predictor)
        path.write_bytes(pdf_of(pages, describe(predictor, printed_model(predictor)).title))
        return {box for page in pages for box in fonts.boxes_in(page)}


def printed_pages(predictor: Predictor) -> list[Figure]:
    """Draw the final model on one A4 page, or else the nomogram as its stand-in.

    Where the scales of horizons or levels would make the words too small, the closing ones go overleaf.
    """
    name = printed_model(predictor)
    nomogram, words = nomogram_of(predictor, name), describe(predictor, name)
    lay_out = partial(_lay_out, predictor, name, nomogram, words)
    fitted = partial(fit_on_page, gaps=len(nomogram.axes) + 4, least_gap=LEAST_GAP)
    if (sheet := fitted(lay_out)).zoom <= MOST_ZOOM or not words.main.name:
        return [sheet.figure()]
    back = Sheet()
    _draw_head(back, predictor, words)
    _draw_meaning(back, predictor, name, words, 10)
    _draw_foot(back, words)
    return [fitted(partial(lay_out, overleaf=True)).figure(), back.figure()]


def _lay_out(
    predictor: Predictor,
    name: str,
    nomogram: Nomogram,
    words: ModelDescription,
    zoom: float,
    gap: float,
    *,
    overleaf: bool = False,
) -> Sheet:
    sheet = Sheet(zoom)
    _draw_head(sheet, predictor, words)
    sheet.paragraph(f"{words.predicts} {words.population} {words.scan}", TEXT_SIZE)
    sheet.y += 9
    blanks = f"Patient {'_' * 36}  Date {'_' * 16}  Total points {'_' * 10}"
    if words.main.name:
        sheet.paragraph(blanks, 9)
        sheet.y += 6
        lead = "Risk of" if words.levels else f"Risk of {short_event(predictor)} by"
        for row in batched(words.endpoints, BLANKS_IN_A_ROW, strict=False):
            sheet.paragraph(f"{lead}:  " + "  ".join(f"{one.name} {'_' * 6}" for one in row), 9)
    else:
        sheet.paragraph(f"{blanks}  Risk {'_' * 10}", 9)
    sheet.y += 4
    if nomogram.axes:
        for step in instructions.steps(predictor, name, nomogram):
            sheet.paragraph(step, TEXT_SIZE)
        captions = [instructions.caption_of(predictor, words, axis) for axis in nomogram.axes]
        extent = clinic_extent(nomogram)
        cutoff = None if words.levels else words.cutoff
        draw_scales(sheet, nomogram, words.endpoints, gap, captions=captions, cutoff=cutoff, extent=extent)
        sheet.y += gap
        sheet.paragraph(" ".join(instructions.notes(predictor, words, nomogram, extent)), TEXT_SIZE)
        rows = [
            instructions.beyond_row(predictor, axis, words.label_with_unit(axis.input.name))
            for axis in nomogram.axes
            if not axis.categories
        ]
        if rows:
            _draw_beyond(sheet, rows)
    else:
        sheet.paragraph(instructions.without_predictors(nomogram, words.endpoints, wording.risk_percent), 11)
    sheet.y += gap
    sheet.stroke((MARGIN, sheet.y), (sheet.right, sheet.y), colour=GREY)
    sheet.y += 4
    if overleaf:
        sheet.paragraph("Page 2 says what the result means, and how well the model works. Read it before use.", 8)
    else:
        _draw_meaning(sheet, predictor, name, words, 8)
    _draw_foot(sheet, words)
    return sheet


def _draw_head(sheet: Sheet, predictor: Predictor, words: ModelDescription) -> None:
    sheet.paragraph(words.title, 15, bold=True)
    for warning in filter(None, [words.stand_in, words.warning, wording.SYNTHETIC if predictor.synthetic else None]):
        sheet.paragraph(warning, 9, bold=True, colour=WARNING)


def _draw_meaning(sheet: Sheet, predictor: Predictor, name: str, words: ModelDescription, size: float) -> None:
    uncertainty = instructions.uncertainty(predictor, name, words.main)
    sheet.paragraph(f"What the result means. {words.meaning} {uncertainty}", size)
    sheet.paragraph(f"How well it works. {words.performance}", size)


def _draw_foot(sheet: Sheet, words: ModelDescription) -> None:
    sheet.paragraph(words.provenance.removesuffix(wording.SYNTHETIC), 8, colour=GREY)
    sheet.paragraph(wording.RESEARCH_USE, 8, bold=True)


def _draw_beyond(sheet: Sheet, rows: list[tuple[str, str, str, str]]) -> None:
    """A scale long enough for every value that `predict` takes would leave no room to read the usual ones."""
    sheet.paragraph(
        "Read a result such as <0.5 or >1000 as that number. For a value beyond the ends of its scale, work out the "
        "points below; they can be negative. The study saw few or no such patients, so that risk is less sure.",
        TEXT_SIZE,
    )
    table = [instructions.BEYOND_HEADER, *rows]
    _, *widths = (
        max(text_width(cell, TABLE_SIZE, bold=not row) for row, cell in enumerate(column)) + COLUMN_GAP
        for column in zip(*table, strict=True)
    )
    longest_name = max(text_width(name, TABLE_SIZE, bold=True) for name, *_ in table) + COLUMN_GAP
    widths.insert(0, min(longest_name, max(sheet.right - MARGIN - sum(widths), 80)))
    shrink = min(1, (sheet.right - MARGIN) / sum(widths))
    for row, cells in enumerate(table):
        x, height = float(MARGIN), 1
        for cell, width in zip(cells, widths, strict=True):
            lines = wrap(cell, width * shrink - COLUMN_GAP + 1, TABLE_SIZE, bold=not row)
            sheet.write(lines, x, sheet.y, TABLE_SIZE, bold=not row)
            x, height = x + width * shrink, max(height, len(lines))
        sheet.y += height * TABLE_SIZE * LEADING
