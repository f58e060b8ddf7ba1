"""Voxel maps against PyRadiomics' voxelBased=True, and the settings that choose them."""

import math

import numpy as np
import pytest
from features import map_oracle, oracle
from scipy import ndimage

from radiomics_pipeline.features import Parameters, extract_features
from radiomics_pipeline.features.maps.settings import USUAL_MAPS, MapSettings
from radiomics_pipeline.runtime.errors import InputError

SPACING = (2.0, 0.8, 0.9)
VOXELS = ndimage.gaussian_filter(np.random.default_rng(0).normal(40, 200, (9, 14, 14)), 0.7).astype(np.int32)
RAGGED = np.zeros(VOXELS.shape, bool)  # it has holes, meets the scan's edge, and has one voxel far from the rest
RAGGED[:4, 4:9, 3:9], RAGGED[6, 11, 11] = np.random.default_rng(1).random((4, 5, 6)) < 0.75, True
FEW = {"firstorder": ["Mean", "Entropy"], "glcm": ["JointEntropy"]}
UNMASKED = {"maskedKernel": False, "kernelRadius": 2}
MAPPINGS = {
    "defaults": {},
    "in a plane": {
        "setting": {"force2D": True, "force2Ddimension": 1, "distances": [1, 2], "gldm_a": 1, "voxelArrayShift": 99},
        "voxelSetting": {"kernelRadius": 2},
    },
    "weighted": {"setting": {"weightingNorm": "euclidean"}, "featureClass": {"glcm": None, "glrlm": None}},
    "asymmetric": {
        "setting": {"symmetricalGLCM": False, "force2D": True},
        "featureClass": {"glcm": ["JointAverage", "SumSquares", "Imc1"]},
    },
    "unmasked, with every MCC": {"setting": {"binCount": 6}, "voxelSetting": UNMASKED},
    "few levels, in a plane": {"setting": {"binCount": 4, "force2D": True}, "voxelSetting": UNMASKED},
    "entropy along columns": {
        "setting": {"force2D": True, "force2Ddimension": 2, "distances": [1, 3]},
        "featureClass": {"glcm": ["JointEntropy"]},
    },
    "flat": {"setting": {"binCount": 1}, "voxelSetting": UNMASKED},
    "filtered near the region": {
        "imageType": {"Original": {}, "Gradient": {}},
        "featureClass": FEW,
        "voxelSetting": UNMASKED,
    },
    "filtered whole": {
        "imageType": {"LoG": {"sigma": [1.0]}, "Wavelet": {"force2D": True}, "Square": {}},
        "setting": {"normalize": True, "binWidth": 0.3},
        "featureClass": FEW,
    },
    "resampled and resegmented": {
        "setting": {"resampledPixelSpacing": [1.3, 1.3, 1.3], "resegmentRange": [-50, 150], "padDistance": 1},
        "featureClass": FEW,
        "voxelSetting": UNMASKED,
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MAPPINGS)
def test_maps_equal_pyradiomics(pyradiomics, name):
    case = VOXELS, RAGGED, SPACING, MAPPINGS[name]
    ours, reference = map_oracle.our_maps(*case), map_oracle.reference_maps(*case)
    assert ours.keys() == reference.keys()
    assert not map_oracle.differing(ours, reference)
    if "MCC" in name:
        assert len(reference["original_glcm_MCC"]) == RAGGED.sum()


@pytest.mark.slow
@pytest.mark.parametrize("weighting", [None, "euclidean"])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("levels", [2, 3, 6, 20, 60])
def test_a_window_that_holds_the_whole_region_has_the_tables_features(levels, symmetric, weighting):
    """The maps have sums of their own. PyRadiomics cannot judge asymmetric ones, where its rounding errors show."""
    voxels = np.random.default_rng(levels).integers(0, levels, (4, 4, 4))
    setting = {"binWidth": 1, "symmetricalGLCM": symmetric, "weightingNorm": weighting}
    mapping = {"setting": setting, "voxelSetting": {"kernelRadius": 3}}
    case = voxels, np.ones(voxels.shape, bool), (1.0, 0.8, 0.9)
    table = extract_features(*oracle.as_case(*case), Parameters.from_mapping(mapping))
    for name, values in map_oracle.our_maps(*case, mapping).items():
        np.testing.assert_allclose(values, table[name], rtol=1e-6, atol=2e-7, err_msg=name)


def test_a_preset_of_many_features_gives_the_usual_maps_and_a_small_one_gives_all():
    assert set(MapSettings.from_mapping(oracle.preset("ct-1130")).features) == set(USUAL_MAPS)
    assert len(MapSettings.from_mapping(oracle.preset("ct-107")).features) == 93
    assert math.isnan(MapSettings.from_mapping({"voxelSetting": {"initValue": "nan", "voxelBatch": 9}}).background)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        (oracle.preset("ct-1130") | {"voxelSetting": {}}, "1,116 maps of each mask, and the limit is 200"),
        ({"imageType": {"Wavelet": {}}}, "744 maps"),
        ({"featureClass": {"shape": None}}, "only shape features"),
        ({"voxelSetting": {"kernelRadius": 0}}, "kernelRadius cannot be 0"),
        ({"voxelSetting": {"kernelradius": 2}}, "Did you mean kernelRadius"),
        ({"voxelSetting": {"initValue": "none"}}, "a number, or nan"),
    ],
)
def test_settings_that_give_no_useful_maps_are_refused(mapping, message):
    with pytest.raises(InputError, match=message):
        MapSettings.from_mapping(mapping)
