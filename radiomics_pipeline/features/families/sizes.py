"""Features of a matrix that counts runs, zones or dependences by grey level i and size j."""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import entropy_term, kernel


def size_features(counts: NDArray, sizes: NDArray) -> tuple[float, ...]:
    """`counts` has a row per level from 0; column c stands for the size `sizes[c]`."""
    return size_features_by_row(counts, np.arange(len(counts), dtype=np.int64), sizes)


@kernel
def size_features_by_row(counts: NDArray, levels: NDArray, sizes: NDArray) -> tuple[float, ...]:
    """Row r, from 1 on, stands for the level `levels[r]`, and column c for the size `sizes[c]`."""
    rows, columns = counts.shape
    by_level, by_size = np.zeros(rows), np.zeros(columns)
    total = 0.0
    for r in range(1, rows):
        in_row = 0
        for c in range(columns):
            in_row += counts[r, c]
            by_size[c] += counts[r, c]
        by_level[r] = in_row
        total += in_row
    while by_size[columns - 1] == 0:
        columns -= 1

    small = large = low = high = small_low = small_high = large_low = large_high = 0.0
    mean_level = mean_size = entropy = 0.0
    for r in range(1, rows):
        for c in range(columns):
            if counts[r, c] > 0:
                p, i, j = counts[r, c] / total, levels[r], float(sizes[c])
                small += p / j**2
                large += p * j**2
                low += p / i**2
                high += p * i**2
                small_low += p / (i**2 * j**2)
                small_high += p * i**2 / j**2
                large_low += p * j**2 / i**2
                large_high += p * i**2 * j**2
                entropy += entropy_term(p)
                mean_level += counts[r, c] * i
                mean_size += counts[r, c] * j
    mean_level /= total
    mean_size /= total

    level_uniformity = level_variance = size_uniformity = size_variance = 0.0
    for r in range(1, rows):
        level_uniformity += (by_level[r] / total) ** 2
        level_variance += by_level[r] / total * (levels[r] - mean_level) ** 2
    for c in range(columns):
        size_uniformity += (by_size[c] / total) ** 2
        size_variance += by_size[c] / total * (sizes[c] - mean_size) ** 2

    emphases = (small, large, low, high, small_low, small_high, large_low, large_high)
    non_uniformities = (level_uniformity * total, level_uniformity, size_uniformity * total, size_uniformity)
    return emphases + non_uniformities + (level_variance, size_variance, entropy, 1 / mean_size)
