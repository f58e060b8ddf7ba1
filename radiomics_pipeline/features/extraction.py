"""From a volume and a region to every feature that the parameters ask for."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.features.intensity import IntensityFeatures
from radiomics_pipeline.features.laplacian import laplacian_of_gaussian
from radiomics_pipeline.features.names import column_groups, columns, log_name
from radiomics_pipeline.features.parameters import Parameters
from radiomics_pipeline.features.resampling import Patch, make_patch
from radiomics_pipeline.features.shape import shape_features
from radiomics_pipeline.features.wavelets import wavelet_bands
from segmentation_io.volume import Region, Volume


def extract_features(volume: Volume, region: Region, parameters: Parameters) -> dict[str, float]:
    """Finite values under `feature_names(parameters)`, or an InputError if the region cannot be measured."""
    with np.errstate(invalid="ignore", over="ignore"):  # what is not finite is refused where it matters
        patch = make_patch(volume, region, parameters)
        _check_extent(patch)
        found = {(image, feature_class): values for image, feature_class, values in _measure(patch, parameters)}
    features: dict[str, float] = {}
    for group in column_groups(parameters):
        values = found[group]
        features |= {name: float(values[place]) for name, place in columns(*group).items()}
    for name, value in features.items():
        if not math.isfinite(value):
            raise InputError(
                f"{name} is not defined for this region of {np.count_nonzero(patch.inside):,} voxels. "
                "Check the mask and the scan's values."
            )
    return features


def _check_extent(patch: Patch) -> None:
    dimensions = sum(side > 1 for side in patch.inside.shape)
    if dimensions < 2:
        finding = f"a line of {np.count_nonzero(patch.inside):,} voxels" if dimensions else "a single voxel"
        raise InputError(
            f"at {' x '.join(f'{step:.3g}' for step in patch.spacing[::-1])} mm the region is {finding}, "
            "which has no shape or texture. Check the mask and its label."
        )


def _measure(patch: Patch, parameters: Parameters) -> Iterator[tuple[str, str, Sequence[float]]]:
    if "shape" in parameters.feature_classes:
        yield "original", "shape", shape_features(patch.inside, patch.spacing)
    if set(parameters.feature_classes) != {"shape"}:
        intensity_features = IntensityFeatures(patch, parameters)
        for name, image in _images(patch, parameters):
            for feature_class, values in intensity_features(image).items():
                yield name, feature_class, values


def _images(patch: Patch, parameters: Parameters) -> Iterator[tuple[str, NDArray]]:
    """Each image's values inside the region, one at a time to keep memory low."""
    if "Original" in parameters.image_types:
        yield "original", patch.voxels[patch.box][patch.inside]
    if "LoG" in parameters.image_types:
        for sigma in parameters.setting("sigma", image_type="LoG"):
            yield log_name(sigma), laplacian_of_gaussian(patch, sigma)[patch.inside]
    if "Wavelet" in parameters.image_types:
        for band, image in wavelet_bands(patch, parameters.setting("wavelet", image_type="Wavelet")):
            yield f"wavelet-{band}", image
