"""What to extract: a PyRadiomics parameter mapping, checked."""

import copy
import difflib
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from radiomics_pipeline.features.parameters.catalogue import COMPUTED, REMOVED, SHAPE_CLASSES
from radiomics_pipeline.features.parameters.settings import (
    IMAGE_SETTINGS,
    INTERPOLATORS,
    MAX_LBP_BITS,
    SETTINGS,
    Setting,
)
from radiomics_pipeline.features.parameters.skipped import without_skipped
from radiomics_pipeline.runtime.errors import InputError

FEATURE_CLASSES = ("shape", "shape2D", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm")
SPLINE_REACH = 22  # scan voxels: 2 of support, and 20 over which a voxel's influence falls to 4e-12


@dataclass(frozen=True)
class Parameters:
    """Build with `from_mapping`. Image types, feature classes and features keep their order, as the columns do."""

    image_types: dict[str, dict[str, Any]]
    feature_classes: dict[str, tuple[str, ...]]  # the features chosen; none stands for all
    settings: dict[str, Any]
    as_2d: bool = False  # the scan is one slice, which stands for a 2D image

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Self:
        """Check the content of a parameter file. An InputError names whatever is not supported."""
        sections = _section(mapping, "the top level", ("imageType", "featureClass", "setting", "voxelSetting"))
        sections, _ = without_skipped(sections)
        image_types = _section(sections.get("imageType"), "imageType", IMAGE_SETTINGS) or {"Original": {}}
        settings = checked_section(sections.get("setting"), "setting", SETTINGS)
        parameters = cls(
            {
                name: checked_section(own, f"imageType {name}", IMAGE_SETTINGS[name])
                for name, own in image_types.items()
            },
            _feature_classes(sections.get("featureClass"), in_plane=settings.get("force2D", False)),
            settings,
        )
        if "LoG" in image_types and parameters.setting("sigma", image_type="LoG") is None:
            raise InputError("Parameters, imageType LoG: no sigma is given. Add one, such as sigma: [1.0, 3.0].")
        _check_lbp_codes(parameters)
        return parameters

    def to_mapping(self) -> dict[str, Any]:
        """A copy in the layout of a parameter file, which `from_mapping` and PyRadiomics both read."""
        return {
            "imageType": copy.deepcopy(self.image_types),
            "featureClass": {name: list(chosen) for name, chosen in self.feature_classes.items()},
            "setting": copy.deepcopy(self.settings),
        }

    def setting(self, name: str, *, image_type: str = "") -> Any:
        """The image type's own value, else the general one, else PyRadiomics' default."""
        return self.image_types.get(image_type, {}).get(name, self.settings.get(name, SETTINGS[name].default))

    def flat_axis(self, image_type: str = "") -> int | None:
        """The axis of [z, y, x] that force2D leaves out, if any."""
        in_plane = self.setting("force2D", image_type=image_type)
        return self.setting("force2Ddimension", image_type=image_type) if in_plane else None

    @property
    def measured_images(self) -> list[str]:
        """The image types whose values some feature uses."""
        return list(self.image_types) if self.feature_classes.keys() - SHAPE_CLASSES else []

    @property
    def normalizes(self) -> bool:
        """Whether the scan is normalised, and that matters to some feature."""
        return self.setting("normalize") and bool(self.measured_images or self.setting("resegmentRange"))

    @property
    def resamples(self) -> bool:
        """Whether the scan is resampled, which takes both a spacing and an interpolator."""
        return self.setting("resampledPixelSpacing") is not None and self.setting("interpolator") is not None

    @property
    def crop_pad(self) -> int | None:
        """How far around the region the filters see, in voxels of the final grid; None for the whole scan."""
        if self.resamples or self.setting("preCrop"):
            return self.setting("padDistance")
        if set(self.measured_images) <= {"Original", "Gradient"}:
            return int("Gradient" in self.measured_images)
        return None

    def target_spacing(self, spacing: tuple[float, float, float]) -> tuple[float, ...] | None:
        """The spacing [z, y, x] to resample a scan to, if any."""
        if not self.resamples:
            return None
        return tuple(new or old for new, old in zip(self.setting("resampledPixelSpacing")[::-1], spacing, strict=True))

    def margin(self, spacing: tuple[float, float, float]) -> tuple[int, int, int] | None:
        """Scan voxels [z, y, x] needed around a region's box, or None for the whole scan."""
        pad, target = self.crop_pad, self.target_spacing(spacing)
        if pad is None or self.normalizes:
            return None
        if target is None:
            return pad, pad, pad
        # An axis on which the region is one voxel thick keeps its spacing, hence the 1.
        z, y, x = (
            math.ceil((pad + 2) * max(new / old, 1)) + SPLINE_REACH for new, old in zip(target, spacing, strict=True)
        )
        return z, y, x


def _check_lbp_codes(parameters: Parameters) -> None:
    method, samples = (parameters.setting(name, image_type="LBP2D") for name in ("lbp2DMethod", "lbp2DSamples"))
    if method in ("default", "ror") and samples > MAX_LBP_BITS:
        raise InputError(
            f"Parameters, imageType LBP2D: lbp2DMethod {method} takes a bit for each of the {samples} lbp2DSamples, "
            f"and a code holds {MAX_LBP_BITS}. Give fewer samples, or use lbp2DMethod: uniform."
        )


def _check_name(name: Any, place: str, supported: Collection[str]) -> None:
    if name in supported:
        return
    if name in SETTINGS and place.startswith("imageType "):
        raise InputError(f"Parameters, {place}: {name} has no effect here. Move it to `setting`, or remove it.")
    spellings = {known.lower(): known for known in supported}
    close = difflib.get_close_matches(str(name).lower(), spellings, n=1, cutoff=0.75)
    hint = f" Did you mean {spellings[close[0]]}?" if close else ""
    raise InputError(
        f"Parameters, {place}: {name} is not supported.{hint} Remove it or use one of: {', '.join(supported)}."
    )


def _section(section: Any, place: str, supported: Collection[str]) -> dict[str, Any]:
    if section is None:
        return {}
    if not isinstance(section, Mapping):
        raise InputError(f"Parameters, {place}: found {section!r}. Write it as `name: value` lines.")
    for name in section:
        _check_name(name, place, supported)
    return dict(section)


def checked_section(section: Any, place: str, supported: Mapping[str, Setting]) -> dict[str, Any]:
    """The settings given at `place` in a parameter file. An InputError names any that is unknown or out of range."""
    settings = {name: _plain(value) for name, value in _section(section, place, supported).items()}
    for name, value in settings.items():
        default, accepts, expected = supported[name]
        if not (accepts(value) or (value is None and default is None)):
            raise InputError(f"Parameters, {place}: {name} cannot be {value!r}. Give {expected}.")
    if isinstance(settings.get("interpolator"), int):
        settings["interpolator"] = INTERPOLATORS[settings["interpolator"] - 1]
    return settings


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) if isinstance(item, str) else item for item in value]
    # 1e-4 is a number to PyRadiomics' YAML reader, and text to PyYAML.
    return float(value) if isinstance(value, str) and re.fullmatch(r"[-+]?\d+\.?\d*[eE][-+]?\d+", value) else value


def _feature_classes(section: Any, *, in_plane: bool) -> dict[str, tuple[str, ...]]:
    classes = _section(section, "featureClass", FEATURE_CLASSES)
    if "shape2D" in classes and not in_plane:
        raise InputError("Parameters, featureClass: shape2D needs force2D: true under `setting`. Add it, or use shape.")
    classes = classes or {name: None for name in FEATURE_CLASSES if in_plane or name != "shape2D"}
    return {name: _features(name, chosen) for name, chosen in classes.items()}


def _features(feature_class: str, chosen: Any) -> tuple[str, ...]:
    place = f"featureClass {feature_class}"
    if chosen is None:
        return ()
    if not isinstance(chosen, list | tuple) or not all(isinstance(name, str) for name in chosen):
        raise InputError(
            f"Parameters, {place}: found {chosen!r}. List its features by name, or leave it empty for all."
        )
    for name in chosen:
        if reason := REMOVED.get((feature_class, name)):
            raise InputError(f"Parameters, {place}: PyRadiomics no longer computes {name}, which {reason}. Remove it.")
        _check_name(name, place, sorted(filter(None, COMPUTED[feature_class])))
    return tuple(dict.fromkeys(chosen))
