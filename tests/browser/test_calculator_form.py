"""The calculator as someone uses it: by keyboard, on a phone, patient after patient, and on paper."""

import re

import pytest
from browser.calculators import CEA, cohort, typed
from playwright.sync_api import expect

from radiomics_pipeline import predict
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.report.description import describe
from radiomics_pipeline.tables.headers.names import split_header

_ENTRIES = "[...document.querySelectorAll('.field :is(input, select)')]"
_IS_BLANK = f"{_ENTRIES}.every((entry) => (entry.type === 'checkbox' ? !entry.checked : !entry.value))"


@pytest.fixture
def scored(calculator, blend):
    """A page that shows the risk of a patient whose albumin was not done."""
    visit = calculator(blend)
    assert visit.fill_in(typed(blend, cohort().head(1)).assign(albumin=None))["risk"][0] > 0
    return visit.page


def shows_no_result(page):
    return page.get_by_role("status").inner_text() == "" and page.locator("#effects").is_hidden()


def test_it_works_by_keyboard_on_a_phone(calculator, blend):
    page, patient = calculator(blend).page, typed(blend, cohort().head(1))
    cells = {
        split_header(describe(blend).label(name))[0]: str(patient[name][0]) for name in blend.by_name.keys() & patient
    }
    page.set_viewport_size({"width": 320, "height": 640})
    for _ in range(page.evaluate(f"{_ENTRIES}.length")):
        page.keyboard.press("Tab")
        assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
        page.keyboard.type(cells.get(page.evaluate("document.activeElement.labels[0].textContent"), ""))
    page.keyboard.press("Enter")
    assert page.inner_text("#risk") == f"{predict(blend, patient, jobs=1)['risk'][0]:.1%}"
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    lines = """(cell) => {
      const number = new Range();
      number.setStart(cell.firstChild, 0);
      number.setEnd(cell.firstChild, cell.textContent.split(" ")[0].length);
      return number.getClientRects().length;
    }"""
    assert {cell.evaluate(lines) for cell in page.locator(".measured:visible").all()} == {1}, "a number is never broken"
    assert all(text in page.inner_text("body") for text in (blend.fingerprint, str(blend.trained), "research use"))


def test_any_change_withdraws_the_result_and_enter_brings_it_back(scored):
    for entry, key in [(scored.get_by_label("cT"), "ArrowDown"), (scored.get_by_label("Not done: Age"), "Space")]:
        entry.press(key)
        assert shows_no_result(scored)
        entry.press("Enter")
        assert scored.locator("#risk").is_visible()
    assert scored.get_by_label("Age", exact=True).input_value() == ""
    scored.get_by_label("albumin", exact=True).press("4")
    assert shows_no_result(scored) and not scored.get_by_label("Not done: albumin").is_checked()


def test_an_entry_that_changes_without_an_event_withdraws_the_result(scored):
    scored.get_by_label("albumin", exact=True).evaluate("(entry) => (entry.value = 38)")
    expect(scored.locator("#risk")).to_have_count(0)
    scored.get_by_role("button", name="Calculate").click()
    assert scored.get_by_role("status").inner_text().startswith("Not calculated")


@pytest.mark.parametrize("way", ["button", "reload", "back"])
def test_nothing_is_left_of_the_last_patient(scored, way):
    if way == "button":
        scored.get_by_role("button", name="New patient").click()
    elif way == "reload":
        scored.reload()
    else:
        scored.goto("about:blank")
        scored.go_back()
    assert shows_no_result(scored) and scored.evaluate(_IS_BLANK)


def test_empty_fields_are_not_done_only_on_request(calculator, blend):
    visit = calculator(blend)
    patient = typed(blend, cohort().head(1))
    assert "Still empty" in visit.fill_in(patient.assign(Sex="Choose…", albumin=""))["answer"][0]
    visit.page.get_by_role("button", name="Mark 2 empty findings as not done").click()
    expected = predict(blend, patient.assign(Sex=None, albumin=None), jobs=1)["risk"][0]
    assert float(visit.page.get_attribute("#risk", "value")) == pytest.approx(expected, abs=1e-9)


def test_the_print_is_one_page_with_the_entries_and_a_line_for_the_patient(scored):
    assert len(re.findall(rb"/Type /Page\b", scored.pdf(format="Letter"))) == 1
    scored.emulate_media(media="print")
    assert re.search(r"(?s)Patient\s+Date.*albumin\s+not done.*cut-off", scored.inner_text("body"))


def test_the_makers_words_and_units_are_shown_as_text(calculator, blend):
    about = About(outcome="<b>spread</b>", population="<i>adults", labels={CEA: "<u>CEA"}, units={"albumin": "<g/L>"})
    page = calculator(blend.model_copy(update={"about": about})).page
    assert page.title() == page.inner_text("h1") == "Risk of <b>spread</b>"
    assert {"<g/L>", "ng/mL"} <= set(page.locator(".entry .unit").all_inner_texts())
    assert "<i>adults" in page.inner_text("header") and page.locator("b, i, u").count() == 0
