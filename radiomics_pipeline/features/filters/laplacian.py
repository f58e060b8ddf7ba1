"""The scale-normalised Laplacian of Gaussian, by Deriche's fourth-order recursive filter.

Grey levels depend on the last bit of a filtered value, so this follows ITK's arithmetic: each pass is computed in
float64 and stored as float32, the derivative first and then the smoothings from x to z.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.prepare.resampling import Patch

# Two damped waves (a cos(w x) + b sin(w x)) exp(l x) fit the Gaussian and its second derivative
# (Farneback and Westin, 2006). The amplitudes are (a1, b1, a2, b2).
_FREQUENCIES = (0.6681, 2.0787)
_DECAYS = (-1.3932, -1.3732)
_GAUSSIAN = (1.3530, 1.8151, -0.3531, 0.0902)
_SECOND_DERIVATIVE = (-1.3563, 5.2318, 0.3446, -2.2355)
_ORDER = 4
_SLAB_VOXELS = 250_000
_COLUMNS = 64  # so many are filtered together, which keeps them in the processor's cache
# Over this many sigmas, a voxel's influence falls below the rounding of float64.
_REACH_SIGMAS = math.log(2**-53) / max(_DECAYS)


def laplacian_of_gaussian(patch: Patch, sigma: float) -> NDArray[np.float32]:
    """The filtered image within the region's box; `sigma` is in mm. Only the voxels within reach are filtered."""
    window = patch.surroundings([math.ceil(_REACH_SIGMAS * sigma / step) + _ORDER for step in patch.spacing])
    patch = replace(patch, voxels=patch.voxels[window], box=patch.box_within(window))
    total: NDArray = np.zeros(patch.inside.shape, np.float32)
    for axis in (2, 1, 0):
        image = _differentiate(patch, axis, sigma)
        for along in (other for other in (2, 1, 0) if other != axis):
            image = _filter_axis(
                image, along, _weights(sigma, patch.spacing[along], derivative=False), patch.box[along]
            )
        total += np.multiply(image, 1 / patch.spacing[axis] ** 2, dtype=np.float64)
    return total


