"""Local binary patterns on a sphere (Banerjee et al., 2013): their spherical harmonics, and the samples' kurtosis."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import sph_harm_y

from radiomics_pipeline.features.filters.icosphere import icosphere
from radiomics_pipeline.features.filters.spheres import sphere_samples
from radiomics_pipeline.features.prepare.resampling import Patch

_TIE = 1e-10
_FEW_VALUES = 4  # a variance


def lbp_3d(patch: Patch, *, levels: int, radius: float, subdivisions: int, bin_count: int | None) -> NDArray:
    """[each level and then the kurtosis, voxels inside the region]. `radius` is in voxels."""
    points = icosphere(subdivisions, radius)
    by_count, harmonics = _first_level(len(points)), _harmonics(levels, radius, subdivisions)
    parts, patterns = [], []
    for centres, samples in sphere_samples(patch, points):
        pattern = samples >= centres[:, None]
        bright = pattern.astype(float)
        first = by_count[(bright @ np.ones(len(points))).astype(np.intp)]
        parts.append([first, *(_norm(bright, *level) for level in harmonics), _kurtosis(samples)])
        patterns.append(np.packbits(pattern, axis=1))
    images, packed = np.concatenate(parts, axis=1), np.concatenate(patterns)
    for image, (level, _) in zip(images[1:-1], harmonics, strict=True):
        tied = _on_thresholds(image, bin_count)
        distinct, which = np.unique(packed[tied].view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
        bits = np.unpackbits(distinct.view(np.uint8).reshape(len(distinct), -1), axis=1, count=len(points))
        image[tied] = _norm_term_by_term(bits, level)[which]
    return images


def spherical_harmonic(order: int, degree: int, azimuth: NDArray, polar: NDArray) -> NDArray:
    """What SciPy gave as `sph_harm` until 1.17. It took the cosine of the polar angle, which loses its sign."""
    return sph_harm_y(degree, order, np.abs(polar), azimuth)


@lru_cache(maxsize=16)
def _first_level(count: int) -> NDArray:
    """By the number of bright points. These values can lie on bins' edges, so they are summed in PyRadiomics' order."""
    constant = spherical_harmonic(0, 0, np.zeros(1), np.zeros(1)).real
    terms = (np.cumsum(np.r_[0, constant.repeat(count)]) * constant) ** 2
    return np.sqrt(sum([terms] * count))


@lru_cache(maxsize=16)
def _harmonics(levels: int, radius: float, subdivisions: int) -> list[tuple[NDArray, NDArray]]:
    """For each degree from 1: its harmonics at the points [points, orders], and their products summed over those."""
    a, b, c = icosphere(subdivisions, radius).T
    # PyRadiomics gives each angle in the other's place.
    azimuth, polar = np.arccos(np.clip(c / radius, -1, 1)), np.arctan2(b, a)
    degrees = (
        np.column_stack([spherical_harmonic(order, degree, azimuth, polar) for order in range(-degree, degree + 1)])
        for degree in range(1, levels)
    )
    return [(harmonics, harmonics.T @ harmonics) for harmonics in degrees]


def _on_thresholds(image: NDArray, bin_count: int | None) -> NDArray[np.bool_]:
    """The values whose last bit decides a feature. Mirrored patterns have one value but for rounding.

    The thresholds are the percentiles of RobustMeanAbsoluteDeviation, and the edges of bins that span the range.
    """
    low, high = np.quantile(image, [0.1, 0.9], method="nearest")
    tied = (np.abs(image - low) <= _TIE) | (np.abs(image - high) <= _TIE)
    if bin_count and (width := np.ptp(image) / bin_count):
        tied |= (image - image.min() + _TIE) % width <= 2 * _TIE
    return tied


def _norm(bright: NDArray, harmonics: NDArray, products: NDArray) -> NDArray:
    """The real part of the root of the summed squares, not squared magnitudes, of the pattern's part in one degree."""
    coefficients = (bright @ harmonics.view(float)).view(complex)
    return np.sqrt(np.einsum("vm,vm->v", coefficients @ products, coefficients)).real


def _norm_term_by_term(bright: NDArray, harmonics: NDArray) -> NDArray:
    """The same as `_norm`, slowly, with PyRadiomics' rounding."""
    coefficients = np.cumsum(bright[:, :, None] * harmonics, axis=1)[:, -1]
    part = np.cumsum(coefficients[:, None] * harmonics, axis=2)[..., -1]
    return np.sqrt(np.cumsum(part**2, axis=1)[:, -1]).real


def _kurtosis(samples: NDArray) -> NDArray:
    """Excess kurtosis, in the samples' own precision as in SciPy. A flat sphere has -3."""
    mean = samples.mean(axis=1)
    deviations = samples - mean[:, None]
    squares = deviations * deviations
    variance = squares.mean(axis=1)
    fourth = (squares * squares).mean(axis=1)
    # SciPy's power is slower than squaring twice, and differs in the last bit. That matters in float32, and for a few
    # neighbouring whole numbers, whose kurtosis can lie on a bin's edge.
    exact = (samples.dtype == np.float32) | ((variance < _FEW_VALUES) & (samples[:, 0] == np.rint(samples[:, 0])))
    fourth[exact] = (np.abs(deviations[exact]) ** 4).mean(axis=1)
    varies = (variance > (np.finfo(samples.dtype).eps * mean) ** 2) & (variance**2 > 0)
    return np.divide(fourth, variance**2, out=np.zeros_like(fourth), where=varies) - 3
