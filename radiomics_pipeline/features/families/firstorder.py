"""Statistics of the region's values, whatever their places."""

import math

from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import entropy_term, kernel

_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
_SORTED_WHOLE = 4096  # values, which are sorted in less time than it takes to split them


def ranked(values: NDArray) -> NDArray:
    """A copy in which the two ends, and the two values around each quantile, lie where sorting would put them."""
    ordered = values.copy()
    below = [int((len(values) - 1) * share) for share in _QUANTILES]
    _settle(ordered, below)
    return ordered


def _settle(part: NDArray, places: list[int]) -> None:
    """Put the right value at both ends of `part`, at each of `places`, and after each."""
    if len(part) <= _SORTED_WHOLE:
        part.sort()
    elif places:
        middle = len(places) // 2
        cut = places[middle] + 1
        part.partition(cut)  # NumPy is several times as fast for one place as for many
        _settle(part[:cut], places[:middle])
        _settle(part[cut:], [place - cut for place in places[middle + 1 :]])
    else:
        for end, find in ((0, part.argmin), (-1, part.argmax)):
            place = find()
            part[end], part[place] = part[place], part[end]


@kernel
def first_order_features(ordered: NDArray, histogram: NDArray, shift: float, voxel_volume: float) -> tuple[float, ...]:
    """`ordered` holds the values sorted, or `ranked`; `histogram` counts them by grey level."""
    n = len(ordered)
    lowest, highest = ordered[0], ordered[-1]
    p10, p25 = _quantile(ordered, _QUANTILES[0]), _quantile(ordered, _QUANTILES[1])
    median = _quantile(ordered, _QUANTILES[2])
    p75, p90 = _quantile(ordered, _QUANTILES[3]), _quantile(ordered, _QUANTILES[4])

    # The robust values are those from p10 to p90. Sums that share a loop are added side by side.
    total = energy = robust_total = robust_count = 0.0
    for k in range(n):
        value = ordered[k]
        total += value
        energy += (value + shift) ** 2
        if p10 <= value <= p90:
            robust_total += value
            robust_count += 1
    mean = lowest if lowest == highest else total / n  # rounding must not give a flat region a variance
    robust_mean = p10 if p10 == p90 else robust_total / robust_count

    m2 = m3 = m4 = deviation = robust_deviation = entropy = uniformity = 0.0
    for k in range(n):
        value = ordered[k]
        m2 += (value - mean) ** 2
        m3 += (value - mean) ** 3
        m4 += (value - mean) ** 4
        deviation += abs(value - mean)
        if p10 <= value <= p90:
            robust_deviation += abs(value - robust_mean)
    variance = m2 / n
    skewness = m3 / n / variance**1.5 if variance > 0 else 0.0
    kurtosis = m4 / n / variance**2 if variance > 0 else 0.0
    for count in histogram:
        entropy += entropy_term(count / n)
        uniformity += (count / n) ** 2

    ranks = (lowest, p10, median, p90, highest, p75 - p25, highest - lowest)
    moments = (mean, variance, skewness, kurtosis, deviation / n, robust_deviation / robust_count)
    energies = (energy, energy * voxel_volume, math.sqrt(energy / n))
    return ranks + moments + energies + (entropy, uniformity, math.sqrt(variance))


@kernel
def _quantile(ordered: NDArray, share: float) -> float:
    position = (len(ordered) - 1) * share
    below = int(position)
    return ordered[below] + (ordered[below + 1] - ordered[below]) * (position - below)
