import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import yaml
from features import oracle

from radiomics_pipeline.features import Parameters, extract_features, feature_names, require_pyradiomics
from radiomics_pipeline.features.parameters.differences import differing_settings
from radiomics_pipeline.runtime.errors import InputError


@pytest.mark.parametrize("count", [107, 1130])
def test_presets_have_their_counts_and_round_trip(count):
    parameters = Parameters.from_mapping(oracle.preset(f"ct-{count}"))
    assert len(set(feature_names(parameters))) == count
    copied = Parameters.from_mapping(json.loads(json.dumps(parameters.to_mapping())))
    assert copied == parameters == pickle.loads(pickle.dumps(parameters))
    assert feature_names(copied) == feature_names(parameters)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"settings": {}}, "settings is not supported. Did you mean setting"),
        ({"setting": {"binwidth": 5}}, "binwidth is not supported. Did you mean binWidth"),
        ({"imageType": {"LBP": {}}}, "LBP is not supported. Did you mean LBP"),
        ({"imageType": {"LBP3D": {"lbp3DIcosphereRadius": 0}}}, "lbp3DIcosphereRadius cannot be 0"),
        ({"imageType": {"LBP2D": {"lbp2DMethod": "ror", "lbp2DSamples": 32}}}, "a code holds 31"),
        ({"setting": {"force2d": True}}, "Did you mean force2D"),
        ({"imageType": {"Original": {"label": 2}}}, "Original: label has no effect here. Move it"),
        ({"imageType": {"LoG": {}}}, "no sigma"),
        ({"imageType": {"LoG": {"sigma": [1, 1.0]}}}, "sigma cannot be"),
        ({"imageType": {"Wavelet": {"wavelet": "morl"}}}, "wavelet cannot be 'morl'"),
        ({"imageType": ["Original"]}, "Write it as `name: value` lines"),
        ({"featureClass": {"gclm": None}}, "gclm is not supported"),
        ({"featureClass": {"glcm": ["IDM"]}}, "IDM is not supported. Did you mean Idm"),
        ({"featureClass": {"glcm": "Idm"}}, "List its features by name"),
        ({"featureClass": {"gldm": [""]}}, "is not supported"),
        ({"featureClass": {"glcm": ["Homogeneity1"]}}, "no longer computes Homogeneity1, which equals Id"),
        ({"featureClass": {"shape2D": None}}, "shape2D needs force2D"),
        ({"setting": {"distances": [1, 1]}}, "distances cannot be"),
        ({"setting": {"distances": [16]}}, "from 1 to 15"),
        ({"setting": {"binCount": 5000}}, "from 1 to 4,096"),
        ({"setting": {"binWidth": None}}, "binWidth cannot be None"),
        ({"setting": {"normalize": "yes"}}, "Give true or false"),
        ({"setting": {"label_channel": 1}}, "label_channel cannot be 1.*Label column"),
        ({"setting": {"resegmentRange": [1, 2, 3]}}, "resegmentRange cannot be"),
        ({"setting": {"weightingNorm": "euclidian"}}, "weightingNorm cannot be 'euclidian'"),
        ({"setting": {"interpolator": 11}}, "interpolator cannot be 11"),
        ({"setting": {"binWidth": 0}}, "binWidth cannot be 0. Give a number above 0"),
        ({"setting": {"binWidth": float("nan")}}, "binWidth cannot be nan"),
        ({"setting": {"padDistance": True}}, "padDistance cannot be True"),
        ({"setting": {"resampledPixelSpacing": [1, 1]}}, "resampledPixelSpacing cannot be"),
        ({"setting": {"interpolator": "linear"}}, "interpolator cannot be 'linear'"),
    ],
)
def test_refused_by_name(mapping, message):
    with pytest.raises(InputError, match=message):
        Parameters.from_mapping(mapping)


