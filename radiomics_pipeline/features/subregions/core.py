"""A tumour's core, which is what lies within its blurred border, and averages over windows in it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from radiomics_pipeline.features.kernels import kernel
from segmentation_io.volume import Spacing

FEWEST_VOXELS_EACH = 27  # a tumour is divided only if it has this many voxels for each habitat
WINDOW_REACH_MM = 2.0  # from a voxel to the side of the box in which its surroundings are averaged
DEEPEST_BORDER_MM = 3.5
LEAST_CORE_SHARE = 0.25
MOST_IMBALANCE = 0.2  # between the steps up and down from one layer to the next, once the blur has ended
_STEPS_PER_MM = 1024  # distances are found in whole steps, so that rounding never decides which voxel is nearest

# Each pair of views lines voxels up with their next neighbours within a slice.
NEIGHBOURS = ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[..., :-1], np.s_[..., 1:]))

Mask = NDArray[np.bool_]


def find_core(image: NDArray, inside: Mask, spacing: Spacing, fewest: int) -> Mask:
    """The tumour without the layers whose values are mixed with those outside.

    The outermost voxels go, and then layer after layer while each differs from the next. At least `fewest` voxels and
    a quarter of the tumour stay, so a thin tumour loses less, or nothing.
    """
    least = max(LEAST_CORE_SHARE * np.count_nonzero(inside), fewest)
    faces = ndimage.generate_binary_structure(3, 1)
    in_plane = faces[1:2]
    core = ndimage.binary_erosion(inside, faces)
    if np.count_nonzero(core) < least:  # too few slices to spare the first and the last
        core, faces = ndimage.binary_erosion(inside, in_plane), in_plane
    if np.count_nonzero(core) < least:
        return inside
    pixel = max(spacing[1:])
    for _ in range(int(DEEPEST_BORDER_MM / pixel) - 1):
        inner = ndimage.binary_erosion(core, faces if spacing[0] < 2 * pixel else in_plane)
        if np.count_nonzero(inner) < least or _is_settled(image, core & ~inner, inner):
            break
        core = inner
    return core


def _is_settled(image: NDArray, layer: Mask, inner: Mask) -> bool:
    """Whether a layer's voxels are as often brighter as darker than their neighbours further in."""
    pairs = [*NEIGHBOURS, *(pair[::-1] for pair in NEIGHBOURS)]
    steps = np.concatenate([(image[one] - image[other])[layer[one] & inner[other]] for one, other in pairs])
    return bool(abs(np.sum(steps > 0) - np.sum(steps < 0)) <= MOST_IMBALANCE * len(steps))


def nearest_in_core(core: Mask, inside: Mask, spacing: Spacing) -> tuple[NDArray, ...]:
    """For each of the tumour's voxels, the index of the nearest one in its core."""
    steps = [round(step * _STEPS_PER_MM) for step in spacing]
    nearest = ndimage.distance_transform_edt(~core, steps, return_distances=False, return_indices=True)
    return tuple(nearest[:, inside])


class Window:
    """A box around each voxel of the core, of which only the core counts. Values run as in `image[core]`."""

    def __init__(self, core: Mask, spacing: Spacing) -> None:
        self._core = core
        self._wide = np.maximum([int(WINDOW_REACH_MM / step + 0.5) for step in spacing], (0, 2, 2))
        # Slices that lie just out of reach would blur a thin layer away, so only `mean_of_like` takes them in.
        self._reach = np.array([int(WINDOW_REACH_MM / spacing[0]), *self._wide[1:]])
        self._coverage = self._blur(np.ones(np.count_nonzero(core)), self._reach)

    def mean(self, values: NDArray) -> NDArray:
        """The mean within each voxel's box."""
        return self._blur(values, self._reach) / self._coverage

    def mean_of_like(self, values: NDArray, tolerances: NDArray) -> NDArray:
        """The mean of values [measures, voxels] within each voxel's box, without what lies across an edge.

        An edge is a difference in the first measure, after averaging 3 x 3 pixels, beyond the voxel's tolerance.
        """
        guide = self._blur(values[0], (0, 1, 1)) / self._blur(np.ones(values.shape[1]), (0, 1, 1))
        padded = np.pad(self._core, self._wide[:, None])
        offsets = np.argwhere(np.ones(2 * self._wide + 1)) - self._wide
        places = np.flatnonzero(padded)
        laid_out = np.full((padded.size, 3), np.inf, np.float32)
        laid_out[places] = np.column_stack([guide, *values])
        steps = offsets @ (padded[0].size, padded.shape[2], 1)
        return _mean_of_like(laid_out, places, steps, tolerances.astype(np.float32))

    def lowest(self, values: NDArray) -> NDArray:
        """The lowest value within a box half as wide."""
        return ndimage.minimum_filter(self._spread(values, np.inf), 2 * ((self._reach + 1) // 2) + 1)[self._core]

    def _spread(self, values: NDArray, outside: float = 0) -> NDArray:
        image = np.full(self._core.shape, outside, np.float32)
        image[self._core] = values
        return image

    def _blur(self, values: NDArray, reach: ArrayLike) -> NDArray:
        return ndimage.uniform_filter(self._spread(values), 2 * np.array(reach) + 1, mode="constant")[self._core]


@kernel
def _mean_of_like(voxels: NDArray, places: NDArray, steps: NDArray, tolerances: NDArray) -> NDArray:
    """`voxels` holds a guide and two measures. The guide is infinite outside the core."""
    means = np.empty((2, len(places)), np.float32)
    for number, place in enumerate(places):
        first, second, count = 0.0, 0.0, 0
        for step in steps:
            if abs(voxels[place + step, 0] - voxels[place, 0]) <= tolerances[number]:
                first += voxels[place + step, 1]
                second += voxels[place + step, 2]
                count += 1
        means[0, number], means[1, number] = first / count, second / count
    return means
