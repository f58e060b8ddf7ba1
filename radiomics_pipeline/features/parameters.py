"""What to extract: a PyRadiomics parameter mapping, checked."""

import copy
import difflib
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from radiomics_pipeline.errors import InputError

FEATURE_CLASSES = ("shape", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm")
IMAGE_SETTINGS = {"Original": (), "LoG": ("sigma",), "Wavelet": ("wavelet",)}
RESAMPLING_PAD = 5  # resampled voxels around the region, unless padDistance is set
SPLINE_REACH = 22  # scan voxels: 2 of support, and 20 over which a voxel's influence falls to 4e-12


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9


def _is_count(value: Any) -> bool:
    return _is_number(value) and isinstance(value, int) and value >= 0


def _are_numbers(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(_is_number, value))


def _is_spacing(value: Any) -> bool:
    return _are_numbers(value) and len(value) == 3 and all(step == 0 or step >= 1e-6 for step in value)


def _is_wavelet(value: Any) -> bool:
    import pywt

    return value in pywt.wavelist(kind="discrete")


class Setting(NamedTuple):
    default: Any
    accepts: Callable[[Any], bool]
    expected: str


SETTINGS = {
    "binWidth": Setting(25, lambda value: _is_number(value) and value > 0, "a number above 0"),
    "gldm_a": Setting(0, _is_count, "a whole number, 0 or more"),
    "interpolator": Setting("sitkBSpline", lambda value: value == "sitkBSpline", "sitkBSpline"),
    "padDistance": Setting(None, _is_count, "a whole number, 0 or more"),
    "resampledPixelSpacing": Setting(
        None, lambda value: value is None or _is_spacing(value), "[x, y, z] in mm, where 0 keeps the scan's spacing"
    ),
    "sigma": Setting(
        None,
        lambda value: _are_numbers(value) and min(value) >= 0.01 and max(value) <= 100 and len({*value}) == len(value),
        "a list of different widths from 0.01 to 100 mm, such as [1.0, 3.0]",
    ),
    "voxelArrayShift": Setting(0, _is_number, "a number"),
    "wavelet": Setting("coif1", _is_wavelet, "the name of a discrete wavelet in PyWavelets, such as coif1"),
}


@dataclass(frozen=True)
class Parameters:
    """Build with `from_mapping`. Image types and feature classes keep their order, which is the columns' order."""

    image_types: dict[str, dict[str, Any]]
    feature_classes: tuple[str, ...]
    settings: dict[str, Any]

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Self:
        sections = _section(mapping, "the top level", ("imageType", "featureClass", "setting"))
        image_types = _section(sections.get("imageType"), "imageType", IMAGE_SETTINGS) or {"Original": {}}
        parameters = cls(
            {name: _settings(own, f"imageType {name}", IMAGE_SETTINGS[name]) for name, own in image_types.items()},
            _feature_classes(sections.get("featureClass")),
            _settings(sections.get("setting"), "setting", SETTINGS),
        )
        if "LoG" in image_types and parameters.setting("sigma", image_type="LoG") is None:
            raise InputError("Parameters, imageType LoG: no sigma is given. Add one, such as sigma: [1.0, 3.0].")
        return parameters

    def to_mapping(self) -> dict[str, Any]:
        return {
            "imageType": copy.deepcopy(self.image_types),
            "featureClass": {name: [] for name in self.feature_classes},
            "setting": copy.deepcopy(self.settings),
        }

    def setting(self, name: str, *, image_type: str = "") -> Any:
        """The image type's own value, else the general one, else PyRadiomics' default."""
        return self.image_types.get(image_type, {}).get(name, self.settings.get(name, SETTINGS[name].default))

    def target_spacing(self, spacing: tuple[float, float, float]) -> tuple[float, ...] | None:
        """The spacing [z, y, x] to resample a scan to, if any."""
        wanted = self.setting("resampledPixelSpacing")
        return None if wanted is None else tuple(new or old for new, old in zip(wanted[::-1], spacing, strict=True))

    def margin(self, spacing: tuple[float, float, float]) -> tuple[int, int, int] | None:
        """Scan voxels [z, y, x] needed around a region's box, or None for the whole scan."""
        target = self.target_spacing(spacing)
        if target is None:  # filters then run over the whole scan
            return (0, 0, 0) if set(self.image_types) == {"Original"} else None
        pad = self.settings.get("padDistance", RESAMPLING_PAD)
        # An axis on which the region is one voxel thick keeps its spacing, hence the 1.
        z, y, x = (
            math.ceil((pad + 2) * max(new / old, 1)) + SPLINE_REACH for new, old in zip(target, spacing, strict=True)
        )
        return z, y, x


def _section(section: Any, place: str, supported: Collection[str]) -> dict[str, Any]:
    if section is None:
        return {}
    if not isinstance(section, Mapping):
        raise InputError(f"Parameters, {place}: found {section!r}. Write it as `name: value` lines.")
    for name in section:
        if name not in supported:
            close = difflib.get_close_matches(str(name), supported, n=1, cutoff=0.75)
            hint = f" Did you mean {close[0]}?" if close else ""
            remedy = f"Remove it or use one of: {', '.join(supported)}." if supported else "Remove it."
            raise InputError(f"Parameters, {place}: {name} is not supported.{hint} {remedy}")
    return dict(section)


def _settings(section: Any, place: str, supported: Collection[str]) -> dict[str, Any]:
    settings = _section(section, place, supported)
    for name, value in settings.items():
        if not SETTINGS[name].accepts(value):
            raise InputError(f"Parameters, {place}: {name} cannot be {value!r}. Give {SETTINGS[name].expected}.")
    return {name: list(value) if isinstance(value, list | tuple) else value for name, value in settings.items()}


def _feature_classes(section: Any) -> tuple[str, ...]:
    classes = _section(section, "featureClass", FEATURE_CLASSES)
    for name, chosen in classes.items():
        if chosen not in (None, []):
            raise InputError(
                f"Parameters, featureClass {name}: choosing single features ({chosen!r}) is not supported. "
                "Leave the class empty to get all of its features."
            )
    return tuple(classes) or FEATURE_CLASSES
