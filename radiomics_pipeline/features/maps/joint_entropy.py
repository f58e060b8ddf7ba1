"""The map of JointEntropy alone, which is the usual one. As the window slides, only the pairs at its ends change."""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.maps.windows import Windows

_BIT = 2**36  # units to a bit; sums of whole units gather no rounding error as the window slides


@kernel
def joint_entropy_map(image: NDArray, windows: Windows, steps: NDArray, top: int) -> NDArray:
    """[voxels], of symmetric matrices without weights. A window with no pair of voxels gives NaN."""
    centres, counts = windows.centres, np.arange(len(windows.places) + 2)
    logs = np.log2(np.maximum(counts, 1))
    terms = (counts * logs * _BIT).astype(np.int64)
    gains = terms[1:] - terms[:-1]  # in c log c, when a count c rises by one
    sums, matrices = np.zeros(len(centres)), np.zeros(len(centres))
    tally, cells = np.zeros((top + 1) ** 2, np.uint16), np.zeros(len(image), np.uint32)
    for step in steps:
        ends, leaving, entering, behind = _pairs_in_window(windows, step)
        if len(ends) == 0:
            continue
        # Each pair's cell, doubled, plus 1 if its levels are equal. Without a pair it is 0.
        for k in range(behind, len(image)):
            low, high = min(image[k], image[k - behind]), max(image[k], image[k - behind])
            cells[k] = 2 * (high * (top + 1) + low) + (low == high) if low > 0 else 0
        information, pairs = 0, 0
        for voxel in range(len(centres)):
            follows = voxel > 0 and centres[voxel] == centres[voxel - 1] + 1
            for k in range(len(entering) if follows else len(ends)):
                cell = cells[np.uint64(centres[voxel] + (entering[k] if follows else ends[k]))]
                if cell > 0:
                    count = tally[np.uint64(cell >> 1)]
                    tally[np.uint64(cell >> 1)] = count + 1
                    information += gains[count] + (cell & 1) * _BIT
                    pairs += 1
            if pairs:
                # In the symmetric matrix, a pair of equal levels counts twice in one cell, which is one bit less.
                sums[voxel] += max(1 + logs[pairs] - information / (_BIT * pairs), 0.0)
                matrices[voxel] += 1
            slides = voxel + 1 < len(centres) and centres[voxel + 1] == centres[voxel] + 1
            for k in range(len(leaving) if slides else len(ends)):
                cell = cells[np.uint64(centres[voxel] + (leaving[k] if slides else ends[k]))]
                if cell > 0:
                    count = np.uint16(tally[np.uint64(cell >> 1)] - 1)
                    tally[np.uint64(cell >> 1)] = count
                    information -= gains[count] + (cell & 1) * _BIT
                    pairs -= 1
    sums /= matrices
    return sums.astype(np.float32)


@kernel
def _pairs_in_window(windows: Windows, step: int) -> tuple[NDArray, NDArray, NDArray, int]:
    """As steps in the image: the pairs' forward ends, the first and the last of each row, and the way to the other."""
    number = np.full(windows.side**3, -1)
    for k, place in enumerate(windows.places):
        number[place] = k
    is_end, behind = np.zeros(len(number), np.bool_), 0
    for k, place in enumerate(windows.places):
        if number[place - step] >= 0:
            is_end[place], behind = True, windows.sources[k] - windows.sources[number[place - step]]
    lists, lengths = np.empty((3, len(windows.places)), np.int64), np.zeros(3, np.int64)
    for k, place in enumerate(windows.places):
        for which, belongs in enumerate((True, not is_end[place - 1], not is_end[place + 1])):
            if is_end[place] and belongs:
                lists[which, lengths[which]] = windows.sources[k]
                lengths[which] += 1
    return lists[0, : lengths[0]], lists[1, : lengths[1]], lists[2, : lengths[2]], behind
