"""The texture matrices but that of zones.

`grid` holds grey levels on a lattice, with 0 outside the region; `voxels` indexes the region in memory order; a
`step` leads to a neighbour. Every matrix has a row per grey level from 0 to `top`, and row 0 is not used.

The kernels compare a span of the grid at a time with its neighbours, which the processor does for many voxels at once,
and then count those that are in the region. Indices are unsigned, because numba checks signed ones for wrapping.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel

SPAN = 2048  # voxels, which stay in the fastest cache with all their neighbours
BLOCK = 4  # voxels in a row of the grid, which are counted without looking up each one's place


@kernel
def span_end(voxels: NDArray, start: int) -> int:
    """The end of those of `voxels[start:]` that lie within one span of the grid."""
    limit, low, high = voxels[start] + SPAN, start, min(start + SPAN, len(voxels))
    if voxels[high - 1] >= limit:
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if voxels[middle] < limit else (low, middle)
    return high


@kernel
def pairs_and_runs(grid: NDArray, blocks: NDArray, step: int, top: int, longest: int) -> tuple[NDArray, NDArray]:
    """One direction's co-occurrences [level, level behind] and runs [level, length - 1].

    `blocks` holds the starts of the blocks that cover the region.
    """
    # One tally serves both matrices. A voxel's column is the level behind it or, where that is its own,
    # `top` plus the number of voxels that its run has had before it. Voxels outside the region go to row 0.
    columns, cells, width = np.empty(len(grid), np.uint16), np.empty(SPAN + BLOCK, np.uint32), top + longest + 1
    size = (top + 1) * width
    # Adding to the cell that was just added to has to wait, so in a large region a block's voxels have a tally each.
    spare = size if len(blocks) > size else 0
    tally = np.zeros(size + (BLOCK - 1) * spare, np.int32)
    done = before = np.int64(0)
    while done < len(blocks):
        end = span_end(blocks, done)
        first, stop = np.int64(blocks[done]), np.int64(blocks[end - 1]) + BLOCK
        if step == 1:  # reading back what was just written would stall at every voxel
            for k in range(done, end):
                for within in range(BLOCK):
                    place = blocks[uint64(k)] + within
                    behind = grid[uint64(place - 1)]
                    same = -np.int64(grid[uint64(place)] == behind)
                    before = (before + 1) & same
                    columns[uint64(place)] = behind + ((top + before - behind) & same)
        else:
            for place in range(first, stop):
                behind = grid[uint64(place - step)]
                continued = np.uint16(max(columns[uint64(place - step)], np.uint16(top)) + np.int64(1))
                columns[uint64(place)] = continued if grid[uint64(place)] == behind else np.uint16(behind)
        for k in range(stop - first):
            column = min(columns[uint64(first + k)], np.uint16(width - 1))
            cells[k] = np.uint32(np.uint16(grid[uint64(first + k)])) * np.uint16(width) + column
        for k in range(done, end):
            start = blocks[uint64(k)] - first
            for within in range(BLOCK):
                tally[uint64(within * spare + cells[uint64(start + within)])] += 1
        done = end
    for copy in range(1, BLOCK):
        for cell in range(spare):
            tally[cell] += tally[uint64(copy * spare + cell)]

    pairs, runs = np.zeros((top + 1, top + 1), np.int32), np.zeros((top + 1, longest), np.int32)
    for i in range(1, top + 1):
        reaching = 0  # runs at least this long
        for j in range(top + 1):
            pairs[i, j] = tally[uint64(i * width + j)]
            reaching += pairs[i, j]
        for length in range(longest):
            longer = tally[uint64(i * width + top + length + 1)]
            runs[i, length] = reaching - longer
            pairs[i, i] += longer
            reaching = longer
            if longer == 0:
                break
    return pairs, runs


@kernel
def dependences(grid: NDArray, voxels: NDArray, steps: NDArray, top: int, tolerance: int) -> NDArray:
    """Voxels by [level, number of neighbours within `tolerance` levels]."""
    counts, alike = np.zeros((top + 1, 2 * len(steps) + 1), np.int32), np.empty(min(SPAN, len(grid)), np.uint16)
    lowest, extent = np.empty(len(alike), np.uint16), np.empty(len(alike), np.uint16)
    limit, done = np.int16(min(tolerance, top)), np.int64(0)
    while done < len(voxels):
        end = span_end(voxels, done)
        first = np.int64(voxels[done])
        length = np.int64(voxels[end - 1]) + 1 - first
        for k in range(length):
            level = grid[uint64(first + k)]
            low = max(np.int16(level - limit), np.int16(1))
            alike[k], lowest[k], extent[k] = 0, low, level + limit - low
        for step in steps:
            for k in range(length):  # a level below the lowest wraps around to a large number
                ahead = np.uint16(grid[uint64(first + step + k)] - lowest[k]) <= extent[k]
                behind = np.uint16(grid[uint64(first - step + k)] - lowest[k]) <= extent[k]
                alike[k] += np.uint16(ahead) + np.uint16(behind)
        for k in range(done, end):
            voxel = voxels[uint64(k)]
            counts[np.uint16(grid[voxel]), alike[uint64(voxel - first)]] += 1
        done = end
    return counts


@kernel
def neighbour_sums(grid: NDArray, voxels: NDArray, steps: NDArray) -> NDArray:
    """The sum over each voxel's neighbours."""
    found, sums = np.empty(len(voxels), np.int32), np.empty(SPAN, np.int32)
    done = np.int64(0)
    while done < len(voxels):
        end = span_end(voxels, done)
        first = np.int64(voxels[done])
        length = np.int64(voxels[end - 1]) + 1 - first
        for k in range(length):
            sums[k] = 0
        for step in steps:
            for k in range(length):
                sums[k] += np.uint16(grid[uint64(first + step + k)] + grid[uint64(first - step + k)])
        for k in range(done, end):
            found[uint64(k)] = sums[uint64(voxels[uint64(k)] - first)]
        done = end
    return found


@kernel
def tone_differences(levels: NDArray, sums: NDArray, neighbours: NDArray, top: int) -> NDArray:
    """Per level, the summed distance of its voxels from the mean of their neighbours."""
    copies = BLOCK if len(levels) > SPAN else 1  # used in turn, so that one sum need not wait for the last
    differences = np.zeros(copies * (top + 1))
    for k in range(len(levels)):
        if neighbours[k] > 0:
            differences[uint64((k & (copies - 1)) * (top + 1) + levels[k])] += abs(levels[k] - sums[k] / neighbours[k])
    for cell in range(top + 1, len(differences)):
        differences[cell % (top + 1)] += differences[cell]
    return differences[: top + 1]
