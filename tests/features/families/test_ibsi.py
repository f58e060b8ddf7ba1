"""The digital phantom of the Image Biomarker Standardisation Initiative."""

import csv

from features import oracle

from radiomics_pipeline.features import Parameters, extract_features

# Per class: IBSI's tag pattern, then pairs of our name and its tag. IBSI has no MCC, TotalEnergy or 2D diameters.
TAGS = {
    ("shape", "morph_{}"): """MeshVolume volume  VoxelVolume vol_approx  SurfaceArea area_mesh  SurfaceVolumeRatio av
        Sphericity sphericity  Maximum3DDiameter diam  Elongation pca_elongation  Flatness pca_flatness
        MajorAxisLength pca_maj_axis  MinorAxisLength pca_min_axis  LeastAxisLength pca_least_axis""",
    ("firstorder", "stat_{}"): """Mean mean  Variance var  Skewness skew  Kurtosis kurt  Median median  Minimum min
        10Percentile p10  90Percentile p90  Maximum max  InterquartileRange iqr  Range range  Energy energy
        MeanAbsoluteDeviation mad  RobustMeanAbsoluteDeviation rmad  RootMeanSquared rms""",
    ("firstorder", "ih_{}"): "Entropy entropy  Uniformity uniformity",
    ("glcm", "cm_{}_3D_avg"): """MaximumProbability joint_max  JointAverage joint_avg  SumSquares joint_var
        JointEntropy joint_entr  DifferenceAverage diff_avg  DifferenceVariance diff_var  DifferenceEntropy diff_entr
        SumAverage sum_avg  SumEntropy sum_entr  JointEnergy energy  Contrast contrast  Id inv_diff  Idn inv_diff_norm
        Idm inv_diff_mom  Idmn inv_diff_mom_norm  InverseVariance inv_var  Correlation corr  Autocorrelation auto_corr
        ClusterTendency clust_tend  ClusterShade clust_shade  ClusterProminence clust_prom  Imc1 info_corr1
        Imc2 info_corr2""",
    ("glrlm", "rlm_{}_3D_avg"): """ShortRunEmphasis sre  LongRunEmphasis lre  LowGrayLevelRunEmphasis lgre
        HighGrayLevelRunEmphasis hgre  ShortRunLowGrayLevelEmphasis srlge  ShortRunHighGrayLevelEmphasis srhge
        LongRunLowGrayLevelEmphasis lrlge  LongRunHighGrayLevelEmphasis lrhge  GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm  RunLengthNonUniformity rlnu  RunPercentage r_perc
        RunLengthNonUniformityNormalized rlnu_norm  GrayLevelVariance gl_var  RunVariance rl_var  RunEntropy rl_entr""",
    ("glszm", "szm_{}_3D"): """SmallAreaEmphasis sze  LargeAreaEmphasis lze  LowGrayLevelZoneEmphasis lgze
        HighGrayLevelZoneEmphasis hgze  SmallAreaLowGrayLevelEmphasis szlge  SmallAreaHighGrayLevelEmphasis szhge
        LargeAreaLowGrayLevelEmphasis lzlge  LargeAreaHighGrayLevelEmphasis lzhge  GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm  SizeZoneNonUniformity zsnu  ZonePercentage z_perc
        SizeZoneNonUniformityNormalized zsnu_norm  GrayLevelVariance gl_var  ZoneVariance zs_var
        ZoneEntropy zs_entr""",
    ("gldm", "ngl_{}_3D"): """SmallDependenceEmphasis lde  LargeDependenceEmphasis hde  LowGrayLevelEmphasis lgce
        HighGrayLevelEmphasis hgce  SmallDependenceLowGrayLevelEmphasis ldlge  GrayLevelNonUniformity glnu
        SmallDependenceHighGrayLevelEmphasis ldhge  LargeDependenceLowGrayLevelEmphasis hdlge  GrayLevelVariance gl_var
        LargeDependenceHighGrayLevelEmphasis hdhge  DependenceNonUniformity dcnu  DependenceVariance dc_var
        DependenceNonUniformityNormalized dcnu_norm  DependenceEntropy dc_entr""",
    ("ngtdm", "ngt_{}_3D"): """Coarseness coarseness  Contrast contrast  Busyness busyness  Complexity complexity
        Strength strength""",
}


def test_digital_phantom(data):
    folder = data / "scans/ibsi1"
    phantom = folder / "digital_phantom/nifti"
    scan = oracle.read_canonical(phantom / "image/phantom.nii.gz", phantom / "mask/mask.nii.gz")
    ours = extract_features(*oracle.as_case(*scan), Parameters.from_mapping({"setting": {"binWidth": 1}}))
    ours["original_firstorder_Kurtosis"] -= 3  # IBSI's is the excess
    count = scan[1].sum()
    for axis in ("Major", "Minor", "Least"):  # IBSI's covariance divides by N - 1
        ours[f"original_shape_{axis}AxisLength"] *= (count / (count - 1)) ** 0.5
    table = (folder / "reference_values/ibsi_1_reference_values_digital_phantom.csv").read_text(encoding="utf-8-sig")
    reference = {row["tag"]: row for row in csv.DictReader(table.splitlines())}
    outside = {}
    for (feature_class, pattern), text in TAGS.items():
        words = text.split()
        for name, tag in zip(words[::2], words[1::2], strict=True):
            row, value = reference[pattern.format(tag)], ours.pop(f"original_{feature_class}_{name}")
            # IBSI publishes three significant figures, and most of its tolerances here are 0.
            if abs(float(f"{value:.3g}") - float(row["reference value"])) > float(row["tolerance"] or 0) + 1e-12:
                outside[row["tag"]] = (value, row["reference value"], row["tolerance"])
    assert outside == {}
    assert len(ours) == 5
