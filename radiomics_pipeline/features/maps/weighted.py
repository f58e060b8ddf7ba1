"""Maps of the GLCM features under `weightingNorm`, which merges a window's directions into one matrix."""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.glcm import general_glcm_features, glcm_features_by_row
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.maps.windows import Windows, fill_cube, rank_levels, room_for
from radiomics_pipeline.features.parameters.catalogue import COMPUTED

_FEATURES = len(COMPUTED["glcm"])


@kernel
def weighted_maps(image: NDArray, windows: Windows, steps: NDArray, top: int, weights: NDArray, mcc: float) -> NDArray:
    """[features, voxels], of symmetric matrices. `mcc` is NaN if it has to be found."""
    maps = np.full((_FEATURES, len(windows.centres)), np.nan, np.float32)
    cube, room = room_for(windows)
    ranks, level_room = np.zeros(top + 1, np.int16), np.zeros(top + 1, np.int64)
    for voxel in range(len(windows.centres)):
        members = fill_cube(image, windows, voxel, cube, room)
        levels = rank_levels(cube, members, ranks, level_room)
        pairs = _merged(cube, members, steps, weights, len(levels))
        if pairs.any():
            for k, value in enumerate(glcm_features_by_row(pairs, levels, top, mcc)):
                maps[k, voxel] = value
    return maps


def weighted_asymmetric_maps(
    image: NDArray, windows: Windows, steps: NDArray, top: int, weights: NDArray, *, flat: bool
) -> NDArray:
    """As `weighted_maps`, by the general formulas, which are not compiled."""
    maps = np.full((_FEATURES, len(windows.centres)), np.nan, np.float32)
    cube, room = room_for(windows)
    for voxel in range(len(windows.centres)):
        pairs = _merged(cube, fill_cube(image, windows, voxel, cube, room), steps, weights, top + 1)
        if pairs.any():
            maps[:, voxel] = general_glcm_features(pairs, flat)
    return maps


@kernel
def _merged(cube: NDArray, members: NDArray, steps: NDArray, weights: NDArray, side: int) -> NDArray:
    """The weight of the pairs by [level behind, level]."""
    pairs = np.zeros((side, side))
    for direction, step in enumerate(steps):
        for member in members:
            pairs[np.uint16(cube[np.uint64(member - step)]), np.uint16(cube[member])] += weights[direction]
    pairs[0] = 0.0  # voxels with no neighbour behind them
    return pairs
