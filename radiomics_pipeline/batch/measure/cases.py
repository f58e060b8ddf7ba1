"""The work on one row of a manifest, as a worker does it."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline import features
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.measurement import CUT_RIM, Measurement, Outcome
from radiomics_pipeline.recipe.protocol import Protocol, RimProtocol
from radiomics_pipeline.recipe.regions import Rim
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import Case, MaskSource, Region, ScanError, Volume, read_case
from segmentation_io.volume import Spacing

_LEAST_MARGIN = (0, 22, 22)  # voxels [z, y, x]; another margin could move the features' last digits


def measure_entry(entry: Entry, protocol: Protocol, parameters: features.Parameters) -> list[Outcome]:
    """The outcome of Mask and, unless that failed, of any Mask2. The scan is read once for both."""
    try:
        case = _read(entry, protocol, parameters)
    except Exception as error:  # whatever one case raises, the others go on
        if entry.mask2 is None:
            return [_explain(error)]
        problem = _explain(error)
    else:
        outcomes: list[Outcome] = []
        for region in case.regions:
            try:
                outcomes.append(_measure(case, region, protocol, parameters))
            except Exception as error:
                return [*outcomes, _explain(error)]
        return outcomes
    [first] = measure_entry(replace(entry, mask2=None), protocol, parameters)
    return [first] if isinstance(first, str) else [first, problem]


def _explain(error: Exception) -> str:
    if isinstance(error, InputError | ScanError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there was not enough memory for this case. Use fewer --jobs, or a coarser resampling."
    finding = " ".join(f"{type(error).__name__}: {error}".split())
    return f"extraction failed unexpectedly ({finding}). Check that the files open in a viewer; if so, report this."


def _read(entry: Entry, protocol: Protocol, parameters: features.Parameters) -> Case:
    if entry.image is None or entry.mask is None:
        raise InputError(f"the {'Mask' if entry.image else 'Image'} cell is empty. Give the file's path.")
    label, voxel_value = entry.label or protocol.label, parameters.setting("label")
    masks = [MaskSource(path, label, voxel_value) for path in (entry.mask, entry.mask2) if path]
    margin = partial(_margin_with_context, protocol=protocol, parameters=parameters)
    case = read_case(entry.image, masks, margin=margin, series=entry.series, as_stored=protocol.as_stored)
    if case.not_hounsfield and not (protocol.any_units or parameters.setting("normalize")):
        raise InputError(
            f"the image {entry.image.name} {case.not_hounsfield}, so it is not in Hounsfield units. Give the original "
            "CT, and check that Image and Mask are not swapped. If the values are meant, pass --any-units."
        )
    if case.not_hounsfield and protocol.rim and protocol.rim.hu_range == Rim().hu_range:
        raise InputError(
            f"the image {entry.image.name} is not in Hounsfield units, so the rim's default range does not apply. "
            "Give one in the image's own units: rim.hu_range in a recipe, or --rim-range."
        )
    return case


def _margin(
    spacing: Spacing, protocol: Protocol, parameters: features.Parameters, beyond: float = 0
) -> list[int] | None:
    """The voxels to keep around a mask, if what is measured reaches `beyond` mm past it."""
    from radiomics_pipeline.features.prepare.outlines import reach

    needed = None if protocol.engine == "pyradiomics" else parameters.margin(spacing)
    if needed is None:
        return None
    # A perturbation's growth and the rim around it each round up to whole voxels.
    extra = reach(beyond, spacing) + 1 if beyond else 0
    return (np.maximum(needed, _LEAST_MARGIN) + extra).tolist()


def _margin_with_context(spacing: Spacing, protocol: Protocol, parameters: features.Parameters) -> list[int] | None:
    """The voxels to read around a mask: those that are measured, and those that the quality page shows."""
    from radiomics_pipeline.batch.measure.preview import context_margin

    measured = _margin(spacing, protocol, parameters, protocol.beyond_mask)
    return None if measured is None else np.maximum(measured, context_margin(spacing)).tolist()


def _measure(case: Case, region: Region, protocol: Protocol, parameters: features.Parameters) -> Measurement:
    from radiomics_pipeline.batch.measure.preview import compare_readers, make_preview

    spacing = case.volume.spacing
    values = _values(_around(case.volume, region, _margin(spacing, protocol, parameters)), region, parameters, protocol)
    perturbed, beyond = None, 0.0
    if protocol.rim or protocol.perturbations:
        wider = _around(case.volume, region, _margin(spacing, protocol, parameters, protocol.beyond_mask))
        if protocol.rim:
            of_rim, beyond = _measure_rim(wider, region, protocol.rim, protocol, parameters)
            values = np.concatenate([values, of_rim])
        if protocol.perturbations:
            from radiomics_pipeline.batch.measure.perturbing import measure_perturbed

            perturbed = measure_perturbed(wider, region, protocol, parameters, partial(_values, protocol=protocol))
    if perturbed is None:
        perturbed = np.empty((0, len(values)))
    if region is not case.regions[0]:
        return Measurement(values, compare_readers(case.volume, case.regions[0], region), perturbed)
    shown = _around(case.volume, region, _margin_with_context(spacing, protocol, parameters))
    preview = make_preview(case, shown, region, protocol)
    if beyond:
        preview = replace(preview, notes=[*preview.notes, CUT_RIM.format(beyond)], rim_beyond_scan=beyond)
    return Measurement(values, preview, perturbed)


def _measure_rim(
    volume: Volume, region: Region, rim: RimProtocol, protocol: Protocol, parameters: features.Parameters
) -> tuple[NDArray[np.float64], float]:
    from radiomics_pipeline.features.prepare.outlines import Outline

    try:
        ring, beyond = Outline(region, volume).rim(rim.width, rim.hu_range)
        around = _around(volume, ring, _margin(volume.spacing, protocol, parameters))
        return _values(around, ring, parameters, protocol), float(beyond)
    except InputError as error:
        raise InputError(f"the rim cannot be measured: {error}") from None


def _values(volume: Volume, region: Region, parameters: features.Parameters, protocol: Protocol) -> NDArray[np.float64]:
    engine = features.extract_with_pyradiomics if protocol.engine == "pyradiomics" else features.extract_features
    found = engine(volume, region, parameters)
    return np.array([found[name] for name in features.feature_names(parameters)], float)


def _around(volume: Volume, region: Region, margin: list[int] | None) -> Volume:
    """What would have been read for this mask alone, so that a second mask cannot move the first one's last digit."""
    if margin is None:
        return volume
    start = np.subtract(region.start, volume.start)
    low, high = np.maximum(start - margin, 0), start + region.inside.shape + margin
    z, y, x = (low + volume.start).tolist()
    return replace(volume, voxels=np.ascontiguousarray(volume.voxels[tuple(map(slice, low, high))]), start=(z, y, x))
