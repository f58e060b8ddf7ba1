"""Maps of the other classes, as [features, voxels]: the families' own matrices and formulas, window by window.

`image` holds grey levels up to `top`, with 0 for the voxels that no window counts.
"""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.firstorder import first_order_features
from radiomics_pipeline.features.families.matrices import dependences, tone_differences
from radiomics_pipeline.features.families.ngtdm import ngtdm_features
from radiomics_pipeline.features.families.sizes import size_features_by_row
from radiomics_pipeline.features.families.zones import find_zones
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.maps.windows import Windows, fill_cube, pair_ends, rank_levels, room_for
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
    (ends, pair_counts), histogram = pair_ends(windows, steps), np.zeros(top + 1, np.int64)
    levels, sums, neighbours = np.empty(len(room), np.int16), np.empty(len(room)), np.empty(len(room))
    around = np.zeros(len(cube), np.int64)  # the sum of a voxel's neighbours, and in the low bits their number
    for voxel in range(len(windows.centres)):
        members = fill_cube(image, windows, voxel, cube, room)
        histogram[:] = 0
        for member in members:
            around[member] = 0
        for direction in range(len(steps)):
            for k in range(pair_counts[direction]):
                one, other = ends[direction, k, 0], ends[direction, k, 1]
                around[one] += np.int64(cube[other]) << 32 | (cube[other] > 0)
                around[other] += np.int64(cube[one]) << 32 | (cube[one] > 0)
        for k, member in enumerate(members):
            levels[k], sums[k], neighbours[k] = cube[member], around[member] >> 32, around[member] & 0xFFFFFFFF
            histogram[cube[member]] += 1
        differences = tone_differences(levels[: len(members)], sums, neighbours, top)
        for k, value in enumerate(ngtdm_features(histogram, differences, len(members))):
            maps[k, voxel] = value
    return maps
