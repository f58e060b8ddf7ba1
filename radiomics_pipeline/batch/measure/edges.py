"""How well an outline agrees with the image.

No measure assumes Hounsfield units, or that a lesion is brighter than what surrounds it: a gastric tumour may border
fat on one side and contrast medium on another.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.batch.measure.measurement import Fit
from segmentation_io import Region, Volume

_VOXELS_ACROSS = 32  # a larger lesion is judged on averaged blocks, which have less noise and cost no more
_REACH = 5  # voxels to either side of the boundary in which an edge is looked for
_SHIFTS = np.linspace(-15, 15, 9)  # mm
_SAMPLES, _SAMPLES_FOR_SEARCH = 512, 48
# Multiples of the golden ratio cover the boundary evenly, as does any first few of them.
_PLACES = np.arange(_SAMPLES) * 0.6180339887 % 1
_TINY = 1e-12

Values = NDArray[np.float32]


@dataclass(frozen=True)
class _Boundary:
    """Points spread evenly over an outline's surface, except where that is the end of the scan."""

    voxels: NDArray[np.intp]  # [points, 3]: the last voxel inside
    outwards: NDArray[np.intp]  # [points, 3]: the step to the first voxel outside


def measure_fit(volume: Volume, region: Region) -> Fit | None:
    """The evidence for and against an outline, or None if it has no boundary within any slice of the scan."""
    image, inside, spacing = _blocks(volume, region)
    boundary = _boundary(inside, spacing)
    if boundary is None:
        return None
    along = np.arange(1 - _REACH, _REACH + 1)
    profiles = _values_at(image, boundary.voxels.T[..., None] + boundary.outwards.T[..., None] * along)
    in_plane = boundary.outwards[:, 0] == 0
    if not in_plane.any():
        return None
    values, outside = image[inside], profiles[:, _REACH + 1]
    typical = _quantile(values, 0.5)  # a pocket of gas would drag the mean below the fat outside

    # A step is taken between pairs of voxels, and counts if it leads from the lesion's value towards the neighbour's.
    steps = profiles[:, :-3] + profiles[:, 1:-2] - profiles[:, 2:-1] - profiles[:, 3:]
    steps *= np.where(typical >= outside, 1, -1)[:, None]
    edge = np.mean(steps[:, _REACH - 2] / (np.abs(steps).max(axis=1) + _TINY))
    offsets = steps[in_plane].argmax(axis=1)

    background = _quantile(outside[in_plane], 0.5)
    polarity = 1 if typical >= background else -1
    contrasts = (values - background) * polarity
    spread = 1.4826 * _quantile(np.abs(values - typical), 0.5)
    here, best, shift = _best_shift(image, boundary, spacing, spread)
    contrast = _quantile(np.abs(typical - outside[in_plane]), 0.5)
    cut, face = _flattest_cut(volume, region, typical, polarity * (contrast + _TINY))
    return Fit(
        edge=float(edge),
        scatter=float(np.abs(offsets - _quantile(offsets, 0.5)).mean()),
        filled=float(np.mean(contrasts > _quantile(contrasts, 0.85) / 4)),
        contrast=here,
        shifted_contrast=best,
        shift=shift,
        cut=cut,
        cut_face=face,
    )


def _quantile(values: NDArray[Any], share: float) -> float:
    """NumPy's own spends longer on checking its arguments than on so few values."""
    place = int(share * len(values))
    return float(np.partition(values, place)[place])


