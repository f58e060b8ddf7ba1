import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_another_study_is_opened_through_the_picker(page, server, tmp_path):
    (tmp_path / "R&amp;D").mkdir()
    assert page.url == f"{server.origin}/"
    page.get_by_role("button", name="Open the study").click()
    expect(page.locator("#about-folder .field-error")).to_contain_text("Choose a study's folder")
    page.get_by_role("button", name="Browse").click()
    page.get_by_role("button", name="R&amp;D").click()
    expect(page.get_by_label("Folder shown")).to_have_value(str(tmp_path / "R&amp;D"))
    page.get_by_role("button", name="Choose this folder").click()
    page.get_by_role("button", name="Open the study").click()
    expect(page.locator(".study-name")).to_contain_text("R&amp;D")
