"""Regions grown, shrunk and ringed by distances in mm from their surface."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io.volume import Region, Spacing, Volume, as_index, bounding_box

Mask = NDArray[np.bool_]
MOST_PARTS = 32  # into which the gap between two slices is divided


def reach(width: float, spacing: Spacing) -> NDArray[np.intp]:
    """Voxels [z, y, x] beyond a region's box that can lie within `width` mm of it."""
    return np.floor(width / np.array(spacing) + 1e-6).astype(np.intp) + 1


class Outline:
    """A mask's surface, placed between its voxels so that neither their size nor their steps bias a distance."""

    def __init__(self, region: Region, volume: Volume) -> None:
        self.region, self.volume = region, volume
        self._points = _surface(np.pad(region.inside, 1), volume.spacing) - 1

    def grown(self, distance: float) -> Region:
        """Shrunk if `distance` is negative. It ends at the scan's edge, and may be empty."""
        inside, near, start = self._band(abs(distance))
        return cropped(self._in_scan(inside | near if distance > 0 else inside & ~near, start), start)

    def rim(self, width: float, limits: tuple[float, float]) -> tuple[Region, float]:
        """What lies outside, within `width` mm and with values within `limits`; and the share beyond the scan.

        A negative width gives what lies inside and within that distance, whatever its values.
        """
        if width < 0:
            return self._inner_rim(-width), 0
        inside, near, start = self._band(width)
        whole = near & ~inside
        rim = cropped(self._in_scan(whole, start), start)
        if not rim.inside.any():
            raise InputError(f"no voxel of the scan lies outside the mask and within {width:g} mm. Widen the rim.")
        low = np.subtract(rim.start, self.volume.start)
        values = self.volume.voxels[tuple(map(slice, low, low + rim.inside.shape, strict=True))]
        kept = rim.inside & ~((values < limits[0]) | (values > limits[1]))  # NaN stays, for the engine to refuse
        if not kept.any():
            raise InputError(
                f"nothing within {width:g} mm of the mask lies between {limits[0]:g} and {limits[1]:g} HU. "
                "Check the mask, or widen the range: rim.hu_range in a recipe, or --rim-range."
            )
        return cropped(kept, np.array(rim.start)), 1 - np.count_nonzero(rim.inside) / np.count_nonzero(whole)

    def _inner_rim(self, width: float) -> Region:
        inside, near, start = self._band(width)
        if not (inside & near).any():
            raise InputError(f"no voxel of the mask lies within {width:g} mm of its surface. Widen the rim.")
        return cropped(inside & near, start)

    def _band(self, width: float) -> tuple[Mask, Mask, NDArray[np.intp]]:
        """The mask and the voxels within `width` of its surface, on one box; and that box's start."""
        pad = reach(width, self.volume.spacing)
        inside = np.pad(self.region.inside, np.column_stack([pad, pad]))
        steps = np.zeros(np.add(inside.shape, (0, 0, 1)), np.int32)
        _mark_balls(steps, self._points + pad, np.array(self.volume.spacing, float), float(width))
        return inside, steps.cumsum(axis=2, dtype=np.int32)[..., :-1] > 0, np.array(self.region.start) - pad

    def _in_scan(self, mask: Mask, start: NDArray[np.intp]) -> Mask:
        box = tuple(map(slice, np.maximum(-start, 0), self.volume.scan_shape - start, strict=True))
        kept = np.zeros_like(mask)
        kept[box] = mask[box]
        return kept


def cropped(mask: Mask, start: NDArray[np.intp]) -> Region:
    """The region of a mask [z, y, x] whose first voxel lies at `start` in the scan, cut to its bounding box."""
    box = bounding_box(mask) if mask.any() else (slice(0, 1),) * 3
    return Region(np.ascontiguousarray(mask[box]), as_index(start + [part.start for part in box]))


