"""All that a new source of features takes, besides its line in the registry."""

import json

import numpy as np

from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.recipe.protocol import Origin


class Surroundings(FeatureSource):
    """The mean of the box that reaches `voxels` past the region's, and the region's size. No name is PyRadiomics'."""

    def columns(self):
        return {"image_level": Origin("toy"), "size": Origin("toy", volume="voxel")}

    def margin(self, spacing):
        return (self.settings["voxels"],) * 3

    def fingerprint(self):
        return json.dumps(["toy", self.settings])

    def measure(self, volume, region):
        start, reach = np.subtract(region.start, volume.start), self.settings["voxels"]
        box = tuple(map(slice, np.maximum(start - reach, 0), start + region.inside.shape + reach, strict=True))
        return {"size": region.inside.sum() * np.prod(volume.spacing), "image_level": volume.voxels[box].mean()}
