"""The 2D features of a tumour's largest axial section."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from radiomics_pipeline.features.parameters.catalogue import SHAPE_CLASSES
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.features.sources.engine import RadiomicsEngine
from radiomics_pipeline.features.subregions.section import cut_out, largest_section
from radiomics_pipeline.recipe.protocol import Origin
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io.volume import Region, Spacing, Volume

SLICE = "slice"


class LargestSlice(FeatureSource):
    """The engine's features of one slice, as a 2D image. Neither the other slices nor their outlines enter."""

    in_rims = False

    def __init__(self, settings: Mapping[str, Any], engine: RadiomicsEngine) -> None:
        super().__init__(settings)
        self._engine = type(engine)(in_plane(engine.parameters))
        self._names = [f"{SLICE}_{name}" for name in self._engine.columns()]

    @classmethod
    def beside(cls, engine: RadiomicsEngine, settings: Mapping[str, Any]) -> Self:
        """It follows the engine's parameters, and has no settings of its own."""
        return cls(settings, engine)

    def columns(self) -> dict[str, Origin]:
        """PyRadiomics' names after `slice_`."""
        return dict.fromkeys(self._names, Origin(SLICE))

    def margin(self, spacing: Spacing) -> tuple[int, int, int] | None:
        """The engine's margin in the plane, along every axis: as stored, any of them may lie in the axial plane."""
        parameters = self._engine.parameters
        if self._engine.margin(spacing) is None:
            return None
        if parameters.resamples:
            coarsest = [max(parameters.setting("resampledPixelSpacing"))] * 3
            parameters = replace(parameters, settings=parameters.settings | {"resampledPixelSpacing": coarsest})
        return parameters.margin(spacing)

    def fingerprint(self) -> str:
        """The engine, with its parameters for a plane."""
        return f"{SLICE} {self._engine.fingerprint()}"

    def measure(self, volume: Volume, region: Region) -> dict[str, float]:
        """All are NaN if the section is too small to measure, as in a tumour that is one pixel wide."""
        try:
            found = self._engine.measure_plane(*cut_out(volume, largest_section(volume, region)))
        except InputError:
            return dict.fromkeys(self._names, math.nan)
        return dict(zip(self._names, found.values(), strict=True))

    def parts(self, volume: Volume, region: Region) -> dict[str, Region]:
        """The section that is measured."""
        return {"Largest slice": largest_section(volume, region)}


def in_plane(parameters: Parameters) -> dict[str, Any]:
    """The parameter file for one slice [1, rows, columns]: shape2D for shape, force2D, and no resampling along z."""
    mapping = parameters.to_mapping()
    mapping["imageType"].pop("LBP3D", None)  # it samples a sphere
    for own in mapping["imageType"].values():
        own.pop("force2D", None)
        own.pop("force2Ddimension", None)
    classes = mapping["featureClass"]
    if classes.keys() & SHAPE_CLASSES:
        classes.pop("shape", None)
        classes.setdefault("shape2D", [])
    setting = mapping["setting"]
    setting |= {"force2D": True, "force2Ddimension": 0}
    setting["minimumROIDimensions"] = min(parameters.setting("minimumROIDimensions"), 2)
    if parameters.resamples:
        setting["resampledPixelSpacing"][2] = 0
    return mapping
