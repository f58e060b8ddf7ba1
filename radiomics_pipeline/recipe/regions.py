"""What is measured besides each mask as drawn."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, field_validator, model_serializer, model_validator

from radiomics_pipeline.recipe.settings import Count, Settings

_RIM_NAME = re.compile(r"(?:^|_)(rim|(?:rim|inner)\d+(?:[._]\d+)?mm)$")


class Rim(Settings):
    """The tissue around a mask: within `width` mm of its surface, and with values within `hu_range`.

    A negative width means an inner rim: the part of the mask within that distance of its surface, whatever its values.
    """

    width: Annotated[float, Field(ge=-50, le=50)] = 3  # mm
    hu_range: tuple[float, float] = (-190, 300)  # from fat to enhancing vessels: neither gas nor dense bone

    @field_validator("width")
    @classmethod
    def _check_width(cls, width: float) -> float:
        if not width:
            raise ValueError("give a width in mm: above 0 for a rim around the mask, or below 0 for one inside it")
        return width

    @field_validator("hu_range")
    @classmethod
    def _check_order(cls, limits: tuple[float, float]) -> tuple[float, float]:
        if not -1e9 < limits[0] < limits[1] < 1e9:
            raise ValueError("give the lowest value to keep and then the highest, such as [-190, 300]")
        return limits

    @model_validator(mode="after")
    def _check_inner_range(self) -> Self:
        if self.inner and "hu_range" in self.model_fields_set:
            raise ValueError("an inner rim keeps every value, as the mask does, so give it no hu_range")
        return self

    @model_serializer(mode="wrap")
    def _without_inner_range(self, serialise: Any) -> Any:
        return {key: value for key, value in serialise(self).items() if key == "width" or not self.inner}

    @property
    def inner(self) -> bool:
        """Whether it lies inside the mask."""
        return self.width < 0

    @property
    def name(self) -> str:
        """What tells it from other rims in the columns' names.

        >>> Rim(width=2.5).name, Rim(width=-2).name
        ('rim2.5mm', 'inner2mm')
        """
        return f"{'inner' if self.inner else 'rim'}{abs(self.width):g}mm"

    def __str__(self) -> str:
        if self.inner:
            return f"an inner rim of {-self.width:g} mm"
        return f"a rim of {self.width:g} mm, from {self.hu_range[0]:g} to {self.hu_range[1]:g} HU"


def in_order(rims: Iterable[Rim]) -> tuple[Rim, ...]:
    """Each rim once, however they were listed: the outer ones from narrow to wide, and then the inner ones."""
    ordered = sorted(set(rims), key=lambda rim: (rim.inner, abs(rim.width)))
    if len({rim.name for rim in ordered}) < len(ordered):
        raise ValueError("two rims have the same width, so their columns would have the same names. Keep one")
    return tuple(ordered)


def rims_by_name(rims: Iterable[Rim]) -> dict[str, Rim]:
    """The rims in the order of their columns, by the name that they have there. One outer rim alone is just "rim"."""
    ordered = in_order(rims)
    return {rim.name if len(ordered) > 1 or rim.inner else "rim": rim for rim in ordered}


def _one_or_several(rims: object) -> Rim | tuple[Rim, ...] | None:
    """A number stands for a rim of that width, and a list of one rim for that rim."""
    if rims is None:
        return None
    given = rims if isinstance(rims, list | tuple) else [rims]
    if any(isinstance(rim, bool) for rim in given):
        raise ValueError("give a width in mm, such as 3, or a list of them")
    ordered = in_order(Rim.model_validate({"width": rim} if isinstance(rim, int | float) else rim) for rim in given)
    return ordered[0] if len(ordered) == 1 else ordered or None


Rims = Annotated[Rim | tuple[Rim, ...] | None, BeforeValidator(_one_or_several)]


def split_rim(region: str) -> tuple[str, str]:
    """The region of the mask from which a feature's region was made, and the name of the rim if it is one.

    >>> [split_rim(region) for region in ("rim", "venous", "venous_rim2.5mm", "inner2mm")]
    [('', 'rim'), ('venous', ''), ('venous', 'rim2.5mm'), ('', 'inner2mm')]
    """
    found = _RIM_NAME.search(region)
    return (region[: found.start()], found[1]) if found else (region, "")


class Perturbations(Settings):
    """Each perturbation draws its own amounts, up to these."""

    count: Annotated[Count, Field(le=100)] = 10
    shift: Annotated[float, Field(ge=0, le=1)] = 0.5  # voxels of the grid that is measured
    rotation: Annotated[float, Field(ge=0, le=30)] = 10  # degrees, in the plane of the slices
    growth: Annotated[float, Field(ge=0, le=5)] = 1  # mm, outward and inward by turns
    noise: Annotated[float, Field(ge=0, le=5)] = 1  # times the noise estimated in the scan


class SeededPerturbations(Perturbations):
    """A recipe's perturbations with its seed, which together fix every amount that is drawn."""

    seed: int


