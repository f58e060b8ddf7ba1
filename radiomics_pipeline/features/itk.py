"""The steps that SimpleITK does: the gradient, and interpolators other than the B-spline."""

from collections.abc import Sequence

import SimpleITK as sitk
from numpy.typing import NDArray


def as_image(voxels: NDArray, spacing: Sequence[float]) -> sitk.Image:
    """An ITK image of voxels [z, y, x], with their spacing [z, y, x] in mm."""
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing([float(step) for step in spacing[::-1]])
    return image


def gradient_magnitude(voxels: NDArray, spacing: Sequence[float], *, use_spacing: bool) -> NDArray:
    """The gradient's length at each voxel [z, y, x]: per mm with `use_spacing`, and otherwise per voxel."""
    return sitk.GetArrayFromImage(sitk.GradientMagnitude(as_image(voxels, spacing), use_spacing))


def interpolate(voxels: NDArray, positions: list[NDArray], interpolator: str) -> NDArray:
    """Values as float64 at evenly spaced indices along each axis."""
    resampled = sitk.Resample(
        as_image(voxels, (1, 1, 1)),
        size=[len(along) for along in positions[::-1]],
        interpolator=getattr(sitk, interpolator),
        outputOrigin=[along[0] for along in positions[::-1]],
        outputSpacing=[(along[-1] - along[0]) / (len(along) - 1) if len(along) > 1 else 1 for along in positions[::-1]],
        outputPixelType=sitk.sitkFloat64,
    )
    return sitk.GetArrayFromImage(resampled)
