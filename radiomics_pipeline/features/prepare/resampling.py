"""Bring a region and its surroundings onto the grid on which features are measured."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.parameters.checking import SPLINE_REACH, Parameters
from radiomics_pipeline.features.prepare.normalization import Rescale, normalizer
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io.volume import Region, Volume, bounding_box

MAX_RESAMPLED_VOXELS = 400**3
MAX_RESAMPLED_SIDE = 4096
NEGLIGIBLE_WEIGHT = 1e-30  # products of smaller ones underflow, which is slow
WHOLE_NUMBER_TOLERANCE = 1e-6
HALFWAY_TOLERANCE = 1e-9  # voxels; keeps rounding error from deciding which of two voxels is nearer

Box = tuple[slice, ...]


@dataclass(frozen=True)
class Patch:
    """The voxels that filters see, with the region's mask at `box`. All run [z, y, x]."""

    voxels: NDArray
    inside: NDArray[np.bool_]
    box: Box
    spacing: tuple[float, ...]
    rescale: Rescale = np.asarray  # still to be applied to `voxels`, piece by piece, since they may be a whole scan

    def values(self) -> NDArray:
        """Those inside the region."""
        return self.rescale(self.voxels[self.box][self.inside])

    def surroundings(self, reach: int | list[int]) -> Box:
        """The region's box and `reach` voxels around it, as far as there are any."""
        return tuple(
            slice(max(keep.start - far, 0), min(keep.stop + far, side))
            for keep, far, side in zip(self.box, np.broadcast_to(reach, 3).tolist(), self.voxels.shape, strict=True)
        )

    def box_within(self, window: Box) -> Box:
        """The region's box, counted from the start of `window`, which is a box in the same voxels."""
        return tuple(
            slice(own.start - cut.start, own.stop - cut.start) for own, cut in zip(self.box, window, strict=True)
        )


def make_patch(volume: Volume, region: Region, parameters: Parameters) -> Patch:
    """The region and as much of its surroundings as the filters see, resampled if the parameters ask for it."""
    if not region.inside.any():
        raise InputError("the region is empty. Check the mask and its label.")
    rescale: Rescale = np.asarray
    if parameters.normalizes:
        rescale = normalizer(_window(volume, np.zeros(3, int), np.array(volume.scan_shape)), parameters)
    pad = max(volume.scan_shape) if parameters.crop_pad is None else parameters.crop_pad
    target = parameters.target_spacing(volume.spacing) or volume.spacing
    spacing = np.where(np.array(region.inside.shape) == 1, volume.spacing, target)
    if (np.abs(volume.spacing - spacing) <= 1e-8 + 1e-5 * spacing).all():  # np.allclose, in a fifth of its time
        return _crop(volume, region, rescale, pad=pad)
    positions = grid_positions(volume, region, spacing, pad=pad)
    inside, box = _resample_mask(region, positions)
    voxels = _resample_voxels(volume, positions, rescale, parameters.setting("interpolator"))
    return Patch(voxels, inside, box, tuple(spacing.tolist()))


def _window(volume: Volume, low: NDArray, high: NDArray) -> NDArray:
    """The scan's voxels from `low` up to but without `high`."""
    low, high = low - volume.start, high - volume.start
    if (low < 0).any() or (high > volume.voxels.shape).any():
        raise ValueError("The volume lacks some of the region's surroundings: read it with Parameters.margin.")
    return volume.voxels[tuple(map(slice, low, high, strict=True))]


def _crop(volume: Volume, region: Region, rescale: Rescale, *, pad: int) -> Patch:
    start = np.array(region.start)
    stop = start + region.inside.shape
    low, high = np.maximum(start - pad, 0), np.minimum(stop + pad, volume.scan_shape)
    box = tuple(map(slice, start - low, stop - low, strict=True))
    return Patch(_window(volume, low, high), region.inside, box, volume.spacing, rescale)


def grid_positions(volume: Volume, region: Region, spacing: NDArray, *, pad: int) -> list[NDArray]:
    """Where each new voxel lies on each axis, as an index into the scan."""
    ratio, start = volume.spacing / spacing, np.array(region.start)
    first = np.maximum(np.floor((start - 0.5) * ratio - pad), 0)
    last = np.minimum(
        np.ceil((start + region.inside.shape - 0.5) * ratio + pad), np.ceil(volume.scan_shape * ratio) - 1
    )
    _check_size(last - first + 1)
    return [(np.arange(a, b + 1) + 0.5) / r - 0.5 for a, b, r in zip(first, last, ratio, strict=True)]


def _check_size(shape: NDArray) -> None:
    if math.prod(shape) > MAX_RESAMPLED_VOXELS or shape.max() > MAX_RESAMPLED_SIDE:
        raise InputError(
            f"resampling would give {' x '.join(f'{side:,.0f}' for side in shape[::-1])} voxels around the region; "
            f"the limits are {MAX_RESAMPLED_VOXELS:,} in all and {MAX_RESAMPLED_SIDE:,} a side. Check the scan's "
            "spacing and the mask for stray voxels, or choose a coarser resampledPixelSpacing."
        )


def nearest(positions: NDArray) -> NDArray[np.intp]:
    """The nearest index to each fractional one. Halfway rounds up, as in ITK."""
    return np.floor(positions + (0.5 + HALFWAY_TOLERANCE)).astype(np.intp)


