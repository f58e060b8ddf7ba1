"""Seeded combinations of settings against PyRadiomics, on small synthetic scans."""

import tracemalloc

import numpy as np
import pytest
from features import oracle
from scipy import ndimage

from radiomics_pipeline.features import Parameters, extract_features, feature_names
from radiomics_pipeline.features.parameters.differences import differing_settings
from radiomics_pipeline.features.parameters.settings import INTERPOLATORS

FEATURE_SETTINGS = {
    "binWidth": [10, 12.5, 40],
    "binCount": [8, 20, None],
    "distances": [[2], [1, 2], [3, 1]],
    "weightingNorm": ["manhattan", "euclidean", "infinity", "no_weighting", None],
    "symmetricalGLCM": [False, True],
    "gldm_a": [1, 3],
    "voxelArrayShift": [-20, 1000],
    "force2D": [True, True, False],
    "force2Ddimension": [0, 1, 2],
}
SCAN_SETTINGS = {
    "removeOutliers": [1.5, 3],
    "interpolator": [*INTERPOLATORS, None],
    "padDistance": [0, 2, 8],
    "preCrop": [True],
    "resegmentShape": [True],
    "minimumROIDimensions": [1, 3],
    "minimumROISize": [10],
}
FILTERS = {
    "Original": {},
    "LoG": {},
    "Wavelet": {"wavelet": ["haar", "db2", "bior1.3"], "level": [2], "start_level": [1, 2]},
    "Gradient": {"gradientUseSpacing": [False]},
    **{name: {} for name in ("Square", "SquareRoot", "Logarithm", "Exponential")},
}
RANGES = [("absolute", [60, 300]), ("absolute", [30]), ("relative", [0.9, 0.1]), ("sigma", [-1.5, 2])]


def some(random, options, share):
    return {name: values[random.integers(len(values))] for name, values in options.items() if random.random() < share}


def random_mapping(random):
    setting = some(random, FEATURE_SETTINGS | SCAN_SETTINGS, 0.35) | {"sigma": [1.5]}
    setting |= some(random, {"resampledPixelSpacing": [[1, 1, 1], [1.3, 1.1, 0], [0, 0, 0], [0.9, 1.2, 1.7]]}, 0.6)
    if random.random() < 0.3:
        setting |= {"normalize": True, "normalizeScale": 100}
    if random.random() < 0.3:
        setting["resegmentMode"], setting["resegmentRange"] = RANGES[random.integers(len(RANGES))]
    image_types = random.choice(list(FILTERS), 3, replace=False).tolist()
    classes = random.permutation(["shape", "firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm"]).tolist()
    chosen = {"firstorder": [["StandardDeviation", "Mean", "Entropy"]], "shape": [["Flatness", "Compactness1"]]}
    return {
        "imageType": {
            name: some(random, FILTERS[name], 0.5) | some(random, FEATURE_SETTINGS, 0.1) for name in image_types
        },
        "featureClass": dict.fromkeys(classes) | some(random, chosen, 0.3),
        "setting": setting,
    }


def random_scan(random, dtype):
    shape = random.integers((12, 20, 20), (20, 44, 44))
    voxels = ndimage.gaussian_filter(random.normal(90, 400, shape), 0.8)
    offsets = (np.moveaxis(np.indices(shape), 0, -1) - random.uniform(0.1, 0.9, 3) * shape) / (4, 6, 7)
    mask = ((offsets**2).sum(-1) <= 1) & (random.random(shape) < 0.95)
    voxels = voxels.clip(0) if np.dtype(dtype).kind == "u" else voxels
    return voxels.astype(dtype), mask, tuple(random.uniform((1, 0.6, 0.6), (2.5, 1.1, 1.1)).tolist())


def compare(voxels, mask, spacing, mapping):
    parameters = Parameters.from_mapping(mapping)
    ours = extract_features(*oracle.as_case(voxels, mask, spacing, parameters.margin(spacing)), parameters)
    reference = oracle.reference_features(voxels, mask, spacing, mapping)
    assert list(ours) == feature_names(parameters) == list(reference)
    assert oracle.disagreements(ours, reference) == {}


