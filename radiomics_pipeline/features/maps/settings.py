"""A parameter file's `voxelSetting`, and the features that are mapped."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from radiomics_pipeline.features.parameters.catalogue import SHAPE_CLASSES
from radiomics_pipeline.features.parameters.checking import Parameters, checked_section
from radiomics_pipeline.features.parameters.names import column_groups, columns
from radiomics_pipeline.features.parameters.settings import VOXEL_SETTINGS
from radiomics_pipeline.runtime.errors import InputError

MOST_MAPS = 200  # for one mask
# Mapped where parameters that were not written for maps give too many: brightness, spread and one of each texture.
USUAL_MAPS = (
    *("original_firstorder_Mean", "original_firstorder_Entropy", "original_glcm_Contrast"),
    *("original_glcm_JointEntropy", "original_gldm_DependenceEntropy", "original_glrlm_RunPercentage"),
    *("original_glszm_ZonePercentage", "original_ngtdm_Contrast"),
)


@dataclass(frozen=True)
class MapSettings:
    """Which maps to make, and how."""

    features: tuple[str, ...]
    radius: int  # of the window, in voxels of the resampled grid
    masked: bool  # whether a window holds only voxels of the region
    background: float  # the value outside the region
    shortened: bool = False  # whether the usual maps stand in for all of the parameters' features

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Self:
        """From the content of a parameter file. An InputError says if it gives no map, or too many."""
        parameters = Parameters.from_mapping(mapping)
        given = checked_section(mapping.get("voxelSetting"), "voxelSetting", VOXEL_SETTINGS)
        setting = {name: known.default for name, known in VOXEL_SETTINGS.items()} | given
        groups = [group for group in column_groups(parameters) if group.feature_class not in SHAPE_CLASSES]
        features = [name for group in groups for name in columns(parameters, group)]
        if not features:
            raise InputError("The parameters give only shape features, which have no map. Add a class, such as glcm.")
        usual = [name for name in features if name in USUAL_MAPS]
        shortened = len(features) > MOST_MAPS
        if shortened and ("voxelSetting" in mapping or not usual):
            raise InputError(
                f"The parameters would give {len(features):,} maps of each mask, and the limit is {MOST_MAPS}. "
                "Give --params a file with fewer image types or features."
            )
        fill = setting["initValue"]
        background = math.nan if isinstance(fill, str) else float(fill)
        chosen = tuple(usual if shortened else features)
        return cls(chosen, setting["kernelRadius"], setting["maskedKernel"], background, shortened)
