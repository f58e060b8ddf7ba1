"""Features of the neighbouring grey-tone difference matrix: level i has probability p[i] and difference s[i]."""

from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel

FLAT_COARSENESS = 1e6  # stands for infinity, as in PyRadiomics


@kernel
def ngtdm_features(histogram: NDArray, s: NDArray, voxels: int) -> tuple[float, ...]:
    """The NGTDM features. By grey level, `histogram` counts voxels and `s` sums their differences from neighbours."""
    present = 0
    difference = weighted_difference = spread = imbalance = complexity = strength = 0.0
    for i in range(len(histogram)):
        if histogram[i] == 0:
            continue
        p_i = histogram[i] / voxels
        present += 1
        difference += s[i]
        weighted_difference += p_i * s[i]
        for j in range(len(histogram)):
            if histogram[j] > 0:
                p_j = histogram[j] / voxels
                spread += p_i * p_j * (i - j) ** 2
                imbalance += abs(i * histogram[i] - j * histogram[j]) / voxels
                complexity += abs(i - j) * (p_i * s[i] + p_j * s[j]) / (p_i + p_j)
                strength += (p_i + p_j) * (i - j) ** 2
    coarseness = 1 / weighted_difference if weighted_difference > 0 else FLAT_COARSENESS
    contrast = spread / (present * (present - 1)) * difference / voxels if present > 1 else 0.0
    busyness = weighted_difference / imbalance if imbalance > 0 else 0.0
    return coarseness, contrast, busyness, complexity / voxels, strength / difference if difference > 0 else 0.0
