"""Regions that cannot be measured."""

import numpy as np
import pytest
from features import oracle

from radiomics_pipeline.features import Parameters, extract_features
from radiomics_pipeline.runtime.errors import InputError

SHAPE = (12, 80, 80)
BLOCK = np.s_[4:8, 10:18, 10:18]
CT_1130 = oracle.preset("ct-1130")


def extract(where, *, voxels=None, spacing=(1.0, 1.0, 1.0), mapping=CT_1130):
    mask = np.zeros(SHAPE, bool)
    mask[where] = True
    case = oracle.as_case(noise() if voxels is None else voxels, mask, spacing)
    return extract_features(*case, Parameters.from_mapping(mapping))


def noise():
    return np.random.default_rng(0).normal(40, 30, SHAPE).astype(np.float32)


@pytest.mark.parametrize(
    ("where", "spacing", "message"),
    [
        (np.s_[5, 5, 5], (2.0, 0.7, 0.7), "a single voxel.*Check the mask"),
        (np.s_[5, 5, 5:12], (1.0, 1.0, 1.0), "a line of 7 voxels"),
        (np.s_[5, 10:12, 10:12], (1.0, 0.1, 0.1), "vanishes on resampling.*finer resampledPixelSpacing"),
        (([2, 5, 9], [3, 9, 20], [4, 30, 8]), (1.0, 1.0, 1.0), "no two voxels of the region touch"),
        (([2, 3], [3, 4], [4, 5]), (1.0, 1.0, 1.0), "RobustMeanAbsoluteDeviation is not defined .* 2 voxels"),
        (BLOCK, (500.0, 500.0, 500.0), "resampling would give .* limits are 64,000,000"),
        (BLOCK, (1e30, 1.0, 1.0), "resampling would give"),
    ],
)
def test_unmeasurable_regions(where, spacing, message):
    with pytest.raises(InputError, match=message):
        extract(where, spacing=spacing)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("place", "spacing"), [((5, 12, 12), (1.0, 1.0, 1.0)), ((5, 20, 20), (2.0, 0.7, 0.7))])
def test_values_that_are_not_numbers(value, place, spacing):
    voxels = noise()
    voxels[place] = value
    with pytest.raises(InputError, match="NaN or infinite"):
        extract(BLOCK, voxels=voxels, spacing=spacing)


def test_nan_out_of_reach_changes_nothing():
    voxels = noise()
    voxels[5, 75, 75] = np.nan
    assert extract(BLOCK, voxels=voxels, spacing=(2.0, 0.7, 0.7)) == extract(BLOCK, spacing=(2.0, 0.7, 0.7))


def test_too_many_grey_levels():
    with pytest.raises(InputError, match=r"over 4,096 grey levels.*raise binWidth"):
        extract(BLOCK, voxels=noise() * 1e4)


def test_values_too_large_to_bin():
    with pytest.raises(InputError, match="too large to tell bins"):
        extract(BLOCK, voxels=np.full(SHAPE, 1e30, np.float32))


@pytest.mark.parametrize(
    ("where", "setting", "message"),
    [
        (BLOCK, {"minimumROISize": 256}, "has 256 voxels, and minimumROISize asks for over 256"),
        (np.s_[5, 5:9, 5:9], {"minimumROIDimensions": 3}, "one plane of 16 voxels, and minimumROIDimensions is 3"),
        (BLOCK, {"resegmentRange": [500]}, "resegmentRange keeps none.*widen the range"),
        (BLOCK, {"resegmentRange": [1], "resegmentMode": "relative"}, "within resegmentRange is a single voxel"),
        (BLOCK, {"distances": [9]}, r"no two voxels of the region lie at the distances \[9\]"),
    ],
)
def test_regions_that_the_settings_rule_out(where, setting, message):
    with pytest.raises(InputError, match=message):
        extract(where, mapping={"setting": setting})


@pytest.mark.parametrize(
    ("mapping", "fill", "message"),
    [
        ({"setting": {"normalize": True}}, 7, "one value throughout"),
        ({"setting": {"normalize": True}}, np.nan, "normalize uses every voxel"),
        ({"setting": {"resegmentRange": [0]}}, np.nan, "NaN or infinite"),
        ({"imageType": {"Logarithm": {}}}, 0, "Logarithm image has no scale"),
    ],
)
def test_scans_that_the_settings_cannot_use(mapping, fill, message):
    with pytest.raises(InputError, match=message):
        extract(BLOCK, voxels=np.full(SHAPE, fill, np.float32), mapping=mapping)