def _resample_mask(region: Region, positions: list[NDArray]) -> tuple[NDArray[np.bool_], Box]:
    mask = np.zeros(np.add(region.inside.shape, 2), bool)
    mask[1:-1, 1:-1, 1:-1] = region.inside
    for axis in (2, 1, 0):
        mask = mask.take(nearest(positions[axis]) - region.start[axis] + 1, axis=axis, mode="clip")
    if not mask.any():
        raise InputError(
            "the region is so small that it vanishes on resampling. "
            "Check the mask, or choose a finer resampledPixelSpacing."
        )
    box = bounding_box(mask)
    return np.ascontiguousarray(mask[box]), box


def _resample_voxels(volume: Volume, positions: list[NDArray], rescale: Rescale, interpolator: str) -> NDArray:
    low = np.maximum([math.floor(along[0]) - SPLINE_REACH for along in positions], 0)
    high = np.minimum([math.ceil(along[-1]) + SPLINE_REACH + 1 for along in positions], volume.scan_shape)
    window = rescale(_window(volume, low, high))
    within = [along - first for along, first in zip(positions, low, strict=True)]
    values = _spline(window, within) if interpolator == "sitkBSpline" else _interpolate(window, within, interpolator)
    return stored_as(values, window.dtype)


def _interpolate(window: NDArray, positions: list[NDArray], interpolator: str) -> NDArray:
    from radiomics_pipeline.features.itk import interpolate

    nudge = HALFWAY_TOLERANCE if interpolator == "sitkNearestNeighbor" else 0  # as for the mask
    values = interpolate(window, [along + nudge for along in positions], interpolator)
    for axis, along in enumerate(positions):  # exactly on the last voxel's edge, ITK's rounding would decide
        values.swapaxes(0, axis)[nearest(along) >= window.shape[axis]] = 0
    return values


def _spline(window: NDArray, positions: list[NDArray]) -> NDArray:
    along_z, along_y, along_x = map(spline_matrix, positions, window.shape, strict=True)
    # Slice by slice, so that the window is never held whole as float64.
    planes = np.empty((len(window), len(along_y), len(along_x)))
    for source, plane in zip(window, planes, strict=True):
        np.matmul(along_y, source.astype(float) @ along_x.T, out=plane)
    return (along_z @ planes.reshape(len(planes), -1)).reshape(-1, *planes.shape[1:])


def spline_matrix(positions: NDArray, length: int) -> NDArray:
    """Takes `length` samples to their cubic spline's values at `positions`. Past the last voxel's edge it gives 0."""
    if length == 1:
        return (nearest(positions) < 1).astype(float)[:, None]
    matrix = _spline_weights(positions, length)
    _prefilter(matrix)
    matrix[nearest(positions) >= length] = 0
    return matrix


@kernel
def _prefilter(rows: NDArray) -> None:
    """Turn weights on a spline's coefficients into weights on its samples, in place, by the Thomas algorithm.

    A sample is (1, 4, 1) / 6 of the coefficients around it, which are mirrored at both ends.
    """
    length = rows.shape[1]
    below, above, pivots = np.ones(length), np.ones(length), np.full(length, 4.0)
    below[1] = above[length - 2] = 2
    for k in range(1, length):
        below[k] /= pivots[k - 1]
        pivots[k] -= below[k] * above[k - 1]
    scales = 1 / pivots
    for row in rows:
        for k in range(1, length):
            if abs(row[k - 1]) > NEGLIGIBLE_WEIGHT:
                row[k] -= below[k] * row[k - 1]
        following = 0.0
        for k in range(length - 1, -1, -1):
            following = (6 * row[k] - above[k] * following) * scales[k]
            row[k] = following = following if abs(following) > NEGLIGIBLE_WEIGHT else 0.0


def spline_support(positions: NDArray, length: int) -> tuple[NDArray[np.intp], NDArray]:
    """The four coefficients of a cubic B-spline that count at each position, mirrored at both ends; their weights."""
    knots = np.floor(positions).astype(np.intp)[:, None] + np.arange(-1, 3)
    distance = np.abs(positions[:, None] - knots)
    weights = ((2 - distance) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    period = max(2 * length - 2, 1)
    return np.minimum(knots % period, -knots % period), weights


def _spline_weights(positions: NDArray, length: int) -> NDArray:
    """The weight on every coefficient at each position."""
    knots, weights = spline_support(positions, length)
    cells = knots + length * np.arange(len(positions))[:, None]
    return np.bincount(cells.ravel(), weights.ravel(), len(positions) * length).reshape(-1, length)


def stored_as(values: NDArray, dtype: np.dtype) -> NDArray:
    """Snap to whole numbers, then cast as ITK does: toward zero, and within the type's range."""
    for plane in values:  # a plane fits the processor's cache
        if dtype.kind == "f":
            whole = np.rint(plane)
            np.copyto(plane, whole, where=np.abs(plane - whole) <= WHOLE_NUMBER_TOLERANCE)
        else:
            plane += np.copysign(WHOLE_NUMBER_TOLERANCE, plane)
    if dtype.kind != "f":
        np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max, out=values)
    return values.astype(dtype)
