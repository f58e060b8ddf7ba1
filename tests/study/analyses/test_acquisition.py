"""The scanners and the second reader, from a manifest and from the files that `extract` writes."""

import nibabel
import numpy as np
import pandas as pd
import pytest
from scans.exports import ct, write_all
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import extract, train
from radiomics_pipeline.report.sections.paper.agreement import agreement_listings
from radiomics_pipeline.stats.screening.agreement import icc_summary

N = 24
QUICK = {"jobs": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("cohort"), []
    save(MASK * 0, folder / "empty.nii")
    for i in range(N):
        rng = np.random.default_rng(i)
        image = (rng.normal(20 * (i % 2) + rng.normal(0, 20), rng.uniform(20, 60), IMAGE.shape)).astype(np.int16)
        stated = {"Manufacturer": "Acme" if i < 15 else "Bolt", "KVP": 120 if i % 3 else 80}
        write_all(ct(image, **stated), folder / f"P{i}")
        first = MASK * (np.arange(MASK.shape[1]) > 5 + i % 5)[:, None] * (rng.random(MASK.shape) < 0.97)
        save(first, folder / f"P{i}a.nii")
        save(np.roll(first, i % 3, axis=2) * (rng.random(MASK.shape) < 0.95), folder / f"P{i}.nii")
        rows.append((f"P{i}", f"P{i}", f"P{i}a.nii", "empty.nii" if i == 3 else f"P{i}.nii", i % 2))
    pd.DataFrame(rows, columns=["ID", "Image", "Mask", "Mask2", "LN"]).to_csv(folder / "m.csv", index=False)
    extract(folder / "m.csv", folder / "f.csv", params="ct-107", **QUICK)
    return folder


@pytest.mark.parametrize("name", ["m.csv", "f.csv"])
@pytest.mark.slow
def test_the_default_recipe_uses_the_second_reading_and_reports_the_scanners(folder, name):
    cache = folder / ".radiomics-cache"
    results = train(folder / name, outcome="LN", params="ct-107", split="none", cache=cache, **QUICK)
    agreement, written = results.tables["icc"], pd.read_csv(folder / "f.icc.csv")
    pd.testing.assert_frame_equal(agreement, written, check_dtype=False, atol=1e-9)
    assert set(agreement["patients"]) == {N - 1}
    overlaps = []
    for i in set(range(N)) - {3}:
        one, other = (nibabel.load(folder / f"P{i}{end}.nii").get_fdata() > 0 for end in ("a", ""))
        overlaps.append(2 * (one & other).sum() / (one.sum() + other.sum()))
    summary = results.tables["agreement"].set_index("measure")[["patients", "least", "median", "most"]]
    np.testing.assert_allclose(summary.loc["dice"], [N - 1, *np.quantile(overlaps, [0, 0.5, 1])])
    assert summary.loc["icc", "median"] == pytest.approx(written["icc"].median())
    assert [row[0] for row in next(agreement_listings(results)).rows] == [
        "Dice",
        f"ICC of {written['icc'].count()} features",
    ]
    disputed = set(agreement["feature"][~(agreement["icc"] > 0.75)])
    assert disputed and not disputed & {name for score in results.predictor.rad_scores for name in score.features}
    assert any("second reader's masks were used" in note for note in results.notes)
    assert list(results.second_reader_problems) == ["P3"]
    assert any("second reading failed in 1 patient (P3)" in note and "is empty" in note for note in results.notes)
    assert results.tables["scanners"][["fact", "value", "patients"]].to_numpy().tolist() == [
        ["maker", "Acme", 15],
        ["maker", "Bolt", 9],
        ["kvp", "80", 8],
        ["kvp", "120", 16],
        ["slice_thickness", "2.5", N],
    ]


def test_without_a_second_reading_the_default_recipe_says_nothing_of_one(folder):
    results = train(pd.read_csv(folder / "f.csv"), outcome="LN", split="none", **QUICK)
    assert not {"icc", "scanners"} & set(results.tables) and not any("ICC" in note for note in results.notes)


def test_the_limits_of_the_icc_equal_psychs(data):
    reference = pd.read_csv(data / "r-reference/icc.csv").query("type == 'ICC2'").set_index("feature")
    ratings = pd.read_csv(data / "r-reference/in_icc_shrout_fleiss.csv").to_numpy(float)[:, :, None]
    found = icc_summary(ratings)
    expected = reference.loc["rating", ["icc", "lo95", "hi95"]].to_numpy(float)
    assert [found[key][0] for key in ("icc", "lower", "upper")] == pytest.approx(expected, abs=1e-9)


@pytest.mark.filterwarnings("error")
def test_the_limits_of_very_few_patients_hold_the_icc_or_are_empty():
    found = icc_summary(np.random.default_rng(0).normal(size=(3, 2, 20000)) * 1e6)
    given = ~np.isnan(found["lower"])
    assert 0.9 < given.mean() < 1 and np.isnan(found["upper"][~given]).all()
    assert ((found["lower"] <= found["icc"]) & (found["icc"] <= found["upper"]))[given].all()
