"""Narrowing a region to a range of values, and checking that enough of it is left."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.prepare.resampling import Patch
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io.volume import bounding_box


def check_extent(patch: Patch, parameters: Parameters, *, resegmented: bool = False) -> None:
    """Refuse a region that is a single voxel, or falls short of minimumROIDimensions or minimumROISize."""
    count, dimensions = np.count_nonzero(patch.inside), sum(side > 1 for side in patch.inside.shape)
    needed, too_few = parameters.setting("minimumROIDimensions"), parameters.setting("minimumROISize")
    region = f"at {' x '.join(f'{step:.3g}' for step in patch.spacing[::-1])} mm the region"
    remedy = "Check the mask and its label."
    if resegmented:
        region, remedy = f"{region} within resegmentRange", "Check the mask, or widen the range."
    if dimensions == 0:
        raise InputError(f"{region} is a single voxel, which has no shape or texture. {remedy}")
    if dimensions < needed:
        finding = f"{'a line' if dimensions == 1 else 'one plane'} of {count:,} voxels"
        raise InputError(f"{region} is {finding}, and minimumROIDimensions is {needed}. {remedy}")
    if too_few is not None and count <= too_few:
        raise InputError(f"{region} has {count:,} voxels, and minimumROISize asks for over {too_few:,}. {remedy}")


def resegment(patch: Patch, parameters: Parameters) -> tuple[Patch, NDArray[np.bool_]]:
    """The patch with its region narrowed to resegmentRange, and the mask for the shape features."""
    if parameters.setting("resegmentRange") is None:
        return patch, patch.inside
    kept = np.zeros_like(patch.inside)
    kept[patch.inside] = _in_range(patch.values(), parameters)
    cut = bounding_box(kept)
    box = tuple(slice(old.start + new.start, old.start + new.stop) for old, new in zip(patch.box, cut, strict=True))
    narrowed = replace(patch, inside=np.ascontiguousarray(kept[cut]), box=box)
    check_extent(narrowed, parameters, resegmented=True)
    # Even without resegmentShape, PyRadiomics cuts the mask down to the narrowed region's box.
    return narrowed, narrowed.inside if parameters.setting("resegmentShape") else patch.inside[cut]


def _in_range(values: NDArray, parameters: Parameters) -> NDArray[np.bool_]:
    values = finite(values)
    limits, mode = sorted(parameters.setting("resegmentRange")), parameters.setting("resegmentMode")
    if mode == "relative":
        limits = [values.max() * limit for limit in limits]
    elif mode == "sigma":
        limits = [values.mean() + values.std() * limit for limit in limits]
    lowest, highest = (*limits, np.inf)[:2]
    within = (values >= lowest) & (values <= highest)
    if not within.any():
        raise InputError(
            f"the region's values run from {values.min():.6g} to {values.max():.6g}, and resegmentRange keeps none: "
            f"it runs from {lowest:.6g} to {highest:.6g}. Check the mask, or widen the range."
        )
    return within


def finite(values: NDArray) -> NDArray:
    """A region's values as floats, in the image's own precision."""
    if not np.isfinite(values).all():
        raise InputError(
            "the scan holds NaN or infinite values in the region, or near enough for resampling or a filter to "
            "carry them in. Export the scan again with a number in every voxel."
        )
    return values if values.dtype == np.float32 else values.astype(float, copy=False)
