"""Columns that are computed from others."""

from collections.abc import Callable
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import model_validator

from radiomics_pipeline.predictor.inputs import Input, Values
from radiomics_pipeline.predictor.record import Floats, Record
from radiomics_pipeline.recipe.derivation import Operation, check_operands

# Each takes its operands as rows, and the edges.
_OPERATIONS: dict[Operation, Callable[[Floats, tuple[float, ...]], np.ndarray]] = {
    "ratio": lambda x, _: x[0] / x[1],
    "sum": lambda x, _: x.sum(axis=0),
    "mean": lambda x, _: x.mean(axis=0),
    "sd": lambda x, _: x.std(axis=0, ddof=1),
    "log": lambda x, _: np.log(x[0]),
    "bands": lambda x, edges: np.searchsorted(edges, x[0], side="right"),
    "threshold": lambda x, edges: x[0] > edges[0],
    "any": lambda x, _: x.max(axis=0),
}


class Derived(Record):
    """A column that is computed from others, such as a ratio or an age band."""

    name: str
    operation: Operation
    of: tuple[str, ...]
    edges: tuple[float, ...] = ()

    @model_validator(mode="after")
    def _check_operands(self) -> Self:
        check_operands(self.operation, self.of, self.edges)
        return self

    def compute(self, values: Values) -> Floats:
        """Return each patient's value. It is missing where an operand is, or where it is undefined, as is 1 / 0."""
        operands = np.array([values[name] for name in self.of])
        with np.errstate(all="ignore"):
            result = _OPERATIONS[self.operation](operands, self.edges).astype(float)
        result[np.isnan(operands).any(axis=0) | np.isinf(result)] = np.nan
        if self.operation == "any":  # One yes settles it, whatever else is missing.
            result[(operands == 1).any(axis=0)] = 1
        return result

    def as_input(self) -> Input:
        """Return the input that this column becomes. Bands, thresholds and `any` give ordered levels."""
        edges = [f"{edge:g}" for edge in self.edges]
        if self.operation == "bands":
            levels = (f"< {edges[0]}", *(f"{low} to < {high}" for low, high in pairwise(edges)), f"≥ {edges[-1]}")
        elif self.operation == "threshold":
            levels = (f"≤ {edges[0]}", f"> {edges[0]}")
        else:
            levels = ("no", "yes") if self.operation == "any" else ()
        return Input(name=self.name, kind="ordered" if levels else "continuous", levels=levels)
