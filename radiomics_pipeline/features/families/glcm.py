"""Features of one direction's grey-level co-occurrence matrix. Levels i and j have probability p."""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.eigenvalues import ranked_magnitude
from radiomics_pipeline.features.kernels import EPSILON, entropy_term, inlined, kernel


@inlined
def _marginal(pairs: NDArray) -> tuple[NDArray, NDArray, float]:
    """The rows that occur in a pair, their probabilities, and the symmetric matrix's total."""
    counts = np.zeros(len(pairs))
    total = 0.0
    for i in range(1, len(pairs)):
        in_row = 0
        for j in range(1, len(pairs)):
            in_row += pairs[i, j]
            counts[j] += pairs[i, j]
        counts[i] += in_row
        total += 2 * in_row
    rows, found = np.empty(len(pairs), np.int64), 0
    for i in range(1, len(pairs)):
        if counts[i] > 0:
            rows[found], counts[found] = i, counts[i] / total
            found += 1
    return rows[:found], counts[:found], total


@kernel
def glcm_features_by_row(pairs: NDArray, levels: NDArray, top: int, mcc: float) -> tuple[float, ...]:
    """Of whole counts, made symmetric.

    Row and column r, from 1 on, stand for `levels[r]`, which rise up to `top`. `mcc` is NaN unless it is known.
    """
    rows, px, total = _marginal(pairs)
    mean = variance = marginal_entropy = 0.0
    for a in range(len(rows)):
        mean += px[a] * levels[rows[a]]
        marginal_entropy += entropy_term(px[a])
    for a in range(len(rows)):
        variance += px[a] * (levels[rows[a]] - mean) ** 2

    p_sum, p_difference = np.zeros(2 * top + 2), np.zeros(top + 1)
    scaled = np.zeros((len(rows), len(rows)))  # p / sqrt(px py)
    autocorrelation = covariance = energy = entropy = largest = information = 0.0
    for a in range(len(rows)):
        for b in range(a, len(rows)):
            count = pairs[rows[a], rows[b]] + pairs[rows[b], rows[a]]
            if count == 0:
                continue
            p, i, j = count / total, levels[rows[a]], levels[rows[b]]
            both = p if i == j else 2 * p  # the cell and its mirror image
            independent = px[a] * px[b] + EPSILON
            autocorrelation += both * i * j
            covariance += both * (i - mean) * (j - mean)
            energy += both * p
            entropy -= both * math.log2(p + EPSILON)
            information += both * math.log2((p + EPSILON) / independent)
            largest = max(largest, p)
            p_sum[i + j] += both
            p_difference[j - i] += both
            scaled[a, b] = scaled[b, a] = p / math.sqrt(independent)

    correlation = covariance / (variance + EPSILON) if variance > 0 else 1.0
    imc1 = -information / marginal_entropy
    imc2 = math.sqrt(1 - math.exp(-2 * max(information, 0.0)))
    # Haralick's Q has the squares of `scaled`'s eigenvalues, and the MCC is the root of Q's second largest.
    mcc = ranked_magnitude(scaled, 2) if math.isnan(mcc) else mcc
    joint = (mean, variance, autocorrelation, correlation, mcc, energy, entropy, largest, imc1, imc2)
    return joint + _sum_features(p_sum, 2 * mean) + _difference_features(p_difference, top)


def general_glcm_features(pairs: NDArray, flat: bool) -> tuple[float, ...]:
    """Of a matrix as it is, weighted or not symmetric, where the shortcuts of `glcm_features_by_row` do not hold."""
    i, j = np.flatnonzero(pairs.any(axis=1)), np.flatnonzero(pairs.any(axis=0))
    p = pairs[np.ix_(i, j)] / pairs.sum()
    px, py = p.sum(axis=1), p.sum(axis=0)
    mean_x, mean_y = px @ i, py @ j
    variance_x, variance_y = px @ (i - mean_x) ** 2, py @ (j - mean_y) ** 2
    covariance = (i - mean_x) @ p @ (j - mean_y)
    correlation = covariance / (math.sqrt(variance_x * variance_y) + EPSILON) if min(p.shape) > 1 else 1.0

    independent = np.outer(px, py) + EPSILON
    entropy, entropy_x, entropy_y = (-np.sum(shares * np.log2(shares + EPSILON)) for shares in (p, px, py))
    information = np.sum(p * np.log2((p + EPSILON) / independent)) if min(p.shape) > 1 else 0.0
    imc1 = -information / max(entropy_x, entropy_y) if information else 0.0
    imc2 = math.sqrt(1 - math.exp(-2 * max(information, 0.0)))
    eigenvalues = np.sort(np.linalg.eigvals((p / independent) @ p.T).real)
    mcc = math.sqrt(max(eigenvalues[-2], 0)) if min(p.shape) > 1 else float(flat)

    p_sum = np.bincount(np.add.outer(i, j).ravel(), p.ravel())
    p_difference = np.bincount(np.abs(np.subtract.outer(i, j)).ravel(), p.ravel(), len(pairs))
    joint = (mean_x, variance_x, i @ p @ j, correlation, mcc, np.sum(p**2), entropy, p.max(), imc1, imc2)
    return joint + _sum_features(p_sum, mean_x + mean_y) + _difference_features(p_difference, len(pairs) - 1)


@kernel
def _sum_features(p_sum: NDArray, average: float) -> tuple[float, ...]:
    entropy = tendency = shade = prominence = 0.0
    for k in range(len(p_sum)):
        p = p_sum[k]
        entropy += entropy_term(p)
        tendency += p * (k - average) ** 2
        shade += p * (k - average) ** 3
        prominence += p * (k - average) ** 4
    return average, entropy, tendency, shade, prominence


@kernel
def _difference_features(p_difference: NDArray, top: int) -> tuple[float, ...]:
    average = variance = entropy = contrast = id_ = idn = idm = idmn = inverse_variance = 0.0
    for k in range(top):
        average += p_difference[k] * k
    for k in range(top):
        p = p_difference[k]
        if p > 0:
            variance += p * (k - average) ** 2
            entropy += entropy_term(p)
            contrast += p * k**2
            id_ += p / (1 + k)
            idn += p / (1 + k / top)
            idm += p / (1 + k**2)
            idmn += p / (1 + k**2 / top**2)
            inverse_variance += p / k**2 if k > 0 else 0.0
    return average, variance, entropy, contrast, id_, idn, idm, idmn, inverse_variance
