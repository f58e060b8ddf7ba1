"""PyRadiomics' settings: their defaults, the values that they take, and where they may be given."""

from collections.abc import Callable
from typing import Any, NamedTuple

# PyRadiomics numbers them from 1 in this order.
INTERPOLATORS = (
    *("sitkNearestNeighbor", "sitkLinear", "sitkBSpline", "sitkGaussian", "sitkLabelGaussian"),
    *(f"sitk{window}WindowedSinc" for window in ("Hamming", "Cosine", "Welch", "Lanczos", "Blackman")),
)
MAX_GREY_LEVELS = 4096
MAX_DISTANCE = 15  # a voxel's neighbours are counted in 16 bits
MAX_WAVELET_LEVEL = 10
MAX_LBP_BITS = 31  # PyRadiomics' codes are signed 32-bit integers


class Setting(NamedTuple):
    """One whose default is None may also be left empty."""

    default: Any
    accepts: Callable[[Any], bool]
    expected: str


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9


def _is_whole(value: Any, lowest: int, highest: float) -> bool:
    return _is_number(value) and isinstance(value, int) and lowest <= value <= highest


def _are_numbers(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(_is_number, value))


def _are_distinct(value: Any) -> bool:
    return _are_numbers(value) and len(set(value)) == len(value)


def _is_wavelet(value: Any) -> bool:
    import pywt

    return value in pywt.wavelist(kind="discrete")


def _switch(default: bool) -> Setting:
    return Setting(default, lambda value: isinstance(value, bool), "true or false")


def _positive(default: float | None) -> Setting:
    return Setting(default, lambda value: _is_number(value) and value > 0, "a number above 0")


def _whole(default: int | None, lowest: int, highest: int | None = None) -> Setting:
    expected = f"a whole number from {lowest} to {highest:,}" if highest else f"a whole number, {lowest} or more"
    return Setting(default, lambda value: _is_whole(value, lowest, highest or 1e9), expected)


def _choice(default: str | None, *choices: str) -> Setting:
    return Setting(default, lambda value: value in choices, f"one of {', '.join(choices)}")


# These act once, before any filter.
_SCAN_SETTINGS = {
    "normalize": _switch(False),
    "normalizeScale": _positive(1),
    "removeOutliers": _positive(None),
    "resampledPixelSpacing": Setting(
        None,
        lambda value: _are_numbers(value) and len(value) == 3 and all(step == 0 or step >= 1e-6 for step in value),
        "[x, y, z] in mm, where 0 keeps the scan's spacing",
    ),
    "interpolator": Setting(
        "sitkBSpline",
        lambda value: value is None or value in INTERPOLATORS or _is_whole(value, 1, len(INTERPOLATORS)),
        f"one of {', '.join(INTERPOLATORS)}, or its number from 1 to {len(INTERPOLATORS)}",
    ),
    "padDistance": _whole(5, 0),
    "preCrop": _switch(False),
    "resegmentRange": Setting(
        None, lambda value: _are_numbers(value) and len(value) <= 2, "[lowest] or [lowest, highest]"
    ),
    "resegmentMode": _choice("absolute", "absolute", "relative", "sigma"),
    "resegmentShape": _switch(False),
    "minimumROIDimensions": _whole(2, 1, 3),
    "minimumROISize": _whole(None, 1),
    "label": _whole(None, 1),
    "label_channel": Setting(
        0, lambda value: _is_whole(value, 0, 0), "0, and name the segment in the manifest's Label column"
    ),
    "additionalInfo": _switch(True),
    "correctMask": _switch(False),
    "geometryTolerance": _positive(None),
}

# Any image type may have its own value of these.
_FEATURE_SETTINGS = {
    "binWidth": _positive(25),
    "binCount": _whole(None, 1, MAX_GREY_LEVELS),
    "force2D": _switch(False),
    "force2Ddimension": _whole(0, 0, 2),
    "distances": Setting(
        [1],
        lambda value: _are_distinct(value) and all(_is_whole(distance, 1, MAX_DISTANCE) for distance in value),
        f"a list of different whole numbers from 1 to {MAX_DISTANCE}, such as [1, 2]",
    ),
    "weightingNorm": _choice(None, "manhattan", "euclidean", "infinity", "no_weighting"),
    "symmetricalGLCM": _switch(True),
    "gldm_a": _whole(0, 0),
    "voxelArrayShift": Setting(0, _is_number, "a number"),
}

_LBP_RADIUS = Setting(1, lambda value: _is_number(value) and 0.01 <= value <= 50, "from 0.01 to 50 voxels")
_FILTER_SETTINGS: dict[str, dict[str, Setting]] = {
    "Original": {},
    "LoG": {
        "sigma": Setting(
            None,
            lambda value: _are_distinct(value) and min(value) >= 0.01 and max(value) <= 100,
            "a list of different widths from 0.01 to 100 mm, such as [1.0, 3.0]",
        )
    },
    "Wavelet": {
        "wavelet": Setting("coif1", _is_wavelet, "the name of a discrete wavelet in PyWavelets, such as coif1"),
        "level": _whole(1, 1, MAX_WAVELET_LEVEL),
        "start_level": _whole(0, 0, MAX_WAVELET_LEVEL),
    },
    "Square": {},
    "SquareRoot": {},
    "Logarithm": {},
    "Exponential": {},
    "Gradient": {"gradientUseSpacing": _switch(True)},
    "LBP2D": {
        "lbp2DRadius": _LBP_RADIUS,
        "lbp2DSamples": _whole(8, 1, 360),  # PyRadiomics' manual says 9, and its code 8
        "lbp2DMethod": _choice("uniform", "default", "ror", "uniform", "var"),
    },
    "LBP3D": {
        "lbp3DLevels": _whole(2, 1, 20),
        "lbp3DIcosphereRadius": _LBP_RADIUS,
        "lbp3DIcosphereSubdivision": _whole(1, 0, 4),
    },
}
LBP_SETTINGS = {name: image_type for image_type in ("LBP2D", "LBP3D") for name in _FILTER_SETTINGS[image_type]}

# The section voxelSetting, which only maps read. Their memory needs no batches.
VOXEL_SETTINGS = {
    "kernelRadius": _whole(1, 1, MAX_DISTANCE),
    "maskedKernel": _switch(True),
    "initValue": Setting(
        0, lambda value: _is_number(value) or str(value).lower() in ("nan", ".nan"), "a number, or nan"
    ),
    "voxelBatch": _whole(None, -1),
}

IMAGE_SETTINGS = {image_type: own | _FEATURE_SETTINGS for image_type, own in _FILTER_SETTINGS.items()}
SETTINGS = _SCAN_SETTINGS | {name: setting for own in IMAGE_SETTINGS.values() for name, setting in own.items()}
