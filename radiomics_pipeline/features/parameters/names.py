"""PyRadiomics' names for images and features, in its column order."""

from functools import cache
from itertools import product
from typing import NamedTuple

from radiomics_pipeline.features.parameters.catalogue import COMPUTED, DEPRECATED, SHAPE_CLASSES
from radiomics_pipeline.features.parameters.checking import Parameters


class Group(NamedTuple):
    """The columns of one image and one feature class."""

    image_type: str
    image: str
    feature_class: str


@cache
def _all_features(feature_class: str) -> tuple[str, ...]:
    names = (name for name in COMPUTED[feature_class] if name and name not in DEPRECATED)
    # PyRadiomics sorts by the name of each feature's method, which puts MeanAbsoluteDeviation before Mean.
    return tuple(sorted(names, key=lambda name: name + "FeatureValue"))


def chosen_features(parameters: Parameters, feature_class: str) -> tuple[str, ...]:
    """The class's features that the parameters list, or else all that are not deprecated."""
    return parameters.feature_classes[feature_class] or _all_features(feature_class)


def columns(parameters: Parameters, group: Group) -> dict[str, int]:
    """A group's columns in order, each with its place among the computed values."""
    return _columns(group, chosen_features(parameters, group.feature_class))


@cache
def _columns(group: Group, features: tuple[str, ...]) -> dict[str, int]:
    return {
        f"{group.image}_{group.feature_class}_{name}": COMPUTED[group.feature_class].index(name) for name in features
    }


def log_name(sigma: float) -> str:
    """The name of the Laplacian of Gaussian at `sigma` mm, such as log-sigma-1-0-mm-3D."""
    return f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D"


def wavelet_name(level: int, band: str) -> str:
    """The name of a wavelet band, such as wavelet-LLH at level 1 and wavelet2-LLH at level 2."""
    return f"wavelet{level if level > 1 else ''}-{band}"


def lbp_names(parameters: Parameters, image_type: str) -> list[str]:
    """The images of LBP2D, or of LBP3D: one for each level, and the kurtosis."""
    if image_type == "LBP2D":
        return ["lbp-2D"]
    levels = parameters.setting("lbp3DLevels", image_type=image_type)
    return [*(f"lbp-3D-m{level}" for level in range(1, levels + 1)), "lbp-3D-k"]


def _image_names(parameters: Parameters, image_type: str) -> list[str]:
    if image_type in ("LBP2D", "LBP3D"):
        return lbp_names(parameters, image_type)
    if image_type == "LoG":
        return [log_name(sigma) for sigma in parameters.setting("sigma", image_type="LoG")]
    if image_type == "Wavelet":
        last = parameters.setting("level", image_type="Wavelet")
        smooth, *details = map("".join, product("LH", repeat=3 if parameters.flat_axis("Wavelet") is None else 2))
        names = [wavelet_name(level, band) for level in range(1, last + 1) for band in details]
        return [*names, wavelet_name(last, smooth)]
    return [image_type.lower()]


def column_groups(parameters: Parameters) -> list[Group]:
    """Each image with each of its feature classes, in column order."""
    groups = [Group("Original", "original", name) for name in SHAPE_CLASSES if name in parameters.feature_classes]
    return groups + [
        Group(image_type, image, feature_class)
        for image_type in parameters.image_types
        for image in _image_names(parameters, image_type)
        for feature_class in parameters.feature_classes
        if feature_class not in SHAPE_CLASSES
    ]


def feature_names(parameters: Parameters) -> list[str]:
    """The columns that every case gets."""
    return [name for group in column_groups(parameters) for name in columns(parameters, group)]
