"""The nomogram as one page to pin up. Lengths are in points."""

from collections.abc import Sequence
from itertools import pairwise

from matplotlib.transforms import Bbox

from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.predictor.points import WIDEST_AXIS, Nomogram, nomogram_of
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.figures.lettering import LEADING, spread, wrap
from radiomics_pipeline.report.figures.sheet import A4_HEIGHT, A4_WIDTH, MARGIN, Sheet
from radiomics_pipeline.report.figures.style import FAINT, GREY, INK, VERMILION, WARNING, model_line
from radiomics_pipeline.report.nomogram.rulers import (
    LABEL_GAP,
    LABEL_SIZE,
    RISK_LIMITS,
    Mark,
    Ruler,
    input_ruler,
    label_room,
    outcome_rulers,
    plain,
    points_ruler,
    total_range,
)
from radiomics_pipeline.study.results import CV, Results

NAME_SIZE, NAME_WIDTH = 9, 112
# How far a label may reach beyond either end of the Points scale.
OVERHANG = 18
ORIGIN = MARGIN + NAME_WIDTH + 4 + OVERHANG
TICK, MINOR_TICK, LEADER = 4.5, 2.5, 7
WIDEST_LABEL = 130
TABLE_SIZE = 7.5
_PATH = f"{VERMILION}66"  # translucent, as it crosses labels
LEAST_GAP, WIDEST_GAP = 9, 34

# A label's mark, its lines and its centre.
Label = tuple[Mark, list[str], float]


def nomogram_chart(results: Results) -> Chart:
    """Draw the nomogram on one A4 page, smaller if that is needed to fit it."""
    nomogram, zoom = nomogram_of(results.predictor), 1.0
    while (tight := _lay_out(results, nomogram, zoom, LEAST_GAP)).room < 0:
        zoom *= 1.08
    gap = min(LEAST_GAP + tight.room / (len(nomogram.axes) + 5), WIDEST_GAP)
    sheet = _lay_out(results, nomogram, zoom, gap)
    crop = Bbox([[0, max(sheet.room / zoom, 0) / 72], [A4_WIDTH / 72, A4_HEIGHT / 72]])
    return Chart("nomogram", _title(results), sheet.figure(), crop, printable=True)


def _title(results: Results) -> str:
    return f"Nomogram for the risk of {wording.event_name(results.predictor.outcome)}"


def _lay_out(results: Results, nomogram: Nomogram, zoom: float, gap: float) -> Sheet:
    sheet = Sheet(zoom)
    sheet.paragraph(_title(results), 15, bold=True)
    if results.synthetic:
        sheet.paragraph(wording.SYNTHETIC, 10, bold=True, colour=WARNING)
    if nomogram.axes:
        sheet.paragraph(
            "Find the patient's value on each scale and read its points straight above, on the top scale. "
            "Add the points, find the sum on Total points, and read the risk straight below.",
            9,
        )
        draw_scales(sheet, nomogram, gap)
        _draw_points_table(sheet, nomogram, gap)
    else:
        risk = wording.percent(float(nomogram.risk(0)))
        sheet.paragraph(f"No predictor was kept, so there are no points to add. The risk is {risk} for everyone.", 11)
    sheet.y += gap
    sheet.stroke((MARGIN, sheet.y), (sheet.right, sheet.y), colour=GREY)
    sheet.y += 6
    for fact in (*_reading_notes(nomogram), *_provenance(results)):
        sheet.paragraph(fact, 8)
    sheet.paragraph(wording.RESEARCH_USE, 9, bold=True)
    return sheet


def draw_scales(sheet: Sheet, nomogram: Nomogram, gap: float, *, path: Sequence[float] = ()) -> None:
    """Draw every scale on the sheet, `gap` apart. `path` holds a patient's points on each axis, to be marked."""
    length = sheet.right - OVERHANG - ORIGIN
    points = points_ruler(length)
    top = _draw_ruler(sheet, points, gap, bold=True)
    heights = [_draw_ruler(sheet, input_ruler(axis, length), gap) for axis in nomogram.axes]
    # Guides lead the eye up to the points, from behind everything else.
    guides = [[(ORIGIN + mark.position, top), (ORIGIN + mark.position, sheet.y)] for mark in points.marks]
    sheet.strokes[:0] = [(guide, FAINT, 0.4) for guide in guides]
    total, risk = outcome_rulers(nomogram, length)
    total_height = _draw_ruler(sheet, total, gap + 6, bold=True)
    risk_height = _draw_ruler(sheet, risk, LEAST_GAP, bold=True, colour=model_line(NOMOGRAM)["color"], downward=True)
    if path:
        low, high = total_range(nomogram)
        marks = [(own / WIDEST_AXIS, y, top) for own, y in zip(path, heights, strict=True)]
        for share, y, end in [*marks, ((sum(path) - low) / (high - low), total_height, risk_height)]:
            x = ORIGIN + min(max(share * length, -OVERHANG), length + OVERHANG)
            sheet.stroke((x, y), (x, end), colour=_PATH, width=0.7)
            sheet.stroke((x, y - 3), (x, y + 3), colour=VERMILION, width=5)


