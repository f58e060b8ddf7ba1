"""Dividing a tumour into habitats by intensity and local texture.

The arithmetic is sums, products, quotients and square roots, which every processor rounds alike.
"""

import math
import weakref

import numpy as np
import xxhash
from numpy.typing import NDArray
from scipy import ndimage

from radiomics_pipeline.features.subregions.clustering import cluster, moments, nearest_centre
from segmentation_io.formats.window import values_in
from segmentation_io.geometry.grid import Reorientation
from segmentation_io.geometry.spacing import canonical_spacing
from segmentation_io.volume import Region, Spacing, Volume, tight_region

WINDOW_REACH_MM = 2.0  # from a voxel to the side of the box in which its surroundings are averaged
BORDER_MM = 1.2  # how deep the tissue outside blurs into a tumour
LEAST_CORE_SHARE = 0.25
FEWEST_VOXELS_EACH = 27  # a tumour is divided only if it has this many voxels for each habitat
MOST_POINTS = 4000  # that are clustered
OUTLIER_SHARE = 0.005  # at either end of the values
SHARPENING_ROUNDS = 5

Mask = NDArray[np.bool_]
Habitats = tuple[Region | None, ...]

_found: dict[tuple[object, ...], Habitats] = {}


def find_habitats(volume: Volume, region: Region, count: int) -> Habitats:
    """`count` habitats by rising mean, with None for an empty one; or none at all, for a flat or tiny tumour.

    They are remembered for as long as `region` is in use, so that measuring and drawing them clusters once.
    """
    values = values_in(volume, region).astype(np.float32)
    turn = Reorientation(volume.lps_order, volume.lps_flipped)
    content = xxhash.xxh3_128_digest(values.tobytes() + region.inside.tobytes())
    key = (content, region.inside.shape, region.start, volume.spacing, turn, count)
    if (habitats := _found.get(key)) is None:
        habitats = _found[key] = _divide(values, region, volume.spacing, turn, count)
        weakref.finalize(region, _found.pop, key, None)
    return habitats


def _divide(values: NDArray, region: Region, spacing: Spacing, turn: Reorientation, count: int) -> Habitats:
    """The work is done on the patient's axes, so that the file's cannot break a tie."""
    if len(values) < count * FEWEST_VOXELS_EACH or not np.isfinite(values).all():
        return ()
    stored, labels = np.zeros(region.inside.shape, np.float32), np.zeros(region.inside.shape, np.int8)
    stored[region.inside] = values
    image, inside = (np.ascontiguousarray(turn.array(array)) for array in (stored, region.inside))
    z, y, x = (spacing[axis] for axis in turn.order)
    found = _label(image, inside, canonical_spacing((z, y, x)), count)
    if found is None:
        return ()
    turn.array(labels)[...] = found
    return tuple(tight_region(labels == number, region.start) for number in range(1, count + 1))


def _label(image: NDArray, inside: Mask, spacing: Spacing, count: int) -> NDArray | None:
    """Each voxel's habitat from 1, and 0 outside. None if there is nothing to tell habitats apart by."""
    core = _core(inside, spacing, count)
    low, high = np.quantile(image[core], [OUTLIER_SHARE, 1 - OUTLIER_SHARE], method="nearest")
    if low == high:
        return None
    clipped = image.clip(low, high) - low  # a few voxels of gas or metal are not to take a habitat
    window = _Window(core, spacing)
    own = np.array([clipped[core], _roughness(clipped, core)])
    local = np.array([window.mean(measure) for measure in own])
    local[1] = np.sqrt(local[1].clip(0))  # on this scale, rough and smooth tissue scatter about equally
    weights = _evenness(local, window)
    chosen = slice(None, None, math.ceil(len(weights) / MOST_POINTS))
    centres, variances = cluster(local[:, chosen].astype(float), weights[chosen], count)
    clusters = _sharpen(nearest_centre(local, centres, variances), own, weights, window)
    labels = np.zeros(inside.shape, np.int8)
    labels[core] = clusters
    if not np.array_equal(core, inside):
        nearest = ndimage.distance_transform_edt(~core, spacing, return_distances=False, return_indices=True)
        labels[inside] = labels[tuple(nearest[:, inside])]
    sizes, sums = (np.bincount(labels[inside], terms, centres.shape[1]) for terms in (None, image[inside]))
    means = np.where(sizes > 0, sums / sizes.clip(1), centres[0] + low)  # an emptied habitat keeps its place
    return np.where(inside, np.argsort(np.argsort(means, stable=True))[labels] + 1, 0)


