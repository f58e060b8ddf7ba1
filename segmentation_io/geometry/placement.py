"""The way back from the grid on which a scan is measured to the grid of its file."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segmentation_io.geometry.grid import NO_REORIENTATION, Grid, Reorientation, corners
from segmentation_io.geometry.stack import ON_LATTICE, Stack
from segmentation_io.volume import Index, as_index


@dataclass(frozen=True)
class Placement:
    """Two grids in the same patient. They differ by swaps and flips alone, unless the slices are tilted."""

    measured: Grid  # of a case's volume and regions
    stored: Grid  # with the file's own shape and order of axes

    @classmethod
    def of(cls, grid: Grid, turn: Reorientation, stack: Stack | None, slices_first: Reorientation) -> Self:
        """From a scan's rectangular grid. Unevenly spaced slices have no grid of their own, and keep that one."""
        stored = grid
        if stack and not stack.is_regular:
            count = len(stack.places)
            even = np.linspace(stack.places[0], stack.places[-1], count)
            if np.abs(stack.places - even).max() <= 2 * ON_LATTICE:
                step = (even[1] - even[0]) @ grid.steps
                spacing = (float(np.linalg.norm(step)), *grid.spacing[1:])
                origin = grid.origin + even[0] @ grid.steps
                stored = Grid((count, *stack.shape), np.array([step, *grid.steps[1:]]), origin, spacing)
        back = replace(NO_REORIENTATION, order=as_index(np.argsort(slices_first.order)))
        return cls(turn.grid(grid), back.grid(stored))


def carried(values: NDArray, start: Index, source: Grid, target: Grid, fill: float) -> tuple[NDArray, Index]:
    """A box of `source` that begins at `start` as a box of `target`, by nearest neighbour, and where that begins."""
    ends = source.indices_in(target, corners(np.subtract(start, 0.49), np.add(start, values.shape) - 0.51))
    low = np.maximum(np.rint(ends.min(axis=0)), 0).astype(int)
    high = np.minimum(np.rint(ends.max(axis=0)) + 1, target.shape).astype(int)
    padded = np.pad(values, 1, constant_values=fill)
    box = np.empty(high - low, values.dtype)
    plane = np.moveaxis(np.indices((1, *box.shape[1:]))[:, 0], 0, -1) + low
    for z in range(len(box)):
        nearest = np.floor(target.indices_in(source, plane + np.array([z, 0, 0])) + 0.500001).astype(int)
        box[z] = padded[*np.moveaxis(np.clip(nearest - start + 1, 0, np.add(values.shape, 1)), -1, 0)]
    return box, as_index(low)
