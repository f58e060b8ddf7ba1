"""Statistics of the region's values, whatever their places."""

import math

from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import entropy_term, kernel, summing_kernel


@summing_kernel
def first_order_features(ordered: NDArray, histogram: NDArray, shift: float, voxel_volume: float) -> tuple[float, ...]:
    """`ordered` holds the values in rising order; `histogram` counts them by grey level."""
    n = len(ordered)
    lowest, highest = ordered[0], ordered[-1]
    p10, median, p90 = _quantile(ordered, 0.1), _quantile(ordered, 0.5), _quantile(ordered, 0.9)
    interquartile_range = _quantile(ordered, 0.75) - _quantile(ordered, 0.25)
    mean, deviation = _mean_and_deviation(ordered, lowest, highest)
    _, robust_deviation = _mean_and_deviation(ordered, p10, p90)

    m2 = m3 = m4 = energy = entropy = uniformity = 0.0
    for k in range(n):
        value = ordered[k]
        m2 += (value - mean) ** 2
        m3 += (value - mean) ** 3
        m4 += (value - mean) ** 4
        energy += (value + shift) ** 2
    variance = m2 / n
    skewness = m3 / n / variance**1.5 if variance > 0 else 0.0
    kurtosis = m4 / n / variance**2 if variance > 0 else 0.0
    for count in histogram:
        entropy += entropy_term(count / n)
        uniformity += (count / n) ** 2

    ranks = (lowest, p10, median, p90, highest, interquartile_range, highest - lowest)
    moments = (mean, variance, skewness, kurtosis, deviation, robust_deviation)
    energies = (energy, energy * voxel_volume, math.sqrt(energy / n))
    return ranks + moments + energies + (entropy, uniformity, math.sqrt(variance))


@kernel
def _quantile(ordered: NDArray, share: float) -> float:
    position = (len(ordered) - 1) * share
    below = int(position)
    return ordered[below] + (ordered[below + 1] - ordered[below]) * (position - below)


@summing_kernel
def _mean_and_deviation(ordered: NDArray, low: float, high: float) -> tuple[float, float]:
    """The mean and the mean absolute deviation of the values from `low` to `high`."""
    count = total = deviation = 0.0
    for k in range(len(ordered)):
        counts = (low <= ordered[k]) & (ordered[k] <= high)
        count += 1.0 if counts else 0.0
        total += ordered[k] if counts else 0.0
    mean = low if low == high else total / count  # rounding must not give a flat region a variance
    for k in range(len(ordered)):
        deviation += abs(ordered[k] - mean) if (low <= ordered[k]) & (ordered[k] <= high) else 0.0
    return mean, deviation / count
