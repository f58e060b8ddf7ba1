"""Co-occurrence and run features, each averaged over the directions that are not empty."""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.glcm import glcm_features
from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.matrices import pairs_and_runs
from radiomics_pipeline.features.names import COMPUTED
from radiomics_pipeline.features.sizes import size_features

_GLCM, _GLRLM = len(COMPUTED["glcm"]), len(COMPUTED["glrlm"])


@kernel
def directional_features(
    grid: NDArray, voxels: NDArray, steps: NDArray, top: int, lengths: NDArray, flat: bool, counted: NDArray
) -> tuple[NDArray, NDArray]:
    """`counted[0]` marks the directions for the GLCM and `counted[1]` for the GLRLM; `lengths` lists 1, 2, 3..."""
    glcm, glrlm = np.zeros(_GLCM), np.zeros(_GLRLM)
    with_pairs = with_runs = 0
    for direction in range(len(steps)):
        pairs, runs = pairs_and_runs(grid, voxels, steps[direction], top, len(lengths))
        if counted[0, direction]:
            with_pairs += 1
            for k, value in enumerate(glcm_features(pairs, flat)):
                glcm[k] += (value - glcm[k]) / with_pairs
        if counted[1, direction]:
            with_runs += 1
            for k, value in enumerate(size_features(runs, lengths)):
                glrlm[k] += (value - glrlm[k]) / with_runs
    return glcm, glrlm
