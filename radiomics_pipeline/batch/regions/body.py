"""The area, volume and mean HU of a mask of fat or muscle, in the scan's own voxels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.recipe.regions import USUAL_RANGES, Tissue
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import Case, MaskSource, Region, read_case
from segmentation_io.case import Margin
from segmentation_io.formats.window import values_in
from segmentation_io.volume import as_index

# Even fatty muscle lies mostly within its range, but a wasted patient's abdomen may hold next to no fat.
_LEAST_SHARE_OF_MUSCLE, _LEAST_SHARE = 0.25, 0.01
_TILT_TO_MENTION = 1  # degrees


def read_tissue(
    image: Path, masks: Sequence[Path], label: str | None, *, margin: Margin | None, series: str | None, as_stored: bool
) -> Case:
    """Read a scan with one region for each mask. A label such as 88+89 joins several structures."""
    labels: Sequence[str | None] = [part for part in map(str.strip, (label or "").split("+")) if part]
    labels = labels or [None]
    sources = [MaskSource(mask, one) for mask in masks for one in labels]
    case = read_case(image, sources, margin=margin, series=series, as_stored=as_stored)
    return replace(case, regions=tuple(map(_union, batched(case.regions, len(labels), strict=True))))


def _union(regions: Sequence[Region]) -> Region:
    low = np.min([region.start for region in regions], axis=0)
    high = np.max([np.add(region.start, region.inside.shape) for region in regions], axis=0)
    inside = np.zeros(high - low, bool)
    for region in regions:
        start = region.start - low
        inside[tuple(map(slice, start, start + region.inside.shape, strict=True))] |= region.inside
    return Region(inside, as_index(low), " + ".join(region.name for region in regions if region.name) or None)


def measure_body(case: Case, region: Region, tissue: Tissue) -> tuple[NDArray[np.float64], list[str]]:
    """The values in the order of `BODY_MEASURES`, and sentences on them for the quality page.

    The area is the mean over the slices on which the mask is drawn, in the patient's axial plane.
    """
    volume = case.volume
    drawn = values_in(volume, region)
    counted = _within(drawn, tissue)
    across = int(np.argmax(case.upright))
    within = tuple(axis for axis in range(3) if axis != across)
    slices = np.count_nonzero(region.inside.any(axis=within))
    if slices > 1 and any(region.inside.shape[axis] == 1 for axis in within):
        raise InputError("the mask lies in one coronal or sagittal plane, so it has no axial area. Draw it axially.")
    cubic_mm = len(counted) * math.prod(volume.spacing)
    # A tilted slice cuts the trunk obliquely, and so shows more of it than an axial one.
    area = cubic_mm / (slices * volume.spacing[across]) * case.upright[across]

    values = np.array([area / 100, cubic_mm / 1000, counted.mean()])
    notes = ["Counting {}, it holds {:.1f} cm² and {:.1f} mL, at {:.0f} HU.".format(tissue, *values)]
    if 2 * len(counted) < len(drawn):
        notes.append(f"Only {len(counted) / len(drawn):.0%} of the mask lies within that range.")
    if slices > 1:
        notes.append(f"The area is the mean of {slices} slices.")
    if (tilt := math.degrees(math.acos(min(case.upright[across], 1)))) >= _TILT_TO_MENTION:
        notes.append(f"The slices lie {tilt:.0f} degrees off the axial plane, and the area is corrected for that.")
    ends = np.add(region.start, region.inside.shape)
    if any(region.start[axis] == 0 or ends[axis] == volume.scan_shape[axis] for axis in within):
        notes.append("The mask reaches the side of the scan, and any tissue beyond that is not counted.")
    return values, notes


def _within(drawn: NDArray[np.generic], tissue: Tissue) -> NDArray[np.float64]:
    """Sorted, so that not even the last digit of their mean depends on the order of the axes."""
    values = np.sort(drawn.astype(float))
    if not np.isfinite(values).all():
        raise InputError("the scan holds values that are not numbers inside the mask. Give the original CT.")
    if tissue.hu_range is None:
        return values
    low, high = tissue.hu_range
    counted = values[(values >= low) & (values <= high)]
    least = _LEAST_SHARE_OF_MUSCLE if tissue.hu_range == USUAL_RANGES["muscle"] else _LEAST_SHARE
    if len(counted) < least * len(values):
        raise InputError(
            f"the mask averages {values.mean():.0f} HU, and only {len(counted) / len(values):.1%} of it lies within "
            f"its tissue's {low:g} to {high:g} HU. Check its Mask and its Label."
        )
    return counted
