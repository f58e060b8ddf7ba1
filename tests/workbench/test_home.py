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


@pytest.mark.slow
def test_a_stray_page_runs_its_script_but_cannot_act_as_the_app(page, server):
    (server.study.folder / "stray.html").write_text(
        "<style>p { color: rgb(1, 2, 3) }</style><p></p><script>"
        "fetch('/job').then(() => 'read', () => 'refused').then(text => document.querySelector('p').append(text))"
        "</script>"
    )
    page.evaluate("location.assign('/files/stray.html')")
    expect(page.locator("p")).to_have_text("refused")
    expect(page.locator("p")).to_have_css("color", "rgb(1, 2, 3)")
    assert page.evaluate("origin") == "null"
    assert page.reload().status == 200
    expect(page.locator("p")).to_have_text("refused")
    page.faults.clear()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Home")


@pytest.mark.slow
def test_the_address_works_as_a_link_on_another_page(page, server):
    page.context.clear_cookies()
    page.goto(f"data:text/html,<a href='{server.address}'>Open</a>")
    page.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Home")
    assert page.url == f"{server.origin}/"


def test_the_demo_gets_its_own_folder_in_a_study_that_holds_anything(server, monkeypatch):
    started = []
    monkeypatch.setattr(server.site.launcher, "start", lambda study, *_, **__: started.append(study.folder))
    folder = server.study.folder
    server.post("/demo")
    (folder / "manifest.csv").write_text("ID\n")
    server.post("/demo")
    assert started == [folder, folder / "synthetic-demo-1"]


@pytest.mark.slow
def test_after_the_demo_every_step_has_something_to_show(server):
    assert "Go to Scans" in server.get("/").text
    server.post("/demo")
    assert server.finish().state == "done"
    home = server.get("/").text
    assert "Read the result" in home and "Out of date" not in home
    shown = {"scans": "SYNTHETIC-001", "outlines": "SYNTHETIC-", "table": "Albumin", "train": "Synthetic demo"}
    for step, text in shown.items():
        assert text in server.get(f"/{step}/").text, step
