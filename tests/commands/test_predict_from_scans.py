"""`predict` from scans: the quality page, the scores alone, and --label."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import InputError, predict, train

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
    assert page.index("P101") < page.index("No risk:") < page.index("P100")
    assert predict(model, scans, tmp_path / "scores.csv", extrapolate=True, jobs=1)["dense_score"].notna().all()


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
