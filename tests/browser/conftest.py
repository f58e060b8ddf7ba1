import pytest
from browser.calculators import DERIVED, cohort, trained
from browser.chromium import launched
from browser.pages import Visit

from radiomics_pipeline.report.calculator.page import write_calculator


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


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