def _differentiate(patch: Patch, axis: int, sigma: float) -> NDArray[np.float32]:
    """In slabs, so that a whole scan is never held as floats."""
    across, weights = int(axis == 0), _weights(sigma, patch.spacing[axis], derivative=True)
    filtered = []
    for slab in map(patch.rescale, np.array_split(patch.voxels, patch.voxels.size // _SLAB_VOXELS + 1, across)):
        exact = np.float32 if np.can_cast(slab.dtype, np.float32) else np.float64
        filtered.append(_filter_axis(np.ascontiguousarray(slab, exact), axis, weights, patch.box[axis]))
    return np.concatenate(filtered, across) if len(filtered) > 1 else filtered[0]


def _filter_axis(image: NDArray, axis: int, weights: NDArray, keep: slice) -> NDArray[np.float32]:
    shape = list(image.shape)
    shape[axis] = keep.stop - keep.start
    filtered = np.empty(shape, np.float32)
    order = ((1, 0, 2), (0, 1, 2), (0, 2, 1))[axis]
    _filter_planes(image, filtered, order, weights, int(keep.start))
    return filtered


def _waves(width: float) -> list[float]:
    return [
        value
        for frequency, decay in zip(_FREQUENCIES, _DECAYS, strict=True)
        for value in (math.sin(frequency / width), math.cos(frequency / width), math.exp(decay / width))
    ]


def _numerator(width: float, amplitudes: tuple[float, ...]) -> NDArray:
    sin1, cos1, exp1, sin2, cos2, exp2 = _waves(width)
    a1, b1, a2, b2 = amplitudes
    return np.array(
        [
            a1 + a2,
            exp2 * (b2 * sin2 - (a2 + 2 * a1) * cos2) + exp1 * (b1 * sin1 - (a1 + 2 * a2) * cos1),
            ((a1 + a2) * cos2 * cos1 - (b1 * cos2 * sin1 + b2 * cos1 * sin2)) * (2 * exp1 * exp2)
            + (a2 * exp1 * exp1 + a1 * exp2 * exp2),
            exp2 * exp1 * exp1 * (b2 * sin2 - a2 * cos2) + exp1 * exp2 * exp2 * (b1 * sin1 - a1 * cos1),
        ]
    )


def _denominator(width: float) -> NDArray:
    _, cos1, exp1, _, cos2, exp2 = _waves(width)
    return np.array(
        [
            1.0,
            -2 * (exp2 * cos2 + exp1 * cos1),
            4 * cos2 * cos1 * exp1 * exp2 + (exp1 * exp1 + exp2 * exp2),
            -2 * cos1 * exp1 * exp2 * exp2 - 2 * cos2 * exp2 * exp1 * exp1,
            exp1 * exp1 * exp2 * exp2,
        ]
    )


def _moments(coefficients: NDArray) -> NDArray:
    return np.array([sum(k**power * value for k, value in enumerate(coefficients)) for power in range(3)])


@lru_cache(maxsize=256)
def _weights(sigma: float, spacing: float, *, derivative: bool) -> NDArray:
    """[forward or backward; on inputs, on outputs, or on the edge's value in place of outputs; delay]."""
    width = sigma / spacing
    denominator, forward = _denominator(width), _numerator(width, _GAUSSIAN)
    d0, d1, d2 = _moments(denominator)
    if derivative:  # no response to a constant, and sigma squared to a parabola of curvature 1
        curved = _numerator(width, _SECOND_DERIVATIVE)
        mix = -(2 * sum(curved) - d0 * curved[0]) / (2 * sum(forward) - d0 * forward[0])
        n0, n1, n2 = _moments(curved) + mix * _moments(forward)
        gain = (n2 * d0 * d0 - d2 * n0 * d0 - 2 * n1 * d1 * d0 + 2 * d1 * d1 * n0) / (d0 * d0 * d0)
        forward = (curved + mix * forward) * (sigma * sigma / gain)
    else:  # a constant passes unchanged
        forward = forward * (1 / (2 * sum(forward) / d0 - forward[0]))
    feedback = denominator[1:]
    backward = np.append(forward[1:], 0) - feedback * forward[0]
    return np.array([[taps, feedback, feedback * sum(taps) / d0] for taps in (forward, backward)])


@kernel
def _filter_planes(image: NDArray, filtered: NDArray, order: tuple[int, ...], weights: NDArray, first: int) -> None:
    """Filter along the middle axis of `order`, many columns at a time, and keep the rows from `first` on."""
    source, target = _transposed(image, order), _transposed(filtered, order)
    planes, length, columns = source.shape
    kept = target.shape[1]
    blocks = max(columns // _COLUMNS, 1)
    width = -(-columns // blocks)
    rows = np.empty((length + 2 * _ORDER, width))
    forward, backward = np.empty_like(rows), np.empty_like(rows)
    for block in range(planes * blocks):
        plane, left = block // blocks, min(block % blocks * width, columns - width)  # the last two may overlap
        for row in range(length):
            if order[2] == 2:  # the columns lie side by side, and are copied several at once
                z, y = (plane, row) if order[0] == 0 else (row, plane)
                for column in range(width):
                    rows[_ORDER + row, column] = image[z, y, np.uint64(left + column)]
            else:
                for column in range(width):
                    rows[_ORDER + row, column] = source[plane, row, np.uint64(left + column)]
        for row in range(_ORDER):  # the edges go on for ever
            for column in range(width):
                rows[row, column] = forward[row, column] = rows[_ORDER, column]
            for column in range(width):
                rows[-1 - row, column] = backward[-1 - row, column] = rows[-1 - _ORDER, column]
        _recur(rows, forward, weights[0], np.int64(_ORDER), np.int64(1), first + kept)
        _recur(rows, backward, weights[1], _ORDER + length - 1, np.int64(-1), length - first)
        for row in range(kept):
            at = _ORDER + first + row
            for column in range(width):
                target[plane, row, np.uint64(left + column)] = forward[at, column] + backward[at, column]


@kernel
def _transposed(array: NDArray, order: tuple[int, ...]) -> NDArray:
    """Numba's own `transpose` takes three seconds to compile, for the sake of its error messages."""
    shape, strides = array.shape, array.strides
    a, b, c = order
    return np.lib.stride_tricks.as_strided(array, (shape[a], shape[b], shape[c]), (strides[a], strides[b], strides[c]))


@kernel
def _recur(x: NDArray, y: NDArray, weights: NDArray, start: int, step: int, count: int) -> None:
    n0, n1, n2, n3 = weights[0, 0], weights[0, 1], weights[0, 2], weights[0, 3]
    for done in range(count):
        d1, d2 = weights[1 if done > 0 else 2, 0], weights[1 if done > 1 else 2, 1]
        d3, d4 = weights[1 if done > 2 else 2, 2], weights[1 if done > 3 else 2, 3]
        i = start + done * step
        j = i if step > 0 else i + 1  # only the forward pass counts the voxel itself
        for c in range(x.shape[1]):
            y[i, c] = (x[j, c] * n0 + x[j - step, c] * n1 + x[j - 2 * step, c] * n2 + x[j - 3 * step, c] * n3) - (
                y[i - step, c] * d1 + y[i - 2 * step, c] * d2 + y[i - 3 * step, c] * d3 + y[i - 4 * step, c] * d4
            )
