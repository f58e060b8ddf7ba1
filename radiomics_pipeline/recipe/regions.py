"""What is measured besides each mask as drawn."""

from typing import Annotated

from pydantic import Field, field_validator

from radiomics_pipeline.recipe.settings import Count, Settings


class Rim(Settings):
    """The tissue around a mask: within `width` mm of its surface, and with values within `hu_range`."""

    width: Annotated[float, Field(gt=0, le=50)] = 3  # mm
    hu_range: tuple[float, float] = (-190, 300)  # from fat to enhancing vessels: neither gas nor dense bone

    @field_validator("hu_range")
    @classmethod
    def _check_order(cls, limits: tuple[float, float]) -> tuple[float, float]:
        if not -1e9 < limits[0] < limits[1] < 1e9:
            raise ValueError("give the lowest value to keep and then the highest, such as [-190, 300]")
        return limits

    def __str__(self) -> str:
        return f"a rim of {self.width:g} mm, from {self.hu_range[0]:g} to {self.hu_range[1]:g} HU"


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
