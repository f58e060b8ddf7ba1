"""The undecimated, periodic wavelet transform, with PyWavelets' arithmetic."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pywt
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.prepare.resampling import Patch

SLAB_VOXELS = 30_000


def wavelet_levels(
    patch: Patch, wavelet: str, *, skipped: int, levels: int, flat_axis: int | None
) -> Iterator[tuple[int, str, NDArray]]:
    """Each level's details, and the last one's approximation.

    As in PyRadiomics, every level applies the first level's filters to the approximation before it.
    """
    if skipped + levels > 1:
        patch = _within_reach(patch, (skipped + levels) * (pywt.Wavelet(wavelet).dec_len // 2))
    for level in range(1 - skipped, levels + 1):
        if level > 0:
            bands = wavelet_bands(patch, wavelet, flat_axis=flat_axis)
            yield from ((level, band, values) for band, values in bands if "H" in band or level == levels)
        if level < levels:
            patch = _approximation(patch, wavelet, flat_axis)


def _within_reach(patch: Patch, reach: int) -> Patch:
    """The region's surroundings, with even sides. An axis stays whole where the filters wrap around it."""
    window = tuple(
        slice(keep.start - reach, keep.stop + reach)
        if reach <= keep.start and keep.stop + reach <= side
        else slice(0, side)
        for keep, side in zip(patch.box, patch.voxels.shape, strict=True)
    )
    voxels = patch.rescale(patch.voxels[window])
    even = np.pad(voxels, [(0, side % 2) for side in voxels.shape], "wrap")
    return Patch(even, patch.inside, patch.box_within(window), patch.spacing)


def _approximation(patch: Patch, wavelet: str, flat_axis: int | None) -> Patch:
    voxels = patch.voxels
    for axis in (2, 1, 0):
        if axis != flat_axis:
            voxels = pywt.swt(voxels, wavelet, level=1, axis=axis)[0][0]
    return replace(patch, voxels=voxels)


def wavelet_bands(patch: Patch, wavelet: str, *, flat_axis: int | None = None) -> Iterator[tuple[str, NDArray]]:
    """One level's values inside the region, a band at a time. A band's letters run x, y, z, without `flat_axis`."""
    voxels, orders = patch.voxels, []
    for axis, keep in enumerate(patch.box):
        sources, order = _plan(voxels.shape[axis], keep, 1 if axis == flat_axis else pywt.Wavelet(wavelet).dec_len)
        voxels = voxels.take(sources, axis=axis)
        orders.append(order)
    voxels = patch.rescale(voxels)
    dtype = np.float32 if voxels.dtype == np.float32 else np.float64
    z_filters, y_filters, x_filters = (
        {"": np.ones(1, dtype)} if axis == flat_axis else _filters(wavelet, dtype) for axis in range(3)
    )
    in_plane = np.empty((len(y_filters), len(voxels), *patch.inside.shape[1:]), dtype)
    for x, x_filter in x_filters.items():
        _filter_slices(voxels, x_filter, list(y_filters.values()), orders, out=in_plane)
        for y, image in zip(y_filters, in_plane, strict=True):
            for z, z_filter in z_filters.items():
                yield x + y + z, _filter_across(image, z_filter, orders[0], patch.inside)


def _slabs(image: NDArray) -> list[slice]:
    """A few slices at a time, so that intermediate arrays stay small and in the cache."""
    count = max(SLAB_VOXELS // image[0].size, 1)
    return [slice(first, first + count) for first in range(0, len(image), count)]


def _filter_across(image: NDArray, z_filter: NDArray, order: NDArray, inside: NDArray) -> NDArray:
    """Along z, keeping the values inside the region."""
    lines = image.reshape(1, len(image), -1)
    return np.concatenate(
        [
            _convolve(lines[:, slab.start :], z_filter, order[slab]).ravel()[inside[slab].ravel()]
            for slab in _slabs(inside)
        ]
    )


def _filter_slices(
    voxels: NDArray, x_filter: NDArray, y_filters: list[NDArray], orders: list[NDArray], *, out: NDArray
) -> None:
    """Along x, then along y with each filter."""
    for slab in _slabs(voxels):
        turned = np.ascontiguousarray(voxels[slab].swapaxes(1, 2), out.dtype)  # the kernel filters its middle axis
        along_x = np.ascontiguousarray(_convolve(turned, x_filter, orders[2]).swapaxes(1, 2))
        for image, y_filter in zip(out, y_filters, strict=True):
            image[slab] = _convolve(along_x, y_filter, orders[1])


@cache
def _filters(wavelet: str, dtype: type) -> dict[str, NDArray]:
    """Read from the response to an impulse, since PyWavelets' float32 taps are not its float64 taps rounded."""
    taps = pywt.Wavelet(wavelet).dec_len
    impulse = (np.arange(taps) == taps // 2).astype(dtype)
    low, high = pywt.swt(impulse, wavelet, level=1)[0]
    return {"L": low, "H": high}


def _plan(length: int, keep: slice, taps: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The voxels that an axis's kept outputs draw on, and the order in which each output adds its taps."""
    period = length + length % 2  # an odd axis gains a copy of its first voxel
    sources = np.arange(keep.start + taps // 2 - taps + 1, keep.stop + taps // 2) % period % length
    # PyWavelets adds the taps that wrap past the end in reverse. In a flat area that decides the sign of a zero.
    wrapped = np.arange(keep.start, keep.stop)[:, None] + taps // 2 - period + 1
    tap = np.arange(taps)
    return sources, np.where(tap < wrapped, wrapped - 1 - tap, tap)


@kernel
def _convolve(image: NDArray, weights: NDArray, order: NDArray) -> NDArray:
    planes, _, width = image.shape
    filtered = np.zeros((planes, len(order), width), image.dtype)
    for plane in range(planes):
        for row in range(len(order)):
            for step in range(len(weights)):
                tap = order[row, step]
                weight, source = weights[tap], row + len(weights) - 1 - tap
                for column in range(width):
                    filtered[plane, row, column] += weight * image[plane, source, column]
    return filtered
