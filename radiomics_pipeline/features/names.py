"""PyRadiomics' names for images and features, in its column order."""

from functools import cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from radiomics_pipeline.features.parameters import Parameters

SHAPE_CLASSES = ("shape", "shape2D")

# Runs, zones and dependences share their formulas. Each row is one formula, in the order of `size_features`.
_SIZE_FAMILIES = (
    ("ShortRunEmphasis", "SmallAreaEmphasis", "SmallDependenceEmphasis"),
    ("LongRunEmphasis", "LargeAreaEmphasis", "LargeDependenceEmphasis"),
    ("LowGrayLevelRunEmphasis", "LowGrayLevelZoneEmphasis", "LowGrayLevelEmphasis"),
    ("HighGrayLevelRunEmphasis", "HighGrayLevelZoneEmphasis", "HighGrayLevelEmphasis"),
    ("ShortRunLowGrayLevelEmphasis", "SmallAreaLowGrayLevelEmphasis", "SmallDependenceLowGrayLevelEmphasis"),
    ("ShortRunHighGrayLevelEmphasis", "SmallAreaHighGrayLevelEmphasis", "SmallDependenceHighGrayLevelEmphasis"),
    ("LongRunLowGrayLevelEmphasis", "LargeAreaLowGrayLevelEmphasis", "LargeDependenceLowGrayLevelEmphasis"),
    ("LongRunHighGrayLevelEmphasis", "LargeAreaHighGrayLevelEmphasis", "LargeDependenceHighGrayLevelEmphasis"),
    ("GrayLevelNonUniformity", "GrayLevelNonUniformity", "GrayLevelNonUniformity"),
    ("GrayLevelNonUniformityNormalized", "GrayLevelNonUniformityNormalized", ""),
    ("RunLengthNonUniformity", "SizeZoneNonUniformity", "DependenceNonUniformity"),
    ("RunLengthNonUniformityNormalized", "SizeZoneNonUniformityNormalized", "DependenceNonUniformityNormalized"),
    ("GrayLevelVariance", "GrayLevelVariance", "GrayLevelVariance"),
    ("RunVariance", "ZoneVariance", "DependenceVariance"),
    ("RunEntropy", "ZoneEntropy", "DependenceEntropy"),
    ("RunPercentage", "ZonePercentage", ""),
)

# Each class's features in the order in which they are computed. A blank marks a value that is not a feature.
COMPUTED: dict[str, tuple[str, ...]] = {
    "shape": (
        *("MeshVolume", "VoxelVolume", "SurfaceArea", "SurfaceVolumeRatio", "Sphericity"),
        *("Maximum3DDiameter", "Maximum2DDiameterSlice", "Maximum2DDiameterColumn", "Maximum2DDiameterRow"),
        *("MajorAxisLength", "MinorAxisLength", "LeastAxisLength", "Elongation", "Flatness"),
        *("Compactness1", "Compactness2", "SphericalDisproportion"),
    ),
    "shape2D": (
        *("MeshSurface", "PixelSurface", "Perimeter", "PerimeterSurfaceRatio", "Sphericity", "SphericalDisproportion"),
        *("MaximumDiameter", "MajorAxisLength", "MinorAxisLength", "Elongation"),
    ),
    "firstorder": (
        *("Minimum", "10Percentile", "Median", "90Percentile", "Maximum", "InterquartileRange", "Range"),
        *("Mean", "Variance", "Skewness", "Kurtosis", "MeanAbsoluteDeviation", "RobustMeanAbsoluteDeviation"),
        *("Energy", "TotalEnergy", "RootMeanSquared", "Entropy", "Uniformity", "StandardDeviation"),
    ),
    "glcm": (
        *("JointAverage", "SumSquares", "Autocorrelation", "Correlation", "MCC"),
        *("JointEnergy", "JointEntropy", "MaximumProbability", "Imc1", "Imc2"),
        *("SumAverage", "SumEntropy", "ClusterTendency", "ClusterShade", "ClusterProminence"),
        *("DifferenceAverage", "DifferenceVariance", "DifferenceEntropy", "Contrast"),
        *("Id", "Idn", "Idm", "Idmn", "InverseVariance"),
    ),
    **dict(zip(("glrlm", "glszm", "gldm"), zip(*_SIZE_FAMILIES, strict=True), strict=True)),
    "ngtdm": ("Coarseness", "Contrast", "Busyness", "Complexity", "Strength"),
}

# Given only when asked for by name.
_DEPRECATED = {"Compactness1", "Compactness2", "SphericalDisproportion", "StandardDeviation"}

REMOVED = {
    ("glcm", "Dissimilarity"): "equals DifferenceAverage",
    ("glcm", "Homogeneity1"): "equals Id",
    ("glcm", "Homogeneity2"): "equals Idm",
    ("glcm", "SumVariance"): "equals ClusterTendency",
    ("gldm", "GrayLevelNonUniformityNormalized"): "equals the first-order Uniformity",
    ("gldm", "DependencePercentage"): "is always 1",
}


class Group(NamedTuple):
    """The columns of one image and one feature class."""

    image_type: str
    image: str
    feature_class: str


@cache
def _all_features(feature_class: str) -> tuple[str, ...]:
    names = (name for name in COMPUTED[feature_class] if name and name not in _DEPRECATED)
    # PyRadiomics sorts by the name of each feature's method, which puts MeanAbsoluteDeviation before Mean.
    return tuple(sorted(names, key=lambda name: name + "FeatureValue"))


def chosen_features(parameters: "Parameters", feature_class: str) -> tuple[str, ...]:
    return parameters.feature_classes[feature_class] or _all_features(feature_class)


def columns(parameters: "Parameters", group: Group) -> dict[str, int]:
    """A group's columns in order, each with its place among the computed values."""
    return _columns(group, chosen_features(parameters, group.feature_class))


@cache
def _columns(group: Group, features: tuple[str, ...]) -> dict[str, int]:
    return {
        f"{group.image}_{group.feature_class}_{name}": COMPUTED[group.feature_class].index(name) for name in features
    }


def log_name(sigma: float) -> str:
    return f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D"


def wavelet_name(level: int, band: str) -> str:
    return f"wavelet{level if level > 1 else ''}-{band}"


def _image_names(parameters: "Parameters", image_type: str) -> list[str]:
    if image_type == "LoG":
        return [log_name(sigma) for sigma in parameters.setting("sigma", image_type="LoG")]
    if image_type == "Wavelet":
        last = parameters.setting("level", image_type="Wavelet")
        smooth, *details = map("".join, product("LH", repeat=3 if parameters.flat_axis("Wavelet") is None else 2))
        names = [wavelet_name(level, band) for level in range(1, last + 1) for band in details]
        return [*names, wavelet_name(last, smooth)]
    return [image_type.lower()]


def column_groups(parameters: "Parameters") -> list[Group]:
    """Each image with each of its feature classes, in column order."""
    groups = [Group("Original", "original", name) for name in SHAPE_CLASSES if name in parameters.feature_classes]
    return groups + [
        Group(image_type, image, feature_class)
        for image_type in parameters.image_types
        for image in _image_names(parameters, image_type)
        for feature_class in parameters.feature_classes
        if feature_class not in SHAPE_CLASSES
    ]


def feature_names(parameters: "Parameters") -> list[str]:
    """The columns that every case gets."""
    return [name for group in column_groups(parameters) for name in columns(parameters, group)]
