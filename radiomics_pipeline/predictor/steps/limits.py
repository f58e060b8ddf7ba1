"""How far each input may stray from the training patients' values before a model stops following it."""

from collections.abc import Collection
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.record import Array, Floats, Record

NO_LIMIT = float(np.finfo(float).max)


class Limits(Record):
    """A value under `least` or over `most` is impossible, and counts as missing. Others are held to `floor`..`cap`."""

    inputs: tuple[str, ...]
    least: Array
    floor: Array
    cap: Array
    most: Array

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        arrays = (self.least, self.floor, self.cap, self.most)
        if any(array.shape != (len(self.inputs),) for array in arrays):
            raise ValueError("the limits need four numbers for each input")
        if ((self.least > self.floor) | (self.floor > self.cap) | (self.cap > self.most)).any():
            raise ValueError("an input's limits are not in rising order")
        return self

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each input in the arrays."""
        return {name: at for at, name in enumerate(self.inputs)}

    def of(self, name: str) -> dict[str, float] | None:
        """Return one input's four limits, if it has any."""
        if (at := self.positions.get(name)) is None:
            return None
        return {key: float(getattr(self, key)[at]) for key in ("least", "floor", "cap", "most")}

    def keeping(self, names: Collection[str]) -> Limits:
        """Return the limits of these inputs alone."""
        kept = [at for at, name in enumerate(self.inputs) if name in names]
        arrays = {key: getattr(self, key)[kept] for key in ("least", "floor", "cap", "most")}
        return Limits(inputs=tuple(self.inputs[at] for at in kept), **arrays)

    def changed(self, values: Values) -> dict[str, Floats]:
        """Return the columns in which a value passes a limit, as the model takes them."""
        names = [name for name in values if name in self.positions]
        if not names:
            return {}
        at = np.array([self.positions[name] for name in names])[:, None]
        x = np.array([values[name] for name in names])
        passing = np.flatnonzero(((x < self.floor[at]) | (x > self.cap[at])).any(axis=1))
        x, at = x[passing], at[passing]
        held = np.where((x < self.least[at]) | (x > self.most[at]), np.nan, x.clip(self.floor[at], self.cap[at]))
        return {names[row]: column for row, column in zip(passing, held, strict=True)}
