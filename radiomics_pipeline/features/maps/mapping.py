"""From a volume and a region to the maps that the settings ask for."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.filters.images import images
from radiomics_pipeline.features.maps.classes import ClassMaps
from radiomics_pipeline.features.maps.settings import MapSettings
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.parameters.names import column_groups, columns
from radiomics_pipeline.features.prepare.resampling import Patch, grid_positions, make_patch, nearest
from radiomics_pipeline.features.prepare.resegmentation import check_extent, resegment
from segmentation_io.volume import Region, Volume


def reaching(parameters: Parameters, settings: MapSettings) -> Parameters:
    """The same parameters, with a patch wide enough for windows that look beyond the region.

    Where the parameters crop or resample, PyRadiomics' windows end at padDistance, and so do these.
    """
    if settings.masked or parameters.crop_pad is None or parameters.resamples or parameters.setting("preCrop"):
        return parameters
    wider = {"preCrop": True, "padDistance": parameters.crop_pad + settings.radius}
    return replace(parameters, settings=parameters.settings | wider)


class RegionMaps:
    """A region's maps. The volume must reach as far as the margin of `reaching(parameters, settings)`."""

    def __init__(self, volume: Volume, region: Region, parameters: Parameters, settings: MapSettings) -> None:
        self._volume, self._region, self._settings = volume, region, settings
        self._parameters = reaching(parameters, settings)
        self._outlined = make_patch(volume, region, self._parameters)
        check_extent(self._outlined, parameters)
        self._patch, _ = resegment(self._outlined, parameters)

    def __iter__(self) -> Iterator[tuple[str, NDArray[np.float32]]]:
        """Each feature's name and its values [voxels] in the resampled region. One class is held at a time."""
        parameters, settings = self._parameters, self._settings
        wanted: dict[str, dict[str, list[tuple[str, dict[str, int]]]]] = {}
        for group in column_groups(parameters):
            if places := {name: at for name, at in columns(parameters, group).items() if name in settings.features}:
                wanted.setdefault(group.image_type, {}).setdefault(group.image, []).append(
                    (group.feature_class, places)
                )
        patch, centres = (self._patch, self._patch.inside) if settings.masked else self._unmasked()
        for image_type, by_image in wanted.items():
            class_maps = ClassMaps(patch, centres, parameters, image_type, settings.radius)
            for image, values in images(patch, parameters, image_type):
                for feature_class, places in by_image.get(image, ()):
                    maps = class_maps(values, feature_class, places.values())
                    yield from ((name, maps[at]) for name, at in places.items())

    def _unmasked(self) -> tuple[Patch, NDArray[np.bool_]]:
        """The patch whose region is the whole box that windows can see, and the true region within that."""
        patch, radius = self._patch, self._settings.radius
        box = tuple(
            slice(max(part.start - radius, 0), min(part.stop + radius, side))
            for part, side in zip(patch.box, patch.voxels.shape, strict=True)
        )
        centres = np.zeros(patch.voxels[box].shape, bool)
        centres[patch.box_within(box)] = patch.inside
        return replace(patch, inside=np.ones_like(centres), box=box), centres

    def origins(self) -> NDArray[np.int32]:
        """For each voxel of the region's box in the scan, the place of its value in a map; -1 if it has none.

        A voxel of the mask takes the value of the nearest resampled voxel of the mask, so that no value is invented.
        """
        volume, region, outlined = self._volume, self._region, self._outlined
        numbers = np.full(outlined.inside.shape, -1, np.int32)
        numbers[self._patch.box_within(outlined.box)][self._patch.inside] = range(np.count_nonzero(self._patch.inside))
        if outlined.spacing == volume.spacing:
            return numbers
        from scipy.ndimage import distance_transform_edt

        spacing = np.array(outlined.spacing)
        positions = grid_positions(volume, region, spacing, pad=self._parameters.setting("padDistance"))
        first = np.array([along[part.start] for along, part in zip(positions, outlined.box, strict=True)])
        wanted = (np.argwhere(region.inside) + region.start - first) * volume.spacing / spacing
        within = np.clip(nearest(wanted), 0, np.subtract(numbers.shape, 1))
        closest = distance_transform_edt(~outlined.inside, spacing, return_distances=False, return_indices=True)
        found = closest[:, *within.T].T
        # A speck of the mask that vanished on resampling has no value.
        is_near = np.linalg.norm((found - wanted) * spacing, axis=1) <= 2 * np.linalg.norm(spacing)
        origins = np.full(region.inside.shape, -1, np.int32)
        origins[region.inside] = np.where(is_near, numbers[*found.T], -1)
        return origins
