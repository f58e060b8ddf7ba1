"""The window around each voxel of a region, which PyRadiomics calls its kernel."""

import math
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.lattice import Offsets
from radiomics_pipeline.features.kernels import kernel


class Windows(NamedTuple):
    """Indices into a flat image with an empty border, and into a cube that holds one window with such a border."""

    centres: NDArray  # in the image
    sources: NDArray  # the steps in the image from a centre to each voxel of its window
    places: NDArray  # where each of those goes in the cube
    side: int  # of the cube

    @classmethod
    def around(cls, centres: NDArray[np.bool_], radius: int, flat_axis: int | None, border: int) -> Self:
        """`centres` marks voxels that lie at least `radius` from the edge. `border` is that of the cube."""
        reach = range(-radius, radius + 1)
        offsets = np.array(list(product(*((0,) if axis == flat_axis else reach for axis in range(3)))))
        side = 2 * (radius + border) + 1
        places = ((offsets + radius + border) @ (side * side, side, 1)).astype(np.uint32)
        return cls(np.flatnonzero(centres), offsets @ np.array(centres.strides), places, side)

    def steps(self, offsets: Offsets) -> NDArray:
        """The step within the cube for each offset."""
        return np.array(offsets) @ (self.side**2, self.side, 1)

    def lines(self, offsets: Offsets) -> NDArray:
        """[directions, cube]: a number that two voxels of a window share if they lie on one line."""
        points = np.column_stack(np.unravel_index(self.places, (self.side,) * 3))
        span = 4 * self.side
        lines = np.zeros((len(offsets), self.side**3), np.int64)
        lines[:, self.places] = np.cross(points, np.array(offsets)[:, None]) @ (span * span, span, 1)
        return lines


@kernel
def room_for(windows: Windows) -> tuple[NDArray, NDArray]:
    """An empty cube, and a list that can hold a window's voxels."""
    return np.zeros(windows.side**3, np.int16), np.empty(len(windows.places), np.uint32)


@kernel
def fill_cube(image: NDArray, windows: Windows, voxel: int, cube: NDArray, members: NDArray) -> NDArray:
    """Copy the grey levels around one centre into the cube, and list those that are not 0 in memory order."""
    count, centre, sources, places = 0, windows.centres[voxel], windows.sources, windows.places
    for k in range(len(places)):
        level = image[np.uint64(centre + sources[k])]
        cube[places[k]], members[np.uint64(count)] = level, places[k]
        count += level > 0
    return members[:count]


@kernel
def rank_levels(cube: NDArray, members: NDArray, ranks: NDArray, levels: NDArray) -> NDArray:
    """Number the cube's levels 1, 2, 3... in their order, which keeps its matrices small; return each one's level.

    `ranks` and `levels` are room to work in, with a place for each of the image's levels. `ranks` stays all 0.
    """
    lowest, highest, count = len(ranks), 0, 0
    for member in members:
        ranks[cube[member]] = 1
        lowest, highest = min(lowest, cube[member]), max(highest, cube[member])
    for level in range(lowest, highest + 1):
        if ranks[level]:
            count += 1
            ranks[level], levels[count] = count, level
    for member in members:
        cube[member] = ranks[cube[member]]
    for rank in range(1, count + 1):
        ranks[levels[rank]] = 0
    return levels[: count + 1]


@kernel
def pair_ends(windows: Windows, steps: NDArray) -> tuple[NDArray, NDArray]:
    """The places in the cube of each pair that a window holds [directions, pairs, 2], and how many pairs there are."""
    within = np.zeros(windows.side**3, np.bool_)
    for place in windows.places:
        within[place] = True
    ends, counts = np.empty((len(steps), len(windows.places), 2), np.uint32), np.zeros(len(steps), np.int64)
    for direction, step in enumerate(steps):
        for place in windows.places:
            ends[direction, counts[direction], 0], ends[direction, counts[direction], 1] = place - step, place
            counts[direction] += within[place - step]
    return ends, counts


@kernel
def count_logs(most: int) -> NDArray:
    """c log2 c for each count c from 0 to `most`. It spares entropies their logarithms."""
    logs = np.zeros(most + 1)
    for count in range(1, most + 1):
        logs[count] = count * math.log2(count)
    return logs
