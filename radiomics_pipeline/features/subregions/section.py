"""A region's largest axial section, and that slice as an image of its own."""

import math
from dataclasses import replace

import numpy as np

from segmentation_io.formats.window import values_in
from segmentation_io.volume import Region, Volume, as_index, tight_region


def largest_section(volume: Volume, region: Region) -> Region:
    """The axial section with the most voxels.

    Of equally large ones, it is the nearest to the region's centre, then the brightest, then the most superior.
    """
    axial = volume.lps_order[0]
    areas = np.array([np.count_nonzero(plane) for plane in region.inside.swapaxes(0, axial)])
    levels = np.arange(len(areas))
    off_centre = np.abs(levels * areas.sum() - levels @ areas)  # in whole numbers, so that a tie is exact
    largest = levels[areas == areas.max()]
    central = largest[off_centre[largest] == off_centre[largest].min()]
    from_above = central if volume.lps_flipped[0] else central[::-1]
    sections = [_section(region, axial, level) for level in from_above]
    return max(sections, key=lambda section: math.fsum(values_in(volume, section))) if sections[1:] else sections[0]


def _section(region: Region, axis: int, level: int) -> Region:
    start = list(region.start)
    start[axis] += level
    section = tight_region(region.inside.take([level], axis), tuple(start))
    assert section is not None
    return section


def cut_out(volume: Volume, section: Region) -> tuple[Volume, Region]:
    """A section's slice as a scan [1, rows, columns], and the section on it.

    The slice is 1 mm thick, so that a pixel's volume is its area, as PyRadiomics has it for a 2D image.
    """
    axial = volume.lps_order[0]
    rows, columns = (axis for axis in range(3) if axis != axial)
    level = section.start[axial] - volume.start[axial]
    plane = Volume(
        volume.voxels.take(level, axial)[None],
        (0, volume.start[rows], volume.start[columns]),
        (1, volume.scan_shape[rows], volume.scan_shape[columns]),
        (1.0, volume.spacing[rows], volume.spacing[columns]),
    )
    start = as_index([0, section.start[rows], section.start[columns]])
    return plane, replace(section, inside=section.inside.take(0, axial)[None], start=start)
