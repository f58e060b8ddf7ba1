"""Who is far outside the range that a model knows, and why, in a clinician's words."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from radiomics_pipeline.predictor import FINAL, Predictor, Values
from radiomics_pipeline.predictor.known import Extent, KnownOutline, KnownRange, Quantity
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.origins import SLICE, measured_by
from radiomics_pipeline.runtime.phrases import abridged, listed
from radiomics_pipeline.study.known.outlines import ScanFacts, harmonised, outlines_of
from radiomics_pipeline.tables.headers.phases import ENHANCED

Findings = Iterator[tuple[int, str]]  # a patient's row, and what is unlike the training set
_NAMES_SHOWN = 5
_FAT_HU, _AIR_HU, _BONE_HU = (-190, -30), -850, 250


def unlike_training(predictor: Predictor, name: str, given: Values, values: Values, scans: ScanFacts) -> dict[int, str]:
    """Return, by row, why the model of this name has no grounds for a patient's risk.

    `given` are the columns as they were read, and `values` as the model takes them. What `given` lacks is not judged.
    """
    if (known := predictor.known) is None:
        return {}
    name = predictor.final if name == FINAL else name
    found, features = defaultdict(list), harmonised(predictor, given)
    for region, outline in outlines_behind(predictor, name).items():
        for row, finding in _of_outline(region, outline, features, scans):
            found[row].append(finding)
    # A wrong outline explains a wild score.
    scores = {score.name: values[score.name] for score in predictor.rad_scores if score.name in values}
    explained = np.isin(np.arange(len(scans.ids)), list(found))
    judged = {**given, **{score: np.where(explained, np.nan, column) for score, column in scores.items()}}
    for row, finding in [*_of_inputs(predictor, known, name, judged), *_of_gaps(known, name, {**given, **scores})]:
        found[row].append(finding)
    for row, finding in _of_categories(predictor, name, values):
        found[row].append(finding)
    return {row: f"unlike the patients that the model knows: {'; '.join(found[row])}" for row in sorted(found)}


def outlines_behind(predictor: Predictor, name: str) -> dict[str, KnownOutline]:
    """Return what is known of the regions that the model of this name takes features from.

    Where it takes only those of the largest slice, an outline need not have any other slice.
    """
    sources = defaultdict(set)
    for item in predictor.sources(predictor.model(name).input_names):
        for region in outlines_of(predictor, item) if item.radiomic else ():
            sources[region].add(measured_by(item))
    outlines = predictor.known.outlines if predictor.known else {}
    return {
        region: outline.largest_slice if outline.largest_slice and sources[region] == {SLICE} else outline
        for region, outline in outlines.items()
        if region in sources
    }


def _of_inputs(predictor: Predictor, known: KnownRange, name: str, values: Values) -> Findings:
    for column in lineage(predictor.model(name).input_names, ingredients(predictor.derived, ())):
        if column in known.bounds and column in values:
            item = predictor.by_name[column]
            seen = f", and the model's patients had {_figure(item.low)} to {_figure(item.high)}" if item.high else ""
            remedy = "check the outline" if predictor.is_measured(item) else "check the value and its unit"
            for row in np.flatnonzero(known.bounds[column].outside(values[column])).tolist():
                yield row, f"{column} is {_figure(values[column][row])}{seen} ({remedy})"


def _of_categories(predictor: Predictor, name: str, values: Values) -> Findings:
    for column in predictor.model(name).input_names:
        for level in predictor.unseen_levels(column) if column in values else ():
            finding = f"{column} is {predictor.by_name[column].levels[level]}, which none of the model's patients had"
            for row in np.flatnonzero(values[column] == level).tolist():
                yield row, finding


def _of_gaps(known: KnownRange, name: str, values: Values) -> Findings:
    if (gaps := known.gaps.get(name)) and all(column in values for column in gaps.inputs):
        total = len(gaps.inputs)
        for row in np.flatnonzero(gaps.count(values) > gaps.most).tolist():
            empty = [column for column in gaps.inputs if np.isnan(values[column][row])]
            need = f"the model needs at least {total - gaps.most} of its {total} values, and has {total - len(empty)}"
            yield row, f"{need} (missing: {abridged(empty, _NAMES_SHOWN)})"


def _of_outline(region: str, outline: KnownOutline, features: Values, scans: ScanFacts) -> Findings:
    subject, absent = f"the {region} outline" if region else "the outline", np.full(len(scans.ids), np.nan)
    explained = set()
    for quantity, extent in outline.extents.items():
        column = features.get(extent.feature, absent) if extent.feature else scans.numbers(region, quantity)
        for row in np.flatnonzero(extent.outside(column)).tolist():
            explained.add(row)
            yield row, f"{subject} {_finding(quantity, column[row], extent)}"
    for row, phase in enumerate(scans.text(region, "phase") if outline.phases else ()):
        if phase and not _could_be_among(phase, outline.phases):
            finding = f"is on a scan of the {phase} phase, and the model's were {listed(outline.phases)}"
            yield row, f"{subject} {finding} (by the series' description, or the name of its file or folder)"
    if profile := outline.profile:
        x = np.column_stack([features.get(name, absent) for name in profile.features])
        unusual, given = profile.count(x)
        for row in sorted(set(np.flatnonzero(profile.outside(x)).tolist()) - explained):
            finding = f"of {given[row]} features checked in {subject}, {unusual[row]} are far from the model's range"
            yield row, f"{finding} (check the outline, the scan, and how the features were measured)"


def _could_be_among(phase: str, known: tuple[str, ...]) -> bool:
    """An enhanced scan may be of any phase but the plain one."""
    if phase == ENHANCED:
        return known != ("plain",)
    return phase in known or (ENHANCED in known and phase != "plain")


def _finding(quantity: Quantity, value: float, extent: Extent) -> str:
    seen = f"{_figure(extent.smallest)} to {_figure(extent.largest)}"
    match quantity:
        case "volume":
            end, volume = ("largest", extent.largest) if value > extent.largest else ("smallest", extent.smallest)
            return f"holds {_figure(value / 1000)} mL, and the model's {end} was {_figure(volume / 1000)} mL"
        case "mean_hu":
            seen = f"{extent.smallest:.0f} to {extent.largest:.0f}"
            return f"averages {value:.0f} HU{_tissue(value)}, and the model's averaged {seen} HU"
        case "mean_intensity":
            return f"has a mean intensity of {_figure(value)}, and the model's had {seen}"
        case "slices":
            return f"lies on a single slice, and the model's spanned {seen} slices"
        case "flatness":
            return f"is nearly flat, its thickness {value:.0%} of its length against at least {extent.smallest:.0%}"
        case "slice_spacing":
            return f"is on slices of {_figure(value)} mm, and the model's thickest were {_figure(extent.largest)} mm"


def _tissue(mean: float) -> str:
    if _FAT_HU[0] <= mean <= _FAT_HU[1]:
        return ", as fat does"
    return ", as air does" if mean < _AIR_HU else ", as bone does" if mean > _BONE_HU else ""


def _figure(value: float | None) -> str:
    """Three significant digits, and no exponent."""
    return "" if value is None else np.format_float_positional(value, precision=3, fractional=False, trim="-")
