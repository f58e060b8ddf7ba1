"""A region's voxels and their neighbours as indices into one flat array, shared by all of its images."""

from functools import cache, cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.families.matrices import BLOCK, neighbour_sums

Offsets = tuple[tuple[int, ...], ...]


@cache
def directions(distances: tuple[int, ...] = (1,), flat_axis: int | None = None) -> Offsets:
    """One of each opposite pair of the neighbours so many voxels away, nearest first. Each points forward in memory."""
    reach = range(-max(distances), max(distances) + 1)
    offsets = product(*((0,) if axis == flat_axis else reach for axis in range(3)))
    forward = (offset for offset in offsets if offset > (0, 0, 0) and max(map(abs, offset)) in distances)
    return tuple(sorted(forward, key=np.count_nonzero))


class Lattice:
    """The region's box with an empty border, so that no kernel has to check bounds."""

    def __init__(self, inside: NDArray[np.bool_], offsets: Offsets) -> None:
        moves = np.array(offsets)
        border = int(np.abs(moves).max())
        padded = np.zeros([side + 2 * border for side in inside.shape], bool)
        padded[border:-border, border:-border, border:-border] = inside
        self.offsets = offsets
        self.shape = padded.shape
        self.mask = padded.ravel()
        self.voxels = self.mask.nonzero()[0].astype(np.uint32)  # unsigned indices need no check for wrapping
        self.steps = moves @ padded.strides

    def spread(self, values: NDArray) -> NDArray[np.int16]:
        """One value per voxel of the region, laid out on the lattice with 0 elsewhere."""
        grid = np.zeros(self.mask.size, np.int16)
        grid[self.mask] = values
        return grid

    @cached_property
    def blocks(self) -> NDArray[np.uint32]:
        """The starts of the blocks of `BLOCK` voxels that hold any of the region, counted from its first voxel."""
        first, last = int(self.voxels[0]), int(self.voxels[-1])
        held = self.mask[first : last + BLOCK - (last - first) % BLOCK].view(f"u{BLOCK}") != 0
        return (first + BLOCK * held.nonzero()[0]).astype(np.uint32)

    @cached_property
    def neighbours(self) -> NDArray:
        """Per voxel of the region, how many of its neighbours are in it."""
        return neighbour_sums(self.mask.astype(np.int16), self.voxels, self.steps)

    @cached_property
    def has_pairs(self) -> list[bool]:
        """Per direction: are any two voxels neighbours?"""
        some = self.voxels[:: len(self.voxels) // 16 + 1]  # which settle it for all but thin regions
        found = self.mask[some + self.steps[:, None]].any(axis=1).tolist()
        return [
            known or bool((self.mask[step:] & self.mask[:-step]).any())
            for known, step in zip(found, self.steps, strict=True)
        ]

    @cached_property
    def has_lines(self) -> list[bool]:
        """Per direction: do any two voxels lie on one line? PyRadiomics counts runs only where they do."""
        return [pairs or self._shares_line(offset) for offset, pairs in zip(self.offsets, self.has_pairs, strict=True)]

    def _shares_line(self, offset: tuple[int, ...]) -> bool:
        points = np.column_stack(np.unravel_index(self.voxels, self.shape))
        span = 4 * max(self.shape)
        lines = np.cross(points, offset) @ (span * span, span, 1)  # the cross product is constant along a line
        return len(np.unique(lines)) < len(lines)


@cache
def needed_links(offsets: Offsets) -> NDArray[np.uint16]:
    """For each set of earlier neighbours (a bit each), those that a voxel must be joined to.

    Two earlier neighbours that touch are in one zone already, so one of them will do.
    """
    sets = np.arange(1 << len(offsets), dtype=np.uint16)
    needed = sets.copy()
    for bit, offset in enumerate(offsets):
        touching = sum(
            1 << earlier
            for earlier, other in enumerate(offsets[:bit])
            if all(abs(a - b) <= 1 for a, b in zip(offset, other, strict=True))
        )
        needed[sets & touching > 0] &= ~np.uint16(1 << bit)
    return needed
