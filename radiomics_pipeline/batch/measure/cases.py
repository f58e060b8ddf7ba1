"""The work on one row of a manifest, as a worker does it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.measurement import CUT_RIM, Measurement, Outcome
from radiomics_pipeline.batch.measure.windows import around, margin_for, window_for
from radiomics_pipeline.batch.regions.body import measure_body, read_tissue
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.features.sources.deep.source import DeepFeatures
from radiomics_pipeline.features.sources.layout import Part, parts_of
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import USUAL_RANGES, Rim, Tissue
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import Case, MaskSource, Region, ScanError, Volume, read_case
from segmentation_io.case import LocatedCase, Margin, locate_case
from segmentation_io.volume import Spacing

Sources = Sequence[FeatureSource]


def measure_entry(
    entry: Entry, protocol: Protocol, sources: Sources, located: LocatedCase | None = None
) -> list[Outcome]:
    """The outcome of Mask and, unless that failed, of any Mask2. The scan is read once for both.

    `located` is what `locate_entry` gave for the row, if that has been called.
    """
    parts, tissue = parts_of(protocol, entry.region, sources), protocol.body_composition.get(entry.region)
    try:
        case = _read_body(entry, protocol, tissue) if tissue else _read(entry, protocol, parts, located)
    except Exception as error:  # whatever one case raises, the others go on
        if entry.mask2 is None:
            return [explain(error)]
        problem = explain(error)
    else:
        outcomes: list[Outcome] = []
        for region in case.regions:
            try:
                outcomes.append(
                    _measure_body(case, region, protocol, tissue) if tissue else _measure(case, region, protocol, parts)
                )
            except Exception as error:
                return [*outcomes, explain(error)]
        return outcomes
    [first] = measure_entry(replace(entry, mask2=None), protocol, sources)
    return [first] if isinstance(first, str) else [first, problem]


def explain(error: Exception) -> str:
    """Why a case failed, in words for the user."""
    if isinstance(error, InputError | ScanError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there was not enough memory for this case. Use fewer --jobs, or a coarser resampling."
    finding = " ".join(f"{type(error).__name__}: {error}".split())
    return f"extraction failed unexpectedly ({finding}). Check that the files open in a viewer; if so, report this."


def read_entry(entry: Entry, protocol: Protocol, margin: Margin | None) -> Case:
    """Read a row's scan, as far as `margin` reaches around its masks, and the structures that the protocol means."""
    if entry.image is None or entry.mask is None:
        raise InputError(f"the {'Mask' if entry.image else 'Image'} cell is empty. Give the file's path.")
    if entry.region in protocol.body_composition:
        paths = [path for path in (entry.mask, entry.mask2) if path]
        return read_tissue(
            entry.image, paths, entry.label, margin=margin, series=entry.series, as_stored=protocol.as_stored
        )
    masks = _masks(entry, protocol)
    return read_case(entry.image, masks, margin=margin, series=entry.series, as_stored=protocol.as_stored)


def locate_entry(entry: Entry, protocol: Protocol, sources: Sources, headers: dict) -> LocatedCase | None:
    """A row's masks on its scan, and the box that `measure_entry` needs. None for a row that must read for itself."""
    if entry.image is None or entry.mask is None or entry.region in protocol.body_composition:
        return None
    margin = partial(_margin_with_context, protocol=protocol, sources=sources)
    masks, as_stored = _masks(entry, protocol), protocol.as_stored
    return locate_case(entry.image, masks, margin=margin, series=entry.series, as_stored=as_stored, headers=headers)


def _masks(entry: Entry, protocol: Protocol) -> list[MaskSource]:
    voxel_value = Parameters.from_mapping(protocol.parameters).setting("label")
    return [MaskSource(path, entry.label, voxel_value) for path in (entry.mask, entry.mask2) if path]


def _read(entry: Entry, protocol: Protocol, parts: Sequence[Part], located: LocatedCase | None) -> Case:
    margin = partial(_margin_with_context, protocol=protocol, sources=parts[0].sources)
    case = located.read() if located else read_entry(entry, protocol, margin)
    assert entry.image is not None  # a row without one has been refused
    parameters = Parameters.from_mapping(protocol.parameters)
    if case.not_hounsfield and not (protocol.any_units or parameters.setting("normalize")):
        raise InputError(
            f"the image {entry.image.name} {case.not_hounsfield}, so it is not in Hounsfield units. Give the original "
            "CT, and check that Image and Mask are not swapped. If the values are meant, pass --any-units."
        )
    if case.not_hounsfield and any(isinstance(source, DeepFeatures) for source in parts[0].sources):
        raise InputError(
            f"the image {entry.image.name} is not in Hounsfield units, so the windows of deep features do not apply. "
            "Give the original CT, or extract without --deep."
        )
    ranges = [part.rim.hu_range for part in parts if part.rim and not part.rim.inner]
    if case.not_hounsfield and Rim().hu_range in ranges:
        raise InputError(
            f"the image {entry.image.name} is not in Hounsfield units, so the rim's default range does not apply. "
            "Give one in the image's own units: rim.hu_range in a recipe, or --rim-range."
        )
    return case


