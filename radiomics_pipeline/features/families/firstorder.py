"""Statistics of the region's values, whatever their places."""

import math

from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import entropy_term, kernel


@kernel
def first_order_features(ordered: NDArray, histogram: NDArray, shift: float, voxel_volume: float) -> tuple[float, ...]:
    """`ordered` holds the values in rising order; `histogram` counts them by grey level."""
    n = len(ordered)
    lowest, highest = ordered[0], ordered[-1]
    p10, median, p90 = _quantile(ordered, 0.1), _quantile(ordered, 0.5), _quantile(ordered, 0.9)
    interquartile_range = _quantile(ordered, 0.75) - _quantile(ordered, 0.25)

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

    ranks = (lowest, p10, median, p90, highest, interquartile_range, highest - lowest)
    moments = (mean, variance, skewness, kurtosis, deviation / n, robust_deviation / robust_count)
    energies = (energy, energy * voxel_volume, math.sqrt(energy / n))
    return ranks + moments + energies + (entropy, uniformity, math.sqrt(variance))


@kernel
def _quantile(ordered: NDArray, share: float) -> float:
    position = (len(ordered) - 1) * share
    below = int(position)
    return ordered[below] + (ordered[below + 1] - ordered[below]) * (position - below)
