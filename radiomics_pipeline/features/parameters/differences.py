"""Which settings make two parameter sets disagree about a feature."""

from typing import Any

from radiomics_pipeline.features.parameters.catalogue import SHAPE_CLASSES
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.parameters.names import chosen_features, column_groups

_BY_CLASS = {
    "glcm": ("distances", "weightingNorm", "symmetricalGLCM"),
    "glrlm": ("weightingNorm",),
    "gldm": ("distances", "gldm_a"),
    "ngtdm": ("distances",),
}
_BY_IMAGE_TYPE = {
    "Wavelet": ("wavelet", "start_level"),
    "Gradient": ("gradientUseSpacing",),
    "LBP2D": ("lbp2DRadius", "lbp2DSamples", "lbp2DMethod", "force2Ddimension"),
    "LBP3D": ("lbp3DIcosphereRadius", "lbp3DIcosphereSubdivision"),
}


def differing_settings(ours: Parameters, theirs: Parameters) -> list[str]:
    """The settings, defaults included, that would give a feature of the same name another value under `theirs`."""
    shared = set(column_groups(ours)) & set(column_groups(theirs))
    differing: set[str] = set()
    for image_type, feature_class in {(group.image_type, group.feature_class) for group in shared}:
        features = set(chosen_features(ours, feature_class)) & set(chosen_features(theirs, feature_class))
        if features:
            a, b = (_effective(parameters, image_type, feature_class, features) for parameters in (ours, theirs))
            # A setting in force on one side only hangs on another that differs, which is the one to name.
            differing |= {name for name in a.keys() & b.keys() if a[name] != b[name]}
    return sorted(differing)


def _effective(parameters: Parameters, image_type: str, feature_class: str, features: set[str]) -> dict[str, Any]:
    """The settings on which these features depend, with their values."""
    names = _scan_settings(parameters, feature_class)
    names += _feature_settings(parameters, image_type, feature_class, features)
    values = {name: parameters.setting(name, image_type=image_type) for name in names}
    values = {name: sorted(value) if isinstance(value, list) else value for name, value in values.items()}
    values["resampledPixelSpacing"] = _new_spacing(parameters)
    return values | (_crop(parameters, image_type) if image_type != "Original" else {})


def _crop(parameters: Parameters, image_type: str) -> dict[str, Any]:
    """What a filter sees. Resampling always crops, and the gradient looks just one voxel far."""
    crops, pad = parameters.resamples or parameters.setting("preCrop"), parameters.setting("padDistance")
    if image_type == "Gradient":
        return {"padDistance": crops and pad == 0}
    values = {"padDistance": pad} if crops else {}
    return values if _new_spacing(parameters) else values | {"preCrop": crops}


def _new_spacing(parameters: Parameters) -> list[float] | None:
    spacing = parameters.setting("resampledPixelSpacing")
    return spacing if parameters.resamples and any(spacing) else None


def _scan_settings(parameters: Parameters, feature_class: str) -> list[str]:
    # Without a label, the mask's only one is measured, whatever its number.
    names = ["resegmentRange", "label"] if parameters.setting("label") else ["resegmentRange"]
    resegments = parameters.setting("resegmentRange") is not None
    if resegments:
        names += ["resegmentMode", "resegmentShape"] if feature_class in SHAPE_CLASSES else ["resegmentMode"]
    if resegments or feature_class not in SHAPE_CLASSES:
        names += ["normalize", "normalizeScale", "removeOutliers"] if parameters.setting("normalize") else ["normalize"]
        names += ["interpolator"] if _new_spacing(parameters) else []
    return names


def _feature_settings(parameters: Parameters, image_type: str, feature_class: str, features: set[str]) -> list[str]:
    if feature_class in SHAPE_CLASSES:
        return ["force2Ddimension"] if feature_class == "shape2D" else []
    names = [*_BY_CLASS.get(feature_class, ()), *_BY_IMAGE_TYPE.get(image_type, ())]
    texture = feature_class != "firstorder"
    if texture or features & {"Entropy", "Uniformity"}:
        names += ["binCount"] if parameters.setting("binCount", image_type=image_type) else ["binCount", "binWidth"]
    if features & {"Energy", "TotalEnergy", "RootMeanSquared"}:
        names += ["voxelArrayShift"]
    if texture or image_type == "Wavelet":
        names += ["force2D"] if parameters.flat_axis(image_type) is None else ["force2D", "force2Ddimension"]
    return names
