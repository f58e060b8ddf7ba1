"""Compiling the engine once, before the workers would each do it."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline import features
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import Region, Volume


def compile_engine(parameters: features.Parameters) -> None:
    """Measure a tiny scan, which leaves the compiled kernels on disk. Says so only if they were not there."""
    from radiomics_pipeline.runtime.compiler import announcing

    voxels: NDArray[Any] = np.random.default_rng(0).integers(0, 100, (10, 12, 12), dtype=np.int16)
    region = Region(np.ones((4, 6, 6), bool), (3, 3, 3))
    # Parameters that cannot measure this scan may still suit the real ones.
    with announcing("the feature engine"), suppress(InputError):
        for typed in (voxels, voxels.astype(np.float32)):
            volume = Volume(typed, (0, 0, 0), (10, 12, 12), (1.5, 0.875, 0.875))
            features.extract_features(volume, region, parameters)
