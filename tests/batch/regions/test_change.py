"""Each feature's change between two regions, from `extract` to `predict`."""

import numpy as np
import pandas as pd
import pytest
from batch.regions.trunk import SPACING, params, rows, save, trunk

from radiomics_pipeline import InputError, extract, predict, train
from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.protocols import read_protocol
from radiomics_pipeline.features.sources.registry import feature_origins
from radiomics_pipeline.predictor import load
from radiomics_pipeline.predictor import save as save_model
from radiomics_pipeline.predictor.origins import guess_origins
from radiomics_pipeline.recipe.regions import SeededPerturbations
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table

MEAN, VOLUME = "original_firstorder_Mean", "original_shape_VoxelVolume"


def two_scans(case, folder, before, after):
    parts = [rows(f"{case}-{name}", folder, *one, {name: 1}) for name, one in {"pre": before, "post": after}.items()]
    return pd.concat(parts, ignore_index=True).assign(ID=case)


@pytest.fixture
def patient(tmp_path):
    rng = np.random.default_rng(0)
    before, after = trunk(rng, tumour_width=8), trunk(rng, tumour_hu=35, tumour_width=5)
    return before, after, two_scans("P1", tmp_path, before, after)


def test_a_change_is_the_second_region_less_the_first(patient, tmp_path):
    before, after, manifest = patient
    options = {"params": params(tmp_path), "rim": [3, -2], "largest_slice": True}
    found = extract(manifest, tmp_path / "f.csv", change=("PRE", "post"), **options).features
    plain = extract(manifest, **options).features
    features = [name.removeprefix("pre_") for name in plain if name.startswith("pre_")]
    assert list(found) == [*plain, *(f"change_pre_post_{name}" for name in features)]
    for name in features:
        np.testing.assert_equal(found[f"change_pre_post_{name}"][0], plain[f"post_{name}"][0] - plain[f"pre_{name}"][0])
    means = [scan[labels == 1].mean() for scan, labels in (before, after)]
    assert found[f"change_pre_post_{MEAN}"][0] == pytest.approx(means[1] - means[0])
    assert found[f"change_pre_post_{VOLUME}"][0] == pytest.approx(-3 * 6 * 4 * np.prod(SPACING))

    origins = feature_origins(read_protocol(tmp_path / "f.params.yaml"))
    assert {origin for name, origin in origins.items() if name.startswith("change_")} == {
        *(("change", region, None) for region in ("pre_post", "pre_post_rim3mm", "pre_post_inner2mm")),
        ("change_slice", "pre_post", None),
    }
    assert guess_origins([f"change_pre_post_{VOLUME}"]) == {f"change_pre_post_{VOLUME}": ("change", "pre_post", None)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"change": ("pre", "after")}, '"after", which is not a Region. The regions are: pre, post'),
        ({"change": ("pre", "Pre")}, "two different regions of: pre, post"),
        ({"change": ("pre", "post"), "body_composition": "post"}, "gives post none"),
    ],
)
def test_wrong_regions_are_refused_before_any_scan_is_opened(options, message):
    manifest = pd.DataFrame({"ID": "P1", "Region": ["pre", "post"], "Image": "absent.nii", "Mask": "absent.nii"})
    with pytest.raises(InputError, match=message):
        extract(manifest, **options)


def test_the_second_readers_change_is_between_their_own_outlines(patient, tmp_path):
    before, after, manifest = patient
    before[1][4], after[1][4:6] = 0, 0
    manifest["Mask2"] = [save(labels, tmp_path / f"second{at}.nii") for at, (_, labels) in enumerate([before, after])]
    second = extract(manifest, params=params(tmp_path), change=("pre", "post")).second_reader
    assert second[f"change_pre_post_{VOLUME}"][0] == pytest.approx(-4 * 6 * 4 * np.prod(SPACING))


def test_perturbations_do_not_cancel_in_a_change(patient, tmp_path):
    manifest = pd.concat(
        [two_scans("P1", tmp_path, patient[0], patient[0]), rows("P1", tmp_path, *patient[0], {"fat": 4})]
    )
    extract(manifest, tmp_path / "f.csv", params=params(tmp_path), change=("pre", "post"), body_composition="fat")
    limits = SeededPerturbations(seed=0, count=4, growth=2)
    protocol = read_protocol(tmp_path / "f.params.yaml").model_copy(update={"perturbations": limits})
    found = extract_table(read_table(manifest), protocol, run=Run(jobs=1))
    again = pd.concat(found.perturbed)
    assert found.features[f"change_pre_post_{MEAN}"].item() == 0
    assert again[f"change_pre_post_{MEAN}"].all()
    assert again.notna().all(axis=None)


@pytest.mark.slow
def test_a_model_of_changes_alone_measures_and_judges_both_outlines(tmp_path):
    rng, parts = np.random.default_rng(0), []
    for number in range(60):
        hu, event = rng.uniform(40, 120), number % 2
        before = trunk(rng, tumour_hu=hu, tumour_width=rng.integers(5, 9))
        after = trunk(rng, tumour_hu=hu - rng.normal(15 * event, 6), tumour_width=rng.integers(5, 9))
        parts.append(two_scans(f"P{number}", tmp_path, before, after).assign(response=event))
    scans, model = pd.concat(parts, ignore_index=True), tmp_path / "model.zip"
    extract(scans[:2], tmp_path / "f.csv", params=params(tmp_path), change=("pre", "post"))
    recipe = {"final": "nomogram", "learners": {}}
    results = train(scans, outcome="response", params=tmp_path / "f.params.yaml", recipe=recipe, jobs=1)
    save_model(results.predictor, model)
    predictor = load(model)
    assert [score.name for score in predictor.rad_scores] == ["rad_score_change"]
    assert {region: outline.extents["volume"].feature for region, outline in predictor.known.outlines.items()} == {
        region: f"{region}_{VOLUME}" for region in ("pre", "post")
    }

    expected = results.tables["predictions"].query("set == 'test' and model == 'nomogram'").set_index("ID")
    found = predict(model, scans[scans["ID"].isin(expected.index)], jobs=1).set_index("ID")
    np.testing.assert_allclose(found["risk"], expected["risk"][found.index], rtol=1e-9)

    in_fat = two_scans("X", tmp_path, trunk(rng, tumour_hu=-100), trunk(rng, tumour_hu=-110))
    assert "the pre outline averages -" in predict(model, in_fat)["note"][0]
    with pytest.raises(InputError, match="has no Region post"):
        predict(model, scans[:1])
    with pytest.raises(InputError, match="Put their rows in one manifest"):
        predict(model, [scans[:1], scans[1:2].drop(columns="response")])
    extract(scans[:2], tmp_path / "back.csv", params=params(tmp_path), change=("post", "pre"))
    with pytest.raises(InputError, match="--change pre post"):
        predict(model, tmp_path / "back.csv")
