"""The texture matrices by their definitions, voxel by voxel. `levels` is 3D, with 0 outside the region."""

from collections import Counter
from itertools import product

import numpy as np
from scipy import ndimage

NEIGHBOURS = [offset for offset in product((-1, 0, 1), repeat=3) if any(offset)]


def voxels(levels):
    return {tuple(place): int(levels[tuple(place)]) for place in np.argwhere(levels).tolist()}


def moved(place, offset, times=1):
    return tuple(p + times * o for p, o in zip(place, offset, strict=True))


def neighbours(region, place):
    return [region[other] for offset in NEIGHBOURS if (other := moved(place, offset)) in region]


def pairs(levels, offset):
    region = voxels(levels)
    return Counter((i, region[other]) for place, i in region.items() if (other := moved(place, offset, -1)) in region)


def runs(levels, offset):
    region, found = voxels(levels), Counter()
    for place, i in region.items():
        if region.get(moved(place, offset, -1)) != i:
            length = 1
            while region.get(moved(place, offset, length)) == i:
                length += 1
            found[i, length] += 1
    return found


def zones(levels):
    found = Counter()
    for i in set(voxels(levels).values()):
        labels, _ = ndimage.label(levels == i, np.ones((3, 3, 3)))
        found.update((i, size) for size in np.bincount(labels.ravel())[1:].tolist())
    return found


def dependences(levels, tolerance):
    region = voxels(levels)
    return Counter(
        (i, 1 + sum(abs(i - j) <= tolerance for j in neighbours(region, place))) for place, i in region.items()
    )


def tone_differences(levels):
    region, found = voxels(levels), np.zeros(levels.max() + 1)
    for place, i in region.items():
        if around := neighbours(region, place):
            found[i] += abs(i - np.mean(around))
    return found
