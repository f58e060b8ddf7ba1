"""A tumour's habitats: their shares, their fragmentation and the engine's features of each."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np

from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.features.sources.engine import RadiomicsEngine
from radiomics_pipeline.recipe.protocol import Origin
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io.volume import Region, Spacing, Volume

HABITATS = "habitats"
FEWEST_HABITATS, MOST_HABITATS = 2, 8
FEWEST_VOXELS = 27  # of a habitat whose features are measured
_LAYOUT = ("share", "fragments", "largest_fragment_share")


class Habitats(FeatureSource):
    """Subregions by intensity and local texture, numbered by rising mean. Its one setting is their `count`."""

    in_rims = False

    def __init__(self, settings: Mapping[str, Any], engine: RadiomicsEngine) -> None:
        super().__init__(settings)
        count = settings.get("count")
        if not isinstance(count, int) or not FEWEST_HABITATS <= count <= MOST_HABITATS:
            raise InputError(
                f"A tumour cannot be divided into {count!r} habitats. "
                f"Give --habitats a whole number from {FEWEST_HABITATS} to {MOST_HABITATS}, such as 3."
            )
        if unknown := sorted(settings.keys() - {"count"}):
            raise InputError(f'The habitats have a setting "{unknown[0]}", which this version lacks. Upgrade it.')
        self._count, self._engine = count, engine

    @classmethod
    def beside(cls, engine: RadiomicsEngine, settings: Mapping[str, Any]) -> Self:
        """The engine measures each habitat as it does the whole tumour."""
        return cls(settings, engine)

    def columns(self) -> dict[str, Origin]:
        """Habitat by habitat. None counts as the tumour's volume."""
        names = [*_LAYOUT, *self._engine.columns()]
        return {f"habitat{number}_{name}": Origin(HABITATS) for number in range(1, self._count + 1) for name in names}

    def margin(self, spacing: Spacing) -> tuple[int, int, int] | None:
        """The engine's; the clustering reads nothing outside the mask."""
        return self._engine.margin(spacing)

    def fingerprint(self) -> str:
        """The number of habitats, and the engine."""
        return f"{HABITATS} {self._count} {self._engine.fingerprint()}"

    def measure(self, volume: Volume, region: Region) -> dict[str, float]:
        """NaN for the features of a habitat that is too small, and throughout if the tumour cannot be divided."""
        values = dict.fromkeys(self.columns(), math.nan)
        for number, habitat in self._habitats(volume, region).items():
            found = _layout(habitat, region)
            if habitat and np.count_nonzero(habitat.inside) >= FEWEST_VOXELS:
                with suppress(InputError):  # such as a line of voxels, or one that resegmentRange leaves empty
                    found |= self._engine.measure(volume, habitat)
            values |= {f"habitat{number}_{name}": value for name, value in found.items()}
        return values

    def parts(self, volume: Volume, region: Region) -> dict[str, Region]:
        """The habitats that hold any voxel."""
        return {f"Habitat {number}": habitat for number, habitat in self._habitats(volume, region).items() if habitat}

    def _habitats(self, volume: Volume, region: Region) -> dict[int, Region | None]:
        from radiomics_pipeline.features.subregions.habitats import find_habitats  # it loads SciPy

        return dict(enumerate(find_habitats(volume, region, self._count), 1))


def _layout(habitat: Region | None, tumour: Region) -> dict[str, float]:
    """Voxels that touch, if only at a corner, are in one fragment."""
    from scipy import ndimage

    if habitat is None:
        return dict(zip(_LAYOUT, (0.0, 0.0, math.nan), strict=True))
    fragments, count = ndimage.label(habitat.inside, np.ones((3, 3, 3)))
    sizes = np.bincount(fragments[habitat.inside])
    values = (sizes.sum() / np.count_nonzero(tumour.inside), count, sizes.max() / sizes.sum())
    return dict(zip(_LAYOUT, map(float, values), strict=True))
