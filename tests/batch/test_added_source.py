"""One class and one line of registration take a source through extract, train and predict."""

import numpy as np
import pandas as pd
import pytest
from features.toy_source import Surroundings
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import InputError, extract, inspect, predict, train
from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.protocols import read_protocol, write_protocol
from radiomics_pipeline.features.sources.registry import SOURCES
from radiomics_pipeline.predictor import load
from radiomics_pipeline.predictor import save as save_model
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import SeededPerturbations
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table

PARAMETERS = {"featureClass": {"firstorder": ["Mean", "Variance"]}}


@pytest.fixture(scope="module", autouse=True)
def registered():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SOURCES, "toy", Surroundings)
        yield


def params(folder, voxels):
    write_protocol(Protocol(parameters=PARAMETERS, added_sources={"toy": {"voxels": voxels}}), folder / "toy.yaml")
    return folder / "toy.yaml"


@pytest.fixture(scope="module")
def study(registered, tmp_path_factory):
    """Only the tissue around the mask tells the outcome, so the engine's features of the tumour cannot."""
    folder, rng, rows = tmp_path_factory.mktemp("study"), np.random.default_rng(0), []
    mask = save(MASK, folder / "mask.nii")
    for number in range(60):
        voxels = IMAGE + np.where(MASK, rng.integers(40), rng.integers(40) + number % 2 * 30)
        rows.append((f"P{number}", save(voxels.astype("i2"), folder / f"{number}.nii"), mask, number % 2))
    scans = pd.DataFrame(rows, columns=["ID", "Image", "Mask", "LN"])
    extract(scans, folder / "f.csv", params=params(folder, 2), rim=2, jobs=1)
    results = train(folder / "f.csv", outcome="LN", recipe={"final": "nomogram"}, ignore="rim_original_*", jobs=1)
    save_model(results.predictor, folder / "model.zip")
    return folder, scans, results


def test_extract_adds_its_columns_for_every_region(study):
    table = pd.read_csv(study[0] / "f.csv")
    names = ["original_firstorder_Mean", "original_firstorder_Variance", "image_level", "size"]
    assert list(table)[-8:] == names + [f"rim_{name}" for name in names]
    assert table["size"][0] == pytest.approx(MASK.sum() * 0.7 * 0.9 * 2.5)
    roles = inspect(study[0] / "f.csv").set_index("column")["role"]
    assert set(roles[names]) == {"feature"}


def test_train_gives_it_scores_of_its_own_and_finds_its_volume(study):
    folder, _, results = study
    assert {"volume", "rad-score radiomics", "rad-score toy", "rad-score toy_rim"} <= set(results.models)
    model = load(folder / "model.zip")
    origins = {item.name: (item.source, item.region) for item in model.inputs if "level" in item.name}
    assert origins and origins.items() <= {"image_level": ("toy", ""), "rim_image_level": ("toy", "rim")}.items()


def test_predict_measures_it_from_a_scan_with_no_option(study):
    folder, scans, _ = study
    expected = predict(folder / "model.zip", folder / "f.csv")["risk"]
    assert expected[1::2].mean() > expected[::2].mean() + 0.2
    assert list(predict(folder / "model.zip", scans[1:2], jobs=1)["risk"]) == pytest.approx([expected[1]], abs=1e-12)


def test_other_settings_miss_the_cache_and_are_refused_by_the_model(study):
    folder, scans, _ = study
    wider = extract(scans[:1], folder / "g.csv", params=params(folder, 4), rim=2).features
    first = pd.read_csv(folder / "f.csv")
    assert wider["image_level"][0] != pytest.approx(first["image_level"][0])
    assert wider["original_firstorder_Mean"][0] == pytest.approx(first["original_firstorder_Mean"][0], rel=1e-14)
    with pytest.raises(InputError, match='differ in the source "toy"'):
        predict(folder / "model.zip", folder / "g.csv")


def test_its_second_reading_is_written_and_replaced(study, tmp_path):
    twice = study[1][:1].assign(Mask2=study[1]["Mask"])
    for _ in range(2):
        extract(twice, tmp_path / "f.csv", params=params(tmp_path, 2))
    assert "image_level" in pd.read_csv(tmp_path / "f.reader2.csv")


def test_it_is_perturbed_and_moves_no_other_value(study):
    table = read_table(study[1][:1])
    both = read_protocol(params(study[0], 2)).model_copy(update={"perturbations": SeededPerturbations(count=2, seed=0)})
    with Run(1) as run:
        found = extract_table(table, both, run=run)
        alone = extract_table(table, both.model_copy(update={"added_sources": {}}), run=run)
    assert len({frame["image_level"].item() for frame in (found.features, *found.perturbed)}) == 3
    for ours, theirs in zip(found.perturbed, alone.perturbed, strict=True):
        assert ours.notna().all(axis=None) and ours[theirs.columns].equals(theirs)


def test_a_version_without_the_source_says_so(study, monkeypatch):
    monkeypatch.delitem(SOURCES, "toy")
    with pytest.raises(InputError, match='need the source "toy", which this version lacks'):
        predict(study[0] / "model.zip", study[1][:1])
