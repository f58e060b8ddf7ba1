"""KNN imputation. It holds training rows, so a model has it only on request."""

from typing import Self

import numpy as np
from pydantic import PositiveInt, model_validator

from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.record import Array, Floats, Record


class NeighbourImputer(Record):
    """A gap takes the mean of the nearest patients who have that value, by the columns that both have."""

    inputs: tuple[str, ...]
    neighbours: PositiveInt
    scales: Array
    rows: Array  # [patients, inputs], with 0 in the gaps
    known: Array  # 1 where `rows` holds a value

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        shapes = (self.scales.shape, self.rows.shape[1:], self.known.shape)
        if shapes != ((len(self.inputs),), (len(self.inputs),), self.rows.shape) or not self.known.any(axis=0).all():
            raise ValueError("the imputer's arrays do not fit its inputs")
        return self

    def fill(self, values: Values) -> dict[str, Floats]:
        """Return each of the imputer's inputs, of shape [patients], with its gaps filled."""
        x = np.column_stack([values[name] for name in self.inputs])
        for patient in np.flatnonzero(np.isnan(x).any(axis=1)):
            gaps = np.isnan(x[patient])
            shared = self.known[:, ~gaps]
            squares = ((self.rows[:, ~gaps] - x[patient, ~gaps]) / self.scales[~gaps]) ** 2
            with np.errstate(invalid="ignore"):
                distances = (squares * shared).sum(axis=1) / shared.sum(axis=1)
            order = np.argsort(distances, kind="stable")[: np.count_nonzero(~np.isnan(distances))]
            for column in np.flatnonzero(gaps):
                donors = order[self.known[order, column] == 1][: self.neighbours]
                x[patient, column] = self.rows[donors if len(donors) else self.known[:, column] == 1, column].mean()
        return dict(zip(self.inputs, x.T, strict=True))
