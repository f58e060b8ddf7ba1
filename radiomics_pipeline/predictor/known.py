"""The range of patients and scans that a model knows. Far outside it, a risk has no grounds."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.record import Array, Floats, Record
from radiomics_pipeline.recipe.regions import split_rim

# Volumes are in cubic millimetres, and the slices' spacing is in millimetres.
Quantity = Literal["volume", "mean_hu", "mean_intensity", "flatness", "slices", "slice_spacing"]
# A handful of features can be unusual together by chance.
_FEWEST_UNUSUAL = 8


class Bounds(Record):
    """A value under `low` or over `high` is far from the training patients'. An absent end is open."""

    low: float | None = None
    high: float | None = None

    def outside(self, values: Floats) -> np.ndarray:
        """Mark the values [patients] that pass a bound. A missing value passes none."""
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return (values < low) | (values > high)


class Gaps(Record):
    """Of one model's typed columns and imaging scores, at most `most` may be missing."""

    inputs: tuple[str, ...]
    most: NonNegativeInt

    def count(self, values: Values) -> np.ndarray:
        """Count each patient's missing inputs, before any is imputed."""
        return np.asarray(np.isnan([values[name] for name in self.inputs]).sum(axis=0))


class Extent(Bounds):
    """The bounds of one quantity of an outline, beside the range that training saw."""

    smallest: float
    largest: float
    feature: str | None = None  # the column that holds it, unless it is a fact of the scan


class Profile(Record):
    """The usual range of each of a sample of features. At most the share `most` of a patient's may be outside."""

    features: tuple[str, ...]
    low: Array
    high: Array
    most: float = Field(ge=0, le=1)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if not self.low.shape == self.high.shape == (len(self.features),):
            raise ValueError("a profile needs two ends for each feature")
        return self

    def count(self, x: Floats) -> tuple[np.ndarray, np.ndarray]:
        """Count each patient's unusual features, and those that are given. `x` is [patients, features]."""
        return ((x < self.low) | (x > self.high)).sum(axis=1), (~np.isnan(x)).sum(axis=1)

    def outside(self, x: Floats) -> np.ndarray:
        """Mark the patients with too many unusual features."""
        unusual, given = self.count(x)
        return np.asarray((unusual >= _FEWEST_UNUSUAL) & (unusual > self.most * given))


class KnownOutline(Record):
    """What the training patients' outlines of one region were like."""

    extents: dict[Quantity, Extent]
    profile: Profile | None = None
    phases: tuple[str, ...] = ()  # of contrast, if most of the scans stated theirs
    largest_slice: KnownOutline | None = None  # all that is asked of an outline by a model of that slice alone

    @property
    def features(self) -> list[str]:
        """The columns that are looked at, where a table has them."""
        single = [extent.feature for extent in self.extents.values() if extent.feature]
        return [*single, *(self.profile.features if self.profile else ())]


class KnownRange(Record):
    """What the training patients were like. It holds no patient's row."""

    bounds: dict[str, Bounds]  # by input: of a typed number as it was read, before `Limits`, and of an imaging score
    gaps: dict[str, Gaps]  # by model; one without inputs has no entry
    outlines: dict[str, KnownOutline] = Field(default_factory=dict)  # by region; "" is a patient's only mask
    unseen: dict[str, tuple[int, ...]] | None = None  # by input, the levels that only test patients had


def outline_of(region: str) -> str:
    """Return the region whose mask a feature's region was made from.

    >>> [outline_of(region) for region in ("", "rim", "venous", "venous_rim")]
    ['', '', 'venous', 'venous']
    """
    return split_rim(region)[0]