@pytest.mark.parametrize("seed", [*range(15), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(15, 150))])
def test_random_settings(pyradiomics, seed):
    random = np.random.default_rng(seed)
    dtype = (np.int16, np.uint16, np.float32, np.int32, np.float64)[seed % 5]
    compare(*random_scan(random, dtype), random_mapping(random))


@pytest.mark.parametrize("number", range(1, 11))
def test_interpolators_by_number(pyradiomics, number):
    scan = random_scan(np.random.default_rng(number), np.uint8 if number % 2 else np.int16)
    setting = {"resampledPixelSpacing": [1.2, 1.2, 1.2], "binWidth": 25.0, "interpolator": number}
    mapping = {"featureClass": {"firstorder": None}, "setting": setting}
    named = Parameters.from_mapping(mapping).to_mapping()
    # SimpleITK has since given the B-spline another number.
    assert getattr(oracle.sitk, named["setting"]["interpolator"]) == (
        oracle.sitk.sitkBSpline if number == 3 else number
    )
    compare(*scan, named)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("share", [0.3, 0.7, 1.0])
def test_2d_shape_of_ragged_masks(pyradiomics, axis, share):
    random = np.random.default_rng(axis)
    mask = (random.random((9, 10, 11)) < share) & (np.indices((9, 10, 11))[axis] == 4)
    voxels, spacing = random.integers(0, 200, mask.shape, np.int16), (2.0, 0.7, 0.9)
    setting = {"force2D": True, "force2Ddimension": axis}
    # PyRadiomics' extractor drops these for force2Ddimension 1, so its class is asked directly.
    images = (oracle.as_image(array.take([4], axis), spacing) for array in (voxels, mask.astype(np.uint8)))
    shape = pyradiomics.shape2D.RadiomicsShape2D(*images, **setting)
    shape.enableAllFeatures()
    shape.enableFeatureByName("SphericalDisproportion")
    reference = shape.execute()
    parameters = Parameters.from_mapping({"featureClass": {"shape2D": list(reference)}, "setting": setting})
    ours = extract_features(*oracle.as_case(voxels, mask, spacing), parameters)
    assert ours == pytest.approx({f"original_shape2D_{name}": float(value) for name, value in reference.items()})


@pytest.mark.parametrize("setting", [{}, {"normalize": True, "normalizeScale": 100}])
def test_a_whole_scan_is_filtered_without_a_copy_in_floats(pyradiomics, setting):
    voxels = np.random.default_rng(0).integers(-200, 200, (40, 330, 330), np.int16)
    mask = np.zeros(voxels.shape, bool)
    mask[20:25, 100:110, 200:210] = True
    mapping = {"imageType": {"LoG": {"sigma": [2.0]}}, "featureClass": {"firstorder": None}, "setting": setting}
    compare(voxels, mask, (2.0, 0.8, 0.8), mapping)
    image_types = {name: {} for name in FILTERS} | mapping["imageType"] | {"Wavelet": {"level": 2}}
    parameters = Parameters.from_mapping(mapping | {"imageType": image_types})
    case = oracle.as_case(voxels, mask, (2.0, 0.8, 0.8))
    extract_features(*case, parameters)  # compiling takes memory too
    tracemalloc.start()
    extract_features(*case, parameters)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * voxels.size


@pytest.mark.parametrize("seed", range(25))
def test_values_that_move_are_reported_as_differences(seed):
    random = np.random.default_rng(seed)
    case, mapping = oracle.as_case(*random_scan(random, np.int16)), random_mapping(random)
    changed = mapping | {"setting": mapping["setting"] | some(random, FEATURE_SETTINGS | SCAN_SETTINGS, 0.1)}
    a, b = Parameters.from_mapping(mapping), Parameters.from_mapping(changed)
    assert differing_settings(a, b) == differing_settings(b, a)
    ours, theirs = extract_features(*case, a), extract_features(*case, b)
    if any(value != pytest.approx(theirs.get(name, value), rel=1e-9) for name, value in ours.items()):
        assert differing_settings(a, b)