@pytest.mark.parametrize("seed", range(8))
def test_the_margin_gives_what_the_whole_scan_gives(seed):
    random = np.random.default_rng(seed)
    spacing = tuple(random.uniform(0.4, 3, 3).tolist())
    setting = {"resampledPixelSpacing": random.uniform(0.8, 2, 3).tolist(), "padDistance": seed}
    parameters = Parameters.from_mapping({"imageType": {"LoG": {"sigma": [3.0]}}, "setting": setting})
    voxels, mask = random.integers(-1000, 1000, (110, 110, 110), np.int16), np.zeros((110, 110, 110), bool)
    mask[52 : 53 + 6 * (seed % 2), 50:59, 51:60] = True
    windowed, whole = (oracle.as_case(voxels, mask, spacing, margin) for margin in (parameters.margin(spacing), None))
    assert windowed[0].voxels.size < voxels.size
    assert extract_features(*windowed, parameters) == extract_features(*whole, parameters)


@pytest.mark.parametrize(
    ("image_type", "setting", "margin"),
    [
        ("Original", {}, (0, 0, 0)),
        ("Original", {"normalize": True, "resampledPixelSpacing": [1, 1, 1]}, None),
        ("Gradient", {}, (1, 1, 1)),
        ("Square", {}, None),
        ("Wavelet", {"resampledPixelSpacing": [1, 1, 1], "interpolator": None}, None),
        ("Wavelet", {"preCrop": True}, (5, 5, 5)),
    ],
)
def test_the_whole_scan_is_asked_for_only_where_values_depend_on_it(image_type, setting, margin):
    mapping = {"imageType": {image_type: {}}, "setting": setting}
    assert Parameters.from_mapping(mapping).margin((2.0, 1.0, 1.0)) == margin
    assert Parameters.from_mapping(mapping | {"featureClass": {"shape": None}}).margin((2.0, 1.0, 1.0)) is not None


@pytest.mark.parametrize(
    ("ours", "theirs", "names"),
    [
        ("{}", "setting: {binWidth: 25.0, interpolator: 2, padDistance: 9, correctMask: true, label: 2}", []),
        ("{}", "setting: {normalizeScale: 5, force2Ddimension: 1, resegmentMode: sigma, geometryTolerance: 1e-4}", []),
        ("{}", "setting: {binWidth: 10, gldm_a: 1}", ["binWidth", "gldm_a"]),
        ("{}", "imageType: {Original: {binCount: 32}}", ["binCount"]),
        ("{}", "imageType: {Original: {}, Square: {binWidth: 5}}", []),
        ("{}", "setting: {resampledPixelSpacing: [1, 1, 1]}", ["resampledPixelSpacing"]),
        ("{}", "{featureClass: {shape: [], firstorder: [Mean]}, setting: {binWidth: 5, voxelArrayShift: 9}}", []),
        ("setting: {label: 1}", "setting: {label: 2}", ["label"]),
        ("setting: {binCount: 9, distances: [1, 2]}", "setting: {binCount: 9, binWidth: 3, distances: [2, 1]}", []),
        (
            "setting: {resampledPixelSpacing: [1, 2, 1]}",
            "setting: {resampledPixelSpacing: [1, 1, 2]}",
            ["resampledPixelSpacing"],
        ),
        ("imageType: {Wavelet: {}}", "imageType: {Wavelet: {level: 2}}", []),
        (
            "imageType: {Wavelet: {}}",
            "{imageType: {Wavelet: {wavelet: haar}}, setting: {preCrop: true}}",
            ["preCrop", "wavelet"],
        ),
    ],
)
def test_differences(ours, theirs, names):
    a, b = (Parameters.from_mapping(yaml.safe_load(text)) for text in (ours, theirs))
    assert differing_settings(a, b) == differing_settings(b, a) == names
    assert Parameters.from_mapping(b.to_mapping()) == b


def test_a_missing_pyradiomics_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "radiomics.featureextractor", None)
    with pytest.raises(InputError, match=r'pip install "\.\[pyradiomics\]"'):
        require_pyradiomics()


def test_names_and_parameters_import_nothing_heavy():
    check = "import sys, radiomics_pipeline.features; print({'numba', 'SimpleITK', 'skimage'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
