"""The report on paper, with margins of 20 mm."""

import io
import re

import pytest
from cohorts import signal_cohort
from pypdf import PdfReader

from radiomics_pipeline import train

pytestmark = pytest.mark.slow
_PIXELS_PER_MM = 96 / 25.4


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("print")
    table = signal_cohort(features=3).rename(columns={"Age": "Age_at_the_first_contrast_enhanced_examination_in_years"})
    train(table, outcome="LN", output=folder, jobs=1)
    return folder / "report.html"


def squeezed(text):
    return re.sub(r"\s", "", text).replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff")


@pytest.mark.parametrize(("paper", "width"), [("A4", 210), ("Letter", 215.9)])
def test_no_column_is_cut_off_and_no_title_is_stranded(visit, report, paper, width):
    page = visit.open(report).page
    page.emulate_media(media="print")
    page.set_viewport_size({"width": int((width - 40) * _PIXELS_PER_MM), "height": 900})
    too_wide = """(all) => all.filter((one) => one.getBoundingClientRect().right > innerWidth + 1)
        .map((one) => one.textContent.slice(0, 80))"""
    assert page.eval_on_selector_all("table, figure, pre", too_wide) == []

    margins = dict.fromkeys(["top", "right", "bottom", "left"], "20mm")
    sheets = PdfReader(io.BytesIO(page.pdf(format=paper, margin=margins))).pages
    texts = [squeezed(sheet.extract_text()) for sheet in sheets]
    starts = "(all) => all.map((one) => ['summary', 'th'].map((part) => one.querySelector(part).textContent))"
    tables = page.eval_on_selector_all("details", starts)
    assert len(tables) > 10
    # In the PDF's text, a table's note may come between its title and its first header.
    together = [".*".join(re.escape(squeezed(part)) for part in start) for start in tables]
    assert [start for start in together if not any(re.search(start, text) for text in texts)] == []
    captions = [len(re.findall(r"FigureS?\d+\.", text)) for text in texts]
    assert captions == [len(re.findall(rb"/X\d+ Do", sheet.get_contents().get_data())) for sheet in sheets]
    headings = {squeezed(heading) for heading in page.locator("h2").all_text_contents()}
    assert [sheet.page_number for sheet in sheets if squeezed(sheet.extract_text().splitlines()[-1]) in headings] == []
