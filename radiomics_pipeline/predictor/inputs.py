"""What a model takes, and how each input becomes columns of numbers."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from radiomics_pipeline.predictor.record import Floats, Record

# One number a patient for each input, by name. A category is its position in `Input.levels`; NaN is missing.
Values = Mapping[str, Floats]


class Input(Record):
    name: str  # as users head the column, with its unit if they gave one
    kind: Literal["continuous", "ordered", "categorical"] = "continuous"
    unit: str | None = None
    levels: tuple[str, ...] = ()
    radiomic: bool = False  # measured on the scan
    low: float | None = None  # the training range of a continuous input
    high: float | None = None

    def ranging_over(self, values: Floats) -> "Input":
        known = values[~np.isnan(values)]
        if self.levels or not known.size:
            return self
        return self.model_copy(update={"low": float(known.min()), "high": float(known.max())})


class Coding(Record):
    input: str
    fill: float  # stands in for a missing value
    indicators: tuple[int, ...] = ()  # one 0/1 column for each of these levels; otherwise the value itself
    unseen: tuple[int, ...] = ()  # levels that no training patient had, which count as missing
    log_offset: PositiveFloat | None = None  # if set, the column is ln(value + log_offset)

    @property
    def width(self) -> int:
        return len(self.indicators) or 1

    def imputed(self, values: Floats) -> np.ndarray:
        return np.isnan(values) | np.isin(values, self.unseen)

    def columns(self, values: Floats) -> Floats:
        """Shape [patients, width]."""
        filled = np.where(self.imputed(values), self.fill, values)[:, None]
        if self.indicators:
            return (filled == np.array(self.indicators)).astype(float)
        return filled if self.log_offset is None else np.log(np.maximum(filled, 0) + self.log_offset)


def design_matrix(codings: Sequence[Coding], values: Values, count: int) -> Floats:
    return np.hstack([np.empty((count, 0)), *(coding.columns(values[coding.input]) for coding in codings)])


def column_spans(codings: Sequence[Coding]) -> list[slice]:
    """Where each coding lies in the design matrix."""
    ends = np.cumsum([coding.width for coding in codings]).tolist()
    return [slice(end - coding.width, end) for coding, end in zip(codings, ends, strict=True)]
