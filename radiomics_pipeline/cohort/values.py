"""The values of a study's inputs, as a model may learn from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.joining import Joined


@dataclass(frozen=True)
class InputValues:
    input: Input  # with what reading found, such as its unit
    values: Floats  # one for each patient of the joined tables
    at_limit: int  # cells such as <0.5, which are read as the limit
    notes: tuple[str, ...] = ()  # whole sentences on values that were not taken as they stand


def read_values(joined: Joined, inputs: Sequence[Input], edges: Collection[float]) -> list[InputValues]:
    """`edges` are the limits of the recipe's bands and thresholds."""
    found = []
    for item in inputs:
        numbers = joined.read(item.name, item, edges)
        found.append(InputValues(item.model_copy(update={"unit": numbers.unit}), numbers.values, numbers.at_limit))
    return found
