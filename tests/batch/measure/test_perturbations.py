from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from batch.manifests import MEAN, manifest
from scipy import ndimage

from radiomics_pipeline import extract, predict, train
from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.gathering import gather_for_training
from radiomics_pipeline.batch.measure import cases
from radiomics_pipeline.batch.protocols import ExtractionOptions, perturbations_of
from radiomics_pipeline.batch.synthetic import save_synthetic, write_synthetic_cohort
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.features.prepare.perturbation import Perturbation, Perturber
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.regions import Rim
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table
from segmentation_io import Region, Volume

STILL = {"count": 1, "shift": 0, "rotation": 0, "growth": 0, "noise": 0}
SPACING = (2.5, 0.8, 0.7)


def perturbations(seed=0, **limits):
    settings = {"seed": seed, "perturbations": limits, "rad_score": {"icc_above": 0.75}}
    return perturbations_of(Recipe.from_mapping(settings, source="test"))


def measure(table, settings, *, parameters=None, cache=None):
    protocol = ExtractionOptions("ct-107", rim=Rim()).protocol()
    changes = {"perturbations": settings, "parameters": parameters or protocol.parameters}
    with Run(1, None) as workers:
        return extract_table(read_table(table), protocol.model_copy(update=changes), run=workers, cache=cache)


@pytest.fixture
def table(tmp_path):
    z, y, x = np.ogrid[-12:12, -60:60, -60:60]
    mask = (z / 4.2) ** 2 + (y / 8.2) ** 2 + (x / 19.2) ** 2 < 1
    for seed, name in enumerate("ab"):
        image = 60 * mask + np.random.default_rng(seed).normal(20, 20, mask.shape)
        image[:3] = -1000
        save_synthetic(image.astype(np.int16), SPACING, tmp_path / f"{name}.nii.gz")
    save_synthetic(mask.astype(np.uint8), SPACING, tmp_path / "m.nii.gz")
    return manifest(tmp_path, "A,a.nii.gz,m.nii.gz", "B,b.nii.gz,m.nii.gz")


@pytest.mark.parametrize(
    "setting",
    [
        {"resampledPixelSpacing": [1, 1, 1]},
        {"resampledPixelSpacing": [1, 1, 1], "interpolator": "sitkLinear"},
        {"resampledPixelSpacing": [2, 2, 0], "normalize": True, "normalizeScale": 100},
        {"preCrop": True},
        {},
    ],
)
def test_no_change_gives_the_plain_values_and_a_small_one_stays_near(table, setting):
    table = manifest(table.parent, "A,a.nii.gz,m.nii.gz")
    parameters = {
        "imageType": {"Original": {}, "LoG": {"sigma": [5.0]}, "Wavelet": {}, "Square": {}},
        "featureClass": {"shape": ["VoxelVolume"], "firstorder": ["Mean", "Variance"]},
        "setting": setting,
    }
    still = measure(table, perturbations(**STILL), parameters=parameters)
    pd.testing.assert_frame_equal(still.perturbed[0], still.features, rtol=1e-3, atol=1e-2)
    moved = measure(table, perturbations(count=3, rotation=30, growth=0, noise=0), parameters=parameters)
    pd.testing.assert_frame_equal(
        moved.features, measure(table, None, parameters=parameters).features, check_exact=True
    )
    for frame in moved.perturbed:
        assert frame.notna().all(axis=None)
        assert (frame[MEAN] != moved.features[MEAN]).all()
        for name in (MEAN, "original_shape_VoxelVolume", "rim_original_shape_VoxelVolume"):
            assert frame[name].to_numpy() == pytest.approx(moved.features[name].to_numpy(), rel=0.1)


def test_motion_matches_scipy_and_noise_the_scans_own():
    voxels = np.random.default_rng(0).normal(0, 20, (30, 50, 50))
    volume, region = (
        Volume(voxels, (0, 0, 0), voxels.shape, (1, 1, 1)),
        Region(np.ones((10, 20, 20), bool), (10, 15, 15)),
    )
    perturber = Perturber(volume, region, Parameters.from_mapping({}), beyond=np.full(3, 10), direct=True)
    change = Perturbation(np.array([0.3, 0, 0]), np.radians(9), 0, 0, 1)
    moved = perturber.apply(change, region)[0].voxels
    expected = ndimage.rotate(ndimage.shift(voxels, (-0.3, 0, 0)), -9, axes=(1, 2), reshape=False)
    box = np.s_[10:20, 15:35, 15:35]
    assert moved[box] == pytest.approx(expected[box], abs=0.01)
    noisy = perturber.apply(replace(change, shift=np.zeros(3), angle=0, noise=1), region)[0].voxels
    assert (noisy - voxels)[box].std() == pytest.approx(20, rel=0.1)


