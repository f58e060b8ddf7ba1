"""A patient's risk at each horizon or level, as the sheet tabulates it."""

from collections.abc import Sequence

from radiomics_pipeline.report.description import ModelDescription
from radiomics_pipeline.report.figures.lettering import LEADING, wrap
from radiomics_pipeline.report.figures.sheet import MARGIN, Sheet
from radiomics_pipeline.report.figures.style import FAINT

_SIZE, _WIDEST = 9, 480


def draw_risks(sheet: Sheet, description: ModelDescription, risks: Sequence[float], width: float) -> None:
    """Add the table to the sheet. `risks` holds each endpoint's, in the link's order."""
    column = min(width, _WIDEST) / len(description.table_heads)
    for row, cells in enumerate([description.table_heads, *description.table_rows(risks)]):
        wrapped = [wrap(cell, column - 8, _SIZE, bold=not row) for cell in cells]
        for slot, lines in enumerate(wrapped):
            sheet.write(lines, MARGIN + slot * column, sheet.y, _SIZE, bold=not row)
        sheet.y += _SIZE * LEADING * max(map(len, wrapped)) + 2
        sheet.stroke((MARGIN, sheet.y - 0.5), (MARGIN + column * len(cells), sheet.y - 0.5), colour=FAINT, width=0.4)
    sheet.y += 4
