"""The LASSO nomogram as a figure of the report. Lengths are in points."""

from collections.abc import Sequence
from functools import partial

from matplotlib.transforms import Bbox

from radiomics_pipeline.outcomes.endpoint_words import EndpointWords, endpoint_words, full_event
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.predictor.points import Nomogram, nomogram_of
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.figures.lettering import LEADING, wrap
from radiomics_pipeline.report.figures.sheet import A4_HEIGHT, A4_WIDTH, MARGIN, Sheet
from radiomics_pipeline.report.figures.style import GREY, WARNING
from radiomics_pipeline.report.nomogram.drawing import NAME_WIDTH, ORIGIN, OVERHANG, draw_scales, fit_on_page
from radiomics_pipeline.report.nomogram.extent import RISK_LIMITS, whole_extent
from radiomics_pipeline.report.nomogram.instructions import last_step, without_predictors
from radiomics_pipeline.report.nomogram.rulers import LABEL_SIZE, label_room, plain
from radiomics_pipeline.study.results import CV, Results

TABLE_SIZE = 7.5
_CAPTION = "Each value gives the points above it on the top scale, and their total gives the risk below it."


def nomogram_chart(results: Results) -> Chart:
    """Draw the nomogram with its table of points, no larger than an A4 page."""
    nomogram = nomogram_of(results.predictor)
    sheet = fit_on_page(partial(_lay_out, results, nomogram), gaps=len(nomogram.axes) + 5)
    crop = Bbox([[0, max(sheet.room / sheet.zoom, 0) / 72], [A4_WIDTH / 72, A4_HEIGHT / 72]])
    return Chart("nomogram", _title(results), sheet.figure(), crop, caption=_CAPTION)


def _title(results: Results) -> str:
    predictor, outcome = results.predictor, results.predictor.outcome
    if outcome.follow_up:
        return f"Nomogram for the risk of {full_event(predictor)} over time"
    if outcome.levels:
        return f"Nomogram for the level of {outcome.name}"
    return f"Nomogram for the risk of {wording.event_name(outcome)}"


def _lay_out(results: Results, nomogram: Nomogram, zoom: float, gap: float) -> Sheet:
    sheet, endpoints = Sheet(zoom), endpoint_words(results.predictor, NOMOGRAM)
    sheet.paragraph(_title(results), 15, bold=True)
    if results.synthetic:
        sheet.paragraph(wording.SYNTHETIC, 10, bold=True, colour=WARNING)
    if nomogram.axes:
        steps = (
            "Find the patient's value on each scale and read its points straight above, on the top scale. Add the "
            f"points, find the sum on Total points, and read {'each' if endpoints[1:] else 'the'} risk straight below."
        )
        sheet.paragraph(" ".join([steps, *last_step(results.predictor)]), 9)
        draw_scales(sheet, nomogram, endpoints, gap)
        _draw_points_table(sheet, nomogram, endpoints, gap)
    else:
        sheet.paragraph(without_predictors(nomogram, endpoints, wording.percent), 11)
    sheet.y += gap
    sheet.stroke((MARGIN, sheet.y), (sheet.right, sheet.y), colour=GREY)
    sheet.y += 6
    for fact in (*_reading_notes(nomogram), *_provenance(results)):
        sheet.paragraph(fact, 8)
    sheet.paragraph(wording.RESEARCH_USE, 9, bold=True)
    return sheet


def _draw_points_table(sheet: Sheet, nomogram: Nomogram, endpoints: Sequence[EndpointWords], gap: float) -> None:
    """For those who would rather add than measure. Categories carry their points on their scales."""
    rows = [
        (wording.input_name(axis.input), list(map(plain, axis.table_values)), axis.points(axis.table_values))
        for axis in nomogram.axes
        if not axis.input.levels
    ]
    for endpoint in endpoints:
        if len(risks := nomogram.table_risks(endpoint.index)):
            totals = nomogram.total_points(risks, endpoint.index)
            rows.append((f"{endpoint.risk('Risk')}, and its total", [f"{risk:.0%}" for risk in risks], totals))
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


def _reading_notes(nomogram: Nomogram) -> list[str]:
    if not nomogram.axes:
        return []
    notes = ["Each scale spans the training patients' values. The model is untested beyond them."]
    if any(axis.input.levels for axis in nomogram.axes):
        notes.append("A category's points are in square brackets.")
    extent, risk = whole_extent(nomogram), "each risk" if nomogram.endpoints[1:] else "the risk"
    if extent.low_total > 0:
        notes.append(f"Under {extent.low_total:g} total points, {risk} is below {wording.percent(RISK_LIMITS[0])}.")
    if extent.high_total < nomogram.most_points - 1e-6:
        notes.append(f"Over {extent.high_total:g} total points, {risk} is above {wording.percent(RISK_LIMITS[1])}.")
    if any(axis.input.radiomic for axis in nomogram.axes):
        notes.append("The rad-score comes from the command radiomics-pipeline predict, with this model's file.")
    return [" ".join(notes)]


def _provenance(results: Results) -> list[str]:
    predictor, outcome = results.predictor, results.predictor.outcome
    facts = [f"Trained on {wording.set_size(results, 'train')}."]
    for name in results.test_sets or (CV,):
        concordance = wording.metric(results, NOMOGRAM, name, outcome.concordance_metric)
        slope = wording.metric(results, NOMOGRAM, name, "calibration_slope")
        facts.append(
            f"{wording.set_heading(name)} ({wording.set_size(results, name)}): "
            f"{outcome.concordance_name} {wording.interval(concordance, prefix='95% CI ')}, "
            f"calibration slope {wording.interval(slope)}."
        )
    if not results.test_sets:
        facts.append("No patients were held out for testing.")
    chosen = "" if predictor.final == NOMOGRAM else f" (the run's final model is {predictor.final}, whose risks differ)"
    return [*facts, f"Model: {NOMOGRAM}{chosen}. Date: {predictor.trained}. Fingerprint: {predictor.fingerprint}."]
