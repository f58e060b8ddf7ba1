"""The work on one case, as a worker does it."""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline import features
from radiomics_pipeline.batch.manifest import Entry
from radiomics_pipeline.errors import InputError
from segmentation_io import MaskSource, ScanError, read_case


def measure_or_explain(entry: Entry, parameters: features.Parameters, *, any_units: bool) -> NDArray[np.float64] | str:
    """The features in the order of `feature_names`, or why there are none."""
    try:
        return measure(entry, parameters, any_units=any_units)
    except (InputError, ScanError) as error:
        return str(error)
    except MemoryError:
        return "there was not enough memory for this case. Use fewer --jobs, or a coarser resampling."
    except Exception as error:  # whatever one case raises, the others go on
        finding = " ".join(f"{type(error).__name__}: {error}".split())
        return f"extraction failed unexpectedly ({finding}). Check that the files open in a viewer; if so, report this."


def measure(entry: Entry, parameters: features.Parameters, *, any_units: bool = False) -> NDArray[np.float64]:
    if entry.image is None or entry.mask is None:
        raise InputError(f"the {'Mask' if entry.image else 'Image'} cell is empty. Give the file's path.")
    case = read_case(entry.image, [MaskSource(entry.mask, entry.label)], margin=parameters.margin)
    if case.not_hounsfield and not any_units:
        raise InputError(
            f"the image {entry.image.name} {case.not_hounsfield}, so it is not in Hounsfield units. Give the original "
            "CT, and check that Image and Mask are not swapped. If the values are meant, pass --any-units."
        )
    values = features.extract_features(case.volume, case.regions[0], parameters)
    return np.array([values[name] for name in features.feature_names(parameters)], float)
