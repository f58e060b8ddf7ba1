"""Features that the parameters cannot have given. Some features fix one another, through the settings behind them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.parameters.catalogue import SHAPE_CLASSES
from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.parameters.names import column_groups

Floats = NDArray[np.float64]
# A feature's values for each patient, by its name; NaN where the table lacks them.
Lookup = Callable[[str], Floats]

# Tables are often saved with three or four digits.
_ROUNDING = 0.02
_MOST_EDGE_EFFECT = 1.5  # in standard deviations of the values
_FEWEST_TO_RULE_OUT_THIN_REGIONS = 3


class Contradiction(NamedTuple):
    """A setting that cannot have given a table's values, and the evidence."""

    setting: str
    row: int  # the first that shows it
    finding: str


def contradictions(parameters: Parameters, features: Lookup) -> Iterator[Contradiction]:
    """Only values on their measured scale are judged, so that standardised or harmonised tables pass."""
    images = {g.image: g.image_type for g in column_groups(parameters) if g.feature_class not in SHAPE_CLASSES}
    for image, image_type in images.items():
        own = _of_image(features, image)
        with np.errstate(invalid="ignore", divide="ignore"):
            checks = [
                _voxel_size(parameters, own, features("original_shape_LeastAxisLength")),
                _bin_width(parameters, image_type, own),
                _shift(parameters, image_type, own),
                *([_resegmentation(parameters, own)] if image_type == "Original" else []),
            ]
        yield from filter(None, checks)


def _of_image(features: Lookup, image: str) -> Lookup:
    low, high, mean, span = (features(f"{image}_firstorder_{name}") for name in ("Minimum", "Maximum", "Mean", "Range"))
    raw = (low < mean) & (mean < high) & (np.abs(high - low - span) <= _ROUNDING / 10 * (np.abs(high) + np.abs(low)))
    # In a table that was rescaled, a few rows pass by chance.
    raw &= 2 * raw.sum() > np.count_nonzero(~np.isnan(span))
    return lambda name: np.where(raw, features(f"{image}_{name}"), np.nan)


def _first(setting: str, rows: NDArray[np.bool_], finding: Callable[[int], str]) -> Contradiction | None:
    return Contradiction(setting, int(rows.argmax()), finding(int(rows.argmax()))) if rows.any() else None


def _voxel_size(parameters: Parameters, own: Lookup, least_axis: Floats) -> Contradiction | None:
    """Total energy is energy times the volume of a voxel."""
    expected = np.prod(parameters.setting("resampledPixelSpacing")) if parameters.resamples else 0
    found = own("firstorder_TotalEnergy") / own("firstorder_Energy")
    differs = (np.abs(found - expected) > _ROUNDING * expected) & (expected > 0)
    # A region that is one voxel thick keeps the scan's spacing along that axis.
    if not (differs.all() and len(differs) >= _FEWEST_TO_RULE_OUT_THIN_REGIONS):
        differs &= least_axis > _ROUNDING
    return _first("resampledPixelSpacing", differs, lambda row: f"voxels of {found[row]:.3g} mm³, not {expected:.3g}")


def _bin_width(parameters: Parameters, image_type: str, own: Lookup) -> Contradiction | None:
    """Binning moves a value by under one bin, so the grey levels' SD is within half a level of the values' own."""
    count, width = (parameters.setting(name, image_type=image_type) for name in ("binCount", "binWidth"))
    widths = own("firstorder_Range") / count if count else width
    spread, levels = np.sqrt(own("firstorder_Variance")), np.sqrt(own("gldm_GrayLevelVariance"))
    differs = np.abs(levels - spread / widths) > 0.5 + _ROUNDING * levels
    # The mean grey level of neighbours is that of all voxels, except that those at the region's edge count less.
    mean_level = (own("firstorder_Mean") - own("firstorder_Minimum")) / widths + 1
    differs |= np.abs(own("glcm_JointAverage") - mean_level) > 1 + _MOST_EDGE_EFFECT * spread / widths
    # Nor can the entropy exceed that of bins filled evenly.
    entropy = own("firstorder_Entropy")
    differs |= entropy > np.log2(own("firstorder_Range") / widths + 2) + _ROUNDING
    setting, wanted = ("binCount", f"{count} bins") if count else ("binWidth", f"bins of {width:g}")
    return _first(setting, differs, lambda _: f"grey levels that {wanted} cannot give")


def _shift(parameters: Parameters, image_type: str, own: Lookup) -> Contradiction | None:
    """The root mean square is that of the shifted values."""
    shift = parameters.setting("voxelArrayShift", image_type=image_type)
    mean, found = own("firstorder_Mean"), own("firstorder_RootMeanSquared")
    expected = np.sqrt(own("firstorder_Variance") + (mean + shift) ** 2)
    differs = np.abs(found - expected) > _ROUNDING * (expected + np.abs(mean))
    return _first(
        "voxelArrayShift", differs, lambda row: f"a root mean square of {found[row]:.4g}, not {expected[row]:.4g}"
    )


def _resegmentation(parameters: Parameters, own: Lookup) -> Contradiction | None:
    limits = parameters.setting("resegmentRange")
    if not limits or parameters.setting("resegmentMode") != "absolute":
        return None
    lowest, highest = sorted(limits) if len(limits) == 2 else (limits[0], np.inf)
    low, high = own("firstorder_Minimum"), own("firstorder_Maximum")
    differs = (low < lowest - _ROUNDING * abs(lowest)) | (high > highest + _ROUNDING * abs(highest))
    return _first(
        "resegmentRange", differs, lambda row: f"values from {low[row]:.4g} to {high[row]:.4g}, beyond {limits}"
    )
