"""What is measured besides each mask as drawn."""

from typing import Annotated

from pydantic import Field

from radiomics_pipeline.recipe.settings import Count, Settings


class Rim(Settings):
    width: Annotated[float, Field(gt=0, le=50)] = 3  # mm


class Perturbations(Settings):
    count: Count = 10
