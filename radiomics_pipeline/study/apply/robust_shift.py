"""The shift of a skewed measurement, whose SD is so wide that even a fall to nothing is under one SD."""

from math import log, log1p, nan, sqrt
from typing import NamedTuple

import numpy as np

from radiomics_pipeline.predictor.inputs import Input, Summary
from radiomics_pipeline.predictor.record import Floats

_IQR_IN_SDS = 1.349
# Standard errors beyond chance. This is a second look at each input, so it is stricter than the first.
_LEAST_Z = 3.3
_FEWEST_PATIENTS = 5


class RobustShift(NamedTuple):
    """How far a measurement has moved. Whatever is unknown is NaN."""

    shift: float = nan  # in SDs of the bulk of the patients; of their logarithms, if the values are positive
    chance: float = nan  # the largest shift that chance explains
    ratio: float = nan  # of the typical value here to that in training
    training_median: float = nan
    median: float = nan


def robust_shift(item: Input, then: Summary, known: Floats, trained: float) -> RobustShift:
    """Compare the `known` values with the summary of the `trained` patients who had this input."""
    if item.levels or item.zero_or_one or len(known) < _FEWEST_PATIENTS:
        return RobustShift()
    chance = _LEAST_Z * sqrt(1 / trained + 1 / len(known))
    never_negative = item.low is not None and item.low >= 0
    before, after = np.array(then.quartiles or [nan] * 3), np.quantile(known, [0.25, 0.5, 0.75])
    medians = float(before[1]), float(after[1])
    if then.quartiles is None or (never_negative and min(before[0], after[0]) <= 0):
        if never_negative and then.mean and then.sd and known.mean() > 0:
            return RobustShift(*_by_moments(then.mean, then.sd, known, trained), *medians)
        if then.quartiles is None:
            return RobustShift()
    ratio = nan
    if never_negative and min(before[0], after[0]) > 0:
        ratio, before, after = medians[1] / medians[0], np.log(before), np.log(after)
    spreads = np.ptp(before), max(np.ptp(before), np.ptp(after))
    spread = sqrt(np.mean(np.square(spreads))) / _IQR_IN_SDS
    return RobustShift(float((after - before).mean() / spread), chance, ratio, *medians)


def _by_moments(mean: float, sd: float, known: Floats, trained: float) -> tuple[float, float, float]:
    """Without quartiles, or with many zeros, the means are compared as those of two log-normal distributions."""
    ratio = float(known.mean() / mean)
    variation = max(sd / mean, float(known.std(ddof=1) / known.mean())) ** 2
    spread = sqrt(log1p(variation))
    # A small sample often lacks the long tail, so its mean is judged by the logarithms' spread and not by its own.
    error = sqrt(1 / trained + 1 / len(known)) * max(spread, min(sqrt(variation), 1.5 * spread))
    return log(ratio) / spread, _LEAST_Z * error / spread, ratio
