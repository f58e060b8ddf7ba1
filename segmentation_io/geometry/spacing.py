"""The one form of a scan's spacing.

The last digit of a spacing decides which voxels a resampled region holds, so rounding noise must not reach it.
"""

import numpy as np

from segmentation_io.volume import Spacing

TEXT_NOISE_MM = 2e-5  # of a difference between two positions that were written with five decimals
MAX_POSITION_NOISE_MM = 2**-13  # float32's step for positions of 1 to 2 metres
ARITHMETIC_NOISE_STEPS = 3  # float32's steps that are lost when an affine is rotated or inverted
STATED_DECIMALS = 6  # scanners write 500/512 as 0.976562


def canonical_spacing(spacing: Spacing) -> Spacing:
    """Free of rounding noise, and in float32's precision, which is all that NIfTI-1 keeps.

    >>> canonical_spacing((2.5000002, 0.70312506, 0.68359375))
    (2.5, 0.703125, 0.68359375)
    """
    z, y, x = (_float32(_snapped(_float32(step))) for step in spacing)
    return z, y, x


def _snapped(step: float) -> float:
    """The round value of which `step` is a noisy copy, or else `step` itself."""
    pixel = _nearest(step, 1024)  # a field of view of whole millimetres over 256, 512 or 1024 pixels
    if step == pixel:
        return step
    # Settings such as 0.7, 3.27 and 0.625 lie far apart, so even the noise of a difference of positions is plain.
    for setting in (_nearest(step, 100), _nearest(step, 40)):
        if setting > 0 and abs(step - setting) <= max(TEXT_NOISE_MM, _position_noise(step)):
            return setting
    if step == _float32(round(step, STATED_DECIMALS)):
        return step
    noise = ARITHMETIC_NOISE_STEPS * float(np.spacing(np.float32(step)))
    return next((value for value in (pixel, _nearest(step, 1000)) if abs(step - _float32(value)) <= noise), step)


def _position_noise(step: float) -> float:
    """A difference of two float32 positions is a multiple of their precision, so its last binary digit shows that."""
    return min(1 / step.as_integer_ratio()[1], MAX_POSITION_NOISE_MM)


def _nearest(step: float, parts_per_mm: int) -> float:
    return round(step * parts_per_mm) / parts_per_mm


def _float32(value: float) -> float:
    return float(np.float32(value))
