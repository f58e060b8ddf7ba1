"""What is measured besides each mask as drawn."""

from typing import Annotated

from pydantic import Field, field_validator

from radiomics_pipeline.recipe.settings import Count, Settings


class Rim(Settings):
    width: Annotated[float, Field(gt=0, le=50)] = 3  # mm
    hu_range: tuple[float, float] = (-190, 300)  # from fat to enhancing vessels: neither gas nor dense bone

    @field_validator("hu_range")
    @classmethod
    def _check_order(cls, limits: tuple[float, float]) -> tuple[float, float]:
        if not -1e9 < limits[0] < limits[1] < 1e9:
            raise ValueError("give the lowest value to keep and then the highest, such as [-190, 300]")
        return limits


class Perturbations(Settings):
    """Each perturbation draws its own amounts, up to these."""

    count: Annotated[Count, Field(le=100)] = 10
    shift: Annotated[float, Field(ge=0, le=1)] = 0.5  # voxels of the grid that is measured
    rotation: Annotated[float, Field(ge=0, le=30)] = 10  # degrees, in the plane of the slices
    growth: Annotated[float, Field(ge=0, le=5)] = 1  # mm, outward and inward by turns
    noise: Annotated[float, Field(ge=0, le=5)] = 1  # times the noise estimated in the scan
