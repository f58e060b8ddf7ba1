"""Model files that the first release wrote. If a change fails here, mend the change and leave the files alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import predict
from radiomics_pipeline.predictor import load, save
from radiomics_pipeline.predictor.model import lineage

FOLDER = Path(__file__).parent / "format-1"
FINGERPRINTS = {"demo": "cbb60dfd0b6e", "stack": "e90d4e163f4a"}  # as printed on their reports and nomograms


@pytest.mark.parametrize("model", ["final", "nomogram"])
@pytest.mark.parametrize("name", FINGERPRINTS)
def test_risks_are_those_of_the_first_release(name, model):
    expected = pd.read_csv(FOLDER / f"{name}-risks.csv")
    found = predict(FOLDER / f"{name}.zip", FOLDER / f"{name}-patients.csv.gz", model=model, jobs=1)
    assert found["ID"].tolist() == expected["ID"].tolist()
    np.testing.assert_allclose(found["risk"], expected[model], rtol=0, atol=1e-10, equal_nan=False)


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
