"""A user's estimator as a part, for as long as the program runs."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from radiomics_pipeline.predictor.parts.base import BasePart, Linear, logit
from radiomics_pipeline.predictor.parts.trees import Trees
from radiomics_pipeline.predictor.record import Floats


class InMemory(BasePart):
    """It calls the estimator itself. A file cannot hold a function, so none can hold this part."""

    kind: Literal["in-memory"] = "in-memory"
    width: int
    risks: Callable[[Floats], Floats]
    margins: Callable[[Floats], Floats] | None = None  # of an estimator that gives no probabilities
    # The export of an estimator that computes in float32. It is equal but for that rounding, and is saved in its place.
    export: Annotated[Linear | Trees, Field(discriminator="kind")] | None = None

    @property
    def can_be_saved(self) -> bool:
        """Whether it has an export."""
        return self.export is not None

    def accepts(self, width: int) -> bool:
        """Whether the estimator was fitted to so many columns."""
        return width == self.width

    def score(self, design: Floats) -> Floats:
        """The log-odds of each row of `design`, which is [patients, width]."""
        return self.margins(design) if self.margins and len(design) else logit(self.risk(design))

    def risk(self, design: Floats) -> Floats:
        """The risk of each row of `design`, which is [patients, width]."""
        return self.risks(design) if len(design) else design.sum(axis=1)