def _surface(mask: Mask, spacing: Spacing) -> NDArray[np.float64]:
    """Points [z, y, x], as fractional indices, where the depth interpolated between the slices is zero."""
    across = int(np.argmax(np.round(spacing, 3)))
    order = [across, *np.delete(range(3), across)]
    thickness, *pixel = np.array(spacing)[order]
    depth = _depth(mask.transpose(order), pixel)
    parts = min(math.ceil(2 * thickness / min(pixel)), MOST_PARTS)
    shares = (np.arange(parts + 1, dtype=np.float32) / parts)[:, None, None]
    rises = np.diff(depth, axis=0)
    points = []
    for level, rise in enumerate(rises):
        # Straight lines between thick slices would cut the corners of a round body, so this is a cubic.
        before, after = (_slope(rise, rises[min(max(other, 0), len(rises) - 1)]) for other in (level - 1, level + 1))
        bend = (1 - shares) * ((1 - shares) * (before - rise) - shares * (after - rise))
        closing = not (depth[level : level + 2] > 0).any(axis=(1, 2)).all()  # an end's cone stays straight
        between = depth[level] + shares * (rise if closing else rise + bend)
        between[-1] = depth[level + 1]
        points += [_zeros(between[: -1 if axis else None], axis) / (parts, 1, 1) + (level, 0, 0) for axis in range(3)]
    return np.concatenate(points)[:, np.argsort(order)]


def _slope(rise: NDArray, neighbour: NDArray) -> NDArray:
    """At the slice between two gaps: their mean rise, limited so that the cubic overshoots neither slice."""
    mean = (rise + neighbour) / 2
    return np.where(
        rise * neighbour > 0, np.sign(rise) * np.minimum(abs(mean), 3 * np.minimum(abs(rise), abs(neighbour))), 0
    )


def _zeros(depth: NDArray, axis: int) -> NDArray[np.float64]:
    step = np.eye(3, dtype=np.intp)[axis]
    first = np.argwhere(np.diff(depth > 0, axis=axis))
    here, there = depth[tuple(first.T)], depth[tuple((first + step).T)]
    return first + (here / (here - there))[:, None] * step


def _depth(planes: Mask, pixel: list[float]) -> NDArray[np.float32]:
    """Each slice's signed distance to its own contour, positive inside."""
    depth, filled, half = np.zeros(planes.shape, np.float32), np.asarray(planes.any(axis=(1, 2))), min(pixel) / 2
    for level in np.flatnonzero(filled):
        inward, outward = (ndimage.distance_transform_edt(side, pixel) for side in (planes[level], ~planes[level]))
        depth[level] = np.where(planes[level], inward - half, half - outward)
    # A cone closes each end: on average it has the heights that a round body has beyond its last slice.
    cones = np.where(filled[:, None, None], depth - depth.max(axis=(1, 2), keepdims=True), -1e6)
    for level in np.flatnonzero(~filled):
        depth[level] = cones[max(level - 1, 0) : level + 2].max(axis=0)
    # Smoothing takes out the pixels' steps, but may not move a voxel to the other side.
    depth = ndimage.gaussian_filter(depth, (0, 0.7, 0.7), mode="nearest")
    return np.where(planes, np.maximum(depth, half / 10), np.minimum(depth, -half / 10)).astype(np.float32)


@kernel
def _mark_balls(steps: NDArray[np.int32], points: NDArray, spacing: NDArray, radius: float) -> None:
    """Add 1 where a row of voxels enters the ball around a point, and -1 where it leaves."""
    for at in range(len(points)):
        z, y, x = points[at]
        for k in range(math.ceil(z - radius / spacing[0]), math.floor(z + radius / spacing[0]) + 1):
            for j in range(math.ceil(y - radius / spacing[1]), math.floor(y + radius / spacing[1]) + 1):
                left = radius**2 - ((k - z) * spacing[0]) ** 2 - ((j - y) * spacing[1]) ** 2
                if left >= 0:
                    half = math.sqrt(left) / spacing[2]
                    steps[k, j, math.ceil(x - half)] += 1
                    steps[k, j, math.floor(x + half) + 1] -= 1
