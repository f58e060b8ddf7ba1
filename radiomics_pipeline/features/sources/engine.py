"""What the two engines share: both compute PyRadiomics' features, as a parameter file asks."""

import json
from collections.abc import Mapping
from typing import Any

from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.parameters.names import feature_names
from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.recipe.protocol import RADIOMICS, Origin, VolumeKind
from segmentation_io.volume import Region, Volume

_VOLUMES: dict[str, VolumeKind] = {"original_shape_VoxelVolume": "voxel", "original_shape_MeshVolume": "mesh"}


class RadiomicsEngine(FeatureSource):
    """A source whose settings are the mapping in a PyRadiomics parameter file."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self.parameters = Parameters.from_mapping(settings)

    def columns(self) -> dict[str, Origin]:
        """PyRadiomics' names, in its order."""
        columns = dict.fromkeys(feature_names(self.parameters), Origin(RADIOMICS))
        return columns | {name: Origin(RADIOMICS, volume=kind) for name, kind in _VOLUMES.items() if name in columns}

    def measure_plane(self, volume: Volume, region: Region) -> dict[str, float]:
        """As `measure`, of a 2D image that is given as a scan of one slice, with force2D."""
        return self.measure(volume, region)

    def fingerprint(self) -> str:
        """The engine, and the parameters in their order, which is that of the columns."""
        return json.dumps([type(self).__name__, self.parameters.to_mapping()])
