"""From a region's grey levels to the features of the five texture matrices."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families import matrices
from radiomics_pipeline.features.families.directional import (
    direction_weights,
    directional_features,
    general_glcm,
    weighted_glrlm,
)
from radiomics_pipeline.features.families.lattice import Lattice, Offsets, directions, needed_links
from radiomics_pipeline.features.families.ngtdm import ngtdm_features
from radiomics_pipeline.features.families.sizes import size_features
from radiomics_pipeline.features.families.zones import zones
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.prepare.resampling import Patch
from radiomics_pipeline.runtime.errors import InputError

ByClass = dict[str, Sequence[float]]
Lattices = Callable[[Offsets], Lattice]


class Texture:
    """One image type's texture features. Runs and zones join voxels that touch; the others follow `distances`."""

    def __init__(self, patch: Patch, parameters: Parameters, image_type: str, lattices: Lattices) -> None:
        self.setting = partial(parameters.setting, image_type=image_type)
        self.spacing = patch.spacing
        self.run_lengths = np.arange(1, max(patch.inside.shape) + 1, dtype=np.int64)
        self.classes: dict[Lattice, set[str]] = {}
        for name in ("glcm", "glrlm", "glszm", "gldm", "ngtdm"):
            if name in parameters.feature_classes:
                distances = (1,) if name in ("glrlm", "glszm") else tuple(self.setting("distances"))
                lattice = lattices(directions(distances, parameters.flat_axis(image_type)))
                self.classes.setdefault(lattice, set()).add(name)
                if name in ("glcm", "glrlm") and not any(lattice.has_pairs if name == "glcm" else lattice.has_lines):
                    raise self._no_texture(distances)

    def _no_texture(self, distances: tuple[int, ...]) -> InputError:
        apart = "touch" if distances == (1,) else f"lie at the distances {list(distances)}"
        where = " within a plane" if self.setting("force2D") else ""
        return InputError(f"no two voxels of the region {apart}{where}, so it has no texture. Check the mask.")

    def __call__(self, levels: NDArray, histogram: NDArray) -> ByClass:
        """The texture features, by class, from the region's grey levels [voxels] and the count of each level."""
        top = len(histogram) - 1
        found: ByClass = {}
        for lattice, classes in self.classes.items():
            grid, voxels, steps = lattice.spread(levels), lattice.voxels, lattice.steps
            found |= self._directional(lattice, classes, grid, top, flat=bool(histogram[top] == len(levels)))
            if "glszm" in classes:
                found["glszm"] = size_features(*zones(grid, voxels, steps, top, needed_links(lattice.offsets)))
            if "gldm" in classes:
                counts = matrices.dependences(grid, voxels, steps, top, self.setting("gldm_a"))
                found["gldm"] = size_features(counts, np.arange(1, counts.shape[1] + 1, dtype=np.int64))
            if "ngtdm" in classes:
                sums = matrices.neighbour_sums(grid, voxels, steps)
                differences = matrices.tone_differences(levels, sums, lattice.neighbours, top)
                found["ngtdm"] = ngtdm_features(histogram, differences, len(levels))
        return found

    def _directional(self, lattice: Lattice, classes: set[str], grid: NDArray, top: int, *, flat: bool) -> ByClass:
        norm, symmetric = self.setting("weightingNorm"), self.setting("symmetricalGLCM")
        pair_weights, run_weights = direction_weights(lattice.offsets, self.spacing, norm) if norm else (None, None)
        found: ByClass = {}
        if "glcm" in classes and (norm or not symmetric):
            found["glcm"] = general_glcm(lattice, grid, top, pair_weights, flat=flat, symmetric=symmetric)
        if "glrlm" in classes and run_weights is not None:
            found["glrlm"] = weighted_glrlm(lattice, grid, top, run_weights)
        if left := classes & {"glcm", "glrlm"} - found.keys():
            counted = np.zeros((2, len(lattice.steps)), bool)
            counted[0], counted[1] = "glcm" in left and lattice.has_pairs, "glrlm" in left and lattice.has_lines
            means = directional_features(grid, lattice.blocks, lattice.steps, top, self.run_lengths, flat, counted)
            found |= {name: mean.tolist() for name, mean in zip(("glcm", "glrlm"), means, strict=True) if name in left}
        return found
