"""Weighted k-means in which each measure is scaled by its spread within the clusters.

Scaling by the overall spread would give a measure that holds only noise as much say as one that parts the clusters.
Sums are taken in order and without BLAS, so that every processor finds the same clusters.
"""

import math
import random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SEED = 0
STARTS = 18
MOST_ROUNDS = 30
# Which measure parts the clusters is not known beforehand, so some starts favour each.
_FIRST_SCALES = ((1, 1), (1, 100), (100, 1))

Floats = NDArray[np.float64]


class _Fit(NamedTuple):
    centres: Floats
    variances: Floats
    cost: float


def cluster(points: Floats, weights: Floats, count: int, least: Floats) -> tuple[Floats, Floats]:
    """Of points [measures, points]: the centres [measures, clusters], and each measure's variance within clusters.

    `least` is the lowest variance that each measure is given, so that smaller differences count for little.
    There are fewer than `count` clusters if there are not that many different points.
    """
    draws = random.Random(SEED)  # unlike NumPy, Python promises the same numbers in every version
    overall = moments(points, weights, np.zeros(len(weights), np.intp))[1][:, 0]
    overall = np.maximum(overall, least)
    fits = []
    for start in range(STARTS):
        scales = overall * _FIRST_SCALES[start % len(_FIRST_SCALES)]
        fits.append(_fit(points, weights, _first_centres(points, weights, scales, count, draws), scales, least))
    best = min(fits, key=lambda fit: (-fit.centres.shape[1], fit.cost))
    return best.centres, best.variances


def nearest_centre(points: NDArray, centres: Floats, variances: Floats) -> NDArray[np.intp]:
    """Each point's cluster."""
    return np.argmin([_distances(points, centre, variances) for centre in centres.T], axis=0)


def moments(points: NDArray, weights: NDArray, labels: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
    """The means and variances [measures, clusters] and the weight of each cluster. An empty one has zeros."""
    sizes = np.bincount(labels, weights)
    divisors = np.where(sizes > 0, sizes, 1)
    means = np.array([np.bincount(labels, weights * measure) for measure in points]) / divisors
    squares = [
        np.bincount(labels, weights * np.square(row - mean[labels])) for row, mean in zip(points, means, strict=True)
    ]
    return means, np.array(squares) / divisors, sizes


def _distances(points: NDArray, centre: Floats, variances: Floats) -> Floats:
    return (np.square(points - centre[:, None]) / variances[:, None]).sum(axis=0)


def _first_centres(points: Floats, weights: Floats, variances: Floats, count: int, draws: random.Random) -> Floats:
    """As in k-means++, a point is the likelier to be drawn the farther it lies from those drawn before."""
    chosen: list[np.intp] = []
    chances, nearest = weights, np.full(len(weights), np.inf)
    while len(chosen) < count and chances.any():
        running = np.cumsum(chances)
        chosen.append(np.searchsorted(running, (1 - draws.random()) * running[-1]))
        nearest = np.minimum(nearest, _distances(points, points[:, chosen[-1]], variances))
        chances = weights * nearest
    return points[:, chosen]


def _fit(points: Floats, weights: Floats, centres: Floats, variances: Floats, least: Floats) -> _Fit:
    for _ in range(MOST_ROUNDS):
        means, within, sizes = moments(points, weights, nearest_centre(points, centres, variances))
        variances = np.maximum((within * sizes).sum(axis=1) / sizes.sum(), least)
        before, centres = centres, means[:, sizes > 0]
        if np.array_equal(before, centres):
            break
    # Halving a cloud of noise lowers its variance too. The shares' entropy makes that cost more than a small cluster.
    entropy = -math.fsum(share * math.log(share) for share in sizes[sizes > 0] / sizes.sum())
    return _Fit(centres, variances, round(math.log(variances.prod()) + entropy, 6))
