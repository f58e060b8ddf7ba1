"""Whole extractions against PyRadiomics."""

import numpy as np
import pytest
from features import oracle
from scipy import ndimage

from radiomics_pipeline.features import Parameters, extract_features, feature_names

CT_1130 = oracle.preset("ct-1130")


def compare(voxels, mask, spacing, mapping=CT_1130):
    parameters = Parameters.from_mapping(mapping)
    ours = extract_features(*oracle.as_case(voxels, mask, spacing, parameters.margin(spacing)), parameters)
    reference = oracle.reference_features(voxels, mask, spacing, mapping)
    assert list(ours) == feature_names(parameters)
    assert [name for name in ours if name in reference] == list(reference)
    assert all(name.startswith("log-") for name in ours.keys() - reference.keys())
    assert oracle.disagreements(ours, reference) == {}
    return ours, reference


def scan(shape=(14, 30, 31), centre=(7, 14, 15), radii=(3, 6, 7), dtype=np.int16):
    voxels = ndimage.gaussian_filter(np.random.default_rng(5).normal(40, 150, shape), 0.7).astype(dtype)
    offsets = (np.moveaxis(np.indices(shape), 0, -1) - centre) / radii
    return voxels, (offsets**2).sum(-1) <= 1


# 0006 and 0042 are thin, the latter only two slices; 0152, 0362 and 0888 have samples halfway between voxels.
@pytest.mark.parametrize("case", ["0004", "0006", "0018", "0042", "0152", "0362", "0888"])
def test_lung_nodules(pyradiomics, data, case):
    folder, name = data / "scans/lidc-nodules", f"LIDC-IDRI-{case}.nii.gz"
    ours, reference = compare(*oracle.read_canonical(folder / "images" / name, folder / "reader1" / name))
    for feature in oracle.MESH_FEATURES:
        assert ours[feature] == pytest.approx(reference[feature], rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["026", "028"])
def test_sarcomas(pyradiomics, data, case):
    folder, name = data / "scans/sarcoma", f"STS_{case}.nii.gz"
    compare(*oracle.read_canonical(folder / "image" / name, folder / "mask" / name))


@pytest.mark.parametrize("spacing", [(2.2, 0.71, 0.73), (1.0, 1.0, 1.0)])
def test_pyradiomics_as_it_is_where_no_deliberate_difference_applies(pyradiomics, spacing):
    voxels, mask = scan()
    extractor = pyradiomics.featureextractor.RadiomicsFeatureExtractor(CT_1130)
    found = extractor.execute(oracle.as_image(voxels, spacing), oracle.as_image(mask.astype(np.uint8), spacing))
    reference = {name: float(value) for name, value in found.items() if not name.startswith("diagnostics")}
    ours = extract_features(*oracle.as_case(voxels, mask, spacing), Parameters.from_mapping(CT_1130))
    assert list(ours) == list(reference)
    assert oracle.disagreements(ours, reference) == {}


SCANS = {
    "first corner": (scan(centre=(0, 0, 0)), (2.2, 0.7, 0.7)),
    "last corner": (scan(centre=(13, 29, 30)), (2.3, 0.71, 0.75)),
    "one slice": (scan(radii=(0.5, 6, 7)), (5.0, 0.7, 0.7)),
    "one-slice scan": (scan(shape=(1, 30, 31), centre=(0, 14, 15)), (5.0, 0.7, 0.7)),
    "already 1 mm": (scan(), (1.0, 1.0, 1.0)),
    "fine voxels, windowed": (scan(shape=(12, 150, 150), centre=(6, 75, 75), radii=(4, 14, 16)), (0.6, 0.3, 0.3)),
    "float32": (scan(dtype=np.float32), (2.2, 0.7, 0.7)),
    "float64": (scan(dtype=np.float64), (2.2, 0.7, 0.7)),
}


@pytest.mark.parametrize("name", SCANS)
def test_awkward_geometry_and_types(pyradiomics, name):
    (voxels, mask), spacing = SCANS[name]
    compare(voxels, mask, spacing)


@pytest.mark.parametrize(
    "mapping",
    [
        {},
        {"imageType": {"Wavelet": {"wavelet": "db2"}, "LoG": {"sigma": [2, 1.5]}}},
        {"featureClass": {"ngtdm": None, "shape": [], "glrlm": None}, "setting": {"binWidth": 7.5}},
        {"setting": {"gldm_a": 2, "voxelArrayShift": 1000, "resampledPixelSpacing": [1.5, 0.9, 0]}},
        {"imageType": {"LoG": {}}, "setting": {"sigma": [2.0], "resampledPixelSpacing": [2, 2, 2], "padDistance": 1}},
    ],
)
def test_other_parameters(pyradiomics, mapping):
    compare(*scan(), (2.2, 0.7, 0.8), mapping)


def test_disconnected_voxels(pyradiomics):
    voxels, _ = scan()
    mask = np.zeros(voxels.shape, bool)
    mask[2, 3, 3:9] = mask[5, 6, 6] = mask[9, 3, 4] = mask[12, 20, 21] = True
    compare(voxels, mask, (1.0, 1.0, 1.0), {})


def test_flat_region_stays_flat_and_has_pyradiomics_conventions(pyradiomics):
    voxels, mask = scan()
    ours, _ = compare(np.full_like(voxels, 40), mask, (2.2, 0.7, 0.7), oracle.preset("ct-107"))
    assert ours["original_firstorder_Minimum"] == ours["original_firstorder_Maximum"] == 40


def test_mesh_is_the_same_on_a_smooth_mask(pyradiomics):
    ours, reference = compare(*scan(radii=(5.5, 9.5, 10.5)), (2.2, 0.7, 0.8), {"featureClass": {"shape": None}})
    assert ours == pytest.approx(reference, rel=1e-9)
