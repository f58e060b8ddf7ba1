"""The images of each type, as their values inside the region."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.filters.laplacian import laplacian_of_gaussian
from radiomics_pipeline.features.filters.wavelets import wavelet_levels
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.parameters.names import lbp_names, log_name, wavelet_name
from radiomics_pipeline.features.prepare.resampling import Patch
from radiomics_pipeline.runtime.errors import InputError

# Each is scaled so that `top`, the largest magnitude that the filters see, stays as it is.
_CURVES: dict[str, Callable[[NDArray, float], NDArray]] = {
    "Square": lambda x, top: (1 / np.sqrt(top) * x) ** 2,
    "SquareRoot": lambda x, top: np.sign(x) * np.sqrt(np.abs(x) * top),
    "Logarithm": lambda x, top: np.sign(x) * np.log(np.abs(x) + 1) * (top / np.log(top + 1)),
    "Exponential": lambda x, top: np.exp(np.log(top) / top * x),
}


def images(patch: Patch, parameters: Parameters, image_type: str) -> Iterator[tuple[str, NDArray]]:
    """One at a time, to keep memory low."""
    setting = partial(parameters.setting, image_type=image_type)
    if image_type == "LoG":
        for sigma in setting("sigma"):
            yield log_name(sigma), laplacian_of_gaussian(patch, sigma)[patch.inside]
    elif image_type == "Wavelet":
        for level, band, values in wavelet_levels(
            patch,
            setting("wavelet"),
            skipped=setting("start_level"),
            levels=setting("level"),
            flat_axis=parameters.flat_axis(image_type),
        ):
            yield wavelet_name(level, band), values
    elif image_type == "Gradient":
        yield "gradient", _gradient(patch, use_spacing=setting("gradientUseSpacing"))
    elif image_type in ("LBP2D", "LBP3D"):
        yield from zip(lbp_names(parameters, image_type), _binary_patterns(patch, parameters, image_type), strict=True)
    elif image_type == "Original":
        yield "original", patch.values()
    else:
        yield image_type.lower(), _curved(patch, image_type)


def _binary_patterns(patch: Patch, parameters: Parameters, image_type: str) -> list[NDArray]:
    setting = partial(parameters.setting, image_type=image_type)
    if image_type == "LBP2D":
        from radiomics_pipeline.features.filters.lbp2d import lbp_2d

        radius, samples, method, axis = map(setting, ("lbp2DRadius", "lbp2DSamples", "lbp2DMethod", "force2Ddimension"))
        return [lbp_2d(patch, radius=radius, samples=samples, method=method, flat_axis=axis, as_2d=parameters.as_2d)]
    from radiomics_pipeline.features.filters.lbp3d import lbp_3d

    levels, radius, subdivisions = map(setting, ("lbp3DLevels", "lbp3DIcosphereRadius", "lbp3DIcosphereSubdivision"))
    return list(lbp_3d(patch, levels=levels, radius=radius, subdivisions=subdivisions, bin_count=setting("binCount")))


def _curved(patch: Patch, image_type: str) -> NDArray:
    top = np.abs(patch.rescale(np.array([patch.voxels.min(), patch.voxels.max()], float))).max()
    if top == 0:
        raise InputError(
            f"the scan is 0 in and around the region, so its {image_type} image has no scale. Check the mask."
        )
    return _CURVES[image_type](patch.values().astype(float), top)


def _gradient(patch: Patch, *, use_spacing: bool) -> NDArray:
    from radiomics_pipeline.features.itk import gradient_magnitude

    window = patch.surroundings(1)
    image = gradient_magnitude(patch.rescale(patch.voxels[window]), patch.spacing, use_spacing=use_spacing)
    return image[patch.box_within(window)][patch.inside]