def test_values_follow_the_seed_and_not_the_rows_or_the_count(table):
    first = measure(table, perturbations(count=3))
    other = manifest(table.parent, "Y,b.nii.gz,m.nii.gz", "X,a.nii.gz,m.nii.gz")
    assert np.array_equal(measure(other, perturbations(count=2)).perturbed[1][::-1], first.perturbed[1])
    assert not np.array_equal(measure(other, perturbations(seed=1, count=2)).perturbed[1][::-1], first.perturbed[1])
    grown, shrunk = (frame["original_shape_VoxelVolume"] for frame in first.perturbed[:2])
    assert (grown > shrunk).all()


def test_a_scan_is_read_once_and_then_comes_from_the_cache(table, monkeypatch):
    reads, read_case = [], cases.read_case
    monkeypatch.setattr(cases, "read_case", lambda *given, **named: reads.append(1) or read_case(*given, **named))
    one = manifest(table.parent, "A,a.nii.gz,m.nii.gz")
    first, again = (measure(one, perturbations(count=2), cache=table.parent / "cache") for _ in range(2))
    assert len(reads) == 1
    assert np.array_equal(first.perturbed, again.perturbed)
    measure(one, perturbations(seed=1, count=2), cache=table.parent / "cache")
    assert len(reads) == 2


def test_a_failed_perturbation_costs_no_patient(table):
    volume = measure(manifest(table.parent, "A,a.nii.gz,m.nii.gz"), None).features["original_shape_VoxelVolume"].iloc[0]
    (params := table.parent / "p.yaml").write_text(
        f"setting: {{resampledPixelSpacing: [1, 1, 1], minimumROISize: {int(volume) - 1}}}"
    )
    with Run(1, None) as workers:
        settings = perturbations(count=4, growth=3)
        found = gather_for_training(
            [read_table(table)], ExtractionOptions(params), run=workers, id_column=None, perturbations=settings
        )
    assert not found.problems
    assert np.isnan(found.rereadings(["A"], [MEAN])[:, :, 0]).tolist() == [[False, True, False, True]]
    assert "In 1 of 1 patients a perturbation could not be measured" in found.notes(["A"])[0]


def test_recipes_that_cannot_be_met_are_refused(table):
    folder, recipe = table.parent, table.parent / "recipe.yaml"
    clinical = pd.DataFrame({"ID": ["A", "B"], "y": [0, 1]})
    extract(table, folder / "plain.csv", params="ct-107", jobs=1)
    extract(table, folder / "wide.csv", params="ct-107", rim=5, jobs=1)
    for text, name, message in [
        ("perturbations: {}", "plain.csv", r"set rad_score\.icc_above"),
        ("perturbations: {}\nrad_score: {icc_above: 0.8}", "plain.csv", r"plain\.csv holds features already"),
        ("rim: {}", "plain.csv", r"no rim_ features in plain\.csv"),
        ("rim: {}", "wide.csv", r"wide\.csv was extracted with a rim of 5 mm.* needs a rim of 3 mm"),
    ]:
        recipe.write_text(text)
        with pytest.raises(InputError, match=message):
            train([folder / name, clinical], outcome="y", recipe=recipe, jobs=1)


@pytest.mark.slow
def test_a_study_filters_by_perturbations_and_predicts_from_scans(tmp_path):
    scans, clinical = write_synthetic_cohort(tmp_path)
    (recipe := tmp_path / "recipe.yaml").write_text(
        "rim: {}\nperturbations: {count: 3}\nrad_score: {icc_above: 0.75}\nfinal: nomogram\nlearners: {use: []}"
    )
    results = train([scans, clinical], outcome="LN", recipe=recipe, params="ct-107", output=tmp_path / "out", jobs=1)
    assert results.predictor.extraction.perturbations is None
    assert "ICC(2,1)" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    risks = predict(tmp_path / "out/model.zip", [scans, clinical], jobs=1).set_index("ID")["risk"]
    tested = pd.read_csv(tmp_path / "out/tables/predictions.csv").query("set == 'test' and model == 'nomogram'")
    assert risks[tested["ID"]].to_numpy() == pytest.approx(tested["risk"].to_numpy(), abs=1e-9)
