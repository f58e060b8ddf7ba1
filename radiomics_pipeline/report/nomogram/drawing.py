"""A nomogram's scales, drawn on a sheet. Lengths are in points."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from radiomics_pipeline.outcomes.endpoint_words import EndpointWords
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.predictor.points import Nomogram
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.lettering import LEADING, spread, wrap
from radiomics_pipeline.report.figures.sheet import A4_HEIGHT, MARGIN, Sheet
from radiomics_pipeline.report.figures.style import FAINT, INK, VERMILION, WARNING, model_line
from radiomics_pipeline.report.nomogram.extent import ScaleExtent, whole_extent
from radiomics_pipeline.report.nomogram.risk_rulers import risk_ruler, total_ruler
from radiomics_pipeline.report.nomogram.rulers import (
    LABEL_GAP,
    LABEL_SIZE,
    Caption,
    Mark,
    Ruler,
    input_ruler,
    label_room,
    points_ruler,
)

NAME_SIZE, NOTE_SIZE, NAME_WIDTH = 9, 7.5, 112
# How far a label may reach beyond either end of the Points scale.
OVERHANG = 18
ORIGIN = MARGIN + NAME_WIDTH + 4 + OVERHANG
TICK, MINOR_TICK, LEADER, POINTER = 4.5, 2.5, 7, 4
WIDEST_LABEL = 130
_PATH = f"{VERMILION}66"  # translucent, as it crosses labels
LEAST_GAP, WIDEST_GAP = 9, 34

# A label's mark, its lines and its centre.
Label = tuple[Mark, list[str], float]


def fit_on_page(lay_out: Callable[[float, float], Sheet], *, gaps: int, least_gap: float = LEAST_GAP) -> Sheet:
    """Lay out one A4 page, smaller if that is needed. `lay_out` takes a zoom, and the size of each of its `gaps`."""
    zoom = 1.0
    while (tight := lay_out(zoom, least_gap)).room < 0:
        # A larger sheet is also wider and wraps less, so it need not grow by all that is lacking.
        zoom += max(0.02, -0.7 * tight.room / A4_HEIGHT)
    return lay_out(zoom, min(least_gap + tight.room / gaps, WIDEST_GAP))


def draw_scales(
    sheet: Sheet,
    nomogram: Nomogram,
    endpoints: Sequence[EndpointWords],
    gap: float,
    *,
    path: Sequence[float] = (),
    captions: Sequence[Caption] = (),
    cutoff: float | None = None,
    extent: ScaleExtent | None = None,
) -> None:
    """Draw every scale on the sheet, `gap` apart. `path` holds a patient's points on each axis, to be marked.

    `captions`, one for each axis, replace the inputs' own names. A `cutoff` is marked on the main endpoint's scale.
    """
    length = sheet.right - OVERHANG - ORIGIN
    extent = extent or whole_extent(nomogram)
    points = points_ruler(extent, length)
    top = _draw_ruler(sheet, points, gap, bold=True)
    captions = captions or [Caption(wording.input_name(axis.input)) for axis in nomogram.axes]
    heights = [
        _draw_ruler(sheet, input_ruler(axis, extent, length, caption), gap)
        for axis, caption in zip(nomogram.axes, captions, strict=True)
    ]
    # Guides lead the eye up to the points, from behind everything else.
    _draw_guides(sheet, points, top, sheet.y)
    total = total_ruler(extent, length)
    risk_height = total_height = _draw_ruler(sheet, total, gap + 6, bold=True)
    colour, risk_gap = model_line(NOMOGRAM)["color"], 4 if len(endpoints) == 1 else 7
    for endpoint in endpoints:
        risk = risk_ruler(nomogram, endpoint, extent, length)
        if cutoff is not None and endpoint.index == 0:
            risk = _with_cutoff(risk, cutoff, extent.share(float(nomogram.total_points(cutoff))))
        risk_height = _draw_ruler(sheet, risk, risk_gap, bold=True, colour=colour, downward=True)
    if len(endpoints) > 1:
        _draw_guides(sheet, total, total_height, risk_height)
    if path:
        marks = [(own / extent.most_points, y, top) for own, y in zip(path, heights, strict=True)]
        for share, y, end in [*marks, (extent.share(sum(path)), total_height, risk_height)]:
            x = ORIGIN + min(max(share * length, -OVERHANG), length + OVERHANG)
            sheet.stroke((x, y), (x, end), colour=_PATH, width=0.7)
            sheet.stroke((x, y - 3), (x, y + 3), colour=VERMILION, width=5)


def _draw_guides(sheet: Sheet, ruler: Ruler, top: float, bottom: float) -> None:
    guides = [[(ORIGIN + mark.position, top), (ORIGIN + mark.position, bottom)] for mark in ruler.marks]
    sheet.strokes[:0] = [(guide, FAINT, 0.4) for guide in guides]


def _with_cutoff(risk: Ruler, cutoff: float, share: float) -> Ruler:
    """`share` says how far along the scale the cut-off lies."""
    on_scale = 0 <= share <= 1
    note = f"{'▽ ' if on_scale else ''}cut-off: {wording.risk_percent(cutoff)}"
    return replace(
        risk, note="; ".join(filter(None, [note, risk.note])), pointer=share * risk.end if on_scale else None
    )


def _draw_ruler(
    sheet: Sheet, ruler: Ruler, gap: float, *, bold: bool = False, colour: str = INK, downward: bool = False
) -> float:
    """Adds a row to the sheet, and returns the height of its line on the page."""
    length, side = sheet.right - OVERHANG - ORIGIN, 1 if downward else -1
    # Labels that one side has no room for alternate between the two.
    sides = {side: ruler.marks[::2], -side: ruler.marks[1::2]} if _crowded(ruler.marks) else {side: ruler.marks}
    labels = {side: _arrange(marks, length) for side, marks in sides.items() if marks}
    name = _name_lines(ruler.name, bold=bold)
    note = wrap(ruler.note, NAME_WIDTH, NOTE_SIZE) if ruler.note else []
    name_height = len(name) * NAME_SIZE * LEADING
    half_name = (name_height + len(note) * NOTE_SIZE * LEADING) / 2
    above, below = (max(half_name, _depth(labels.get(side, []))) for side in (-1, 1))
    y = sheet.y + gap + above
    sheet.y = y + below

    sheet.write(name, MARGIN, y - half_name, NAME_SIZE, bold=bold, colour=colour)
    sheet.write(note, MARGIN, y - half_name + name_height, NOTE_SIZE, colour=WARNING)
    if ruler.pointer is not None:
        # It stands on the side that has no labels, or fewer.
        x, base = ORIGIN + ruler.pointer, y - side * POINTER
        corners = [(x - POINTER / 2, base), (x, y - side), (x + POINTER / 2, base), (x - POINTER / 2, base)]
        sheet.stroke(*corners, colour=WARNING, width=1.3)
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


def _name_lines(name: str, *, bold: bool) -> list[str]:
    """A unit or a column's name in brackets moves to the next line whole, as "(ng/" above "mL)" is hard to read."""
    fitted = partial(wrap, width=NAME_WIDTH, size=NAME_SIZE, bold=bold)
    lines, (before, bracket, inside) = fitted(name), name.rpartition(" (")
    if bracket and name.endswith(")") and f"({inside}" not in lines[-1]:
        return [*fitted(before), *fitted(f"({inside}")]
    return lines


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
