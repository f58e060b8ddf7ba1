"""The same features from PyRadiomics itself."""

import logging
import math
import warnings
from importlib import metadata
from importlib.util import find_spec
from typing import Any

import numpy as np

from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.parameters.names import feature_names
from radiomics_pipeline.features.sources.engine import RadiomicsEngine
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io.volume import Region, Spacing, Volume

_DISTRIBUTIONS = ("pyradiomics", "pyradiomics-bhklab")
_LBP_LIBRARIES = {"LBP2D": ("skimage", "scikit-image"), "LBP3D": ("trimesh", "trimesh")}


class PyRadiomicsEngine(RadiomicsEngine):
    """PyRadiomics itself, for those who must be able to say that they used it."""

    def margin(self, spacing: Spacing) -> None:
        """It is given the whole scan, as it would be without us."""

    def fingerprint(self) -> str:
        """The parameters, and the version of PyRadiomics."""
        versions = [found.version for name in _DISTRIBUTIONS for found in metadata.distributions(name=name)]
        return " ".join([super().fingerprint(), *versions])

    def measure(self, volume: Volume, region: Region) -> dict[str, float]:
        """The values of all the features. Those of the LoG images that PyRadiomics drops are NaN."""
        return extract_with_pyradiomics(volume, region, self.parameters)

    def measure_plane(self, volume: Volume, region: Region) -> dict[str, float]:
        """PyRadiomics gives shape2D and LoG of a slice only if it is a 2D image."""
        return extract_with_pyradiomics(volume, region, self.parameters, as_2d=True)

    def check_installed(self) -> None:
        """Refuse to start without PyRadiomics."""
        require_pyradiomics()
        _require_lbp_libraries(self.parameters)


def require_pyradiomics() -> None:
    """Import PyRadiomics and silence its log, or raise an InputError that says how to install it."""
    try:
        import radiomics.featureextractor  # noqa: F401
    except ImportError as error:
        raise InputError(
            "--engine pyradiomics needs PyRadiomics, which is not installed. In this program's source folder, run "
            '`pip install ".[pyradiomics]"` (it needs a C compiler), or leave out --engine.'
        ) from error
    logging.getLogger("radiomics").setLevel(logging.CRITICAL + 1)


def _require_lbp_libraries(parameters: Parameters) -> None:
    """Without them PyRadiomics would leave out the LBP images in silence."""
    for image_type, (module, library) in _LBP_LIBRARIES.items():
        if image_type in parameters.image_types and not find_spec(module):
            raise InputError(
                f"with --engine pyradiomics, {image_type} needs {library}, which is not installed. "
                f"Run `pip install {library}`, or leave out --engine."
            )


def _restore_sph_harm() -> None:
    """PyRadiomics' LBP3D imports a function that SciPy no longer has."""
    import scipy.special

    from radiomics_pipeline.features.filters.lbp3d import spherical_harmonic

    vars(scipy.special).setdefault("sph_harm", spherical_harmonic)


def extract_with_pyradiomics(
    volume: Volume, region: Region, parameters: Parameters, *, as_2d: bool = False
) -> dict[str, float]:
    """Values under `feature_names(parameters)`, from the whole scan. The LoG images that PyRadiomics drops are NaN."""
    require_pyradiomics()
    _require_lbp_libraries(parameters)
    if volume.voxels.shape != tuple(volume.scan_shape):
        raise ValueError("PyRadiomics needs the whole scan: read it without a margin.")
    found = _execute(volume, region, parameters, as_2d=as_2d)
    # NumPy's eigenvalues are of a complex type even when real, and so is PyRadiomics' MCC.
    features = {name: float(np.real(found.get(name, math.nan))) for name in feature_names(parameters)}
    for name, value in features.items():
        if not math.isfinite(value) and (name in found or not name.startswith("log-")):
            raise InputError(f"PyRadiomics gives no value for {name}. Check the mask and the scan's values.")
    return features


def _execute(volume: Volume, region: Region, parameters: Parameters, *, as_2d: bool) -> dict[str, Any]:
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    from radiomics_pipeline.features.itk import as_image

    mask = np.zeros(volume.scan_shape, np.uint8)
    mask[tuple(map(slice, region.start, np.add(region.start, region.inside.shape), strict=True))] = region.inside
    mapping = parameters.to_mapping()
    # The region is already chosen and on the scan's grid.
    placed = {"label": 1, "additionalInfo": False, "geometryTolerance": None}
    images = [as_image(array, volume.spacing) for array in (volume.voxels, mask)]
    if as_2d:  # force2D would take a further axis from a 2D image
        images = [image[:, :, 0] for image in images]
        spacing = parameters.setting("resampledPixelSpacing")
        placed |= {"force2D": False, "resampledPixelSpacing": spacing and spacing[:2]}
    extractor = RadiomicsFeatureExtractor(**mapping["setting"] | placed)
    extractor.enabledFeatures = mapping["featureClass"]
    # With a whole-number width, PyRadiomics' top bin edge overflows the type of an 8-bit scan.
    extractor.enabledImagetypes = {
        name: own | {"binWidth": float(parameters.setting("binWidth", image_type=name))}
        for name, own in mapping["imageType"].items()
    }
    if "LBP3D" in parameters.image_types:
        _restore_sph_harm()
        # PyRadiomics fails with a single level. The first is the same however many follow.
        extractor.enabledImagetypes["LBP3D"]["lbp3DLevels"] = max(
            parameters.setting("lbp3DLevels", image_type="LBP3D"), 2
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            return extractor.execute(*images)
    except MemoryError:
        raise
    except Exception as error:  # it has no error class of its own
        finding = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(f"PyRadiomics failed: {finding}. Check the mask and the parameters.") from error
