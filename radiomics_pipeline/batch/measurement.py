"""What a worker brings back for one mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Preview:
    """For the quality page. The figures are those of the scan's own voxels, before any resampling."""

    millilitres: float
    mean: float
    spacing: list[float]  # x, y, z in mm
    components: int
    grey_levels: int | None
    notes: list[str]  # what was done to align the mask
    window: str
    width: float  # of the picture, in mm
    picture: bytes  # JPEG


@dataclass(frozen=True)
class Measurement:
    values: NDArray[np.float64]  # in the order of `feature_names`
    preview: Preview


Outcome = Measurement | str  # or why there is none
