import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.special import expit, logit

from radiomics_pipeline import predict, train
from radiomics_pipeline.batch.synthetic import write_synthetic_cohort
from radiomics_pipeline.report.nomogram.patient_sheet import file_names


def page_of(path):
    (page,) = PdfReader(path).pages
    return page, " ".join(page.extract_text().split())


def test_a_sheet_gives_the_patients_risks(results, table, tmp_path):
    patients = table[:3].assign(ID=["P1", "../<b>$x^$", "P3"])
    patients.loc[2, patients.filter(like="original").columns] = np.nan
    risks = predict(results.predictor, patients, sheets=tmp_path, jobs=1)
    on_paper = predict(results.predictor, patients, model="nomogram")["risk"]
    texts = [page_of(tmp_path / name)[1] for name in file_names(patients["ID"])]
    assert len(list(tmp_path.iterdir())) == 3
    for row in (0, 1):
        assert f"Patient {patients['ID'][row]}" in texts[row] and "Model: blend" in texts[row]
        assert f"is {risks['risk'][row]:.1%}" in texts[row] and f"a risk of {on_paper[row]:.1%}" in texts[row]
    assert "No risk of" in texts[2] and "%" not in texts[2]


def test_file_names_are_safe_and_distinct():
    names = file_names(["P1", "p1", "a/b", "a_b", "..", "CON", "-rf", "胃-1"])
    assert len({name.casefold() for name in names}) == 8
    assert (names[3], names[7]) == ("a_b.pdf", "胃-1.pdf")
    assert not any("/" in name or name.startswith((".", "-")) or name == "CON.pdf" for name in names)


def test_the_points_table_gives_the_risk(results):
    table, predictor = results.tables["nomogram-points"], results.predictor
    model = predictor.model("nomogram")
    rows = pd.concat([table[table["input"] == name].iloc[[1]] for name in model.input_names])
    items = [predictor.by_name[name] for name in rows["input"]]
    values = {
        i.name: np.array([i.levels.index(v) if i.levels else v], float)
        for i, v in zip(items, rows["value"], strict=True)
    }
    totals = table[table["input"] == "Risk (total points)"]
    line = np.polyfit(totals["points"], logit(totals["value"].str.rstrip("%").astype(float) / 100), 1)
    assert expit(np.polyval(line, rows["points"].sum())) == pytest.approx(model.risk(values, 1)[0])


@pytest.mark.slow
def test_a_sheet_from_a_scan_shows_its_slice(tmp_path):
    manifest, clinical = write_synthetic_cohort(tmp_path / "cohort")
    results = train([manifest, clinical], outcome="LN", params="ct-107", jobs=1)
    pd.read_csv(manifest)[:1].to_csv(manifest, index=False)
    predict(results.predictor, [manifest, pd.read_csv(clinical)[:1]], sheets=tmp_path / "sheets")
    page, text = page_of(tmp_path / "sheets/SYNTHETIC-001.pdf")
    assert len(page.images) == 1 and "Synthetic data" in text
