"""PyRadiomics' names for images and features, in its column order."""

from functools import cache

from radiomics_pipeline.features.parameters import Parameters

WAVELET_BANDS = ("LLH", "LHL", "LHH", "HLL", "HLH", "HHL", "HHH", "LLL")  # the letters run x, y, z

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
    ),
    "firstorder": (
        *("Minimum", "10Percentile", "Median", "90Percentile", "Maximum", "InterquartileRange", "Range"),
        *("Mean", "Variance", "Skewness", "Kurtosis", "MeanAbsoluteDeviation", "RobustMeanAbsoluteDeviation"),
        *("Energy", "TotalEnergy", "RootMeanSquared", "Entropy", "Uniformity"),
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


@cache
def columns(image: str, feature_class: str) -> dict[str, int]:
    """One image's columns for one class, in order, each with its place among the computed values."""
    places = {name: place for place, name in enumerate(COMPUTED[feature_class]) if name}
    # PyRadiomics sorts by the name of each feature's method, which puts MeanAbsoluteDeviation before Mean.
    ordered = sorted(places, key=lambda name: name + "FeatureValue")
    return {f"{image}_{feature_class}_{name}": places[name] for name in ordered}


def log_name(sigma: float) -> str:
    return f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D"


def _image_names(parameters: Parameters, image_type: str) -> list[str]:
    if image_type == "LoG":
        return [log_name(sigma) for sigma in parameters.setting("sigma", image_type="LoG")]
    if image_type == "Wavelet":
        return [f"wavelet-{band}" for band in WAVELET_BANDS]
    return ["original"]


def column_groups(parameters: Parameters) -> list[tuple[str, str]]:
    """Each image with each of its feature classes, in column order."""
    groups = [("original", "shape")] if "shape" in parameters.feature_classes else []
    return groups + [
        (image, feature_class)
        for image_type in parameters.image_types
        for image in _image_names(parameters, image_type)
        for feature_class in parameters.feature_classes
        if feature_class != "shape"
    ]


def feature_names(parameters: Parameters) -> list[str]:
    """The columns that every case gets."""
    return [name for group in column_groups(parameters) for name in columns(*group)]
