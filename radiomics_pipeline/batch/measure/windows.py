"""The part of a scan that is read, and the part of that which each source sees."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from radiomics_pipeline.features.sources.base import FeatureSource
from segmentation_io import Region, Volume
from segmentation_io.volume import Spacing

_LEAST_MARGIN = (0, 22, 22)  # voxels [z, y, x]; another margin could move the features' last digits


def margin_for(sources: Sequence[FeatureSource], spacing: Spacing, beyond: float = 0) -> list[int] | None:
    """The voxels [z, y, x] to keep around a mask, if regions reach `beyond` mm past it. None is the whole scan."""
    from radiomics_pipeline.features.prepare.outlines import reach

    margins = [_LEAST_MARGIN]
    for source in sources:
        if (needed := source.margin(spacing)) is None:
            return None
        margins.append(needed)
    # A perturbation's growth and the rim around it each round up to whole voxels.
    extra = reach(beyond, spacing) + 1 if beyond else 0
    return (np.max(margins, axis=0) + extra).tolist()


def window_for(source: FeatureSource, volume: Volume, region: Region, beyond: float = 0) -> Volume:
    """What would have been read for this source and region alone, so that no other can move their last digits."""
    return around(volume, region, margin_for([source], volume.spacing, beyond))


def around(volume: Volume, region: Region, margin: list[int] | None) -> Volume:
    """The part of the volume within `margin` voxels [z, y, x] of the region's box, or all of it for None."""
    if margin is None:
        return volume
    start = np.subtract(region.start, volume.start)
    low, high = np.maximum(start - margin, 0), start + region.inside.shape + margin
    z, y, x = (low + volume.start).tolist()
    return replace(
        volume, voxels=np.ascontiguousarray(volume.voxels[tuple(map(slice, low, high, strict=True))]), start=(z, y, x)
    )
