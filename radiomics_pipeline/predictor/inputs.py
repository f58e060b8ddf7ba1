"""What a model takes, and how each input becomes columns of numbers."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from radiomics_pipeline.predictor.record import Floats, Record
from radiomics_pipeline.recipe.protocol import VolumeKind

# One number a patient for each input, by name. A category is its position in `Input.levels`; NaN is missing.
Values = Mapping[str, Floats]
_FEWEST_VALUES_FOR_QUARTILES = 10


class Summary(Record):
    """Of one input in a cohort. It tells of no single patient."""

    missing: float  # as a share of the patients
    mean: float | None = None
    sd: float | None = None
    shares: tuple[float, ...] = ()  # of each level, among those who have one
    quartiles: tuple[float, float, float] | None = None  # of a measurement with many different values


def summary_of(values: Floats, levels: int) -> Summary:
    """Summarise one input's values [patients]. `levels` counts its categories, and is 0 if it is continuous."""
    known, missing = values[~np.isnan(values)], float(np.isnan(values).mean())
    if len(known) < 2:
        return Summary(missing=missing)
    if levels:
        return Summary(missing=missing, shares=tuple(float(np.mean(known == level)) for level in range(levels)))
    lower, median, upper = np.quantile(known, [0.25, 0.5, 0.75]).tolist()
    # The quartiles of a few different values move in jumps, and so say little.
    smooth = lower < median < upper and len(np.unique(known)) >= _FEWEST_VALUES_FOR_QUARTILES
    quartiles = (lower, median, upper) if smooth else None
    return Summary(missing=missing, mean=float(known.mean()), sd=float(known.std(ddof=1)), quartiles=quartiles)


def with_gaps(prepared: Floats, given: Floats | None) -> Floats:
    """A column as the model takes it, but empty where it was imputed."""
    return prepared if given is None else np.where(np.isnan(given), np.nan, prepared)


class Input(Record):
    """One column that a model takes: a clinical variable, a feature or a score."""

    name: str  # as users head the column, with its unit if they gave one
    kind: Literal["continuous", "ordered", "categorical"] = "continuous"
    unit: str | None = None
    levels: tuple[str, ...] = ()
    radiomic: bool = False  # measured on the scan
    source: str | None = None  # of a feature: what measured it, such as "radiomics"
    region: str = ""  # of a feature: where, such as "rim" or "venous_rim"; empty for a patient's only mask
    volume: VolumeKind | None = None  # set if this feature is its region's volume
    low: float | None = None  # the training range of a continuous input
    high: float | None = None
    zero_or_one: bool = False  # training saw these two numbers and no other
    summary: Summary | None = None  # of the training patients
    codes: tuple[float, ...] = ()  # numbers that mean unknown in this column
    real: tuple[float, ...] = ()  # numbers that could pass for such codes, but are values here

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.summary and len(self.summary.shares) not in (0, len(self.levels)):
            raise ValueError("an input needs a share for each of its levels")
        return self

    def summarising(self, values: Floats) -> Input:
        """This input with the summary of these values [patients]."""
        return self.model_copy(update={"summary": summary_of(values, len(self.levels))})

    def ranging_over(self, values: Floats) -> Input:
        """This input with the range of these values [patients], if it is continuous."""
        known = values[~np.isnan(values)]
        if self.levels or not known.size:
            return self
        ends = {"low": float(known.min()), "high": float(known.max())}
        return self.model_copy(update=ends | {"zero_or_one": np.array_equal(np.unique(known), [0, 1])})


class Coding(Record):
    """How one input becomes columns of the design matrix."""

    input: str
    fill: float  # stands in for a missing value
    indicators: tuple[int, ...] = ()  # one 0/1 column for each of these levels; otherwise the value itself
    unseen: tuple[int, ...] = ()  # levels that no training patient had, which count as missing
    log_offset: PositiveFloat | None = None  # if set, the column is ln(value + log_offset)

    @property
    def width(self) -> int:
        """The number of columns that the input becomes."""
        return len(self.indicators) or 1

    def imputed(self, values: Floats) -> np.ndarray:
        """Which of these values [patients] are replaced by `fill`."""
        return np.isnan(values) | np.isin(values, self.unseen)

    def columns(self, values: Floats) -> Floats:
        """The coded values, of shape [patients, width]."""
        filled = np.where(self.imputed(values), self.fill, values)[:, None]
        if self.indicators:
            return (filled == np.array(self.indicators)).astype(float)
        return filled if self.log_offset is None else np.log(np.maximum(filled, 0) + self.log_offset)


def design_matrix(codings: Sequence[Coding], values: Values, count: int) -> Floats:
    """The codings' columns side by side, of shape [count, their widths together], for `count` patients."""
    return np.hstack([np.empty((count, 0)), *(coding.columns(values[coding.input]) for coding in codings)])


def column_spans(codings: Sequence[Coding]) -> list[slice]:
    """Where each coding lies in the design matrix."""
    ends = np.cumsum([coding.width for coding in codings]).tolist()
    return [slice(end - coding.width, end) for coding, end in zip(codings, ends, strict=True)]