def _blocks(volume: Volume, region: Region) -> tuple[Values, NDArray[np.bool_], NDArray[np.float64]]:
    """The image and the mask around the region, on a grid that suits its size, and that grid's spacing."""
    spacing, shape = np.array(volume.spacing), np.array(region.inside.shape)
    start = np.subtract(region.start, volume.start)
    width = np.cbrt(np.count_nonzero(region.inside) * spacing.prod()) * 1.4  # about that of a ball's bounding box
    factors = np.clip(np.round(width / _VOXELS_ACROSS / spacing), 1, shape).astype(int)
    margin = np.ceil(_SHIFTS[-1] / spacing / factors).astype(int) + _REACH
    before = np.minimum(margin, start // factors)
    low = start - before * factors
    counts = np.minimum((volume.voxels.shape - low) // factors, before + shape // factors + 1 + margin)
    image = volume.voxels[tuple(map(slice, low, low + counts * factors, strict=True))]
    inside = np.zeros(image.shape, bool)
    within = inside[tuple(map(slice, start - low, start - low + shape, strict=True))]
    within[...] = region.inside[tuple(map(slice, within.shape))]
    means = _block_means(image, factors)
    if image.dtype.kind == "f":
        means[~np.isfinite(means)] = 0
    return means, _block_means(inside, factors) >= 0.5, spacing * factors


def _block_means(array: NDArray[Any], factors: NDArray[Any]) -> Values:
    for axis, factor in enumerate(factors.tolist()):
        if factor > 1:
            layers = np.moveaxis(array, axis, 0)
            total = layers[::factor].astype(np.float32)
            for first in range(1, factor):
                total += layers[first::factor]
            array = np.moveaxis(total / factor, 0, axis)
    return array.astype(np.float32, order="C")


def _boundary(inside: NDArray[np.bool_], spacing: NDArray[np.float64]) -> _Boundary | None:
    faces = []
    for axis in range(3):
        changes = np.diff(inside, axis=axis)
        faces.append(np.column_stack(np.unravel_index(np.flatnonzero(changes), changes.shape)))
    axes = np.repeat(np.arange(3), [len(found) for found in faces])
    if not len(axes):
        return None
    areas = np.cumsum(1 / spacing[axes])
    chosen = np.searchsorted(areas, _PLACES * areas[-1])
    lower, step = np.concatenate(faces)[chosen], np.eye(3, dtype=np.intp)[axes[chosen]]
    leaving = inside[tuple(lower.T)][:, None]
    return _Boundary(np.where(leaving, lower, lower + step), np.where(leaving, step, -step))


def _values_at(image: Values, indices: Any) -> Values:
    """The voxels at three arrays of indices that broadcast together. The scan's last voxel stands for those beyond."""
    z, y, x = (np.minimum(np.maximum(index, 0), size - 1) for index, size in zip(indices, image.shape, strict=True))
    return image.take((z * image.shape[1] + y) * image.shape[2] + x)


def _best_shift(
    image: Values, boundary: _Boundary, spacing: NDArray[np.float64], spread: float
) -> tuple[float, float, float]:
    """The contrast across the outline where it is, the most that a shift gives, and that shift's length in mm."""
    inner = boundary.voxels - boundary.outwards * np.array([0, 1, 1])  # slices are too thick to skip one
    outer = boundary.voxels + boundary.outwards

    def search(shifts: list[NDArray[Any]], points: int) -> tuple[Values, NDArray[Any]]:
        grid = np.ix_(*shifts)
        within, beyond = (
            _values_at(image, [grid[axis][..., None] + side[:points, axis] for axis in range(3)])
            for side in (inner, outer)
        )
        # Saturating each point's step keeps a little gas or bone from outweighing the rest of the boundary.
        contrasts = np.abs(np.tanh((within - beyond) / (spread + _TINY)).mean(axis=-1))
        best = np.unravel_index(contrasts.argmax(), contrasts.shape)
        return contrasts, np.array([shifts[axis][best[axis]] for axis in range(3)])

    coarse = [np.unique(np.round(_SHIFTS / step).astype(int)) for step in spacing]
    coarse = [shifts[np.abs(shifts) < size] for shifts, size in zip(coarse, image.shape, strict=True)]
    _, roughly = search(coarse, _SAMPLES_FOR_SEARCH)
    nearby = np.arange(-1, 2)
    near, shift = search([nearby] * 3, _SAMPLES // 2)
    most = near.max()
    if roughly.any():
        far, far_shift = search([nearby + middle for middle in roughly], _SAMPLES // 2)
        if far.max() > most:
            most, shift = far.max(), far_shift
    return float(near[1, 1, 1]), float(most), float(np.linalg.norm(shift * spacing))


def _flattest_cut(volume: Volume, region: Region, typical: float, contrast: float) -> tuple[float, int]:
    """Of the six ends of the region's box, the one most like a cut through the lesion: how much so, and which.

    An end scores its area, as a share of the widest section, times the likeness of the next layer to the lesion.
    The lesion's `typical` value exceeds that of its surroundings by `contrast`, which may be negative.
    """
    start = np.subtract(region.start, volume.start)
    box = tuple(map(slice, start, start + region.inside.shape, strict=True))
    scores = np.zeros((3, 2))
    for axis in range(3):
        inside = region.inside.swapaxes(0, axis)
        layers = volume.voxels[(*box[:axis], slice(None), *box[axis + 1 :])].swapaxes(0, axis)
        areas = inside.sum(axis=(1, 2))
        for side, (end, beyond) in enumerate([(0, start[axis] - 1), (-1, start[axis] + len(inside))]):
            if 0 <= beyond < len(layers):
                fall = (typical - _quantile(layers[beyond][inside[end]], 0.5)) / contrast
                # A lesion's core may lie further from its surroundings than most of it, but not by as much again.
                likeness = 0 if not abs(fall) < 1 else min(1 - fall, 1)
                scores[axis, side] = areas[end] / areas.max() * likeness
    return float(scores.max()), int(scores.argmax())
