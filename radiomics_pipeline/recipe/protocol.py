"""How features were measured. It travels with a feature table and inside a model."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, PlainSerializer

from radiomics_pipeline.recipe.regions import Rim, SeededPerturbations
from radiomics_pipeline.recipe.settings import Settings

Engine = Literal["builtin", "pyradiomics"]
VolumeKind = Literal["voxel", "mesh", "unspecified"]  # how a volume was measured, in the order of preference
RADIOMICS = "radiomics"  # the source of the features that PyRadiomics defines, whichever engine computed them
RIM_PREFIX = "rim_"  # after the region's own prefix


class Origin(NamedTuple):
    """What is known of a feature besides its values. Each pair of source and region gets one score."""

    source: str
    region: str = ""  # such as "rim" or "venous_rim"; empty for a patient's only mask
    volume: VolumeKind | None = None  # set if the feature is its region's volume


def _in_full(rim: Rim) -> dict[str, Any]:
    """A record states even a default width and range, so that neither it nor a fingerprint hangs on the defaults."""
    return {"width": float(rim.width), "hu_range": tuple(map(float, rim.hu_range))}


class Protocol(Settings):
    """Everything that must be known to measure a new scan as the earlier ones were measured."""

    parameters: dict[str, Any]  # as in a PyRadiomics parameter file
    as_stored: bool = False
    engine: Engine = "builtin"  # the source that follows `parameters`
    added_sources: dict[str, dict[str, Any]] = Field(default={})  # by registered name, each with its own settings
    any_units: bool = False
    label: str | None = None  # what to measure where a manifest gives no Label
    regions: tuple[str, ...] = ()  # the prefixes of the features' names; none if a patient has one region
    rim: Annotated[Rim, PlainSerializer(_in_full)] | None = None
    perturbations: SeededPerturbations | None = None  # only while training: a model keeps none

    @property
    def beyond_mask(self) -> float:
        """How far from a mask, in mm, a region that is measured can reach."""
        width = self.rim.width if self.rim else 0
        return width + (self.perturbations.growth if self.perturbations else 0)

    @property
    def prefixes(self) -> list[str]:
        """What stands before the features' names: each region's prefix, followed by that of its rim."""
        parts = ["", RIM_PREFIX] if self.rim else [""]
        return [(f"{region}_" if region else "") + part for region in self.regions or [""] for part in parts]
