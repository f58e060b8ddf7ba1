"""The LBP images against PyRadiomics, on small synthetic scans."""

import numpy as np
import pytest
import yaml
from features import oracle
from scipy import special

from radiomics_pipeline.features import Parameters, extract_features
from radiomics_pipeline.features.filters.icosphere import icosphere
from radiomics_pipeline.features.filters.lbp3d import spherical_harmonic
from radiomics_pipeline.features.parameters.differences import differing_settings
from radiomics_pipeline.features.sources import pyradiomics as engine
from radiomics_pipeline.features.sources.builtin import BuiltinEngine
from radiomics_pipeline.runtime.errors import InputError

SPACING = (2.0, 0.75, 0.75)
CLASSES = {"firstorder": None, "glrlm": None}
BOTH = {"imageType": {"LBP2D": {}, "LBP3D": {}}, "featureClass": CLASSES, "setting": {"binWidth": 0.5}}
CHOICES = {
    "lbp2DRadius": [0.4492, 1.5, 3],
    "lbp2DSamples": [1, 5, 7],
    "lbp2DMethod": ["default", "ror", "var"],
    "force2D": [True],
    "force2Ddimension": [1, 2],
    "lbp3DLevels": [3, 4],
    "lbp3DIcosphereRadius": [0.8, 1.5, 2],
    "lbp3DIcosphereSubdivision": [0, 2],
    "binCount": [6, 16],
    "resampledPixelSpacing": [[1, 1, 1]],
    "preCrop": [True],
    "padDistance": [0, 1],
    "normalize": [True],
}


def scan(random, dtype=np.int16):
    """Few values, so that many samples tie with their centre, and a region that reaches the scan's edges."""
    voxels = random.integers(0, 9, (7, 16, 18)) * (0.37 if np.dtype(dtype).kind == "f" else 1)
    mask = np.zeros(voxels.shape, bool)
    mask[:5, 4:13, 8:] = random.random((5, 9, 10)) < 0.8
    return voxels.astype(dtype), mask, SPACING


def measured(case, mapping):
    parameters = Parameters.from_mapping(mapping)
    return extract_features(*oracle.as_case(*case, parameters.margin(SPACING)), parameters)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (*range(2, 40), 186))])
def test_random_settings_equal_pyradiomics(pyradiomics, seed):
    random = np.random.default_rng(seed)
    case = scan(random, (np.int16, np.float32, np.uint8, np.float64)[seed % 4])
    setting = {name: values[random.integers(len(values))] for name, values in CHOICES.items() if random.random() < 0.4}
    if setting.get("lbp2DMethod") == "var":  # PyRadiomics has no value where the samples are equal
        setting |= {"lbp2DSamples": 12, "lbp2DRadius": 1.5}
    # In float64, the last bit of ITK's mean or of its resampling would decide the ties, and it is not well defined.
    if case[0].dtype.kind == "f" or "resampledPixelSpacing" in setting:
        setting.pop("normalize", None)
    if case[0].dtype == np.float64:
        setting.pop("resampledPixelSpacing", None)
    mapping = BOTH | {"setting": BOTH["setting"] | setting}
    ours, reference = measured(case, mapping), oracle.reference_features(*case, mapping)
    assert list(ours) == list(reference)
    assert not oracle.disagreements(ours, reference)


def test_with_pre_crop_the_place_in_the_file_decides_no_tie():
    voxels, mask, _ = scan(np.random.default_rng(0))
    voxels, mask = np.pad(voxels, 5, "reflect"), np.pad(mask, 5)
    moved = (np.pad(array, [(3, 0), (200, 0), (130, 0)]) for array in (voxels, mask))
    mapping = BOTH | {"setting": {"binWidth": 0.5, "lbp2DRadius": 2, "lbp2DSamples": 16, "preCrop": True}}
    assert measured((*moved, SPACING), mapping) == measured((voxels, mask, SPACING), mapping)


def test_a_2d_image_keeps_the_fractions_of_its_variance(pyradiomics):
    voxels, mask, _ = scan(np.random.default_rng(0))
    mapping = {"imageType": {"LBP2D": {"lbp2DMethod": "var"}}, "featureClass": {"firstorder": None}}
    ours = BuiltinEngine(mapping).measure_plane(*oracle.as_case(voxels[:1], mask[:1], (1.0, *SPACING[1:])))
    reference = oracle.reference_slice_features(voxels[0], mask[0], SPACING[1:], mapping)
    assert list(ours.values()) == pytest.approx(list(reference.values()), rel=1e-6)


