"""What a worker prepares for the quality page: a region's pictures, and the figures that give a wrong mask away."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiomics_pipeline.batch.measure.edges import measure_fit
from radiomics_pipeline.batch.measure.measurement import Preview, SecondOutline
from radiomics_pipeline.batch.measure.pictures import View
from radiomics_pipeline.recipe.protocol import Protocol
from segmentation_io import Case, Region, Volume
from segmentation_io.volume import Spacing

_CONTEXT = (18, 30, 30)  # mm [z, y, x]


def context_margin(spacing: Spacing) -> list[int]:
    """The voxels [z, y, x] around a region that the page shows, and in which it looks for a better fit."""
    return [math.ceil(reach / step) for reach, step in zip(_CONTEXT, spacing, strict=True)]


def make_preview(case: Case, volume: Volume, region: Region, protocol: Protocol) -> Preview:
    """The first reader's region, on the part of the scan that `volume` holds."""
    start = np.subtract(region.start, volume.start)
    values = volume.voxels[tuple(map(slice, start, start + region.inside.shape, strict=True))][region.inside]
    view = View(volume, region)
    window, (planes, slices) = view.draw(hounsfield=not case.not_hounsfield)
    return Preview(
        millilitres=float(len(values) * math.prod(volume.spacing) / 1000),
        mean=float(values.mean(dtype=float)),
        spacing=[float(step) for step in volume.spacing[::-1]],
        components=int(ndimage.label(region.inside, np.ones((3, 3, 3), bool))[1]),
        grey_levels=_grey_levels(values, protocol.parameters.get("setting", {})),
        notes=list(dict.fromkeys(case.notes)),
        structure=region.name,
        series=case.series,
        fit=measure_fit(volume, region),
        window=window,
        width=view.width,
        anatomical=not protocol.as_stored,
        planes=planes,
        slices=slices,
        slice_numbers=[level - region.start[0] + 1 for level in view.slices],
        slice_count=len(region.inside),
        scanner=asdict(case.scanner),
    )


def compare_readers(volume: Volume, first: Region, second: Region) -> SecondOutline:
    """The second reader's outline on the first one's pictures, and their overlap."""
    starts = np.array([first.start, second.start])
    low = starts.max(axis=0)
    high = np.maximum((starts + np.array([first.inside.shape, second.inside.shape])).min(axis=0), low)
    one, other = (r.inside[tuple(map(slice, low - r.start, high - r.start, strict=True))] for r in (first, second))
    dice = 2 * np.count_nonzero(one & other) / (np.count_nonzero(first.inside) + np.count_nonzero(second.inside))
    planes, slices = View(volume, first).outlines(second)
    return SecondOutline(float(dice), second.name, planes, slices)


def _grey_levels(values: NDArray[Any], settings: dict[str, Any]) -> int | None:
    if settings.get("normalize") or settings.get("binCount"):
        return None
    width = settings.get("binWidth", 25)
    return int(float(values.max()) // width - float(values.min()) // width) + 1
