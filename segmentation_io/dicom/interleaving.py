"""Finding, from the voxels, that successive slices come from different acquisitions.

Within one acquisition, a slice's departure from its two neighbours says nothing of the slices further on. Where phases
are interleaved, enhancement and breathing make the same departures come back every two or three slices.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

SLICES_COMPARED = 9
BLOCK = 4  # pixels along each side of the squares whose means are compared, which evens out noise
MIN_DEPARTURE_HU = 6
LAGS = (3, 4, 5, 6)  # departures that are closer than this share a slice, and so its noise
# A score of 1 is perfect repetition. In about 2,000 runs of slices from real CT scans, the highest were 0.75 in a patch
# 4 blocks wide, 0.42 in one 8 blocks wide, and 0.18 over a whole slice.
MAX_PATCH_SCORES = {4: 0.9, 8: 0.65}
MAX_SLICE_SCORE = 0.35
MIN_STANDARD_ERRORS = 3.5


def alternate(planes: Sequence[NDArray[Any]]) -> bool:
    """Whether these successive slices, or a patch of them, swing back and forth every two or three slices."""
    if len(planes) < SLICES_COMPARED:
        return False
    departures = np.diff([_square_means(plane, BLOCK, BLOCK) for plane in planes], 2, axis=0) / 2
    signs = np.where(np.abs(departures) > MIN_DEPARTURE_HU, np.sign(departures), 0)
    agreement = {lag: (signs[lag:] * signs[:-lag]).sum(axis=0) for lag in LAGS}
    pairs = sum(len(signs) - lag for lag in LAGS)
    uneven_blocks = np.count_nonzero(signs) / len(signs)
    for phases in (2, 3):
        scores = np.sum([agreement[lag] if lag % phases == 0 else -agreement[lag] for lag in LAGS], axis=0) / pairs
        if scores.sum() > max(MAX_SLICE_SCORE * uneven_blocks, MIN_STANDARD_ERRORS * np.sqrt(np.square(scores).sum())):
            return True
        if any((_square_means(scores, side, 1) > limit).any() for side, limit in MAX_PATCH_SCORES.items()):
            return True
    return False


def around(middle: int, count: int) -> range:
    """The slices to compare, of a stack of `count`."""
    first = max(min(middle - SLICES_COMPARED // 2, count - SLICES_COMPARED), 0)
    return range(first, min(first + SLICES_COMPARED, count))


def _square_means(plane: NDArray[Any], side: int, step: int) -> NDArray[np.float32]:
    """The means of squares that begin at every `step` rows and columns."""
    rows, columns = (max(size - side + 1, 0) for size in plane.shape)
    strips = np.add.reduce([plane[first : first + rows : step] for first in range(side)], dtype=np.float32)
    return np.add.reduce([strips[:, first : first + columns : step] for first in range(side)]) / side**2
