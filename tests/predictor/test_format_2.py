"""Model files of format 2, as first written. If a change fails here, mend the change and leave the files alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import predict
from radiomics_pipeline.predictor import load

FOLDER = Path(__file__).parent / "format-2"
FINGERPRINTS = {"blend": "f313656fe072", "stack": "7cd188ce20ad"}


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_risks_and_fingerprint_last(name):
    predictor, expected = load(FOLDER / f"{name}.zip"), pd.read_csv(FOLDER / f"{name}-risks.csv")
    assert predictor.fingerprint == FINGERPRINTS[name]
    for model in ("final", "nomogram"):
        found = predict(predictor, FOLDER / "patients.csv", model=model, jobs=1)
        np.testing.assert_allclose(found["risk"], expected[model], rtol=0, atol=1e-12, equal_nan=False)


@pytest.mark.parametrize(("name", "measured_in"), [("blend", ("test", 48, 24)), ("stack", ("external", 160, 77))])
def test_origins_and_performance_last(name, measured_in):
    predictor = load(FOLDER / f"{name}.zip")
    feature, stored = predictor.by_name["rim_original_glcm_Synthetic0"], predictor.performance[predictor.final]
    assert (feature.source, feature.region) == ("radiomics", "rim")
    assert (stored.set, stored.patients, stored.events) == measured_in
    assert list(stored.metrics) == ["auc", "sensitivity", "specificity", "ppv", "npv"]


@pytest.mark.parametrize(("name", "fingerprint"), [("survival", "b7f09f9ef0dc"), ("ordered", "b640f5badec3")])
def test_the_risks_of_each_horizon_and_level_last(name, fingerprint):
    predictor, expected = load(FOLDER / f"{name}.zip"), pd.read_csv(FOLDER / f"{name}-risks.csv")
    found = predict(predictor, FOLDER / "graded-patients.csv", jobs=1)
    assert predictor.fingerprint == fingerprint and predictor.outcome.kind == name
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=0, atol=1e-12)
