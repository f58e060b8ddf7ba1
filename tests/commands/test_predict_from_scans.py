"""`predict` from scans: the quality page, the scores alone, and --label."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.predictor import save

pytestmark = pytest.mark.slow


def case(folder, number, *, shift=0, label=1):
    rng = np.random.default_rng(number)
    inside = np.linalg.norm(np.indices((24, 24, 24)) - 11.5, axis=0) < rng.uniform(5, 8)
    values = rng.normal(0, 15, inside.shape) + inside * (60 + 25 * (number % 2) + shift)
    values[:2] = -1000
    paths = [str(folder / f"{number}{kind}.nii") for kind in ("", "m")]
    for path, voxels in zip(paths, (values, inside * label), strict=True):
        nib.save(nib.Nifti1Image(voxels.astype(np.int16), np.eye(4)), path)
    return {"ID": f"P{number}", "Image": paths[0], "Mask": paths[1]}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    table = pd.DataFrame([case(folder, n) | {"Age": 50 + n % 23, "LN": n % 2} for n in range(40)])
    return train(table, outcome="LN", split="none", params="ct-107", jobs=1).predictor


def test_a_withheld_scan_has_no_score_and_is_on_the_quality_page(model, tmp_path):
    scans = pd.DataFrame([case(tmp_path, 100), case(tmp_path, 101, shift=-200)])
    found = predict(model, scans, tmp_path / "scores.csv", jobs=1)
    assert found["withheld"].tolist() == ["", "unlike-training"]
    assert found["dense_score"].notna().tolist() == [True, False]
    page = (tmp_path / "scores.qc.html").read_text(encoding="utf-8")
    assert page.index("P101") < page.index("Risk not estimated:") < page.index("P100")
    assert predict(model, scans, tmp_path / "scores.csv", extrapolate=True, jobs=1)["dense_score"].notna().all()


def test_several_rims_have_a_score_each_and_are_measured_again_from_scans(tmp_path):
    table = pd.DataFrame([case(tmp_path, n) | {"Age": 50 + n % 23, "LN": n % 2} for n in range(50)])
    table["set"] = ["train"] * 40 + ["test"] * 10
    recipe = {"rim": [2.5, -2], "design": {"folds": 2}}
    results = train(table, outcome="LN", split="set", params="ct-107", recipe=recipe, jobs=1)
    save(results.predictor, tmp_path / "model.zip")
    found = predict(tmp_path / "model.zip", table[40:], extrapolate=True, jobs=1)
    assert {"rad_score_rim2.5mm", "rad_score_inner2mm"} <= set(found)
    reported = results.predictions.query("set == 'test' and model == 'blend'").set_index("ID")["risk"]
    assert found["risk"].tolist() == pytest.approx(reported[found["ID"]].tolist(), abs=1e-9)


def test_somebody_elses_page_is_not_overwritten(model, tmp_path):
    (tmp_path / "risks.qc.html").write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        predict(model, pd.DataFrame([case(tmp_path, 100)]), tmp_path / "risks.csv", jobs=1)
    assert (tmp_path / "risks.qc.html").read_text() == "mine"


def test_label_overrules_the_recorded_one(model, tmp_path):
    recorded = model.model_copy(update={"extraction": model.extraction.model_copy(update={"label": "1"})})
    usual = predict(recorded, pd.DataFrame([case(tmp_path, 100)]), jobs=1)
    other = pd.DataFrame([case(tmp_path, 100, label=2)])
    assert predict(recorded, other, jobs=1)["withheld"][0] == "bad-input"
    assert predict(recorded, other, label=2, jobs=1)["dense_score"][0] == usual["dense_score"][0]


def test_single_features_go_through_the_icc_filter_and_combat_to_scans_and_sheets(tmp_path):
    table = pd.DataFrame([case(tmp_path, n) | {"Age": 50 + n % 23, "LN": n % 2} for n in range(48)])
    table["site"] = np.resize(["A", "A", "B", "B"], 48)
    table["Mask2"] = [path.replace("m.nii", "m2.nii") for path in table["Mask"]]
    for number, (first, second) in enumerate(zip(table["Mask"], table["Mask2"], strict=True)):
        nib.save(nib.Nifti1Image(np.roll(nib.load(first).dataobj, number % 3, axis=0), np.eye(4)), second)
    recipe = {
        "design": {"folds": 3},
        "combat": {"fewest_patients": 5},
        "rad_score": {"icc_above": 0.75},
        "selection": {"start": "features", "method": "rfe", "count": 3},
        "learners": {"use": ["logistic"]},
        "final": "logistic",
    }
    results = train(table, outcome="LN", site="site", params="ct-107", recipe=recipe, jobs=1)
    predictor = results.predictor
    features = set(predictor.model("final").input_names) - {"Age"}
    agreement = results.tables["icc"].set_index("feature")["icc"]
    assert features and (agreement[list(features)] > 0.75).all() and (agreement <= 0.75).any()
    assert features - {item.name for item in predictor.inputs if item.volume} <= set(predictor.harmoniser.features)

    save(predictor, tmp_path / "model.zip")
    tested = results.predictions.query("model == 'final' and set == 'test'").set_index("ID")["risk"]
    new = table[table["ID"].isin(tested.index)].drop(columns=["LN", "Mask2"])
    found = predict(tmp_path / "model.zip", new, extrapolate=True, jobs=1).set_index("ID")["risk"]
    np.testing.assert_allclose(found[tested.index], tested, atol=1e-9)
    predict(tmp_path / "model.zip", new.head(1), sheets=tmp_path / "sheets", extrapolate=True, jobs=1)
    (sheet,) = (tmp_path / "sheets").glob("*.pdf")
    assert "what drove the risk" in PdfReader(sheet).pages[0].extract_text()
