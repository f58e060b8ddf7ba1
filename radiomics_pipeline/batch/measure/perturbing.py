"""One mask's features under each of the protocol's perturbations."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.batch.measure.windows import window_for
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.features.prepare.outlines import Outline, reach
from radiomics_pipeline.features.prepare.perturbation import Perturbation, Perturber
from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.features.sources.builtin import BuiltinEngine
from radiomics_pipeline.features.sources.layout import Part
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import Region, Volume


def measure_perturbed(volume: Volume, region: Region, protocol: Protocol, parts: Sequence[Part]) -> NDArray[np.float64]:
    """Shape [perturbations, features of the mask and then of each rim]; NaN for a part that a perturbation spoils."""
    assert protocol.perturbations
    limits = protocol.perturbations
    reader = cache(partial(_PerturbedSource, volume=volume, region=region, protocol=protocol))
    readers = [[reader(source, beyond=_beyond_mask(part, protocol)) for source in part.sources] for part in parts]
    outline = Outline(region, volume)
    values = [np.full((limits.count, len(part.columns())), np.nan) for part in parts]
    for number in range(limits.count):
        change = Perturbation.draw(limits, seed=limits.seed, number=number)
        redrawn, surface = change.redraw(outline), None
        for part, own, rows in zip(parts, readers, values, strict=True):
            with suppress(InputError, MemoryError):
                measured = redrawn
                if part.rim:
                    surface = surface or Outline(redrawn, volume)
                    measured, _ = surface.rim(part.rim.width, part.rim.hu_range)
                rows[number] = np.concatenate([one.measure(change, measured) for one in own])
    return np.hstack(values)


def _beyond_mask(part: Part, protocol: Protocol) -> float:
    """How far a part reaches, in mm. Each of several rims has its own window, so that none moves another's values."""
    return (protocol.with_rims([part.rim] if part.rim else []) if protocol.rims else protocol).beyond_mask


class _PerturbedSource:
    """One source, with its own window on the scan. The amounts of a perturbation are the same for every source."""

    def __init__(
        self, source: FeatureSource, volume: Volume, region: Region, protocol: Protocol, beyond: float
    ) -> None:
        self._source, self._parameters = source, Parameters.from_mapping(protocol.parameters)
        self.names = list(source.columns())
        self._perturber = Perturber(
            window_for(source, volume, region, beyond=beyond),
            region,
            self._parameters,
            beyond=reach(beyond, volume.spacing) + 1,
            direct=isinstance(source, BuiltinEngine),
            least_margin=source.margin(volume.spacing) or (0, 0, 0),
        )

    def measure(self, change: Perturbation, region: Region) -> list[float]:
        volume, region, parameters = self._perturber.apply(change, region)
        # Other parameters come back when the volume is already on the grid to which the built-in engine resamples.
        source = self._source if parameters is self._parameters else BuiltinEngine(parameters.to_mapping())
        found = source.measure(volume, region)
        return [found[name] for name in self.names]
