"""Dividing a tumour into habitats by intensity and local texture.

The clustering rests on sums, products, quotients and square roots, which every processor rounds alike.
"""

import math
import weakref

import numpy as np
import xxhash
from numpy.typing import NDArray

from radiomics_pipeline.features.subregions.clustering import cluster, moments, nearest_centre
from radiomics_pipeline.features.subregions.core import (
    FEWEST_VOXELS_EACH,
    NEIGHBOURS,
    Mask,
    Window,
    find_core,
    nearest_in_core,
)
from radiomics_pipeline.features.subregions.unblurring import unblur
from segmentation_io.formats.window import values_in
from segmentation_io.geometry.grid import Reorientation
from segmentation_io.geometry.spacing import canonical_spacing
from segmentation_io.volume import Region, Spacing, Volume, tight_region

MOST_POINTS = 4000  # that are clustered
OUTLIER_SHARE = 0.005  # at either end of the values
SHARPENING_ROUNDS = 5
EDGE = 2.5  # a step in intensity of so many times the local noise parts two tissues
FAINTEST = 0.02  # differences under this share of the values' range, or of the texture, count for little
MOST_ODDS = 100  # for one habitat against another, from a voxel's own values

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
    core = find_core(image, inside, spacing, count * FEWEST_VOXELS_EACH)
    low, high = np.quantile(image[core], [OUTLIER_SHARE, 1 - OUTLIER_SHARE], method="nearest")
    if low == high:
        return None
    clipped = image.clip(low, high) - low  # a few voxels of gas or metal are not to take a habitat
    window = Window(core, spacing)
    own = np.array([clipped[core], _roughness(clipped, core)])
    # The square of the mean roughness is close to the standard deviation of white noise.
    local = window.mean_of_like(own, EDGE * np.square(window.mean(own[1])))
    # On this scale, rough and smooth tissue scatter about equally.
    local[1] = np.sqrt(np.sqrt(np.square(local[1]) + (high - low) * FAINTEST))
    faintest = FAINTEST * np.array([high - low, np.median(local[1])], float)
    weights = _evenness(local, faintest, window)
    chosen = slice(None, None, math.ceil(len(weights) / MOST_POINTS))
    centres, variances = cluster(local[:, chosen].astype(float), weights[chosen], count, np.square(faintest))
    labels = np.zeros(inside.shape, np.int8)
    labels[core] = _sharpen(nearest_centre(local, centres, variances), own, weights, window)
    labels[inside] = labels[nearest_in_core(core, inside, spacing)]
    extremes = np.quantile(image[inside], [OUTLIER_SHARE, 1 - OUTLIER_SHARE], method="nearest")
    values = image.clip(min(low, extremes[0]), max(high, extremes[1])) - low
    labels[inside] = unblur(values, inside, labels[inside], centres.shape[1], spacing)
    sizes, sums = (np.bincount(labels[inside], terms, centres.shape[1]) for terms in (None, image[inside]))
    means = np.where(sizes > 0, sums / sizes.clip(1), centres[0] + low)  # an emptied habitat keeps its place
    return np.where(inside, np.argsort(np.argsort(means, stable=True))[labels] + 1, 0)


def _roughness(image: NDArray, core: Mask) -> NDArray:
    """The mean root of each core voxel's differences from its neighbours in the slice. The root subdues edges."""
    total, pairs = np.zeros_like(image), np.zeros(image.shape, np.uint8)
    for first, second in NEIGHBOURS:
        paired = core[first] & core[second]
        roots = np.sqrt(np.abs(image[first] - image[second])) * paired
        for side in (first, second):
            total[side] += roots
            pairs[side] += paired
    return total[core] / pairs[core].clip(1)


def _evenness(local: NDArray, faintest: NDArray, window: Window) -> NDArray[np.float64]:
    """A weight near 1 within a habitat, and near 0 on an edge between two, which would otherwise seem a third."""
    lowest = [window.lowest(measure) for measure in local]
    intensity, texture = (-window.lowest(-measure) - low for measure, low in zip(local, lowest, strict=True))
    # The mean of rough tissue varies more without any edge. An edge is rough too, so the smoothest neighbour counts.
    noise = np.square(np.square(lowest[1]))
    steepness = np.square(intensity / np.maximum(noise * np.median(intensity / noise), faintest[0]))
    steepness += np.square(texture / np.maximum(np.median(texture), faintest[1]))
    return 1 / np.square(1 + np.square(steepness / 4))


def _sharpen(labels: NDArray[np.intp], own: NDArray, weights: NDArray, window: Window) -> NDArray[np.intp]:
    """Move the edges to where each voxel's own values and its neighbours' habitats agree."""
    likelihoods = _likelihoods(labels, own, weights)
    # Each habitat keeps its most even voxels, or the largest would swallow the others where they differ by degrees.
    kept = weights >= moments(weights[None], weights, labels)[0][0, labels]
    clustered = np.equal.outer(np.arange(len(likelihoods)), labels)
    beliefs = clustered * np.maximum(np.square(weights), 1e-6).astype(np.float32)
    for _ in range(SHARPENING_ROUNDS):
        around = np.array([window.mean(belief) for belief in beliefs])
        beliefs = likelihoods * np.square(np.square(around / around.max(axis=0)))
        beliefs = np.where(kept, clustered, beliefs / beliefs.sum(axis=0))
    return beliefs.argmax(axis=0)


def _likelihoods(labels: NDArray[np.intp], own: NDArray, weights: NDArray) -> NDArray[np.float32]:
    """[habitats, voxels], relative to the best. Each measure follows Student's t with 7 degrees of freedom."""
    means, variances, sizes = moments(own, weights, labels)
    variances = np.maximum(variances, np.maximum(np.square(np.ptp(own, axis=1, keepdims=True) / 200), 1e-12))
    densities = np.ones((len(sizes), len(labels)))
    for measure, centres, spreads in zip(own, means, variances, strict=True):
        for density, centre, variance in zip(densities, centres, spreads, strict=True):
            density /= np.sqrt(variance) * np.square(np.square(1 + np.square(measure - centre) / (7 * variance)))
    return np.maximum(densities / densities.max(axis=0), 1 / MOST_ODDS).astype(np.float32)
