"""A figure with its 95% confidence interval."""

from math import nan
from typing import NamedTuple

Z95 = 1.959963984540054


class Estimate(NamedTuple):
    """NaN stands for whatever the data leave undefined."""

    value: float
    lower: float
    upper: float

    @classmethod
    def normal(cls, value: float, standard_error: float) -> Estimate:
        """The value with limits 1.96 standard errors to either side."""
        return cls(float(value), float(value - Z95 * standard_error), float(value + Z95 * standard_error))

    def within(self, least: float, most: float) -> Estimate:
        """The interval cut to the values that the figure can take."""
        return Estimate(self.value, max(self.lower, least), min(self.upper, most))


UNDEFINED = Estimate(nan, nan, nan)
