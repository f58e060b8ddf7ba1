"""The pictures of a tumour that a network sees. They hold only its own voxels, so the file's extent cannot matter."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiomics_pipeline.features.sources.deep.settings import DeepSettings
from segmentation_io.volume import Region, Volume, bounding_box


def chosen_sections(region: Region, shares: tuple[float, ...]) -> list[int]:
    """The region's axial sections at which these shares of its volume are reached, counting from the feet."""
    reached = region.inside.sum(axis=(1, 2)).cumsum()
    return np.searchsorted(reached, np.multiply(shares, reached[-1])).tolist()


def crop(volume: Volume, region: Region, section: int, settings: DeepSettings) -> NDArray[np.float32]:
    """One section of the region, centred in a black square and normalised: [channels, pixels, pixels]."""
    _, rows, columns = bounding_box(region.inside[section : section + 1])
    inside = region.inside[section, rows, columns]
    z, y, x = np.subtract(region.start, volume.start) + np.array([section, rows.start, columns.start])
    hounsfield = volume.voxels[z, y : y + inside.shape[0], x : x + inside.shape[1]].astype(float)

    spacing = volume.spacing[1:]
    side = max(settings.least_side_mm, *np.multiply(inside.shape, spacing))
    from_centre = ((np.arange(settings.pixels) + 0.5) / settings.pixels - 0.5) * side
    axes = [from_centre / step + (count - 1) / 2 for step, count in zip(spacing, inside.shape, strict=True)]
    points = np.meshgrid(*axes, indexing="ij")

    channels = []
    for (low, high), mean, std in zip(settings.windows, settings.mean, settings.std, strict=True):
        grey = np.where(inside, np.clip((hounsfield - low) / (high - low), 0, 1), 0)
        channels.append((ndimage.map_coordinates(grey, points, order=1, mode="grid-constant") - mean) / std)
    return np.array(channels, np.float32)
