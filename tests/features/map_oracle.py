"""PyRadiomics' voxel maps as the reference, and where they are rounding error and not values."""

import warnings

import numpy as np
import SimpleITK as sitk
from features import oracle

from radiomics_pipeline.features import Parameters
from radiomics_pipeline.features.maps.mapping import RegionMaps, reaching
from radiomics_pipeline.features.maps.settings import MapSettings


def our_maps(voxels, mask, spacing, mapping):
    parameters, settings = Parameters.from_mapping(mapping), MapSettings.from_mapping(mapping)
    case = oracle.as_case(voxels, mask, spacing, reaching(parameters, settings).margin(spacing))
    return dict(RegionMaps(*case, parameters, settings))


def reference_maps(voxels, mask, spacing, mapping):
    """Each map's values in the region, in memory order."""
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    setting = dict(mapping.get("setting", {}), additionalInfo=False)
    if setting.get("resampledPixelSpacing"):
        voxels, mask, spacing = oracle.resampled(voxels, mask, spacing, {"interpolator": "sitkBSpline"} | setting)
        del setting["resampledPixelSpacing"]
    outside = -987654.0
    voxel_setting = mapping.get("voxelSetting", {}) | {"initValue": outside}
    extractor = RadiomicsFeatureExtractor({**mapping, "setting": setting, "voxelSetting": voxel_setting})
    with warnings.catch_warnings(action="ignore"):
        images = oracle.as_image(voxels, spacing), oracle.as_image(mask.astype(np.uint8), spacing)
        found = extractor.execute(*images, voxelBased=True)
    maps = {name: sitk.GetArrayFromImage(image) for name, image in found.items()}
    return {name: values[values != outside] for name, values in maps.items()}


def differing(ours, reference):
    """By map, the voxels that differ by over 1e-6 of the value, or of 1 if that is more.

    PyRadiomics gives no MCC at all if any window lacks a direction. Where a window's levels balance exactly, its
    Busyness is a division by rounding error.
    """
    found = {}
    for name, values in reference.items():
        if name.endswith("MCC") and len(values) < len(ours[name]):
            continue
        agrees = np.isnan(ours[name]) & np.isnan(values)
        agrees |= np.abs(ours[name] - values) <= 1e-6 * np.maximum(np.abs(values), 1)
        if name.endswith("Busyness"):
            agrees |= (values > 1e12) & (ours[name] == 0)
        if not agrees.all():
            found[name] = np.flatnonzero(~agrees)
    return found
