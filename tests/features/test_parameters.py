import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from features import oracle

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.features import Parameters, extract_features, feature_names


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
        ({"voxelSetting": {}}, "voxelSetting is not supported"),
        ({"imageType": {"LBP3D": {}}}, "LBP3D is not supported"),
        ({"imageType": {"Original": {"binWidth": 5}}}, "imageType Original: binWidth is not supported"),
        ({"imageType": {"LoG": {}}}, "no sigma"),
        ({"imageType": {"LoG": {"sigma": [1, 1.0]}}}, "sigma cannot be"),
        ({"imageType": {"Wavelet": {"wavelet": "morl"}}}, "wavelet cannot be 'morl'"),
        ({"imageType": ["Original"]}, "Write it as `name: value` lines"),
        ({"featureClass": {"gclm": None}}, "gclm is not supported"),
        ({"featureClass": {"glcm": ["Id"]}}, "choosing single features"),
        ({"setting": {"binWidth": 0}}, "binWidth cannot be 0. Give a number above 0"),
        ({"setting": {"binWidth": float("nan")}}, "binWidth cannot be nan"),
        ({"setting": {"padDistance": True}}, "padDistance cannot be True"),
        ({"setting": {"resampledPixelSpacing": [1, 1]}}, "resampledPixelSpacing cannot be"),
        ({"setting": {"interpolator": "sitkLinear"}}, "interpolator cannot be 'sitkLinear'"),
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


def test_names_and_parameters_import_nothing_heavy():
    check = "import sys, radiomics_pipeline.features; print({'numba', 'SimpleITK', 'skimage'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
