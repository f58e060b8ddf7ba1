"""The largest axial section's 2D features."""

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from features import oracle
from scans.phantom import IMAGE, MASK, placed, save

from radiomics_pipeline import extract, predict, train
from radiomics_pipeline.features.sources.builtin import BuiltinEngine
from radiomics_pipeline.features.sources.largest_slice import LargestSlice
from radiomics_pipeline.features.sources.pyradiomics import PyRadiomicsEngine
from radiomics_pipeline.predictor import save as save_model

SPACING = (2.5, 0.9, 0.7)
ONLY_SLICE = MASK * (np.arange(len(MASK)) == 4)[:, None, None].astype(np.uint8)
SOURCE = LargestSlice({}, BuiltinEngine(oracle.preset("ct-107")))


def level(voxels, mask):
    return SOURCE.parts(*oracle.as_case(voxels, mask, SPACING))["Largest slice"].start[0]


def with_bright(number, seed=0):
    voxels = np.random.default_rng(seed).integers(-200, 300, IMAGE.shape, np.int16)
    voxels[number] += 100
    return voxels


@pytest.mark.parametrize("engine", [BuiltinEngine, pytest.param(PyRadiomicsEngine, marks=pytest.mark.slow)])
@pytest.mark.parametrize("setting", [{"resampledPixelSpacing": [0.8, 1.1, 3]}, {"normalize": True, "binWidth": 0.3}])
def test_it_equals_pyradiomics_on_that_slice(pyradiomics, engine, setting):
    images = {"Original": {}, "LoG": {"sigma": [2.0]}, "Wavelet": {}, "Square": {}, "Gradient": {}}
    mapping = {"imageType": images, "featureClass": dict.fromkeys(["shape", "firstorder", "glcm"]), "setting": setting}
    voxels = with_bright(4)
    ours = LargestSlice({}, engine(mapping)).measure(*oracle.as_case(voxels, MASK > 0, SPACING))
    reference = oracle.reference_slice_features(voxels[4], MASK[4], SPACING[1:], mapping)
    assert list(ours) == list(reference) and oracle.disagreements(ours, reference) == {}


def test_a_tie_goes_to_the_central_then_the_brighter_then_the_superior_slice():
    assert level(with_bright(3)[3:6], np.ones((3, 26, 30), bool)) == 1
    assert [level(with_bright(number), MASK > 0) for number in (4, 6)] == [4, 6]
    assert level(np.ones(IMAGE.shape), MASK > 0) == 6


def test_a_section_that_is_a_line_gives_empty_cells():
    mask = np.zeros(IMAGE.shape, bool)
    mask[3:8, 10, 5:15] = True
    assert np.isnan(list(SOURCE.measure(*oracle.as_case(IMAGE, mask, SPACING)).values())).all()


@pytest.mark.parametrize("axes", ["PIR", pytest.param("SLA", marks=pytest.mark.slow)])
def test_as_stored_finds_the_same_section_and_habitats(tmp_path, axes):
    voxels = IMAGE.copy()
    voxels[6] = voxels[4, ::-1]
    voxels[6][MASK[6] > 0] = np.sort(voxels[4][MASK[4] > 0])  # only anatomy can break the tie
    rows = [
        [
            name,
            *(
                save(sitk.DICOMOrient(placed(one), name), tmp_path / f"{name}{n}.nii")
                for n, one in enumerate([voxels, MASK])
            ),
        ]
        for name in ("LPS", axes)
    ]
    (tmp_path / "p.yaml").write_text("featureClass: {shape: [VoxelVolume], glcm: [Contrast]}")
    scans = pd.DataFrame(rows, columns=["ID", "Image", "Mask"])
    table = extract(scans, params=tmp_path / "p.yaml", as_stored=True, largest_slice=True, habitats=2, jobs=1).features
    one, other = table.filter(regex="^(slice|habitat)").to_numpy()
    assert len(one) == 20 and list(one) == pytest.approx(list(other), rel=1e-9)


@pytest.mark.slow
def test_a_model_of_the_slice_scores_masks_of_that_slice_alone(tmp_path):
    rows = []
    for number in range(50):
        voxels = with_bright(4, seed=number) + np.int16(number % 2 * 30)
        rows.append((f"P{number}", save(voxels, tmp_path / f"{number}.nii"), tmp_path / "mask.nii", number % 2))
    save(MASK, tmp_path / "mask.nii")
    scans = pd.DataFrame(rows, columns=["ID", "Image", "Mask", "LN"])
    extract(scans, tmp_path / "f.csv", params="ct-107", largest_slice=True, jobs=1)
    results = train(tmp_path / "f.csv", outcome="LN", recipe={"final": "nomogram"}, radiomics="slice_*", jobs=1)
    save_model(results.predictor, tmp_path / "model.zip")
    expected = predict(tmp_path / "model.zip", tmp_path / "f.csv")["risk"][:4]
    found = predict(tmp_path / "model.zip", scans[:4].assign(Mask=save(ONLY_SLICE, tmp_path / "one.nii")), jobs=1)
    assert expected.nunique() == 4 and list(found["risk"]) == pytest.approx(list(expected), abs=1e-12)