BODY_COMPOSITION = "body composition"  # the source of columns that are plain inputs and get no score
TissueName = Literal["muscle", "fat"]
# Mitsiopoulos et al., J Appl Physiol 1998, as nearly all studies of sarcopenia follow it. Both ends count.
USUAL_RANGES: dict[TissueName, tuple[float, float]] = {"muscle": (-29, 150), "fat": (-190, -30)}
# Fat comes first, as "intermuscular fat" and "fat in muscle" are fat.
_TISSUE_NAMES: dict[TissueName, re.Pattern[str]] = {
    "fat": re.compile(r"(?<![a-z])(?:fat|[vst]at|imat|[vst]fa)(?![a-z])|fat$|adipos|脂肪"),
    "muscle": re.compile(r"(?<![a-z])(?:sm[ai]?|pm[ai])(?![a-z])|musc|psoas|erector|autochthon|paraspinal|肌"),
}


class BodyMeasure(NamedTuple):
    """One of the values that a region gives."""

    ending: str  # of its column, after the region's name
    words: str
    unit: str


BODY_MEASURES = (
    BodyMeasure("_area_cm2", "area", "cm²"),
    BodyMeasure("_volume_ml", "volume", "mL"),
    BodyMeasure("_mean_hu", "mean attenuation", "HU"),
)


class Tissue(Settings):
    """The voxels of a mask that count: those within `hu_range`, or all of them."""

    hu_range: tuple[float, float] | None = None  # A model file leaves out what is None.

    @field_validator("hu_range")
    @classmethod
    def _check_order(cls, limits: tuple[float, float] | None) -> tuple[float, float] | None:
        if limits and limits[0] >= limits[1]:
            raise ValueError("give the lowest value to count and then the highest")
        return limits

    @classmethod
    def named(cls, region: str) -> Tissue:
        """The usual range if the region's name says muscle or fat, and otherwise the whole mask.

        >>> [Tissue.named(region).hu_range for region in ("L3_psoas", "VAT", "liver")]
        [(-29.0, 150.0), (-190.0, -30.0), None]
        """
        ranges = (
            USUAL_RANGES[tissue] for tissue, pattern in _TISSUE_NAMES.items() if pattern.search(region.casefold())
        )
        return cls(hu_range=next(ranges, None))

    def __str__(self) -> str:
        return "the voxels from {:g} to {:g} HU".format(*self.hu_range) if self.hu_range else "the whole mask"


def measured_together(columns: Collection[str]) -> set[str]:
    """Those of these columns that stand with the other measures of their region, as `extract` writes them."""
    ending, present = BODY_MEASURES[0].ending, set(columns)
    regions = [column.removesuffix(ending) for column in columns if column.endswith(ending)]
    triples = [{region + measure.ending for measure in BODY_MEASURES} for region in regions]
    return {column for triple in triples if triple <= present for column in triple}
