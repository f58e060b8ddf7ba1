"""PyRadiomics as the reference, with the engine's deliberate differences applied to it."""

import warnings
from importlib.resources import files
from unittest import mock

import numpy as np
import SimpleITK as sitk
import yaml
from scipy import special

from segmentation_io.geometry.spacing import canonical_spacing
from segmentation_io.volume import Region, Volume

MESH_FEATURES = {f"original_shape_{name}" for name in ("MeshVolume", "SurfaceArea", "SurfaceVolumeRatio", "Sphericity")}
DEPRECATED_MESH_FEATURES = {
    f"original_shape_{name}" for name in ("Compactness1", "Compactness2", "SphericalDisproportion")
}


def preset(name):
    return yaml.safe_load((files("radiomics_pipeline.params") / f"{name}.yaml").read_text(encoding="utf-8"))


def read_canonical(image_path, mask_path):
    """Voxels, mask and spacing, all [z, y, x], read without the project's readers, and the spacing then snapped."""
    image, mask = (sitk.DICOMOrient(sitk.ReadImage(str(path)), "LPS") for path in (image_path, mask_path))
    voxels = sitk.GetArrayFromImage(image)
    if np.array_equal(voxels, np.rint(voxels)):
        voxels = voxels.astype(np.int32)
    return voxels, sitk.GetArrayFromImage(mask) > 0, canonical_spacing(image.GetSpacing()[::-1])


def as_case(voxels, mask, spacing, margin=None):
    """The engine's input; with a margin, only that window of the scan."""
    where = np.argwhere(mask)
    low, high = where.min(0), where.max(0) + 1
    region = Region(mask[tuple(map(slice, low, high, strict=True))], tuple(low.tolist()))
    reach = np.array(voxels.shape if margin is None else margin)
    start = np.maximum(low - reach, 0)
    return Volume(
        voxels[tuple(map(slice, start, high + reach, strict=True))], tuple(start.tolist()), voxels.shape, spacing
    ), region


def as_image(array, spacing):
    image = sitk.GetImageFromArray(array)
    image.SetSpacing(spacing[::-1])
    return image


def resampled(voxels, mask, spacing, setting):
    """On PyRadiomics' grid by ITK in float64, then the whole-number snap and the cast that ITK would have made."""
    from radiomics.imageoperations import resampleImage

    labels = as_image(mask.astype(np.uint32), spacing)
    grid, _ = resampleImage(labels, labels, **{**setting, "interpolator": "sitkNearestNeighbor"})
    # Exactly halfway between two voxels, ITK's choice follows rounding error, and so the scan's origin.
    upward = sitk.TranslationTransform(3, [1e-9 * step for step in spacing[::-1]])

    def on_grid(array, interpolator, transform):
        return sitk.GetArrayFromImage(
            sitk.Resample(as_image(array.astype(float), spacing), grid, transform, interpolator)
        )

    # On an axis of two voxels ITK's mirror reads outside the image's memory. Mirrored beforehand, it need not.
    mirrored = np.pad(voxels, [(0, 2 * (side == 2)) for side in voxels.shape], "reflect")
    only_cropped = grid.GetSpacing()[::-1] == tuple(spacing)
    interpolator = sitk.sitkNearestNeighbor if only_cropped else getattr(sitk, setting["interpolator"])
    source = mirrored if interpolator == sitk.sitkBSpline else voxels
    values = on_grid(source, interpolator, upward if interpolator == sitk.sitkNearestNeighbor else sitk.Transform())
    values *= on_grid(np.ones(voxels.shape), sitk.sitkNearestNeighbor, upward)
    if not only_cropped:
        values = np.where(np.abs(values - np.rint(values)) <= 1e-6, np.rint(values), values)
    if voxels.dtype.kind != "f":
        values = values.clip(np.iinfo(voxels.dtype).min, np.iinfo(voxels.dtype).max)
    return values.astype(voxels.dtype), on_grid(mask, sitk.sitkNearestNeighbor, upward) > 0, grid.GetSpacing()[::-1]


def sph_harm(order, degree, azimuth, polar):
    """The function that PyRadiomics' LBP3D imports and SciPy no longer has: SciPy 1.16's, to the last bit."""
    return special.sph_harm_y(degree, order, np.abs(polar), azimuth)


def reference_features(voxels, mask, spacing, mapping):
    from radiomics.featureextractor import RadiomicsFeatureExtractor
    from radiomics.imageoperations import normalizeImage

    setting = dict(mapping.get("setting", {}), additionalInfo=False)
    effective = RadiomicsFeatureExtractor(**setting).settings
    if effective["resampledPixelSpacing"] and effective["interpolator"]:
        if effective["normalize"]:
            voxels = sitk.GetArrayFromImage(normalizeImage(as_image(voxels, spacing), **effective))
        voxels, mask, spacing = resampled(voxels, mask, spacing, effective)
        setting |= {"resampledPixelSpacing": None, "normalize": False, "preCrop": False}
    extractor = RadiomicsFeatureExtractor({**mapping, "setting": setting})
    with mock.patch.object(special, "sph_harm", sph_harm, create=True), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Applying `local_binary_pattern`|Please import `map_coordinates`|Precision loss"
        )
        found = extractor.execute(as_image(voxels, spacing), as_image(mask.astype(np.uint8), spacing))
    return {name: float(value) for name, value in found.items()}


def relative_errors(ours, reference):
    """Per feature. Values that are zero but for rounding have no relative error."""
    return {
        name: 0.0 if max(abs(ours[name]), abs(value)) < 1e-12 else abs(ours[name] - value) / max(abs(value), 1e-300)
        for name, value in reference.items()
    }


def disagreements(ours, reference):
    errors = relative_errors(ours, reference)
    return {
        name: (ours[name], reference[name])
        for name, error in errors.items()
        if name not in MESH_FEATURES | DEPRECATED_MESH_FEATURES and not error <= 1e-6
    }


def reference_slice_features(voxels, mask, spacing, mapping):
    """Of one slice [y, x], handed to PyRadiomics as a 2D image, with shape2D for shape and the in-plane resampling."""
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    setting = dict(mapping.get("setting", {}), additionalInfo=False)
    if setting.get("resampledPixelSpacing"):
        setting["resampledPixelSpacing"] = setting["resampledPixelSpacing"][:2]
    classes = {"shape2D" if name == "shape" else name: own for name, own in mapping["featureClass"].items()}
    extractor = RadiomicsFeatureExtractor(**setting)
    extractor.enabledFeatures, extractor.enabledImagetypes = classes, mapping["imageType"]
    found = extractor.execute(as_image(voxels, spacing), as_image(mask.astype(np.uint8), spacing))
    return {f"slice_{name}": float(np.real(value)) for name, value in found.items()}
