"""The range of patients and scans that a model knows. Far outside it, a risk has no grounds."""

import numpy as np
from pydantic import NonNegativeInt

from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.record import Floats, Record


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


class KnownRange(Record):
    """What the training patients were like. It holds no patient's row."""

    bounds: dict[str, Bounds]  # by input: of a typed number as it was read, before `Limits`, and of an imaging score
    gaps: dict[str, Gaps]  # by model; one without inputs has no entry
