"""How features were measured. It travels with a feature table and inside a model."""

from typing import Annotated, Any, Literal

from pydantic import Field

from radiomics_pipeline.recipe.settings import Settings

Engine = Literal["builtin", "pyradiomics"]
RIM_PREFIX = "rim_"  # after the region's own prefix


class RimProtocol(Settings):
    width: Annotated[float, Field(gt=0, le=50)]  # mm
    hu_range: tuple[float, float]

    def __str__(self) -> str:
        return f"a rim of {self.width:g} mm, from {self.hu_range[0]:g} to {self.hu_range[1]:g} HU"


class PerturbationProtocol(Settings):
    seed: int
    limits: dict[str, Any]  # as in a recipe


class Protocol(Settings):
    parameters: dict[str, Any]  # as in a PyRadiomics parameter file
    as_stored: bool = False
    engine: Engine = "builtin"
    any_units: bool = False
    label: str | None = None  # what to measure where a manifest gives no Label
    regions: tuple[str, ...] = ()  # the prefixes of the features' names; none if a patient has one region
    rim: RimProtocol | None = None
    perturbations: PerturbationProtocol | None = None  # only while training: a model keeps none

    @property
    def beyond_mask(self) -> float:
        """How far from a mask, in mm, a region that is measured can reach."""
        width = self.rim.width if self.rim else 0
        return width + (self.perturbations.limits["growth"] if self.perturbations else 0)

    @property
    def prefixes(self) -> list[str]:
        """What stands before the features' names: each region's prefix, followed by that of its rim."""
        parts = ["", RIM_PREFIX] if self.rim else [""]
        return [(f"{region}_" if region else "") + part for region in self.regions or [""] for part in parts]
