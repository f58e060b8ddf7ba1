"""First-order and texture features of the images of one region."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.features import matrices
from radiomics_pipeline.features.binning import bin_edges, grey_levels
from radiomics_pipeline.features.directional import directional_features
from radiomics_pipeline.features.firstorder import first_order_features
from radiomics_pipeline.features.lattice import Lattice, needed_links
from radiomics_pipeline.features.ngtdm import ngtdm_features
from radiomics_pipeline.features.parameters import Parameters
from radiomics_pipeline.features.resampling import Patch
from radiomics_pipeline.features.sizes import size_features

ByClass = dict[str, Sequence[float]]


class IntensityFeatures:
    """Holds what a region's images share; call it with each image's values inside the region."""

    def __init__(self, patch: Patch, parameters: Parameters) -> None:
        self.parameters = parameters
        self.classes = set(parameters.feature_classes)
        self.voxel_volume = float(math.prod(patch.spacing))
        self.lattice = lattice = Lattice(patch.inside)
        self.neighbours = matrices.neighbour_sums(lattice.mask.astype(np.int16), lattice.voxels, lattice.steps)
        self.run_lengths = np.arange(1, max(patch.inside.shape) + 1, dtype=np.int64)
        self.dependence_sizes = np.arange(1, 2 * len(lattice.steps) + 2, dtype=np.int64)
        self.counted = np.array([lattice.has_pairs, lattice.has_lines]) & [
            ["glcm" in self.classes],
            ["glrlm" in self.classes],
        ]
        if self.classes & {"glcm", "glrlm"} and not any(lattice.has_pairs):
            raise InputError("no two voxels of the region touch, so it has no texture. Check the mask.")

    def __call__(self, values: NDArray) -> ByClass:
        setting = self.parameters.setting
        values = values if values.dtype == np.float32 else values.astype(float, copy=False)
        ordered = np.sort(values)  # NaN sorts last
        if not (math.isfinite(ordered[0]) and math.isfinite(ordered[-1])):
            raise InputError(
                "the scan holds NaN or infinite values in the region, or near enough for resampling or a filter to "
                "carry them in. Export the scan again with a number in every voxel."
            )
        edges = bin_edges(ordered[0], ordered[-1], setting("binWidth"))
        levels, histogram = grey_levels(values.astype(float, copy=False), edges)
        found: ByClass = {}
        if "firstorder" in self.classes:
            shift = float(setting("voxelArrayShift"))
            found["firstorder"] = first_order_features(
                ordered.astype(float, copy=False), histogram, shift, self.voxel_volume
            )
        del ordered  # the texture matrices need the room
        return found | self._texture(levels, histogram)

    def _texture(self, levels: NDArray, histogram: NDArray) -> ByClass:
        grid, top = self.lattice.spread(levels), len(histogram) - 1
        voxels, steps = self.lattice.voxels, self.lattice.steps
        found: ByClass = {}
        if self.counted.any():
            flat = bool(histogram[top] == len(levels))
            glcm, glrlm = directional_features(grid, voxels, steps, top, self.run_lengths, flat, self.counted)
            found["glcm"], found["glrlm"] = glcm.tolist(), glrlm.tolist()
        if "glszm" in self.classes:
            links = needed_links(self.lattice.offsets)
            found["glszm"] = size_features(*matrices.zones(grid, voxels, steps, top, links))
        if "gldm" in self.classes:
            counts = matrices.dependences(grid, voxels, steps, top, self.parameters.setting("gldm_a"))
            found["gldm"] = size_features(counts, self.dependence_sizes)
        if "ngtdm" in self.classes:
            sums = matrices.neighbour_sums(grid, voxels, steps)
            differences = matrices.tone_differences(levels, sums, self.neighbours, top)
            found["ngtdm"] = ngtdm_features(histogram, differences, len(levels))
        return found