def test_the_harmonics_follow_the_formula_of_scipys_former_function():
    azimuth, polar = np.random.default_rng(0).uniform(-np.pi, np.pi, (2, 20))
    for order in range(-3, 4):
        scale = np.sqrt(7 / (4 * np.pi) * special.factorial(3 - order) / special.factorial(3 + order))
        expected = scale * special.lpmv(order, 3, np.cos(polar)) * np.exp(1j * order * azimuth)
        assert spherical_harmonic(order, 3, azimuth, polar) == pytest.approx(expected)


def test_the_sphere_is_trimeshs(pyradiomics):
    from trimesh import creation

    for subdivisions in range(4):
        assert np.array_equal(icosphere(subdivisions, 1.5), creation.icosphere(subdivisions, 1.5).vertices)


def test_flat_surroundings_have_no_variance_and_the_lowest_kurtosis():
    mask = np.pad(np.ones((3, 3, 3), bool), 3)
    mapping = BOTH | {"setting": {"lbp2DMethod": "var"}}
    found = measured((np.full(mask.shape, 40, np.int16), mask, SPACING), mapping)
    assert (found["lbp-2D_firstorder_Mean"], found["lbp-3D-k_firstorder_Mean"]) == (0, -3)


def test_a_large_code_does_not_overflow_a_16_bit_scan(pyradiomics):
    voxels, mask, _ = scan(np.random.default_rng(0))
    own = {"lbp2DMethod": "default", "lbp2DSamples": 31, "binCount": 8}
    mapping = {"imageType": {"LBP2D": own}, "featureClass": CLASSES}
    reference = oracle.reference_features(voxels.astype(np.int64), mask, SPACING, mapping)
    assert not oracle.disagreements(measured((voxels, mask, SPACING), mapping), reference)


@pytest.mark.parametrize("image_type", ["LBP2D", "LBP3D"])
def test_a_nan_beside_the_region_is_refused(image_type):
    voxels, mask, _ = scan(np.random.default_rng(0), np.float32)
    voxels[:, 3] = np.nan
    with pytest.raises(InputError, match="NaN or infinite"):
        measured((voxels, mask, SPACING), BOTH | {"imageType": {image_type: {}}})


def test_the_pyradiomics_engine_agrees_or_says_what_to_install(pyradiomics, monkeypatch):
    case, mapping = scan(np.random.default_rng(0)), BOTH | {"setting": {"binWidth": 0.5, "lbp3DLevels": 1}}
    theirs = engine.PyRadiomicsEngine(mapping).measure(*oracle.as_case(*case))
    assert not oracle.disagreements(measured(case, mapping), theirs)
    monkeypatch.setattr(engine, "find_spec", lambda module: module != "trimesh")
    engine.PyRadiomicsEngine({"imageType": {"LBP2D": {}}}).check_installed()
    with pytest.raises(InputError, match=r"LBP3D needs trimesh.*pip install trimesh"):
        engine.PyRadiomicsEngine(mapping).check_installed()


def test_settings_count_only_with_their_image_type():
    setting = {"lbp2DRadius": 2, "lbp3DLevels": 3, "lbp3DIcosphereRadius": 2}
    assert Parameters.from_mapping({"setting": setting}) == Parameters.from_mapping({})
    changed = Parameters.from_mapping(BOTH | {"setting": BOTH["setting"] | setting | {"force2Ddimension": 1}})
    differing = differing_settings(Parameters.from_mapping(BOTH), changed)
    assert differing == ["force2Ddimension", "lbp2DRadius", "lbp3DIcosphereRadius"]


def test_an_empty_pad_distance_is_passed_over_unless_it_is_needed():
    assert Parameters.from_mapping({"setting": {"padDistance": None}}) == Parameters.from_mapping({})
    with pytest.raises(InputError, match="padDistance cannot be None"):
        Parameters.from_mapping({"setting": {"padDistance": None, "preCrop": True}})


def test_a_repeated_sigma_counts_once():
    mapping = yaml.safe_load("imageType: {LoG: {sigma: [0.45, 0.45, 2.0]}}")
    assert Parameters.from_mapping(mapping).setting("sigma", image_type="LoG") == [0.45, 2.0]
    assert len(mapping["imageType"]["LoG"]["sigma"]) == 3
