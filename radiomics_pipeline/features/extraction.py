"""From a volume and a region to every feature that the parameters ask for."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.intensity import IntensityFeatures
from radiomics_pipeline.features.families.lattice import Lattice
from radiomics_pipeline.features.families.shape import shape_2d_features, shape_features
from radiomics_pipeline.features.filters.images import images
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.parameters.names import column_groups, columns
from radiomics_pipeline.features.prepare.resampling import Patch, make_patch
from radiomics_pipeline.features.prepare.resegmentation import check_extent, resegment
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io.volume import Region, Volume

# The GNU C library gives freed memory back to the system, and touching it afresh costs a large region a third of its
# time. Once it has freed one block this large, which takes no memory, it keeps twice as much for the next arrays.
np.empty(30 << 20, np.uint8)


def extract_features(volume: Volume, region: Region, parameters: Parameters) -> dict[str, float]:
    """Finite values under `feature_names(parameters)`, or an InputError if the region cannot be measured."""
    with np.errstate(invalid="ignore", over="ignore"):  # what is not finite is refused where it matters
        patch = make_patch(volume, region, parameters)
        check_extent(patch, parameters)
        patch, outline = resegment(patch, parameters)
        found = {(image, name): values for image, name, values in _measure(patch, outline, parameters)}
    names: list[str] = []
    values: list[float] = []
    for group in column_groups(parameters):
        places = columns(parameters, group)
        names += places
        values += map(found[group.image, group.feature_class].__getitem__, places.values())
    row = np.array(values, float)
    if not np.isfinite(row).all():
        raise InputError(
            f"{names[np.isfinite(row).argmin()]} is not defined for this region of "
            f"{np.count_nonzero(patch.inside):,} voxels. Check the mask and the scan's values."
        )
    return dict(zip(names, row.tolist(), strict=True))


def _measure(
    patch: Patch, outline: NDArray[np.bool_], parameters: Parameters
) -> Iterator[tuple[str, str, Sequence[float]]]:
    if "shape" in parameters.feature_classes:
        yield "original", "shape", shape_features(outline, patch.spacing)
    if "shape2D" in parameters.feature_classes:
        yield "original", "shape2D", shape_2d_features(outline, patch.spacing, parameters.setting("force2Ddimension"))
    lattices = cache(partial(Lattice, patch.inside))
    for image_type in parameters.measured_images:
        intensity_features = IntensityFeatures(patch, parameters, image_type, lattices)
        for name, image in images(patch, parameters, image_type):
            for feature_class, values in intensity_features(image).items():
                yield name, feature_class, values