def _draw_points_table(sheet: Sheet, nomogram: Nomogram, gap: float) -> None:
    """For those who would rather add than measure. Categories carry their points on their scales."""
    rows = [
        (wording.input_name(axis.input), list(map(plain, axis.table_values)), axis.points(axis.table_values))
        for axis in nomogram.axes
        if not axis.input.levels
    ]
    if len(risks := nomogram.table_risks):
        rows.append(("Risk, and its total", [f"{risk:.0%}" for risk in risks], nomogram.total_points(risks)))
    sheet.y += gap + 4
    sheet.paragraph("Points table: each value, and its points in bold", 9, bold=True)
    left = ORIGIN - OVERHANG
    for name, values, points in rows:
        pitch = min((sheet.right - left) / len(values), max(44, *map(label_room, values)))
        size = min(TABLE_SIZE, LABEL_SIZE * pitch / max(map(label_room, values)))
        lines = wrap(name, NAME_WIDTH, TABLE_SIZE)
        sheet.write(lines, MARGIN, sheet.y, TABLE_SIZE)
        for slot, (value, own) in enumerate(zip(values, points, strict=True)):
            x = left + (slot + 0.5) * pitch
            sheet.write([value], x, sheet.y, size, align="center")
            sheet.write([f"{own:z.1f}"], x, sheet.y + TABLE_SIZE * 1.2, size, bold=True, align="center")
        sheet.y += TABLE_SIZE * LEADING * max(len(lines), 2) + 2


def _draw_ruler(
    sheet: Sheet, ruler: Ruler, gap: float, *, bold: bool = False, colour: str = INK, downward: bool = False
) -> float:
    """Adds a row to the sheet, and returns the height of its line on the page."""
    length, side = sheet.right - OVERHANG - ORIGIN, 1 if downward else -1
    # Labels that one side has no room for alternate between the two.
    sides = {side: ruler.marks[::2], -side: ruler.marks[1::2]} if _crowded(ruler.marks) else {side: ruler.marks}
    labels = {side: _arrange(marks, length) for side, marks in sides.items() if marks}
    name = wrap(ruler.name, NAME_WIDTH, NAME_SIZE, bold=bold)
    half_name = len(name) * NAME_SIZE * LEADING / 2
    above, below = (max(half_name, _depth(labels.get(side, []))) for side in (-1, 1))
    y = sheet.y + gap + above
    sheet.y = y + below

    sheet.write(name, MARGIN, y - half_name, NAME_SIZE, bold=bold, colour=colour)
    sheet.stroke((ORIGIN + ruler.start, y), (ORIGIN + ruler.end, y), colour=colour, width=1)
    for position in ruler.minor:
        sheet.stroke((ORIGIN + position, y), (ORIGIN + position, y + side * MINOR_TICK), colour=colour, width=0.4)
    for side, row in labels.items():
        reach = _reach(row)
        for mark, lines, centre in row:
            x = ORIGIN + mark.position
            leader = [(ORIGIN + centre, y + side * reach)] if reach > TICK else []
            sheet.stroke((x, y), (x, y + side * TICK), *leader, colour=colour)
            top = y + reach + 1 if side > 0 else y - reach - 1 - len(lines) * LABEL_SIZE * LEADING
            sheet.write(lines, ORIGIN + centre, top, LABEL_SIZE, colour=colour, align="center")
    return y


def _crowded(marks: list[Mark]) -> bool:
    return any(b.position - a.position < (label_room(a.label) + label_room(b.label)) / 2 for a, b in pairwise(marks))


def _arrange(marks: list[Mark], length: float) -> list[Label]:
    """One row of labels: wrapped if they are long, and moved aside if they meet."""
    space = length + 2 * OVERHANG
    full = sum(label_room(mark.label) for mark in marks) > space
    widest = min(WIDEST_LABEL, space / len(marks) - LABEL_GAP) if full else WIDEST_LABEL
    lines = [wrap(mark.label, widest, LABEL_SIZE) for mark in marks]
    widths = [max(map(label_room, label)) for label in lines]
    centres = spread([mark.position for mark in marks], widths, -OVERHANG, length + OVERHANG)
    return list(zip(marks, lines, centres, strict=True))


def _reach(row: list[Label]) -> float:
    """From the line to its labels: further where leaders must tie moved labels to their ticks."""
    return TICK + LEADER * any(abs(mark.position - centre) > 0.25 for mark, _, centre in row)


def _depth(row: list[Label]) -> float:
    return max((_reach(row) + 1 + len(lines) * LABEL_SIZE * LEADING for _, lines, _ in row), default=0)


def _reading_notes(nomogram: Nomogram) -> list[str]:
    if not nomogram.axes:
        return []
    notes = ["Each scale spans the training patients' values. The model is untested beyond them."]
    if any(axis.input.levels for axis in nomogram.axes):
        notes.append("A category's points are in square brackets.")
    low, high = total_range(nomogram)
    if low > 0:
        notes.append(f"Under {low:g} total points, the risk is below {wording.percent(RISK_LIMITS[0])}.")
    if high < nomogram.most_points - 1e-6:
        notes.append(f"Over {high:g} total points, the risk is above {wording.percent(RISK_LIMITS[1])}.")
    if any(axis.input.radiomic for axis in nomogram.axes):
        notes.append("The rad-score comes from the command radiomics-pipeline predict, with this model's file.")
    return [" ".join(notes)]


def _provenance(results: Results) -> list[str]:
    predictor = results.predictor
    facts = [f"Trained on {wording.set_size(results, 'train')}."]
    for name in results.test_sets or (CV,):
        auc, slope = (wording.metric(results, NOMOGRAM, name, figure) for figure in ("auc", "calibration_slope"))
        facts.append(
            f"{wording.set_heading(name)} ({wording.set_size(results, name)}): "
            f"AUC {wording.interval(auc, prefix='95% CI ')}, calibration slope {wording.interval(slope)}."
        )
    if not results.test_sets:
        facts.append("No patients were held out for testing.")
    chosen = "" if predictor.final == NOMOGRAM else f" (the run's final model is {predictor.final}, whose risks differ)"
    return [*facts, f"Model: {NOMOGRAM}{chosen}. Date: {predictor.trained}. Fingerprint: {predictor.fingerprint}."]
