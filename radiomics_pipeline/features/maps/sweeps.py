"""Maps of the other classes, as [features, voxels]: the families' own matrices and formulas, window by window.

`image` holds grey levels up to `top`, with 0 for the voxels that no window counts.
"""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.firstorder import first_order_features
from radiomics_pipeline.features.families.matrices import dependences, find_zones, neighbour_sums, tone_differences
from radiomics_pipeline.features.families.ngtdm import ngtdm_features
from radiomics_pipeline.features.families.sizes import size_features_by_row
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.maps.memo import Memo, slot_of
from radiomics_pipeline.features.maps.windows import Windows, fill_cube, rank_levels, room_for
from radiomics_pipeline.features.parameters.catalogue import COMPUTED

_FIRST_ORDER, _SIZES, _NGTDM = (len(COMPUTED[name]) for name in ("firstorder", "glrlm", "ngtdm"))


@kernel
def first_order_maps(
    image: NDArray, windows: Windows, values: NDArray, top: int, shift: float, voxel_volume: float
) -> NDArray:
    """`values` is laid out as `image` is."""
    maps = np.empty((_FIRST_ORDER, len(windows.centres)), np.float32)
    ordered, histogram = np.zeros(len(windows.sources) + 1), np.zeros(top + 1, np.int64)
    for voxel, centre in enumerate(windows.centres):
        count, histogram[:] = 0, 0
        for source in windows.sources:
            if image[centre + source] > 0:
                histogram[image[centre + source]] += 1
                place, value = count, values[centre + source]
                while place > 0 and ordered[place - 1] > value:
                    ordered[place] = ordered[place - 1]
                    place -= 1
                ordered[place], count = value, count + 1
        for k, feature in enumerate(first_order_features(ordered[:count], histogram, shift, voxel_volume)):
            maps[k, voxel] = feature
    return maps


@kernel
def run_maps(
    image: NDArray, windows: Windows, steps: NDArray, top: int, weights: NDArray, lines: NDArray, memo: Memo
) -> NDArray:
    """With `weights`, the directions are merged into one matrix. A window of one voxel gives NaN."""
    maps = np.full((_SIZES, len(windows.centres)), np.nan, np.float32)
    cube, room = room_for(windows)
    ranks, level_room, sums = np.zeros(top + 1, np.int16), np.zeros(top + 1, np.int64), np.empty(_SIZES)
    lengths, so_far = np.arange(1, windows.side - 1), np.zeros((len(steps), len(cube)), np.uint8)
    all_runs, counted = np.empty((top + 1, len(lengths))), np.empty(len(steps), np.bool_)
    coded, met, features, merges = np.zeros(len(cube), np.int64), memo.keys, memo.features, len(weights) > 0
    level_codes, codes = memo.codes[0], memo.codes[1]
    for voxel in range(len(windows.centres)):
        members = fill_cube(image, windows, voxel, cube, room)
        for member in members:
            coded[member] = level_codes[np.uint16(cube[member])]
        levels = rank_levels(cube, members, ranks, level_room)
        runs, matrices = all_runs[: len(levels)], 0
        for k in range(_SIZES):
            sums[k] = 0.0
        for matrix in range(1 if merges else len(steps)):
            first, stop = (0, len(steps)) if merges else (matrix, matrix + 1)
            key = 0
            for direction in range(first, stop):
                step, own, touching = steps[direction], 0, 0
                for member in members:  # how long each voxel's run is, up to that voxel
                    behind = np.uint64(member - step)
                    length = np.uint8(1 + so_far[direction, behind] * (cube[behind] == cube[member]))
                    so_far[direction, member], touching = length, touching | cube[behind]
                    own += coded[member] * codes[length]
                # PyRadiomics counts runs only along directions in which two voxels share a line.
                counted[direction] = True
                if touching == 0:
                    counted[direction] = _share_a_line(lines[direction], members)
                key += own * codes[-1 - direction + first] if counted[direction] else 0
            if key == 0:
                continue
            slot = slot_of(key, len(met))
            if met[slot] != key:
                runs.fill(0.0)
                for direction in range(first, stop):
                    step, weight = steps[direction], (weights[direction] if merges else 1.0) * counted[direction]
                    for member in members:
                        is_last = cube[np.uint64(member + step)] != cube[member]
                        runs[np.uint16(cube[member]), np.uint8(so_far[direction, member] - 1)] += weight * is_last
                met[slot] = key
                for k, value in enumerate(size_features_by_row(runs, levels, lengths)):
                    features[slot, k] = value
            matrices += 1
            for k in range(_SIZES):
                sums[k] += features[slot, k]
        for k in range(_SIZES if matrices else 0):
            maps[k, voxel] = sums[k] / matrices
    return maps


@kernel
def _share_a_line(lines: NDArray, members: NDArray) -> bool:
    for first in range(len(members)):
        for second in range(first + 1, len(members)):
            if lines[members[first]] == lines[members[second]]:
                return True
    return False


@kernel
def zone_maps(image: NDArray, windows: Windows, steps: NDArray, top: int, links: NDArray) -> NDArray:
    """`links` are the `needed_links` of the steps."""
    maps = np.empty((_SIZES, len(windows.centres)), np.float32)
    cube, room = room_for(windows)
    ranks, level_room = np.zeros(top + 1, np.int16), np.zeros(top + 1, np.int64)
    all_sizes = np.arange(1, len(room) + 1)
    for voxel in range(len(windows.centres)):
        members = fill_cube(image, windows, voxel, cube, room)
        levels = rank_levels(cube, members, ranks, level_room)
        zone_ranks, sizes = find_zones(cube, members, steps, links)
        counts = np.zeros((len(levels), sizes.max()), np.int32)
        for zone in range(len(sizes)):
            counts[zone_ranks[zone], sizes[zone] - 1] += 1
        for k, value in enumerate(size_features_by_row(counts, levels, all_sizes)):
            maps[k, voxel] = value
    return maps


@kernel
def dependence_maps(image: NDArray, windows: Windows, steps: NDArray, top: int, tolerance: int) -> NDArray:
    """Neighbours depend on each other if their levels differ by `tolerance` at most."""
    maps = np.empty((_SIZES, len(windows.centres)), np.float32)
    cube, room = room_for(windows)
    levels, sizes = np.arange(top + 1), np.arange(1, 2 * len(steps) + 2)
    for voxel in range(len(windows.centres)):
        counts = dependences(cube, fill_cube(image, windows, voxel, cube, room), steps, top, tolerance)
        for k, value in enumerate(size_features_by_row(counts, levels, sizes)):
            maps[k, voxel] = value
    return maps


@kernel
def tone_maps(image: NDArray, windows: Windows, steps: NDArray, top: int) -> NDArray:
    """Those of the NGTDM."""
    maps = np.empty((_NGTDM, len(windows.centres)), np.float32)
    cube, room = room_for(windows)
    counted, histogram = np.zeros_like(cube), np.zeros(top + 1, np.int64)
    levels = np.empty(len(room), np.int16)
    for voxel in range(len(windows.centres)):
        members = fill_cube(image, windows, voxel, cube, room)
        histogram[:] = 0
        for k, member in enumerate(members):
            levels[k], counted[member] = cube[member], 1
            histogram[cube[member]] += 1
        sums, neighbours = neighbour_sums(cube, members, steps), neighbour_sums(counted, members, steps)
        differences = tone_differences(levels[: len(members)], sums, neighbours, top)
        for k, value in enumerate(ngtdm_features(histogram, differences, len(members))):
            maps[k, voxel] = value
        for member in members:
            counted[member] = 0
    return maps