def _voxels(distance: float, spacing: Spacing) -> list[int]:
    return [int(distance / step + 0.5) for step in spacing]


def _core(inside: Mask, spacing: Spacing, count: int) -> Mask:
    """The tumour without its border, whose values are mixed with those outside. A thin tumour loses less, or none."""
    least = max(LEAST_CORE_SHARE * np.count_nonzero(inside), count * FEWEST_VOXELS_EACH)
    for depths in (np.maximum(_voxels(BORDER_MM, spacing), 1), (1, 1, 1), (0, 1, 1)):
        core = inside.copy()
        for axis, depth in enumerate(depths):
            core &= ndimage.minimum_filter1d(inside, 2 * depth + 1, axis, mode="constant")
        if np.count_nonzero(core) >= least:
            return core
    return inside


def _roughness(image: NDArray, core: Mask) -> NDArray:
    """The mean root of each core voxel's differences from its neighbours in the slice. The root subdues edges."""
    total, pairs = np.zeros_like(image), np.zeros(image.shape, np.uint8)
    for first, second in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[..., :-1], np.s_[..., 1:])):
        paired = core[first] & core[second]
        roots = np.sqrt(np.abs(image[first] - image[second])) * paired
        for side in (first, second):
            total[side] += roots
            pairs[side] += paired
    return total[core] / pairs[core].clip(1)


class _Window:
    """Averages over the core's voxels within a box around each. Values are listed in the order of `image[core]`."""

    def __init__(self, core: Mask, spacing: Spacing) -> None:
        self.core = core
        self.reach = np.maximum(_voxels(WINDOW_REACH_MM, spacing), (0, 2, 2))
        self._coverage = self._blur(np.ones(np.count_nonzero(core)))

    def spread(self, values: NDArray, outside: float = 0) -> NDArray:
        image = np.full(self.core.shape, outside, np.float32)
        image[self.core] = values
        return image

    def mean(self, values: NDArray) -> NDArray:
        return self._blur(values) / self._coverage

    def _blur(self, values: NDArray) -> NDArray:
        return ndimage.uniform_filter(self.spread(values), 2 * self.reach + 1, mode="constant")[self.core]


def _evenness(local: NDArray, window: _Window) -> NDArray[np.float64]:
    """A weight near 1 within a habitat, and near 0 where the window straddles two, which would seem a third."""
    steepness = np.zeros(local.shape[1])
    size = 2 * np.maximum(window.reach // 2, 1) + 1
    for number, measure in enumerate(local):
        span = ndimage.maximum_filter(window.spread(measure, -np.inf), size)[window.core]
        span -= ndimage.minimum_filter(window.spread(measure, np.inf), size)[window.core]
        if number == 0:  # the mean of rough tissue varies more, even where there is no edge
            scatter = np.square(np.square(local[1]))
            span /= np.maximum(scatter + scatter.max() / 100, 1e-12)
        usual = max(np.median(span), span.max() / 1000)
        if usual > 0:
            steepness += np.square(span / usual)
    return 1 / np.square(1 + np.square(steepness / 4))


def _sharpen(labels: NDArray[np.intp], own: NDArray, weights: NDArray, window: _Window) -> NDArray[np.intp]:
    """Move the edges, which the window blurs, to where each voxel's own values and its neighbours' habitats agree."""
    means, variances, sizes = moments(own, weights, labels)
    variances = np.maximum(variances, np.maximum(np.square(np.ptp(own, axis=1, keepdims=True) / 200), 1e-12))
    fits = np.ones((len(sizes), len(labels)), np.float32)
    for measure, centres, spreads in zip(own, means.astype(np.float32), variances.astype(np.float32), strict=True):
        for fit, centre, variance in zip(fits, centres, spreads, strict=True):
            # Student's t with 7 degrees of freedom.
            fit /= np.sqrt(variance) * np.square(np.square(1 + np.square(measure - centre) / (7 * variance)))
    beliefs = np.equal.outer(np.arange(len(sizes)), labels).astype(np.float32)
    for _ in range(SHARPENING_ROUNDS):
        beliefs = fits * np.square(np.square([window.mean(belief) for belief in beliefs]))
        beliefs /= beliefs.sum(axis=0)
    return beliefs.argmax(axis=0)
