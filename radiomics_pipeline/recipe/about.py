"""What a model is for, in its makers' words."""

from pydantic import Field

from radiomics_pipeline.recipe.settings import Settings


class About(Settings):
    """The words that the calculator, the nomogram and the sheets print. They change no number."""

    outcome: str | None = None  # such as "cancer in the lymph nodes at surgery"
    population: str | None = None  # for whom the model is meant
    scan: str | None = None  # the phase and the protocol
    labels: dict[str, str] = Field(default_factory=dict)  # by column, the name to print
    units: dict[str, str] = Field(default_factory=dict)  # by column
