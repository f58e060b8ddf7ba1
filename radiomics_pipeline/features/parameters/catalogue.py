"""Every feature that the engine computes, by class."""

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
DEPRECATED = {"Compactness1", "Compactness2", "SphericalDisproportion", "StandardDeviation"}

REMOVED = {
    ("glcm", "Dissimilarity"): "equals DifferenceAverage",
    ("glcm", "Homogeneity1"): "equals Id",
    ("glcm", "Homogeneity2"): "equals Idm",
    ("glcm", "SumVariance"): "equals ClusterTendency",
    ("gldm", "GrayLevelNonUniformityNormalized"): "equals the first-order Uniformity",
    ("gldm", "DependencePercentage"): "is always 1",
}
