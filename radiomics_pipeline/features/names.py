"""PyRadiomics' names for images and features, in its column order."""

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
        *("JointAverage", "SumSquares", "Autocorrelation", "Correlation"),
        *("JointEnergy", "JointEntropy", "MaximumProbability", "Imc1", "Imc2"),
        *("SumAverage", "SumEntropy", "ClusterTendency", "ClusterShade", "ClusterProminence"),
        *("DifferenceAverage", "DifferenceVariance", "DifferenceEntropy", "Contrast"),
        *("Id", "Idn", "Idm", "Idmn", "InverseVariance", "MCC"),
    ),
    **dict(zip(("glrlm", "glszm", "gldm"), zip(*_SIZE_FAMILIES, strict=True), strict=True)),
    "ngtdm": ("Coarseness", "Contrast", "Busyness", "Complexity", "Strength"),
}

# PyRadiomics sorts by the name of each feature's method, which puts MeanAbsoluteDeviation before Mean.
_COLUMNS = {
    feature_class: sorted(filter(None, names), key=lambda name: name + "FeatureValue")
    for feature_class, names in COMPUTED.items()
}


def log_name(sigma: float) -> str:
    return f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D"


def _image_names(parameters: Parameters, image_type: str) -> list[str]:
    if image_type == "LoG":
        return [log_name(sigma) for sigma in parameters.setting("sigma", image_type="LoG")]
    if image_type == "Wavelet":
        return [f"wavelet-{band}" for band in WAVELET_BANDS]
    return ["original"]


def feature_names(parameters: Parameters) -> list[str]:
    """The columns that every case gets."""
    groups = [("original", "shape")] if "shape" in parameters.feature_classes else []
    groups += [
        (image, feature_class)
        for image_type in parameters.image_types
        for image in _image_names(parameters, image_type)
        for feature_class in parameters.feature_classes
        if feature_class != "shape"
    ]
    return [f"{image}_{feature_class}_{name}" for image, feature_class in groups for name in _COLUMNS[feature_class]]
