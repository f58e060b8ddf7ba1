"""Co-occurrence and run features, each averaged over the directions that are not empty, or from their weighted sum."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.glcm import general_glcm_features, glcm_features_by_row
from radiomics_pipeline.features.families.lattice import Lattice, Offsets
from radiomics_pipeline.features.families.matrices import pairs_and_runs
from radiomics_pipeline.features.families.sizes import size_features, size_features_by_row
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.parameters.catalogue import COMPUTED

_GLCM, _GLRLM = len(COMPUTED["glcm"]), len(COMPUTED["glrlm"])
_NORM_ORDERS = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}


@kernel
def directional_features(
    grid: NDArray, blocks: NDArray, steps: NDArray, top: int, lengths: NDArray, flat: bool, counted: NDArray
) -> tuple[NDArray, NDArray]:
    """`counted[0]` marks the directions for the GLCM and `counted[1]` for the GLRLM; `lengths` lists 1, 2, 3..."""
    glcm, glrlm = np.zeros(_GLCM), np.zeros(_GLRLM)
    levels, mcc = np.arange(top + 1), 1.0 if flat else np.nan
    with_pairs = with_runs = 0
    for direction in range(len(steps)):
        pairs, runs = pairs_and_runs(grid, blocks, steps[direction], top, len(lengths))
        if counted[0, direction]:
            with_pairs += 1
            for k, value in enumerate(glcm_features_by_row(pairs, levels, top, mcc)):
                glcm[k] += (value - glcm[k]) / with_pairs
        if counted[1, direction]:
            with_runs += 1
            for k, value in enumerate(size_features_by_row(runs, levels, lengths)):
                glrlm[k] += (value - glrlm[k]) / with_runs
    return glcm, glrlm


def direction_weights(offsets: Offsets, spacing: tuple[float, ...], norm: str) -> tuple[NDArray, NDArray]:
    """Per direction: its GLCM weight, which falls with its length in mm, and its GLRLM weight, which is that length."""
    if norm == "no_weighting":
        return np.ones(len(offsets)), np.ones(len(offsets))
    lengths = np.linalg.norm(np.multiply(offsets, spacing), _NORM_ORDERS[norm], axis=1)
    return np.exp(-(lengths**2)), lengths


def _matrices(lattice: Lattice, grid: NDArray, top: int, counted: list[bool]) -> Iterator[tuple[int, NDArray, NDArray]]:
    for direction in np.flatnonzero(counted).tolist():
        pairs, runs = pairs_and_runs(grid, lattice.blocks, lattice.steps[direction], top, max(lattice.shape))
        pairs[:, 0] = 0  # voxels with no neighbour behind them
        yield direction, pairs, runs


def general_glcm(
    lattice: Lattice, grid: NDArray, top: int, weights: NDArray | None, *, flat: bool, symmetric: bool
) -> Sequence[float]:
    """The GLCM features where the matrices are weighted or not symmetric. `top` is the highest grey level."""
    by_direction = (
        (direction, pairs.T + pairs if symmetric else pairs.T)
        for direction, pairs, _ in _matrices(lattice, grid, top, lattice.has_pairs)
    )
    if weights is None:
        return np.mean([general_glcm_features(pairs, flat) for _, pairs in by_direction], axis=0).tolist()
    merged = np.zeros((top + 1, top + 1))
    for direction, pairs in by_direction:
        merged += weights[direction] * pairs
    return general_glcm_features(merged, flat) if merged.any() else [np.nan] * _GLCM


def weighted_glrlm(lattice: Lattice, grid: NDArray, top: int, weights: NDArray) -> Sequence[float]:
    """The GLRLM features of one matrix: the sum of the directions' matrices, by `weights` [directions]."""
    merged = np.zeros((top + 1, max(lattice.shape)))
    for direction, _, runs in _matrices(lattice, grid, top, lattice.has_lines):
        merged += weights[direction] * runs
    return size_features(merged, np.arange(1, merged.shape[1] + 1, dtype=np.int64))
