"""One mask's features under each of the protocol's perturbations."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features import Parameters, feature_names
from radiomics_pipeline.features.prepare.outlines import Outline, reach
from radiomics_pipeline.features.prepare.perturbation import Perturbation, Perturber
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import Perturbations
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import Region, Volume

Measure = Callable[[Volume, Region, Parameters], NDArray[np.float64]]


def measure_perturbed(
    volume: Volume, region: Region, protocol: Protocol, parameters: Parameters, measure: Measure
) -> NDArray[np.float64]:
    """[perturbations, features of the mask and then of any rim]; NaN for a region that a perturbation spoils."""
    assert protocol.perturbations
    limits, rim = Perturbations(**protocol.perturbations.limits), protocol.rim
    beyond = reach(protocol.beyond_mask, volume.spacing) + 1
    perturber = Perturber(volume, region, parameters, beyond=beyond, direct=protocol.engine == "builtin")
    outline = Outline(region, volume)
    values = np.full((limits.count, 2 if rim else 1, len(feature_names(parameters))), np.nan)
    for number, row in enumerate(values):
        change = Perturbation.draw(limits, seed=protocol.perturbations.seed, number=number)
        redrawn = change.redraw(outline)
        with suppress(InputError, MemoryError):
            row[0] = measure(*perturber.apply(change, redrawn))
        if rim:
            with suppress(InputError, MemoryError):
                ring, _ = Outline(redrawn, volume).rim(rim.width, rim.hu_range)
                row[1] = measure(*perturber.apply(change, ring))
    return values.reshape(limits.count, -1)
