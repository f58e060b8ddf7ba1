"""Every patient of the demo and of the real tables, typed as the cells stand, gets what `predict` gives."""

import re

import pandas as pd
import pytest
from browser.calculators import assert_agrees

from radiomics_pipeline import predict, train
from radiomics_pipeline.batch.synthetic import write_synthetic_cohort

pytestmark = pytest.mark.slow
OVARIAN = {"outcome": "TYPE", "positive": 0, "id": "SUBJECT_ID"}


def cells_of(path):
    read = pd.read_csv if path.suffix == ".csv" else lambda path, **how: pd.read_excel(path, engine="openpyxl", **how)
    return read(path, dtype=str, keep_default_na=False, na_values=[""])


@pytest.mark.parametrize(
    ("file", "options", "patients"),
    [
        ("ovarian-labs/raw_data.xlsx", OVARIAN, 349),
        ("gastric-lymph-nodes.csv", {"outcome": "LNM"}, 500),
    ],
)
def test_real_tables(calculator, data, file, options, patients):
    path = data / "tables" / file
    predictor = train(path, jobs=1, **options).predictor
    visit = calculator(predictor)
    shown = visit.fill_in(cells_of(path))
    assert_agrees(shown, predict(predictor, path, id=options.get("id"), jobs=1))
    assert len(shown) == patients and shown["risk"].notna().mean() >= 0.98
    assert len(re.findall(rb"/Type /Page\b", visit.page.pdf(format="Letter"))) == 1


def test_gastric_markers(calculator, data):
    """All of this sheet's patients have cancer, so their cohort serves as the outcome."""
    cells = cells_of(data / "tables/gastric-markers.xlsx").rename(columns={"orinumber": "ID"})
    cells["late"] = (cells.pop("cohort") == "cohort4").astype(int)
    predictor = train(cells, outcome="late", jobs=1).predictor
    shown = calculator(predictor).fill_in(cells)
    assert_agrees(shown, predict(predictor, cells, jobs=1))
    assert shown["risk"].nunique() > 100 and shown["answer"].str.contains("not done", case=False).any()


def test_the_demo(calculator, tmp_path):
    tables, options = write_synthetic_cohort(tmp_path / "cohort"), {"cache": tmp_path / "cache", "jobs": 1}
    predictor = train(tables, outcome="LN", **options).predictor
    expected = predict(predictor, tables, **options)
    cells = expected.filter(regex="^ID$|_score").merge(cells_of(tmp_path / "cohort/clinical.csv"), on="ID")
    shown = calculator(predictor).fill_in(cells)
    assert_agrees(shown, expected)
    assert len(shown) == 150 and shown["risk"].notna().mean() >= 0.98
