"""Maps of the GLRLM features, as [features, voxels]. A window of one voxel gives NaN."""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.sizes import size_features_by_row
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.maps.windows import Windows, count_logs, fill_cube, rank_levels, room_for
from radiomics_pipeline.features.parameters.catalogue import COMPUTED

_FEATURES = len(COMPUTED["glrlm"])
_EMPHASES = 8  # the first features, which are linear in the shares of the runs


@kernel
def run_maps(
    image: NDArray, windows: Windows, steps: NDArray, top: int, weights: NDArray, lines: NDArray, longest: int
) -> NDArray:
    """With `weights`, the directions are merged into one matrix. No run is longer than `longest`.

    Otherwise the emphases come from the directions' mean shares, and the rest of `families.sizes` from whole counts.
    """
    maps = np.full((_FEATURES, len(windows.centres)), np.nan, np.float32)
    cube, room = room_for(windows)
    ranks, level_room = np.zeros(top + 1, np.int16), np.zeros(top + 1, np.int64)
    lengths, so_far, logs = np.arange(1, longest + 1), np.zeros(len(cube), np.uint8), count_logs(len(room))
    reaching = np.zeros((top + 1, longest + 2), np.uint32)  # the runs of each level that are at least so long
    all_merged, totals = np.empty((top + 1, longest)), np.zeros(_FEATURES - _EMPHASES)
    for voxel in range(len(windows.centres)):
        members = fill_cube(image, windows, voxel, cube, room)
        levels = rank_levels(cube, members, ranks, level_room)
        merged, matrices = all_merged[: len(levels)], 0
        merged.fill(0.0)
        for direction, step in enumerate(steps):
            touching = runs = 0
            for k in range(len(members)):  # how long each voxel's run is, up to that voxel
                member, behind = room[k], np.uint64(room[k] - step)
                goes_on = cube[behind] == cube[member]
                length = np.uint8(1 + so_far[behind] * goes_on)
                so_far[member], touching, runs = length, touching | cube[behind], runs + 1 - goes_on
                reaching[np.uint16(cube[member]), length] += 1
            # PyRadiomics counts runs only along directions in which two voxels share a line.
            counts = True
            if touching == 0:
                counts = _share_a_line(lines[direction], members)
            share = 1 / runs
            weight = (weights[direction] if len(weights) else share) * counts
            by_level = level_sum = level_squares = by_length = length_squares = np.int64(0)
            cell_logs = 0.0
            for row in range(1, len(levels)):
                count, level = np.int64(reaching[np.uint64(row), 1]), level_room[np.uint64(row)]
                by_level, level_sum = by_level + count**2, level_sum + count * level
                level_squares += count * level**2
            for column in range(longest):
                in_column, own, longer = np.int64(0), np.uint64(column + 1), np.uint64(column + 2)
                for rank in range(1, len(levels)):
                    at = np.uint64(rank)
                    count = np.int64(reaching[at, own]) - np.int64(reaching[at, longer])
                    reaching[at, own] = 0
                    all_merged[at, column] += weight * count
                    in_column, cell_logs = in_column + count, cell_logs + logs[np.uint64(count)]
                by_length, length_squares = by_length + in_column**2, length_squares + in_column * (column + 1) ** 2
            if weight > 0:
                matrices += 1
                features = (
                    *(by_level * share, by_level * share**2, by_length * share, by_length * share**2),
                    (runs * level_squares - level_sum**2) * share**2,
                    (runs * length_squares - len(members) ** 2) * share**2,
                    *((logs[runs] - cell_logs) * share, runs / len(members)),
                )
                for k in range(len(features)):
                    totals[k] += features[k]
        if matrices:
            for k, value in enumerate(size_features_by_row(merged, levels, lengths)):
                maps[k, voxel] = value if k < _EMPHASES or len(weights) else totals[k - _EMPHASES] / matrices
            totals.fill(0.0)
    return maps


@kernel
def _share_a_line(lines: NDArray, members: NDArray) -> bool:
    for first in range(len(members)):
        for second in range(first + 1, len(members)):
            if lines[members[first]] == lines[members[second]]:
                return True
    return False