def _read_body(entry: Entry, protocol: Protocol, tissue: Tissue) -> Case:
    from radiomics_pipeline.batch.measure.preview import context_margin

    case = read_entry(entry, protocol, context_margin)
    if case.not_hounsfield and (tissue.hu_range in USUAL_RANGES.values() or not protocol.any_units):
        raise InputError(
            f"the image {case.not_hounsfield}, so it is not in the Hounsfield units that body composition needs. "
            "Give the original CT, and check that Image and Mask are not swapped."
        )
    return case


def _measure_body(case: Case, region: Region, protocol: Protocol, tissue: Tissue) -> Measurement:
    """It is no feature, so it is not perturbed: no filter on agreement would act on it."""
    from radiomics_pipeline.batch.measure.preview import compare_readers, context_margin, make_preview

    values, notes = measure_body(case, region, tissue)
    perturbed = np.full((protocol.perturbations.count if protocol.perturbations else 0, len(values)), np.nan)
    if region is not case.regions[0]:
        return Measurement(values, compare_readers(case.volume, case.regions[0], region), perturbed)
    shown = around(case.volume, region, context_margin(case.volume.spacing))
    preview = make_preview(case, shown, region, protocol, tumour=False)
    return Measurement(values, replace(preview, notes=[*preview.notes, *notes]), perturbed)


def _margin_with_context(spacing: Spacing, protocol: Protocol, sources: Sources) -> list[int] | None:
    """The voxels to read around a mask: those that are measured, and those that the quality page shows."""
    from radiomics_pipeline.batch.measure.preview import context_margin

    measured = margin_for(sources, spacing, protocol.beyond_mask)
    return None if measured is None else np.maximum(measured, context_margin(spacing)).tolist()


def _measure(case: Case, region: Region, protocol: Protocol, parts: Sequence[Part]) -> Measurement:
    from radiomics_pipeline.batch.measure.preview import compare_readers, draw_layers, make_preview, parts_by_kind

    spacing, sources, rims = case.volume.spacing, parts[0].sources, parts[1:]
    values = _values(case.volume, region, sources)
    perturbed, beyond, rings = None, 0.0, dict[Rim, Region]()
    if rims or protocol.perturbations:
        wider = around(case.volume, region, margin_for(sources, spacing, protocol.beyond_mask))
        if rims:
            of_rims, rings, beyond = _measure_rims(wider, region, rims)
            values = np.concatenate([values, *of_rims])
        if protocol.perturbations:
            from radiomics_pipeline.batch.measure.perturbing import measure_perturbed

            perturbed = measure_perturbed(wider, region, protocol, parts)
    if perturbed is None:
        perturbed = np.empty((0, len(values)))
    if region is not case.regions[0]:
        return Measurement(values, compare_readers(case.volume, case.regions[0], region), perturbed)
    shown = around(case.volume, region, _margin_with_context(spacing, protocol, sources))
    preview = make_preview(case, shown, region, protocol)
    added = dict(zip(protocol.added_sources, sources[1:], strict=False))
    if kinds := parts_by_kind(shown, region, rings, added):
        preview = replace(preview, layers=draw_layers(shown, region, preview.window, kinds))
    if beyond:
        preview = replace(preview, notes=[*preview.notes, CUT_RIM.format(beyond)], rim_beyond_scan=beyond)
    return Measurement(values, preview, perturbed)


def _measure_rims(
    volume: Volume, region: Region, parts: Sequence[Part]
) -> tuple[list[NDArray[np.float64]], dict[Rim, Region], float]:
    """The values and the voxels of each rim, and the largest share of any that lies beyond the scan."""
    from radiomics_pipeline.features.prepare.outlines import Outline

    outline, values, rings, most_beyond = Outline(region, volume), [], {}, 0.0
    for part in parts:
        assert part.rim
        try:
            ring, beyond = outline.rim(part.rim.width, part.rim.hu_range)
            values.append(_values(volume, ring, part.sources))
        except InputError as error:
            which = "the rim" if len(parts) == 1 else f"the rim {part.rim.name}"
            raise InputError(f"{which} cannot be measured: {error}") from None
        rings[part.rim], most_beyond = ring, max(most_beyond, float(beyond))
    return values, rings, most_beyond


def _values(volume: Volume, region: Region, sources: Sources) -> NDArray[np.float64]:
    values: list[float] = []
    for source in sources:
        found = source.measure(window_for(source, volume, region), region)
        values += [found[name] for name in source.columns()]
    return np.array(values, float)
