"""First-order and texture features of the images of one region."""

import math
from functools import partial

from numpy.typing import NDArray

from radiomics_pipeline.features.families.binning import binned
from radiomics_pipeline.features.families.firstorder import first_order_features, ranked
from radiomics_pipeline.features.families.texture import ByClass, Lattices, Texture
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.prepare.resampling import Patch
from radiomics_pipeline.features.prepare.resegmentation import finite


class IntensityFeatures:
    """Holds what the images of one type share; call it with each image's values inside the region."""

    def __init__(self, patch: Patch, parameters: Parameters, image_type: str, lattices: Lattices) -> None:
        self.setting = partial(parameters.setting, image_type=image_type)
        self.classes = set(parameters.feature_classes)
        self.voxel_volume = float(math.prod(patch.spacing))
        self.texture = Texture(patch, parameters, image_type, lattices)

    def __call__(self, values: NDArray) -> ByClass:
        """The first-order and texture features, by class, of one image's values [voxels] inside the region."""
        setting = self.setting
        values = finite(values)
        ordered = ranked(values)
        levels, histogram = binned(values, ordered[0], ordered[-1], setting("binCount"), setting("binWidth"))
        found: ByClass = {}
        if "firstorder" in self.classes:
            shift = float(setting("voxelArrayShift"))
            found["firstorder"] = first_order_features(
                ordered.astype(float, copy=False), histogram, shift, self.voxel_volume
            )
        del ordered  # the texture matrices need the room
        return found | self.texture(levels, histogram)
