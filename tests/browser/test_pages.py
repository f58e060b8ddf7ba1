"""Both pages of a run, with names that would do harm as markup."""

import numpy as np
import pytest
from cohorts import signal_cohort
from drawing import drawing_only

from radiomics_pipeline import predict, train

COLUMN, OUTCOME = "<script>alert(1)</script>", "<mark>LN</mark> {{ 7 * 7 }}"
LEVELS = ["</script><script>alert(2)</script>", '<!--"><img src=x onerror=alert(3)>']


@pytest.fixture(scope="module")
def table():
    table = signal_cohort(features=3).filter(regex="^(?!original_glcm)")
    table["constructor"] = np.where(table["cT"] > "T2", *LEVELS)
    table["ID"] = "SYNTHETIC-" + table["ID"]
    table["Age"] += 10 * table["LN"]
    return table.drop(columns="cT").rename(columns={"Age": COLUMN, "LN": OUTCOME})


@pytest.fixture(scope="module")
def run(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with drawing_only("nomogram", "shap-bar"):
        train(table, outcome=OUTCOME, output=folder, jobs=1)
    return folder


def test_names_stay_text_in_the_report(visit, run):
    page = visit.open(run / "report.html").page
    assert all(name in page.text_content("body") for name in (COLUMN, OUTCOME, *LEVELS))
    assert page.locator("script, mark, img[onerror]").count() == 0
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


def test_names_stay_text_in_the_calculator(visit, run, table):
    page = visit.open(run / "calculator.html").page
    patients = table.drop_duplicates("constructor").assign(**{COLUMN: 110})
    scored = predict(run / "model.zip", patients, jobs=1)
    shown = visit.fill_in(patients.reset_index(drop=True).join(scored.filter(like="_score")))
    np.testing.assert_allclose(shown["risk"], scored["risk"], atol=1e-9, equal_nan=False)
    assert shown["answer"].str.contains(f"{COLUMN}: Outside", regex=False).all() and COLUMN in shown["effects"][0]
    assert all(name in page.inner_text("body") for name in (COLUMN, OUTCOME, *LEVELS, "Synthetic data"))
    assert page.locator("script").count() == 2 and page.locator("mark, img").count() == 0
