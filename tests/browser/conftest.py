import shutil

import pytest
from browser.calculators import DERIVED, cohort, trained
from browser.pages import Visit
from conftest import unavailable
from playwright.sync_api import sync_playwright

from radiomics_pipeline.report.calculator.page import write_calculator

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="package")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        unavailable("chromium is not on PATH", "RADIOMICS_REQUIRE_DESKTOP")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-sync", "--no-first-run"])


@pytest.fixture
def visit(chromium):
    """Every test also checks that its pages logged no error, opened no dialog and made no request."""
    with chromium.new_page() as page:
        visit = Visit(page)
        yield visit
    assert visit.faults == []


@pytest.fixture
def calculator(visit, tmp_path):
    def open_calculator(predictor):
        write_calculator(predictor, tmp_path / "calculator.html")
        return visit.open(tmp_path / "calculator.html")

    return open_calculator


@pytest.fixture(scope="package")
def blend(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("blend"), cohort(), extends="default", derived=DERIVED)
