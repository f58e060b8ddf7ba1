"""What a worker brings back for one mask."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

CUT_RIM = "The scan's edge cuts off {:.1%} of the rim."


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
    rim_beyond_scan: float = 0  # the share of the rim that the scan does not cover
    scanner: dict[str, str | float | None] = field(default_factory=dict)  # the fields of its `Scanner`


@dataclass(frozen=True)
class Measurement:
    values: NDArray[np.float64]  # in the order of `feature_names`: the mask's, then any rim's
    preview: Preview
    perturbed: NDArray[np.float64]  # [perturbations, values]


Outcome = Measurement | str  # or why there is none
