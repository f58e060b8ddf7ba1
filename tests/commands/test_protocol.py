"""How features were measured travels from extract to train to predict."""

import numpy as np
import pandas as pd
import pytest
import yaml
from cohorts import FEW_FOLDS
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import InputError, extract, predict, train
from radiomics_pipeline.predictor import load
from radiomics_pipeline.predictor import save as save_model


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("study"), np.random.default_rng(0), []
    save(MASK, folder / "mask.nii")
    (folder / "own.yaml").write_text("featureClass: {firstorder: [Mean, Variance]}")
    for number in range(60):
        for region in ("core", "node"):
            image = folder / f"{number}{region}.nii"
            save(
                (IMAGE % 100 + rng.integers(0, 40, IMAGE.shape) + rng.integers(40) + number % 2 * 30).astype("u1"),
                image,
            )
            rows.append((f"P{number}", image, folder / "mask.nii", region, number % 2))
    scans = pd.DataFrame(rows, columns=["ID", "Image", "Mask", "Region", "LN"])
    extract(scans, folder / "f.csv", params=folder / "own.yaml", as_stored=True, any_units=True, jobs=1)
    save_model(train(folder / "f.csv", outcome="LN", recipe=FEW_FOLDS, jobs=1).predictor, folder / "model.zip")
    return folder, scans


def test_predict_measures_as_extract_did_with_no_options(study):
    folder, scans = study
    protocol = load(folder / "model.zip").extraction
    assert (protocol.as_stored, protocol.any_units, protocol.regions) == (True, True, ("core", "node"))
    assert set(yaml.safe_load((folder / "f.params.yaml").read_text())) == {"imageType", "featureClass", "setting"}
    extra = scans[:1].assign(Region="liver", Image="absent.nii")
    patient = pd.concat([scans[:2][::-1], extra]).assign(Mask2="absent.nii")
    risk = predict(folder / "model.zip", patient)["risk"]
    assert list(risk) == pytest.approx([predict(folder / "model.zip", folder / "f.csv")["risk"][0]], abs=1e-12)


def test_train_from_the_manifest_gives_the_same_model(study):
    folder, scans = study
    options = {"params": folder / "f.params.yaml", "cache": folder / ".radiomics-cache"}
    again = train(scans, outcome="LN", recipe=FEW_FOLDS, jobs=1, **options)
    assert again.predictor.fingerprint == load(folder / "model.zip").fingerprint


def test_a_mismatch_is_refused(study):
    folder, scans = study
    extract(scans[:2], folder / "g.csv", params=folder / "own.yaml", any_units=True)
    for table, message in [
        (folder / "g.csv", "differ in --as-stored"),
        (scans[:1], "no Region node"),
        (scans[:1].drop(columns="Region"), "no Region core, node"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(folder / "model.zip", table)
    for table, options, message in [
        (folder / "f.csv", {"engine": "pyradiomics"}, "differ in --engine"),
        (folder / "f.csv", {"params": "ct-107"}, "differ in .*resampledPixelSpacing"),
        (folder / "f.csv", {"engine": "other"}, 'no engine "other"'),
        (pd.read_csv(folder / "f.csv"), {"as_stored": True}, "Give --params too"),
    ]:
        with pytest.raises(InputError, match=message):
            train(table, outcome="LN", **options)


def test_the_other_engine_gives_the_same_values(study, pyradiomics):
    folder, scans = study
    how = {"params": folder / "f.params.yaml"}
    ours, theirs = (extract(scans[:2], engine=name, **how).features for name in ("builtin", "pyradiomics"))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9)
    assert pyradiomics.featureextractor.RadiomicsFeatureExtractor(str(how["params"])).enabledFeatures["firstorder"]
