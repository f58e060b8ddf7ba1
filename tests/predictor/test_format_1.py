"""Model files that the first release wrote. If a change fails here, mend the change and leave the files alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import predict, validate
from radiomics_pipeline.explain import explain
from radiomics_pipeline.predictor import load, save
from radiomics_pipeline.predictor.model import lineage

FOLDER = Path(__file__).parent / "format-1"
# These are printed on their reports and nomograms.
FINGERPRINTS = {"demo": "cbb60dfd0b6e", "stack": "e90d4e163f4a", "sites": "f047cdb038e6", "vote": "3231d0a031e7"}


@pytest.mark.parametrize("model", ["final", "nomogram"])
@pytest.mark.parametrize("name", FINGERPRINTS)
def test_risks_are_those_of_the_first_release(name, model):
    expected = pd.read_csv(FOLDER / f"{name}-risks.csv")
    found = predict(FOLDER / f"{name}.zip", FOLDER / f"{name}-patients.csv.gz", model=model, jobs=1)
    assert found["ID"].tolist() == expected["ID"].tolist()
    np.testing.assert_allclose(found["risk"], expected[model], rtol=0, atol=1e-12, equal_nan=False)


@pytest.mark.slow
def test_a_validation_gives_the_old_risks_and_writes_its_pages(tmp_path):
    expected = pd.read_csv(FOLDER / "demo-risks.csv")
    outcomes = expected[["ID"]].assign(LN=np.random.default_rng(0).binomial(1, expected["final"]))
    patients = pd.read_csv(FOLDER / "demo-patients.csv.gz").merge(outcomes)
    results = validate(FOLDER / "demo.zip", patients, outcome="LN", output=tmp_path, jobs=1)
    found = results.predictions.query("model == 'blend'").merge(expected)
    assert found["risk"].tolist() == pytest.approx(expected["final"].tolist(), abs=1e-12)
    assert FINGERPRINTS["demo"] in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_fingerprint_lasts(name, tmp_path):
    predictor = load(FOLDER / f"{name}.zip")
    save(predictor, tmp_path / "again.zip")
    assert predictor.fingerprint == load(tmp_path / "again.zip").fingerprint == FINGERPRINTS[name]


def test_the_stack_covers_derived_columns_and_each_kind_of_member():
    predictor = load(FOLDER / "stack.zip")
    final = predictor.model("final")
    kinds = {getattr(member, "part", member).kind for member in final.part.members.values()}
    assert (final.part.kind, kinds) == ("stack", {"linear", "trees", "layers", "splines"})
    used = {column.operation for column in predictor.derived if column.name in final.input_names}
    assert used == {"ratio", "log", "bands", "threshold"}


def test_a_long_chain_of_derived_columns_is_followed_once():
    names = [f"x{step}" for step in range(2001)]
    made_of = {name: names[step : step + 2] for step, name in enumerate(names[2:])}
    assert lineage(names[-1:], made_of) == names


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_shapley_values_are_those_of_the_first_release(name):
    predictor, expected = load(FOLDER / f"{name}.zip"), pd.read_csv(FOLDER / "shapley.csv").query("file == @name")
    patient = {column: values[:1] for column, values in predictor.background.values.items()}
    found = explain(predictor, "final", patient, 1)
    assert list(found.inputs) == expected["input"].tolist()
    np.testing.assert_allclose(found.shapley[0], expected["shapley"], rtol=0, atol=1e-12)


def test_a_changed_model_loses_the_printed_fingerprint(tmp_path):
    predictor = load(FOLDER / "sites.zip")
    models = {name: model.model_copy(update={"cutoff": 0.123}) for name, model in predictor.models.items()}
    save(predictor.model_copy(update={"models": models}), tmp_path / "changed.zip")
    assert load(tmp_path / "changed.zip").fingerprint != FINGERPRINTS["sites"]


def test_migration_gives_features_their_origins_and_invents_no_performance():
    predictor = load(FOLDER / "sites.zip")
    origins = {item.name: (item.source, item.region) for item in predictor.inputs}
    assert origins["original_glcm_Synthetic0"] == ("radiomics", "")
    assert origins["rim_original_glcm_Synthetic0"] == ("radiomics", "rim")
    assert origins["liver_original_glcm_Synthetic0"] == ("radiomics", "liver")
    assert {origins[name] for name in ("Age", *(score.name for score in predictor.rad_scores))} == {(None, "")}
    assert predictor.performance is None
