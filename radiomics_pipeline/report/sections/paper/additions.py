"""The methods' sentences on what was measured besides the whole tumour."""

from collections.abc import Iterator, Mapping
from typing import Any

from radiomics_pipeline.predictor.origins import HABITATS, SLICE
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import BODY_MEASURES
from radiomics_pipeline.report.wording import number
from radiomics_pipeline.runtime.phrases import counted, listed


def addition_methods(protocol: Protocol) -> Iterator[str]:
    """Yield a sentence or two on each addition that the protocol records."""
    for rim in protocol.named_rims.values():
        if rim.inner:
            yield f"An inner rim, the outermost {-rim.width:g} mm of each outline, was measured too."
        else:
            yield f"A rim of {rim.width:g} mm around each outline was measured too, {_within(rim.hu_range)}."
    for source, settings in protocol.added_sources.items():
        yield _SOURCES[source](settings) if source in _SOURCES else f"Further features came from {source}."
    for before, after in protocol.changes:
        yield f"Each feature's change was its value in the region {after} less that in the region {before}."
    for region, tissue in protocol.body_composition.items():
        measures = listed(measure.words for measure in BODY_MEASURES)
        counted_voxels = f" {_within(tissue.hu_range)}" if tissue.hu_range else ""
        yield (
            f"For body composition, the {measures} of the region {region} were measured{counted_voxels}, and "
            "entered the models as clinical variables do."
        )


def _within(hu_range: tuple[float, float]) -> str:
    return f"from {number(hu_range[0], 0)} to {number(hu_range[1], 0)} HU"


def _largest_slice(_: Mapping[str, Any]) -> str:
    return "The largest axial section of each outline was also measured, in two dimensions."


def _habitats(settings: Mapping[str, Any]) -> str:
    return (
        f"Each tumour was divided into {settings['count']} habitats, by clustering its own voxels' intensity and local "
        "texture, and these were numbered by rising mean attenuation. Each gave its share of the volume, its "
        "fragmentation and its features; where one was too small to measure, the training patients' medians stood in."
    )


def _deep(settings: Mapping[str, Any]) -> str:
    name = settings["network"] or f"{settings['architecture']}, from a local folder"
    return (
        f"The pretrained network {name} (SHA-256 of its weights: {settings['weights_sha256']}) gave "
        f"{counted(settings['columns'], 'deep feature')}, averaged over windowed axial sections of the tumour. "
        "It was not trained further."
    )


_SOURCES = {SLICE: _largest_slice, HABITATS: _habitats, "deep": _deep}
