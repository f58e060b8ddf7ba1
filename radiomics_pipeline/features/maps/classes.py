"""One image's maps, a feature class at a time."""

import math
from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.binning import binned
from radiomics_pipeline.features.families.directional import direction_weights
from radiomics_pipeline.features.families.lattice import Offsets, directions, needed_links
from radiomics_pipeline.features.maps import sweeps, weighted
from radiomics_pipeline.features.maps.cooccurrence import glcm_maps
from radiomics_pipeline.features.maps.joint_entropy import joint_entropy_map
from radiomics_pipeline.features.maps.runs import run_maps
from radiomics_pipeline.features.maps.windows import Windows
from radiomics_pipeline.features.parameters.catalogue import COMPUTED
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.prepare.resampling import Patch
from radiomics_pipeline.features.prepare.resegmentation import finite

_AVERAGE, _ENTROPY, _MCC = map(COMPUTED["glcm"].index, ("JointAverage", "JointEntropy", "MCC"))

ByPlace = NDArray | Mapping[int, NDArray]  # a class's maps [voxels], by their places among its computed values


class ClassMaps:
    """Holds what the images of one type share. The patch's region is the voxels that windows count."""

    def __init__(self, patch: Patch, centres: NDArray, parameters: Parameters, image_type: str, radius: int) -> None:
        self.setting = partial(parameters.setting, image_type=image_type)
        self.spacing, self.flat_axis, self.radius = patch.spacing, parameters.flat_axis(image_type), radius
        self.counted, self.centres = np.pad(patch.inside, radius), np.pad(centres, radius)

    def __call__(self, values: NDArray, feature_class: str, wanted: Collection[int]) -> ByPlace:
        """At least the maps at the places `wanted`, of an image's values in the patch's region."""
        setting, values = self.setting, finite(values)
        if feature_class == "firstorder":
            values = values.astype(float)  # for this class alone, PyRadiomics bins in double precision
        levels, histogram = binned(values, values.min(), values.max(), setting("binCount"), setting("binWidth"))
        image, top = self._spread(levels), len(histogram) - 1
        distances = tuple(setting("distances")) if feature_class in ("glcm", "gldm", "ngtdm") else (1,)
        offsets = directions(distances, self.flat_axis)
        windows = Windows.around(self.centres, self.radius, self.flat_axis, max(distances))
        steps = windows.steps(offsets)
        match feature_class:
            case "firstorder":
                shift, volume = float(setting("voxelArrayShift")), float(math.prod(self.spacing))
                return sweeps.first_order_maps(image, windows, self._spread(values), top, shift, volume)
            case "glcm":
                return self._glcm(image, windows, offsets, top, wanted, flat=bool(histogram[top] == len(levels)))
            case "glrlm":
                weights, longest = self._weights(offsets)[1], 2 * self.radius + 1
                return run_maps(image, windows, steps, top, weights, windows.lines(offsets), longest)
            case "glszm":
                return sweeps.zone_maps(image, windows, steps, top, needed_links(offsets))
            case "gldm":
                return sweeps.dependence_maps(image, windows, steps, top, setting("gldm_a"))
            case _:
                return sweeps.tone_maps(image, windows, steps, top)

    def _spread(self, values: NDArray) -> NDArray:
        image = np.zeros(self.counted.shape, values.dtype)
        image[self.counted] = values
        return image.ravel()

    def _weights(self, offsets: Offsets) -> tuple[NDArray, NDArray]:
        norm = self.setting("weightingNorm")
        return direction_weights(offsets, self.spacing, norm) if norm else (np.empty(0), np.empty(0))

    def _glcm(
        self, image: NDArray, windows: Windows, offsets: Offsets, top: int, wanted: Collection[int], *, flat: bool
    ) -> ByPlace:
        steps, (weights, _) = windows.steps(offsets), self._weights(offsets)
        symmetric, find_mcc = bool(self.setting("symmetricalGLCM")), _MCC in wanted and not flat
        if len(weights) and symmetric:
            return weighted.weighted_maps(image, windows, steps, top, weights, math.nan if find_mcc else 1.0)
        if len(weights):
            return weighted.weighted_asymmetric_maps(image, windows, steps, top, weights, flat=flat)
        if symmetric and set(wanted) == {_ENTROPY}:
            return {_ENTROPY: joint_entropy_map(image, windows, steps, top)}
        maps, paired = glcm_maps(image, windows, steps, top, symmetric, find_mcc)
        # PyRadiomics leaves this one feature undefined where a window lacks a direction that others have.
        maps[_AVERAGE, ~paired[paired.any(axis=1)].all(axis=0)] = np.nan
        return maps
