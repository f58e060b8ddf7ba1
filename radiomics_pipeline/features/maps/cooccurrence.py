"""Maps of the GLCM features, as [features, voxels]. A window with no pair of voxels gives NaN."""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.directional import general_glcm
from radiomics_pipeline.features.families.glcm import glcm_features_by_row
from radiomics_pipeline.features.families.lattice import Lattice, Offsets
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.maps.correlation import quick_mcc
from radiomics_pipeline.features.maps.memo import Memo, slot_of
from radiomics_pipeline.features.maps.windows import Windows, fill_cube, rank_levels, room_for
from radiomics_pipeline.features.parameters.catalogue import COMPUTED

_FEATURES = len(COMPUTED["glcm"])


@kernel
def glcm_maps(
    image: NDArray, windows: Windows, steps: NDArray, top: int, weights: NDArray, mcc: float, memo: Memo
) -> tuple[NDArray, NDArray]:
    """Symmetric matrices' features, and which directions have pairs [directions, voxels].

    With `weights`, the directions are merged into one matrix. `mcc` is NaN if it has to be found.
    """
    maps = np.full((_FEATURES, len(windows.centres)), np.nan, np.float32)
    paired = np.zeros((len(steps), len(windows.centres)), np.bool_)
    cube, room = room_for(windows)
    ranks, level_room, sums = np.zeros(top + 1, np.int16), np.zeros(top + 1, np.int64), np.empty(_FEATURES)
    cells, chain, rows = np.empty((min(top, len(room)) + 1) ** 2), np.empty((4, 4)), np.empty(top + 1, np.int64)
    coded, met, features, merges = np.zeros(len(cube), np.int64), memo.keys, memo.features, len(weights) > 0
    level_codes, codes = memo.codes[0], memo.codes[1]
    for voxel in range(len(windows.centres)):
        members = fill_cube(image, windows, voxel, cube, room)
        for place in windows.places:
            coded[place] = level_codes[np.uint16(cube[place])]
        levels = rank_levels(cube, members, ranks, level_room)
        pairs = cells[: len(levels) ** 2].reshape(len(levels), len(levels))
        matrices = 0
        for k in range(_FEATURES):
            sums[k] = 0.0
        for matrix in range(1 if merges else len(steps)):
            first, stop = (0, len(steps)) if merges else (matrix, matrix + 1)
            key = 0
            for direction in range(first, stop):
                step, own = steps[direction], 0
                for member in members:
                    own += coded[member] * coded[np.uint64(member - step)]
                paired[direction, voxel] = own != 0
                if not merges or weights[direction] > 0:
                    key += own * codes[1 + direction - first]
            if key == 0:
                continue
            slot = slot_of(key, len(met))
            if met[slot] != key:
                for k in range(pairs.size):
                    cells[k] = 0.0
                for direction in range(first, stop):
                    step, weight = steps[direction], weights[direction] if merges else 1.0
                    for member in members:  # column 0 takes the voxels with no neighbour behind them
                        pairs[np.uint16(cube[member]), np.uint16(cube[np.uint64(member - step)])] += weight
                known = quick_mcc(pairs, chain, rows) if math.isnan(mcc) else mcc
                met[slot] = key
                for k, value in enumerate(glcm_features_by_row(pairs, levels, top, known)):
                    features[slot, k] = value
            matrices += 1
            for k in range(_FEATURES):
                sums[k] += features[slot, k]
        for k in range(_FEATURES if matrices else 0):
            maps[k, voxel] = sums[k] / matrices
    return maps, paired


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
