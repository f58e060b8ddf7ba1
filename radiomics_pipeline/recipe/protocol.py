"""How features were measured. It travels with a feature table and inside a model."""

from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, PlainSerializer, model_validator

from radiomics_pipeline.recipe.regions import BODY_MEASURES, BodyMeasure, Rim, SeededPerturbations, Tissue, rims_by_name
from radiomics_pipeline.recipe.settings import Settings

Engine = Literal["builtin", "pyradiomics"]
VolumeKind = Literal["voxel", "mesh", "unspecified"]  # how a volume was measured, in the order of preference
RADIOMICS = "radiomics"  # the source of the features that PyRadiomics defines, whichever engine computed them
CHANGE = "change"  # the source of changes in those features; an added source's are "change_" and its name
UNNAMED = "tumour"  # a manifest's name for a region without a prefix, where it stands beside fat or muscle


class Origin(NamedTuple):
    """What is known of a feature besides its values. Each pair of source and region gets one score."""

    source: str
    region: str = ""  # such as "rim" or "venous_rim"; empty for a patient's only mask
    volume: VolumeKind | None = None  # set if the feature is its region's volume


def _in_full(rim: Rim) -> dict[str, Any]:
    """A record states even a default width and range, so that neither it nor a fingerprint hangs on the defaults."""
    return {"width": float(rim.width)} | ({} if rim.inner else {"hu_range": tuple(map(float, rim.hu_range))})


_RecordedRim = Annotated[Rim, PlainSerializer(_in_full)]


class Protocol(Settings):
    """Everything that must be known to measure a new scan as the earlier ones were measured."""

    parameters: dict[str, Any]  # as in a PyRadiomics parameter file
    as_stored: bool = False
    engine: Engine = "builtin"  # the source that follows `parameters`
    added_sources: dict[str, dict[str, Any]] = Field(default={})  # by registered name, each with its own settings
    any_units: bool = False
    label: str | None = None  # what to measure where a manifest gives no Label
    regions: tuple[str, ...] = ()  # the prefixes of the features' names; none if a patient has one region
    rim: _RecordedRim | None = None  # one outer rim alone, whose columns do not state its width
    rims: tuple[_RecordedRim, ...] = Field(default=(), exclude_if=lambda rims: not rims)  # any other choice of rims
    changes: tuple[tuple[str, str], ...] = Field(default=(), exclude_if=lambda pairs: not pairs)  # from, to
    # Those of the regions that are fat or muscle. They give no features.
    body_composition: dict[str, Tissue] = Field(default={}, exclude_if=lambda tissues: not tissues)
    perturbations: SeededPerturbations | None = None  # only while training: a model keeps none

    @model_validator(mode="after")
    def _check_rims(self) -> Self:
        proper = self.with_rims(self.named_rims.values())
        if (self.rim, self.rims) != (proper.rim, proper.rims):
            raise ValueError("rim holds one outer rim alone, and rims any other choice, in order")
        return self

    @property
    def tumour_regions(self) -> tuple[str, ...]:
        """The regions that give features. A patient's only region is named ""."""
        return tuple(region for region in self.regions or [""] if region not in self.body_composition)

    @property
    def listed_regions(self) -> tuple[str, ...]:
        """The regions as a manifest names them. None if it needs no Region column."""
        return tuple(region or UNNAMED for region in self.regions) if any(self.regions) else ()

    @property
    def body_columns(self) -> dict[str, tuple[str, BodyMeasure]]:
        """The region and the measure of each column of body composition."""
        return {region + one.ending: (region, one) for region in self.body_composition for one in BODY_MEASURES}

    def label_of(self, region: str) -> str | None:
        """What to measure in a row of this region that has no Label. The tumour's label chooses no fat or muscle."""
        return None if region in self.body_composition else self.label

    def keeping(self, regions: Collection[str]) -> Self:
        """The same protocol for only these of its regions, and the changes between them."""
        return self.model_copy(
            update={
                "regions": tuple(region for region in self.regions if region in regions),
                "changes": tuple(pair for pair in self.changes if all(region in regions for region in pair)),
                "body_composition": {name: own for name, own in self.body_composition.items() if name in regions},
            }
        )

    @property
    def named_rims(self) -> dict[str, Rim]:
        """Every rim, in the order of the columns, by the name that they have there."""
        return ({"rim": self.rim} if self.rim else {}) | {rim.name: rim for rim in self.rims}

    def with_rims(self, rims: Iterable[Rim]) -> Self:
        """The same protocol with these rims in place of its own."""
        named = rims_by_name(rims)
        alone = named.pop("rim", None)
        return self.model_copy(update={"rim": alone, "rims": tuple(named.values())})

    @property
    def beyond_mask(self) -> float:
        """How far from a mask, in mm, a region that is measured can reach."""
        width = max([0, *(rim.width for rim in self.named_rims.values())])
        return width + (self.perturbations.growth if self.perturbations else 0)

    @property
    def prefixes(self) -> list[str]:
        """What stands before the features' names: each region's prefix, followed by those of its rims."""
        parts = ["", *(f"{name}_" for name in self.named_rims)]
        return [(f"{region}_" if region else "") + part for region in self.tumour_regions for part in parts]
