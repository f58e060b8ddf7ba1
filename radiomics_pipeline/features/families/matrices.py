"""The five texture matrices.

`grid` holds grey levels on a lattice, with 0 outside the region; `voxels` indexes the region in memory order; a
`step` leads to a neighbour. Every matrix has a row per grey level from 0 to `top`, and row 0 is not used.
"""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel


@kernel
def pairs_and_runs(grid: NDArray, voxels: NDArray, step: int, top: int, longest: int) -> tuple[NDArray, NDArray]:
    """One direction's co-occurrences [level, level behind] and runs [level, length - 1]."""
    first, stop = np.int64(voxels[0]), np.int64(voxels[-1]) + 1
    # One tally serves both matrices. A voxel's column is the level behind it or, where that is its own,
    # `top` plus the number of voxels that its run has had before it.
    columns = np.zeros(stop, np.int16)
    level, behind = grid[first:stop], grid[first - step : stop - step]
    column, column_behind = columns[first:], columns[first - step :]
    if step == 1:  # reading back what was just written would stall at every voxel
        before = np.int64(0)
        for k in range(len(level)):
            same = np.int64(level[k] == behind[k])
            before = (before + 1) & -same
            column[k] = behind[k] + ((top + before - behind[k]) & -same)
    else:
        for k in range(len(level)):
            continued = np.int16(max(column_behind[k], np.int16(top)) + 1)
            column[k] = continued if level[k] == behind[k] else behind[k]
    tally = np.zeros((top + 1, top + longest + 1), np.int32)
    for voxel in voxels:
        tally[np.uint16(grid[voxel]), np.uint16(columns[voxel])] += 1

    pairs, runs = np.empty((top + 1, top + 1), np.int32), np.empty((top + 1, longest), np.int32)
    for i in range(top + 1):
        reaching = 0  # runs at least this long
        for j in range(top + 1):
            pairs[i, j] = tally[i, j]
            reaching += tally[i, j]
        for length in range(longest):
            longer = tally[i, top + length + 1]
            runs[i, length] = reaching - longer
            pairs[i, i] += longer
            reaching = longer
    return pairs, runs


@kernel
def dependences(grid: NDArray, voxels: NDArray, steps: NDArray, top: int, tolerance: int) -> NDArray:
    """Voxels by [level, number of neighbours within `tolerance` levels]."""
    first, stop = np.int64(voxels[0]), np.int64(voxels[-1]) + 1
    centre, alike = grid[first:stop], np.zeros(stop - first, np.int16)
    limit = np.int16(min(tolerance, top))
    for step in steps:
        for shift in (step, -step):
            neighbour = grid[first + shift : stop + shift]
            for k in range(len(centre)):
                gap = np.int16(centre[k] - neighbour[k])
                alike[k] += (neighbour[k] > 0) & (gap <= limit) & (np.int16(-gap) <= limit)
    counts = np.zeros((top + 1, 2 * len(steps) + 1), np.int32)
    for voxel in voxels:
        counts[np.uint16(grid[voxel]), np.uint16(alike[np.uint64(voxel - first)])] += 1
    return counts


@kernel
def neighbour_sums(grid: NDArray, voxels: NDArray, steps: NDArray) -> NDArray:
    """The sum over each voxel's neighbours."""
    first, stop = np.int64(voxels[0]), np.int64(voxels[-1]) + 1
    sums = np.zeros(stop - first, np.int32)
    for step in steps:
        ahead, behind = grid[first + step : stop + step], grid[first - step : stop - step]
        for k in range(len(sums)):
            sums[k] += ahead[k] + behind[k]
    found = np.empty(len(voxels), np.int32)
    for k in range(len(voxels)):
        found[k] = sums[np.uint64(voxels[k] - first)]
    return found


@kernel
def tone_differences(levels: NDArray, sums: NDArray, neighbours: NDArray, top: int) -> NDArray:
    """Per level, the summed distance of its voxels from the mean of their neighbours."""
    differences = np.zeros(top + 1)
    for k in range(len(levels)):
        if neighbours[k] > 0:
            differences[np.uint16(levels[k])] += abs(levels[k] - sums[k] / neighbours[k])
    return differences


def zones(grid: NDArray, voxels: NDArray, steps: NDArray, top: int, links: NDArray) -> tuple[NDArray, NDArray]:
    """Connected zones by [level, size], and the sizes that the columns stand for."""
    levels, sizes = find_zones(grid, voxels, steps, links)
    occurs = np.bincount(sizes) > 0
    distinct = np.flatnonzero(occurs)
    cells = levels.astype(np.intp) * len(distinct) + np.searchsorted(distinct, sizes)
    return np.bincount(cells, minlength=(top + 1) * len(distinct)).astype(np.int32).reshape(top + 1, -1), distinct


@kernel
def _equal_behind(grid: NDArray, steps: NDArray) -> NDArray:
    """Per voxel, a bit for each step that leads back to the same level."""
    equal = np.zeros(len(grid), np.uint16)
    for bit in range(len(steps)):
        flag, ahead, flags = np.uint16(1 << bit), grid[steps[bit] :], equal[steps[bit] :]
        for k in range(len(ahead)):
            flags[k] |= flag if ahead[k] == grid[k] else np.uint16(0)
    return equal


@kernel
def find_zones(grid: NDArray, voxels: NDArray, steps: NDArray, links: NDArray) -> tuple[NDArray, NDArray]:
    """Each zone's level and size, by union-find. A zone's parent always has a lower number."""
    equal = _equal_behind(grid, steps)
    step_of = np.empty(len(links), np.int64)
    for bit in range(len(steps)):
        step_of[1 << bit] = steps[bit]
    zone_at, parent = np.empty(len(grid), np.uint32), np.empty(len(voxels), np.uint32)
    levels, sizes = np.empty(len(voxels), np.int16), np.empty(len(voxels), np.int32)
    count = 0
    for voxel in voxels:
        pending = np.int64(links[equal[voxel]])
        zone = np.uint32(count)
        parent[zone], levels[zone], sizes[zone] = zone, grid[voxel], 0
        count += pending == 0
        while pending:
            other = zone_at[np.uint64(voxel - step_of[np.uint64(pending & -pending)])]
            pending &= pending - 1
            while parent[other] != other:
                parent[other] = parent[parent[other]]
                other = parent[other]
            parent[max(zone, other)] = min(zone, other)
            zone = min(zone, other)
        zone_at[voxel] = zone
        sizes[zone] += 1
    for child in range(count - 1, -1, -1):
        if parent[child] != child:
            sizes[parent[child]] += sizes[child]
    roots = 0
    for root in range(count):
        if parent[root] == root:
            levels[roots], sizes[roots] = levels[root], sizes[root]
            roots += 1
    return levels[:roots], sizes[:roots]
