"""What a worker prepares for the quality page: a region's pictures, and the figures that give a wrong mask away."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiomics_pipeline.batch.measure.edges import measure_fit
from radiomics_pipeline.batch.measure.measurement import DrawnPart, Layer, Preview, SecondOutline
from radiomics_pipeline.batch.measure.pictures import View
from radiomics_pipeline.batch.measure.windows import window_for
from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import Rim
from segmentation_io import Case, Region, Volume
from segmentation_io.volume import Spacing, as_index

_CONTEXT = (18, 30, 30)  # mm [z, y, x]


def context_margin(spacing: Spacing) -> list[int]:
    """The voxels [z, y, x] around a region that the page shows, and in which it looks for a better fit."""
    return [math.ceil(reach / step) for reach, step in zip(_CONTEXT, spacing, strict=True)]


def make_preview(case: Case, volume: Volume, region: Region, protocol: Protocol, *, tumour: bool = True) -> Preview:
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
        grey_levels=_grey_levels(values, protocol.parameters.get("setting", {})) if tumour else None,
        notes=list(dict.fromkeys(case.notes)),
        structure=region.name,
        series=case.series,
        fit=measure_fit(volume, region) if tumour else None,
        window=window,
        width=view.width,
        anatomical=not protocol.as_stored,
        planes=planes,
        slices=slices,
        slice_numbers=[level - region.start[0] + 1 for level in view.slices],
        slice_count=len(region.inside),
        scanner=asdict(case.scanner),
        tumour=tumour,
    )


def parts_by_kind(
    volume: Volume, region: Region, rims: Mapping[Rim, Region], added: Mapping[str, FeatureSource]
) -> dict[str, dict[str, Region]]:
    """The rims from the inside out, and the parts of each added source, by their titles."""
    ordered = sorted(rims, key=lambda rim: rim.width)
    found = {"rims": {f"{abs(rim.width):g} mm {'inside' if rim.inner else 'outside'}": rims[rim] for rim in ordered}}
    found |= {name: source.parts(window_for(source, volume, region), region) for name, source in added.items()}
    # A tumour that could not be divided still needs a legend that says so.
    return {kind: parts for kind, parts in found.items() if parts or kind == "habitats"}


def draw_layers(volume: Volume, region: Region, window: str, kinds: Mapping[str, Mapping[str, Region]]) -> list[Layer]:
    """Each kind of part on planes that pass through its own widest sections."""
    layers, voxel = [], math.prod(volume.spacing) / 1000
    for kind, parts in kinds.items():
        # A rim alone is widest where it caps the mask.
        view = View(volume, _union([*parts.values(), *([region] if kind == "rims" or not parts else [])]))
        drawn = [
            DrawnPart(title, view.outlines(part)[0], float(np.count_nonzero(part.inside) * voxel))
            for title, part in parts.items()
        ]
        layers.append(Layer(kind, view.draw_planes(window, region), drawn))
    return layers


def _union(regions: Sequence[Region]) -> Region:
    low = np.min([region.start for region in regions], axis=0)
    inside = np.zeros(np.max([np.add(one.start, one.inside.shape) for one in regions], axis=0) - low, bool)
    for one in regions:
        inside[tuple(map(slice, one.start - low, one.start - low + one.inside.shape, strict=True))] |= one.inside
    return Region(inside, as_index(low))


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
