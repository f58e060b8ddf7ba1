"""Connected zones of one grey level. The arguments are those of `matrices`."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from radiomics_pipeline.features.families.matrices import SPAN, span_end
from radiomics_pipeline.features.kernels import kernel


def zones(grid: NDArray, voxels: NDArray, steps: NDArray, top: int, links: NDArray) -> tuple[NDArray, NDArray]:
    """Connected zones by [level, size], and the sizes that the columns stand for."""
    levels, sizes = find_zones(grid, voxels, steps, links)
    distinct = (np.bincount(sizes) > 0).nonzero()[0]
    cells = levels.astype(np.intp) * len(distinct) + distinct.searchsorted(sizes)
    return np.bincount(cells, minlength=(top + 1) * len(distinct)).astype(np.int32).reshape(top + 1, -1), distinct


@kernel
def find_zones(grid: NDArray, voxels: NDArray, steps: NDArray, links: NDArray) -> tuple[NDArray, NDArray]:
    """Each zone's level and size, by union-find. A zone's parent always has a lower number.

    Whether a voxel has a link is as good as random, so the first link is followed without a branch.
    """
    step_of = np.empty(len(links), np.uint32)
    step_of[0] = 0
    for bit in range(len(steps)):
        step_of[1 << bit] = steps[bit] if bit or steps[0] > 1 else 0
    along_row = np.int64(steps[0] == 1)  # this link's zone is still at hand, and reading it back would stall
    zone_at, parent = np.empty(len(grid), np.uint32), np.empty(len(voxels), np.uint32)
    levels, sizes = np.empty(len(voxels), np.int16), np.empty(len(voxels), np.int32)
    equal, waiting = np.empty(min(SPAN, len(grid)), np.uint16), np.empty(min(SPAN, len(voxels)) + 1, np.int64)
    count = done = latest = np.int64(0)
    while done < len(voxels):
        end = span_end(voxels, done)
        first = np.int64(voxels[done])
        length = np.int64(voxels[end - 1]) + 1 - first
        for k in range(length):
            equal[k] = 0
        for bit in range(len(steps)):  # a bit for each step that leads back to the same level
            flag, behind = np.uint16(1 << bit), first - steps[bit]
            for k in range(length):
                equal[k] |= flag if grid[uint64(first + k)] == grid[uint64(behind + k)] else np.uint16(0)
        listed, known = 0, count
        for k in range(done, end):
            voxel = np.int64(voxels[uint64(k)])
            pending = np.int64(links[equal[uint64(voxel - first)]])
            linked = np.int64(zone_at[uint64(voxel - step_of[uint64(pending & -pending)])])
            new, continues = np.int64(pending == 0), pending & along_row
            latest = (latest & -continues) | (count & -new) | (linked & (new + continues - 1))
            zone_at[uint64(voxel)], levels[uint64(count)] = latest, grid[uint64(voxel)]
            count += new
            pending &= pending - 1
            waiting[uint64(listed)] = voxel << 16 | pending
            listed += pending != 0
        for k in range(known, count):
            parent[uint64(k)], sizes[uint64(k)] = k, 0
        for k in range(done, end):
            sizes[zone_at[voxels[uint64(k)]]] += 1
        k = 0
        while k < listed:
            entry = waiting[uint64(k)]
            voxel, pending = entry >> 16, entry & 0xFFFF
            waiting[uint64(k)] = entry & (entry - 1)
            k += pending & (pending - 1) == 0
            neighbour = uint64(voxel - step_of[uint64(pending & -pending)])
            zone, other = parent[zone_at[uint64(voxel)]], parent[zone_at[neighbour]]
            while zone != other:  # Rem's union, which shortens both paths as it climbs them
                lower, higher = min(zone, other), max(zone, other)
                zone, other = parent[higher], lower
                if zone == higher:
                    parent[higher] = lower
                    break
                parent[higher] = min(zone, lower)
        done = end
    for child in range(count - 1, -1, -1):
        if parent[child] != child:
            sizes[parent[child]] += sizes[child]
    roots = 0
    for root in range(count):
        levels[roots], sizes[roots] = levels[root], sizes[root]
        roots += parent[root] == root
    return levels[:roots], sizes[:roots]
