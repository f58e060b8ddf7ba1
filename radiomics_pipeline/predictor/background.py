"""What a patient is compared with, when a risk is explained."""

from typing import Self

from pydantic import model_validator

from radiomics_pipeline.predictor.record import Array, Record


class Background(Record):
    """A summary of the training patients: the centre of each of a few groups, and the group's share of them."""

    values: dict[str, Array]  # by input, one for each group. A category is its position among the levels
    weights: Array  # they add up to 1

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.weights.ndim != 1 or any(column.shape != self.weights.shape for column in self.values.values()):
            raise ValueError("the background needs a weight, and a value of every input, for each group")
        if (self.weights <= 0).any() or abs(self.weights.sum() - 1) > 1e-9:
            raise ValueError("the background's weights must be positive and add up to 1")
        return self
