"""Maps of the GLCM features, as [features, voxels]. A window with no pair of voxels gives NaN."""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.directional import general_glcm
from radiomics_pipeline.features.families.glcm import glcm_features_by_row
from radiomics_pipeline.features.families.lattice import Lattice, Offsets
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.maps.windows import Windows, fill_cube, rank_levels, room_for
from radiomics_pipeline.features.parameters.catalogue import COMPUTED

_FEATURES = len(COMPUTED["glcm"])


@kernel
def glcm_maps(
    image: NDArray, windows: Windows, steps: NDArray, top: int, weights: NDArray, mcc: float
) -> tuple[NDArray, NDArray]:
    """Symmetric matrices' features, and which directions have pairs [directions, voxels].

    With `weights`, the directions are merged into one matrix. `mcc` is NaN if it has to be found.
    """
    maps = np.full((_FEATURES, len(windows.centres)), np.nan, np.float32)
    paired = np.zeros((len(steps), len(windows.centres)), np.bool_)
    cube, room = room_for(windows)
    ranks, level_room, sums = np.zeros(top + 1, np.int16), np.zeros(top + 1, np.int64), np.empty(_FEATURES)
    cells, groups = np.empty((min(top, len(room)) + 1) ** 2), np.empty(top + 1, np.int64)
    for voxel in range(len(windows.centres)):
        members = fill_cube(image, windows, voxel, cube, room)
        levels = rank_levels(cube, members, ranks, level_room)
        pairs = cells[: len(levels) ** 2].reshape(len(levels), len(levels))
        matrices, total, sums[:] = 0, 0.0, 0.0
        for direction in range(len(steps)):
            if total == 0:
                cells[: pairs.size] = 0.0
                for rank in range(len(levels)):
                    groups[rank] = 0
            weight = weights[direction] if len(weights) else 1.0
            for member in members:
                rank, behind = cube[member], cube[np.uint64(member - steps[direction])]
                if behind > 0 and weight > 0:
                    pairs[np.uint16(rank), np.uint16(behind)] += weight
                    paired[direction, voxel], total = True, total + weight
                    if math.isnan(mcc):
                        _join(groups, rank, behind)
            if total > 0 and (len(weights) == 0 or direction == len(steps) - 1):
                known = 1.0 if math.isnan(mcc) and _falls_apart(groups, len(levels)) else mcc
                for k, value in enumerate(glcm_features_by_row(pairs, levels, top, known)):
                    sums[k] += value
                matrices, total = matrices + 1, 0.0
        for k in range(_FEATURES if matrices else 0):
            maps[k, voxel] = sums[k] / matrices
    return maps, paired


@kernel
def _join(groups: NDArray, first: int, second: int) -> None:
    """Put two levels in one group. Each level points to a lower one of its group or to itself; 0 is unused."""
    while groups[first] not in (0, first):
        first = groups[first]
    while groups[second] not in (0, second):
        second = groups[second]
    groups[first] = groups[second] = min(first, second)


@kernel
def _falls_apart(groups: NDArray, count: int) -> bool:
    """Whether no chain of pairs links all the levels. The MCC is then 1, which spares most windows its eigenvalues."""
    separate = 0
    for rank in range(1, count):
        separate += groups[rank] == rank
    return separate > 1


@kernel
def joint_entropy_map(image: NDArray, windows: Windows, steps: NDArray, top: int) -> NDArray:
    """JointEntropy alone [voxels], which is the usual map, from counts and a table of logarithms."""
    cube, room = room_for(windows)
    logs = np.zeros(2 * len(room) + 3)
    for count in range(1, len(logs)):
        logs[count] = math.log2(count)
    found = np.empty(len(windows.centres), np.float32)
    tally, cells = np.zeros((top + 1) ** 2, np.uint16), np.empty(len(room), np.uint32)
    for voxel in range(len(found)):
        members = fill_cube(image, windows, voxel, cube, room)
        entropy, matrices = 0.0, 0
        for step in steps:
            pairs = equal = 0
            for member in members:
                level, behind = cube[member], cube[np.uint64(member - step)]
                cells[np.uint64(pairs)] = max(level, behind) * (top + 1) + min(level, behind)
                pairs, equal = pairs + (behind > 0), equal + (level == behind)
            for k in range(pairs):
                tally[cells[k]] += 1
            # In the symmetric matrix, a pair of equal levels counts twice in one cell: one more bit.
            information = float(equal)
            for k in range(pairs):
                information += logs[tally[cells[k]]]
            for k in range(pairs):
                tally[cells[k]] = 0
            if pairs:
                entropy, matrices = entropy + logs[2 * pairs] - information / pairs, matrices + 1
        found[voxel] = max(entropy, 0.0) / matrices if matrices else np.nan
    return found


def asymmetric_glcm_maps(
    image: NDArray, windows: Windows, offsets: Offsets, top: int, weights: NDArray | None, *, flat: bool
) -> tuple[NDArray, NDArray]:
    """As `glcm_maps`, by the general formulas, which are not compiled."""
    maps = np.full((_FEATURES, len(windows.centres)), np.nan, np.float32)
    paired = np.zeros((len(offsets), len(windows.centres)), bool)
    cube, room = room_for(windows)
    for voxel in range(len(windows.centres)):
        levels = cube[fill_cube(image, windows, voxel, cube, room)]
        lattice = Lattice(cube.reshape((windows.side,) * 3) > 0, offsets)
        paired[:, voxel] = lattice.has_pairs
        if any(lattice.has_pairs):
            maps[:, voxel] = general_glcm(lattice, lattice.spread(levels), top, weights, flat=flat, symmetric=False)
    return maps, paired
